#!/usr/bin/env bash
# Adds the benchmarks and the batch tests to the GPU kit. scripts/gpu-kit.sh sets the variables.
# PROGRAMS and TRAINED reach bench/build, and make the kit smaller.
set -euo pipefail
cd "$(dirname "$0")/.."
options=(--target "$KIT_TARGET" ${ARCH:+--arch "$ARCH"})
bench/build "$TOOL" "$1/bench" "${options[@]}"
tests/batches/build "$TOOL" "$1/batches" "${options[@]}"
