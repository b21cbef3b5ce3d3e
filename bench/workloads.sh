# shellcheck shell=bash
# What the scripts know of each workload. They source this in the folder that bench/build made.
# A workload's program is its name up to the first hyphen.

# Prints the workloads of a list, in which `real`, `small` and `large` stand for groups.
list_workloads() {
    local name
    for name; do
        case $name in
        real) printf '%s\n' nrlmsise gsl rebound epanet picosat pmars gillespie photon ;;
        small) printf '%s\n' nbody inflate abalone-sweep abalone-mixed json expat lua-sweep lua-mixed ;;
        large) printf '%s\n' cmark cjson quickjs sqlite ;;
        *) echo "$name" ;;
        esac
    done
}

# Sets `workload`, `program`, and `job_options`, which the runner and the native loop both take.
# It also sets `header` if the jobs are rows of a table, and not lines of standard input.
select_workload() {
    workload=$1 program=${1%%-*} header='' job_options=()
    case $workload in
    number) job_options=(-- '{1}') ;;
    epanet) header=demand,tank1,tank2,tank3 job_options=(--template Net3.inp -- Net3.inp) ;;
    pmars)
        header=position,cycles
        job_options=(--file aeka.red --file rave.red -- -b -k -r 10 -F '{1}' -c '{2}' aeka.red rave.red)
        ;;
    esac
}

# inputs END [FIRST] prints a line for each job of the range.
inputs() {
    case $workload in
    number) seq $((${2:-0} + 1)) "$1" ;;
    inflate) ./inflate-inputs "$@" ;;
    *) ./inputs "$workload" "$@" ;;
    esac
}

# Sets `batch` to the runner's last options, which run the jobs in a file of such lines.
# shellcheck disable=SC2034
select_batch() {
    batch=(--lines "$1")
    if [[ $workload == number ]]; then
        batch=(--count "$(wc -l <"$1")" -- '{}')
    elif [[ -n $header ]]; then
        cat - "$1" <<<"$header" >"$1.csv"
        batch=(--table "$1.csv" "${job_options[@]}")
    fi
}

# natively ALLOCATOR LINES OUTPUT [SECONDS] runs the native loop, and prints the jobs and the seconds.
natively() {
    "./$program-$1" "$2" "$3" "${4:-0}" "${job_options[@]}" 2>/dev/null
}
