# shellcheck shell=bash
# The scripts of this folder source this in the repository's root.
source bench/sources.sh

# Sets `sources` to those of the library's other benchmark, with the harness in place of its `main`.
# find_harness LIBRARY SCRATCH_FOLDER
find_harness() {
    find_sources "${1/zlib/inflate}" "$2"
    sources[0]=$PWD/bench/fuzz/fuzz_$1.c
}
