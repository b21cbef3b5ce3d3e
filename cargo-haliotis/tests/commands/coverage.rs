//! `--coverage` counts the lines that gcov does, and `--minimize` keeps every edge.

use std::collections::BTreeMap;
use std::fs;

use crate::place::{Place, TOOL, ran};

const PATHS: &str = include_str!("paths.c");

fn place_with(inputs: &[&str]) -> Place {
    let place = Place::with(&[("paths.c", PATHS)]);
    for (index, input) in inputs.iter().enumerate() {
        place.write(&format!("in/{index}"), input);
    }
    place
}

/// The count of each line in lcov's format.
fn counts(text: &str) -> BTreeMap<u32, u64> {
    let pairs = text
        .lines()
        .filter_map(|line| line.strip_prefix("DA:")?.split_once(','));
    let parse = |(line, count): (&str, &str)| (line.parse().unwrap(), count.parse().unwrap());
    pairs.map(parse).collect()
}

#[test]
fn lines_count_as_with_gcov_and_genhtml_accepts_them() {
    let inputs = ["", "ab", "ccl", "jja", "aqa", "l"];
    let place = place_with(&inputs);
    place
        .tool("run --target cpu --coverage paths.c -- in --coverage lines.info")
        .exits(0)
        .says("2 of 3 functions");
    for line in [
        "gcc --coverage paths.c -o native",
        "sh -c 'for input in in/*; do ./native <$input; done'",
        "lcov --capture --directory . --output-file native.info",
        "genhtml lines.info --output-directory html",
    ] {
        ran(&mut place.command("env", line)).exits(0);
    }
    let read = |name| counts(&fs::read_to_string(place.path(name)).unwrap());
    let mut expected = read("native.info");
    // gcov leaves out the second returns of `setjmp`.
    let before = PATHS.lines().take_while(|line| !line.contains("setjmp("));
    *expected.get_mut(&(before.count() as u32 + 1)).unwrap() += 2;
    assert_eq!(read("lines.info"), expected);
}

#[test]
fn minimizing_keeps_the_smallest_input_of_each_path() {
    let place = place_with(&["zb and more", "zb", "cccccc", "ccccc", "cc", "l", "x", "zb"]);
    place
        .tool("run --target cpu --coverage paths.c -- in --minimize few")
        .exits(123)
        .says("4 of 8 inputs keep all");
    let kept = fs::read_dir(place.path("few")).unwrap();
    let mut kept = Vec::from_iter(kept.map(|entry| fs::read(entry.unwrap().path()).unwrap()));
    kept.sort();
    assert_eq!(kept, ["cc", "ccccc", "l", "zb"].map(str::as_bytes));
    place
        .tool("run --target cpu --coverage paths.c -- in --minimize few")
        .exits(2)
        .says("few is not empty");
    place
        .tool("run --target cpu paths.c -- in --coverage -")
        .exits(2)
        .says("build it with `--coverage`");
}

#[test]
fn every_engine_of_a_gpu_counts_the_same() {
    let place = place_with(&["ab", "ccl", "jja", "aqa", "lz", "aab"]);
    let emulator = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/emulator/with");
    let build = format!("{TOOL:?} build paths.c --coverage --arch sm_90 --engine calls,lockstep");
    ran(&mut place.command(emulator, &format!("{build} -o paths"))).exits(0);
    let on = |name: &str, options: &str| {
        let line = format!("./paths in --coverage - --minimize {name} --no-handover {options}");
        let ran = ran(&mut place.command(emulator, &line)).exits(0);
        let summary = ran.stderr.lines().find(|line| line.contains("minimized"));
        (counts(&ran.stdout), summary.unwrap().to_owned())
    };
    let expected = on("cpu", "--device cpu --no-snapshot");
    for engine in ["calls", "lockstep", "interpreter"] {
        let options = format!("--device cuda --engine {engine}");
        assert_eq!(on(engine, &options), expected, "{engine}");
    }
}
