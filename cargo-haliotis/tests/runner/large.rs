//! Results that are too large to be copied around.

use std::io::{BufRead, BufReader};

use crate::place::Place;
use crate::support::parsed;

const SIZES: [usize; 5] = [10, 5_000_000, 1_500_000, 0, 1_500_001];

#[test]
fn large_results_are_printed_listed_resumed_and_merged_as_small_ones() {
    let sizes = SIZES.map(|size| size.to_string()).join("\n");
    let place = Place::with(&[("jobs", &sizes)]);
    let tagged = SIZES
        .iter()
        .filter(|&&size| size > 0)
        .map(|&size| format!("{size}\t{}\n", "A".repeat(size)));
    assert!(
        place
            .run("--lines jobs --tag -- block {} 65")
            .exits(0)
            .stdout
            == tagged.collect::<String>()
    );

    let line = "--lines jobs --results r --resume -- block {} 65";
    place.run(line).exits(0);
    let whole = place.read("r");
    let outputs = parsed(&whole)
        .into_iter()
        .map(|result| result["stdout"].clone());
    assert!(outputs.eq(SIZES.map(|size| "A".repeat(size))));
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    place.write("r", [lines[0], lines[3], &lines[4][..1_200_000]].concat());
    place.write("r.late", [lines[2], lines[1]].concat());
    place.run(line).exits(0).says("resuming after 4 jobs");
    assert!(place.read("r") == whole && place.run("--merge r").exits(0).stdout == whole);
}

/// In JSON a NUL takes six bytes, so one copy of one line would be more than is allowed here.
#[test]
fn memory_holds_no_copies_of_large_outputs() {
    let place = Place::with(&[]);
    let mut running = place.start("--count 4 -j 1 --results - -- block 16000000 0");
    let mut results = BufReader::new(running.0.stdout.take().unwrap());
    for _ in 0..3 {
        assert!(results.skip_until(b'\n').unwrap() > 96_000_000);
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", running.0.id())).unwrap();
    let peak = status
        .split_once("VmHWM:")
        .unwrap()
        .1
        .split_whitespace()
        .next();
    let kilobytes: u64 = peak.unwrap().parse().unwrap();
    assert!(kilobytes < 96_000, "{kilobytes}");
}
