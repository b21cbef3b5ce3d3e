# shellcheck shell=bash
# What bench/run and bench/compare share. They source this in the folder that bench/build made.
# It sets `cores`, `scratch`, and `room`: the most bytes of input that a batch may have.
# shellcheck source=bench/workloads.sh
source ./workloads.sh
cores=$(nproc)

calculate() {
    awk "BEGIN { printf \"$1\", ($2) }"
}

holds() {
    [[ $(calculate %d "$1") == 1 ]]
}

free_space() {
    df -B1 --output=avail "$1" | tail -n 1
}

memory=$(($(awk '/^MemAvailable/ { print $2 }' /proc/meminfo) * 1024))
if [[ -z ${TMPDIR:-} && -w /dev/shm ]] && (($(free_space /dev/shm) > memory / 3)); then
    export TMPDIR=/dev/shm
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
space=$(free_space "$scratch")
room=${ROOM:-$(((space < memory ? space : memory) * 2 / 5))}

# Runs a command, and sets `seconds` and `status`.
# shellcheck disable=SC2034
timed() {
    local start=$EPOCHREALTIME
    status=0
    "$@" || status=$?
    seconds=$(calculate %.3f "$EPOCHREALTIME - $start")
}

# Makes the file `lines` hold this many jobs, where it holds `jobs`.
grow_batch_to() {
    if (($1 > jobs)); then
        inputs "$1" "$jobs" >>"$scratch/lines"
        jobs=$1
    fi
}

# Prints how many jobs like those in `lines` fit in `room`.
most_jobs() {
    echo $((room / ($(stat -c %s "$scratch/lines") / jobs + 4)))
}

# Tries each allocator for so many seconds. Sets `allocator`, and `native` to a first guess at its rate.
choose_allocator() {
    local candidate said rate
    native=0
    for candidate in glibc arena; do
        said=$(natively "$candidate" "$scratch/lines" "$scratch/native" "$1")
        rate=$(calculate %.0f "${said/ //}")
        ((rate <= native)) || native=$rate allocator=$candidate
    done
}

# Runs the native loop for so many seconds. Sets `native` to its rate, and leaves its output in `native`.
measure_native() {
    local said
    said=$(natively "$allocator" "$scratch/lines" "$scratch/native" "$1")
    native=$(calculate %.0f "${said/ //}")
    echo "    native, $cores cores, $allocator: ${said% *} jobs in ${said#* } s, $native jobs/s"
}

# Leaves the native output of the batch's last jobs in `native-end`.
run_last_jobs_natively() {
    tail -n $((20 * cores)) "$scratch/lines" >"$scratch/last"
    natively "$allocator" "$scratch/last" "$scratch/native-end" >/dev/null
}

# Whether one output is the start of the other.
same_start() {
    [[ -s $1 && -s $2 ]] && cmp -n "$(stat -c %s "$1" "$2" | sort -n | head -n 1)" "$1" "$2"
}

# Whether the first output ends with the second.
ends_with() {
    [[ -s $2 ]] && tail -c "$(stat -c %s "$2")" "$1" | cmp - "$2"
}

# Prints how many jobs finished, and the percentage of them on a GPU, from a runner's --stats.
count_results() {
    awk '/^[a-z]+(:[0-9]+)?: [0-9,]+ results$/ { gsub(",", ""); all += $2; if ($1 != "cpu:") gpu += $2 }
        END { printf "%d %d\n", all, all ? 100 * gpu / all + 0.5 : 0 }' "$1"
}

# Prints a runner's --stats, indented.
show_statistics() {
    sed -n '/ jobs per second$/,$s/^/        /p' "$1"
}
