#!/usr/bin/env bash
# Usage: install_test.sh BUILD_FOLDER
# Uses streamjam as others do: from the two packages in that folder, and from a clone. It needs no GPU.
set -euo pipefail
shopt -s failglob

build=$(realpath "${1:?usage: install_test.sh BUILD_FOLDER}")
checkout=$(realpath "$(dirname "$0")/../..")
programs=$build/tests/watch/programs
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
export CMAKE_BUILD_PARALLEL_LEVEL CMAKE_GENERATOR=Ninja
CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true)
export CMAKE_CXX_COMPILER_LAUNCHER CCACHE_BASEDIR=$work

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$work/log" 2>&1 || {
    cat "$work/log"
    echo "FAILED: $*"
    exit 1
  }
}

use_program() {
  local streamjam=$1/bin/streamjam
  quietly "$streamjam" list
  quietly "$streamjam" run --engine model forum-resident-kernel forum-resident-kernel-fixed
  quietly "$streamjam" check forum-race forum-race-non-blocking "$1/share/doc/streamjam/examples/consumer"
  [[ -d $programs ]] || return 0
  quietly "$streamjam" watch --engine model --kill --error-exitcode 0 --timeout 2s --report report \
    -- "$programs/hangs-per-thread" callback
  quietly grep 'deadlock: host-callback' report
}

# Where there is no GPU, the tests that need one must show as skipped.
test_consumer() {
  quietly ctest --test-dir "$1" --output-on-failure --no-tests=error
  cp "$work/log" "$work/results"
  quietly grep -E 'Pipeline\.HangsOnTheLegacyStream \.* +Passed' "$work/results"
  quietly grep -E 'streamjam\.workers\.gpu \.*( +Passed|\*\*\*Skipped)' "$work/results"
}

use_library() {
  [[ $nvcc ]] || return 0
  quietly cmake -S "$1/share/doc/streamjam/examples/consumer" -B "$1-consumer" -DCMAKE_PREFIX_PATH="$1" "${toolkit[@]}"
  quietly cmake --build "$1-consumer"
  test_consumer "$1-consumer"
}

# A test of a real program fails on its bug and passes on the fix, with no GPU.
use_model() {
  [[ $nvcc ]] || return 0
  local folder=$1-service
  quietly cmake -S "$1/share/doc/streamjam/examples/service" -B "$folder" -DCMAKE_PREFIX_PATH="$1" "${toolkit[@]}" -DWITH_BUG=ON
  quietly cmake --build "$folder"
  ctest --test-dir "$folder" --output-on-failure >"$work/results" 2>&1 || true
  quietly grep -E 'service\.does_not_hang \.*\*\*\*Failed' "$work/results"
  quietly grep 'deadlock: implicit-sync + host-callback' "$work/results"
  quietly cmake "$folder" -DWITH_BUG=OFF
  quietly cmake --build "$folder"
  quietly ctest --test-dir "$folder" --output-on-failure --no-tests=error
}

nvcc=
toolkit=(-DSTREAMJAM_CUDA=OFF)
if [[ $(cached STREAMJAM_CUDART) ]]; then
  nvcc=$(cached CUDAToolkit_NVCC_EXECUTABLE)
  toolkit=(-DCMAKE_CUDA_COMPILER="$nvcc" -DCUDAToolkit_ROOT="$(dirname "$nvcc")/.."
    -DCMAKE_CUDA_HOST_COMPILER="$(cached STREAMJAM_NVCC_HOST_COMPILER)"
    -DCMAKE_CUDA_FLAGS="$(cached STREAMJAM_NVCC_HOST_FLAGS)")
else
  echo "This build has no CUDA engine, so the example, which has kernels, is left out."
fi
version=$(cached CMAKE_PROJECT_VERSION)

echo "The tarball, moved to a folder with a space in its name"
tar -xzf "$build/streamjam-$version"-linux-*.tar.gz
mv streamjam-*/ "$work/from tarball"
use_program "$work/from tarball"
use_library "$work/from tarball"
use_model "$work/from tarball"

if command -v zsh >/dev/null; then
  echo "zsh looks for completions in a folder that has ours, under /usr and under /usr/local"
  for prefix in /usr /usr/local; do
    # shellcheck disable=SC2016
    zsh -fc 'print -l $fpath' | sed -n "s|^$prefix/share/|from tarball/share/|p" | sed 's|$|/_streamjam|' >wanted
    quietly grep -Fxf wanted <(find "from tarball" -name _streamjam)
  done
fi

if command -v dpkg-deb >/dev/null; then
  echo "The Debian package"
  dpkg-deb --extract "$build/streamjam_$version"_*.deb deb
  use_program "$work/deb/usr"
  quietly diff -r "$work/deb/usr/include" "$work/from tarball/include"
  quietly diff -r "$work/deb/usr/lib/cmake" "$work/from tarball/lib/cmake"
fi

echo "FetchContent from a git URL"
# A repository of the working tree, so that changes are tested before they are committed.
git init --quiet --bare --initial-branch=main origin.git
in_origin=(git --git-dir="$work/origin.git" --work-tree="$checkout" -C "$checkout" -c user.name=test -c user.email=)
"${in_origin[@]}" add --all
"${in_origin[@]}" commit --quiet --message "The working tree"
# No optimization, and one kind of GPU: this one build serves all that follows.
quietly cmake -S "$checkout/tests/install" -B parent -DURL="file://$work/origin.git" "${toolkit[@]}" \
  -DCONSUMER="${nvcc:+$work/parent/_deps/streamjam-src/examples/consumer}" \
  -DCMAKE_BUILD_TYPE=Unoptimized -DSTREAMJAM_GPU_ARCH=sm_75 -DSTREAMJAM_INSTALL=ON
quietly cmake --build parent
[[ ! $nvcc ]] || test_consumer parent

echo "add_subdirectory"
quietly cmake parent -DURL=
quietly cmake --build parent
[[ ! $nvcc ]] || test_consumer parent

echo "The clone, installed and then removed"
quietly cmake --install parent --prefix "$work/from-clone"
rm -rf parent
use_program "$work/from-clone"
use_library "$work/from-clone"
echo "All passed, in $SECONDS s."
