#!/usr/bin/env bash
# Makes gpu-kit/, which runs the device tests on a GPU host that has no Rust and no clang.
#
#     ARCH   the GPU to build for, such as sm_90 [default: the local GPU, else portable PTX]
#     ONLY   an extended regular expression: only the tests whose SUITE/NAME matches go in
#     LATE   if 1, nvcc is not run here: gpu-kit/compile adds the GPU's code on the host
#     PARTS  which of "tests programs suites bench" go in [default: "tests bench"]
#
#     KIT_TARGET  the kinds of GPU code [default: cuda,opencl,vulkan]
#
# The kit is made afresh each time, from the build cache, so only what changed is compiled.
set -euo pipefail
cd "$(dirname "$0")/.."

export KIT=$PWD/gpu-kit ARCH=${ARCH:-} ONLY=${ONLY:-}
export TOOL=${TOOL:-${CARGO_TARGET_DIR:-$PWD/target}/release/cargo-haliotis}
export KIT_TARGET=${KIT_TARGET:-cuda,opencl,vulkan}
# Tests only replay jobs on the CPU, so its code need not be fast. That of the benchmarks must be.
quickly=(env "HALIOTIS_HOST_OPTIMISATION=${HALIOTIS_HOST_OPTIMISATION:-0}")
[[ ${LATE:-} == 1 ]] && KIT_TARGET=${KIT_TARGET#cuda,}
parts=" ${PARTS:-tests bench} "

rm -rf "$KIT"
mkdir -p "$KIT/tests"
# A copy keeps the cache's keys steady even if the tool is rebuilt meanwhile.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -p "$TOOL" "$scratch/cargo-haliotis"
TOOL=$scratch/cargo-haliotis
strip -o "$KIT/cargo-haliotis" "$TOOL"
cp scripts/run-kit.sh "$KIT/run"
cp scripts/compile-kit.sh "$KIT/compile"
cp tests/run-case.sh "$KIT"
"$TOOL" licenses >"$KIT/LICENSES"

add_test() {
    local place=$KIT/$1
    echo "building $1" >&2
    mkdir -p "$place"
    cp -R "$1/." "$place"
    tests/build-case.sh "$TOOL" "$place/bundle" "$1" --target "$KIT_TARGET" \
        ${ARCH:+--arch "$ARCH"} &&
        gzip -9 "$place/bundle"
}
export -f add_test

failed=false
if [[ $parts == *" tests "* ]]; then
    for folder in tests/{cases,devices,libc,lowering}/*; do
        if [[ -d $folder && ${folder#tests/} =~ $ONLY ]]; then
            printf '%s\0' "$folder"
        fi
    done | xargs -0 -r -n 1 -P "$(nproc)" "${quickly[@]}" bash -c "add_test \"\$1\"" _ || failed=true
fi
if [[ $parts == *" programs "* ]]; then
    "${quickly[@]}" tests/programs/run --kit || failed=true
fi
if [[ $parts == *" suites "* ]]; then
    tests/suites/run --kit || failed=true
fi
if [[ $parts == *" bench "* && -x bench/kit.sh ]]; then
    bench/kit.sh "$KIT" || failed=true
fi

next=gpu-kit/run
[[ ${LATE:-} == 1 ]] && next="gpu-kit/compile and then gpu-kit/run"
echo "made gpu-kit/ ($(du -sh --apparent-size "$KIT" | cut -f 1)); on the GPU host, run $next"
if $failed; then
    echo "error: some builds failed, and the kit will report them as failed tests" >&2
    exit 1
fi
