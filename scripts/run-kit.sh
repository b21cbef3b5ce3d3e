#!/usr/bin/env bash
# Runs the kit's device tests, several at once, and exits 1 if any fails.
#
#     run [PATTERN]   an extended regular expression that SUITE/NAME must match
#     run --batch NAME ...        one large batch: see batches/check
#     run --bench [WORKLOAD...]   the benchmarks: see bench/run
#     run --sizes [WORKLOAD...]   small batches on each device: see bench/sizes
#     run --governor WHAT ...     gears, rates and limits: see bench/governor
#     run --scale [SOURCE...]     memory and time: see bench/scale
#
#     DEVICE  cuda, opencl, vulkan or cpu [default: cuda]
#     SCHEDULER  calls, interpreter, lockstep, pool or a whole gear [default: auto]
#     SNAPSHOT   if 1, a test's jobs start from a snapshot where they can [default: 0]
#     JOBS    how many at once [default: 8]
#     LIMIT   the seconds after which a test fails [default: 120]
set -euo pipefail
cd "$(dirname "$0")"

export DEVICE=${DEVICE:-cuda} LIMIT=${LIMIT:-120}
case ${1:-} in
--batch) exec batches/check ./cargo-haliotis "$DEVICE" "${@:2}" ;;
--bench) exec bench/run ./cargo-haliotis "$DEVICE" "${@:2}" ;;
--sizes) exec bench/sizes ./cargo-haliotis "${@:2}" ;;
--governor) exec bench/governor ./cargo-haliotis "$DEVICE" "${@:2}" ;;
--scale) exec bench/scale ./cargo-haliotis "$DEVICE" "${@:2}" ;;
esac
SCRATCH=$(mktemp -d)
export SCRATCH
trap 'rm -rf "$SCRATCH"' EXIT

run_test() {
    local name=${1#tests/} said verdict=ok started=$SECONDS
    local bundle=$SCRATCH/${name//\//-}.bundle
    # `compile` leaves its bundles unpacked.
    [[ -f $1/bundle ]] && bundle=$1/bundle
    said=$({
        { [[ -f $bundle ]] || gzip -dc "$1/bundle.gz" >"$bundle"; } &&
            timeout --verbose "$LIMIT" ./run-case.sh ./cargo-haliotis "$bundle" "$1" "$DEVICE"
    } 2>&1) || verdict=FAILED
    echo "$verdict $name" >>"$SCRATCH/verdicts"
    echo "$verdict $name ($((SECONDS - started)) s)${said:+: $said}"
}
export -f run_test

for folder in tests/*/*; do
    if [[ -d $folder && ${folder#tests/} =~ ${1:-} ]]; then
        printf '%s\0' "$folder"
    fi
done | xargs -0 -r -n 1 -P "${JOBS:-8}" bash -c "run_test \"\$1\"" _

if [[ ! -f $SCRATCH/verdicts ]]; then
    echo "error: no test of this kit matches; list them with \`ls -d gpu-kit/tests/*/*\`" >&2
    exit 1
fi
passed=$(grep -c '^ok' "$SCRATCH/verdicts" || true)
failed=$(grep -c '^FAILED' "$SCRATCH/verdicts" || true)
echo
grep '^FAILED' "$SCRATCH/verdicts" | sort || true
echo "$DEVICE: $passed passed, $failed failed, in $SECONDS s"
((failed == 0))
