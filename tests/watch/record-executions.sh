#!/usr/bin/env bash
# Usage: record-executions.sh BUILD_FOLDER OUTPUT_FOLDER
# On a GPU, records anew each execution in tests/watch/executions. Do so whenever a line of late.cu moves.
set -euo pipefail

for recorded in "$(dirname "$0")"/executions/*.json; do
  name=$(basename "$recorded" .json)
  timeout 30 "$1/streamjam_record_execution" "$2/$name.json" "$1/tests/watch/programs/late" "$name" </dev/null
done
