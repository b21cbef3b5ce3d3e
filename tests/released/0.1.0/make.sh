#!/usr/bin/env bash
# Made the files in this folder, with the release's binary as its argument. It must not run again.
set -u
tool=$1
run() { "$tool" exec collatz.bundle --device cpu "$@"; }
interrupted() { timeout --signal INT 1 "$tool" exec collatz.bundle --device cpu --rate 5 "$@"; }

"$tool" build collatz.c --name collatz -o collatz --target cpu,cuda --arch sm_90 --emit bundle \
    --train-options '--count 30 -- {#}'
rm collatz
"$tool" check collatz.c --format json >check.json

seq 12 >numbers.txt
(echo number && seq 12) >table.csv
echo 'number = {number}' >template.txt
mkdir inputs
for number in $(seq -w 12); do echo "$number" >"inputs/$number"; done
touch -d @1000000000 inputs/*

run --lines numbers.txt --results whole.jsonl
run --lines numbers.txt --shard 0/2 --results 'shard-{shard}.jsonl'
run --lines numbers.txt --shard 1/2 --results 'shard-{shard}.jsonl'
interrupted --lines numbers.txt --results lines.jsonl
interrupted --table table.csv --template template.txt --file numbers.txt --env K=V --seed 7 \
    --memory 1M --results table.jsonl -- '{number}'
interrupted --count 12 --save 'steps.txt=saved/{#}.txt' -- '{#}'
interrupted inputs --out-dir out
run --count 1000 --dyno dyno.csv --dyno-time 20ms -- 27
rm dyno.svg
