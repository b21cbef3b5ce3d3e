#!/usr/bin/env bash
# Records a device test's expected results from a native build with gcc.
#
#     bless.sh FOLDER
set -euo pipefail

include=$(realpath "$(dirname "$0")/../include")
cd "$1"
folder=$PWD
if [[ -f expected.outcome || -f options ]]; then
    echo "kept, since a native run has no outcomes or runner options"
    exit
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

flags=() arguments=() input=/dev/null
[[ -f flags ]] && mapfile -t flags < <(grep -v -e ^--train -e ^--careful flags)
[[ -f args ]] && mapfile -t arguments <args
[[ -f stdin ]] && input=$folder/stdin
gcc -std=gnu17 -O2 -w -fcommon -ffp-contract=off -I"$include" "${flags[@]}" -o "$scratch/program" \
    -x c ./*.c -lm -ffile-prefix-map=./=
mkdir "$scratch/work"
[[ -d files ]] && cp -R files/. "$scratch/work"

status=0
(
    cd "$scratch/work"
    ulimit -c 0
    umask 022
    exec -c -a "${folder##*/}" "$scratch/program" "${arguments[@]}" \
        <"$input" >"$folder/expected.stdout" 2>"$folder/expected.stderr"
) || status=$?
echo "$status" >expected.status
