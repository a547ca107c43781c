#!/usr/bin/env bash
# Usage: commands_test.sh PROGRAM [PAGE...]
# Runs the manual's commands with the GPU hidden. docs/development.md says which, and how a page steers that.
set -euo pipefail

build=$(dirname "$(realpath "$1")")
root=$(realpath "$(dirname "$0")/../..")
shift
(($# > 0)) || set -- "$root"/README.md "$root"/CONTRIBUTING.md "$root"/docs/*.md
export PATH=$build:$PATH CUDA_VISIBLE_DEVICES=''
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
readonly no_gpu=3
passed=0 failed=0

# Returns false if the command needs a GPU.
try_command() {
  local command=$1 expected=0 status=0
  [[ ! $command =~ \#.*exits\ ([0-9]+) ]] || expected=${BASH_REMATCH[1]}
  (cd "$folder" && bash -o pipefail -c "$command") </dev/null >"$scratch/output" 2>&1 || status=$?
  if ((status == expected)); then
    echo "ok: $command"
    ((++passed))
  elif ((status == no_gpu)) && grep -q 'no GPU' "$scratch/output"; then
    echo "needs a GPU: $command"
    return 1
  else
    echo "FAIL: $page: exit status $status, not $expected: $command"
    cat "$scratch/output"
    ((++failed))
  fi
}

for page in "$@"; do
  folder=$(mktemp -d -p "$scratch")
  ln -s "$build" "$folder/build"
  mode=prose command=''
  while IFS= read -r line; do
    if [[ $line == '```'* ]]; then
      case $mode:${line#'```'} in
        prose:*untested*) mode=skip ;;
        prose:*file=*)
          mode=copy file=$folder/${line#*file=}
          mkdir -p "$(dirname "$file")"
          : >"$file"
          ;;
        prose:sh) mode=script ;;
        prose:*) mode=transcript ;;
        *) mode=prose ;;
      esac
    elif [[ $mode == copy ]]; then
      echo "$line" >>"$file"
    elif [[ $mode == script || ($mode == transcript && ($line == '$ '* || -n $command)) ]]; then
      command+=${line#'$ '}
      if [[ $command == *\\ ]]; then
        command=${command%\\}
        continue
      fi
      [[ ! $command =~ ^(build/)?streamjam\  ]] || try_command "$command" || mode=skip
      command=''
    fi
  done <"$page"
done
echo "$passed passed, $failed failed"
((passed > 0 && failed == 0))
