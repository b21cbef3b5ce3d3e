#!/usr/bin/env bash
# Runs one device test, and prints what differs from its expected results.
#
#     run-case.sh TOOL BUNDLE FOLDER DEVICE
#
# SCHEDULER names an engine or a gear. With SNAPSHOT=1, the jobs start from a snapshot. COPIES
# is the number of jobs on a GPU, by default a warp and one more.
#
# docs/testing.md describes the folder. The job runs several times in one batch, so that it meets
# neighbours and used contexts. This needs only bash and diff, since the GPU kit carries it too.
set -euo pipefail

tool=$(realpath "$1") bundle=$(realpath "$2") device=$4
cd "$3"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

options=() arguments=() jobs=()
[[ -f options ]] && mapfile -t options <options
[[ -f args ]] && mapfile -t arguments <args
[[ -d files ]] && options+=(--file files=.)
copies=3
if [[ $device != cpu ]]; then
    [[ ${SCHEDULER:-} == *,* ]] && choice=--gear || choice=--engine
    options+=(--no-handover "$choice" "${SCHEDULER:-auto}")
    copies=${COPIES:-33}
fi
[[ -f copies ]] && copies=$(<copies)

if [[ -d inputs ]]; then
    jobs=(inputs)
elif [[ -f stdin ]]; then
    for ((job = 1; job <= copies; job++)); do
        jobs+=(stdin)
    done
else
    jobs=(--count "$copies")
fi

status=0
# Jobs that are all the same would leave little for the device to do.
[[ ${SNAPSHOT:-} == 1 ]] || options+=(--no-snapshot)
"$tool" exec "$bundle" --device "$device" --out-dir "$scratch/jobs" --results "$scratch/results" \
    "${options[@]}" "${jobs[@]}" -- "${arguments[@]}" </dev/null >"$scratch/log" 2>&1 || status=$?

fail() {
    echo "$1"
    head -n 40 "$scratch/difference" "$scratch/log" 2>/dev/null | cut -c 1-300 || true
    exit 1
}

((status == 0 || status == 123)) || fail "the runner exited with $status"
if [[ -d inputs ]]; then
    diff -r -x .resume expected "$scratch/jobs" >"$scratch/difference" || fail "the results differ"
else
    for ((job = 1; job <= copies; job++)); do
        for part in stdout stderr; do
            diff -au "expected.$part" "$scratch/jobs/$job/$part" >"$scratch/difference" ||
                fail "the $part of job $job differs"
        done
        found=$(<"$scratch/jobs/$job/status") expected=$(<expected.status)
        [[ $found == "$expected" ]] || fail "job $job has status $found, not $expected"
    done
fi

count() {
    grep -c -F "$1" "$scratch/results" || true
}
total=$(count '"outcome":')
if [[ -f expected.outcome ]]; then
    (($(count "\"outcome\":\"$(<expected.outcome)\"") == total)) ||
        fail "not every outcome is $(<expected.outcome)"
fi
# A replay gives the right result by design, so only this shows that the device gave none.
# A job that does not exit is always replayed, since the CPU names the line of the fault.
replayed=$(grep -F '"outcome":"exit"' "$scratch/results" | grep -c -v -F "\"device\":\"${device%%:*}" || true)
if ((replayed > 0)); then
    for excuse in may-replay "may-replay-${device%%:*}" "may-replay-${SCHEDULER:-auto}"; do
        [[ -f $excuse ]] && break
    done
    [[ -f $excuse ]] || fail "$replayed of $total jobs left $device and were replayed on the cpu"
    echo "$replayed of $total jobs were replayed on the cpu: $(<"$excuse")"
fi
