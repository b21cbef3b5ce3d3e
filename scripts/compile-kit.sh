#!/usr/bin/env bash
# Adds the engines' code for this host's GPU to the kit's bundles, with its nvcc and all its cores.
#
#     compile [PATTERN]   an extended regular expression that SUITE/NAME, bench/NAME or
#                         batches/NAME must match
#
#     ARCH     the GPU to build for [default: the local one]
#     ENGINES  as for `--engine` [default: lockstep,calls]
set -euo pipefail
cd "$(dirname "$0")"

bundles=()
for packed in tests/*/*/bundle.gz; do
    name=${packed#tests/}
    if [[ -f $packed && ${name%/*} =~ ${1:-} ]]; then
        gzip -dc "$packed" >"${packed%.gz}"
        bundles+=("${packed%.gz}")
    fi
done
for bundle in {bench,batches}/*.bundle; do
    if [[ -f $bundle && ${bundle%.bundle} =~ ${1:-} ]]; then
        bundles+=("$bundle")
    fi
done
if ((${#bundles[@]} == 0)); then
    echo "error: no bundle of this kit matches; list them with \`ls -d gpu-kit/tests/*/*\`" >&2
    exit 1
fi

./cargo-haliotis retarget --quiet --engine "${ENGINES:-lockstep,calls}" ${ARCH:+--arch "$ARCH"} "${bundles[@]}"
echo "compiled ${#bundles[@]} bundles on $(nproc) cores in $SECONDS s"
