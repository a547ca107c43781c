#!/usr/bin/env bash
# Usage: each_python.sh PROBE EMBEDDER SCRIPT
# Runs one of this folder's scripts with each interpreter in STREAMJAM_TEST_PYTHONS, a list with colons, or else
# with python3. One that is not supported only has to say so.
set -euo pipefail
probe=$1 embedder=$2 script=$3
cd "$(dirname "$0")"

if [[ -z ${STREAMJAM_TEST_PYTHONS:-} ]] && ! command -v python3 >/dev/null; then
  echo "Skipped: there is no python3, and STREAMJAM_TEST_PYTHONS is not set."
  exit 77
fi
IFS=: read -ra pythons <<<"${STREAMJAM_TEST_PYTHONS:-python3}"

status=77
for python in "${pythons[@]}"; do
  echo "$python"
  result=0
  LD_PRELOAD=$probe STREAMJAM_EMBEDDER=$embedder "$python" -B "$script" || result=$?
  if ((result == 0 && status == 77)); then status=0; fi
  if ((result != 0 && result != 77)); then status=1; fi
done
exit $status
