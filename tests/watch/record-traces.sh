#!/usr/bin/env bash
# Usage: record-traces.sh BUILD_FOLDER OUTPUT_FOLDER
# On a GPU, records the trace of each hang that watching.hpp lists, and that of each deadlock's twin.
set -euo pipefail

tr -d ' \n' <"$(dirname "$0")/watching.hpp" | grep -oE '"[a-z-]+","[a-z-]+","(stall|deadlock)"' | tr -d '"' |
  while IFS=, read -r name program verdict; do
    timeout 30 "$1/streamjam_record_trace" "$2/$name.json" "$1/tests/watch/programs/$program" "$name" </dev/null
    [[ $verdict == deadlock ]] || continue
    timeout 30 "$1/streamjam_record_trace" "$2/$name-fixed.json" "$1/tests/watch/programs/$program" "$name" fixed </dev/null
  done
