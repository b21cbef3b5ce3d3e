//! Opens, resumes, merges and compiles what released versions left in `tests/released`.

// The bundle holds code for this processor only.
#![cfg(target_arch = "x86_64")]

#[allow(dead_code)]
#[rustfmt::skip]
#[path = "../../../tests/released/0.1.0/api.rs"]
mod api;
#[allow(dead_code)]
#[path = "../commands/place.rs"]
mod place;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use haliotis_bundle::{Bundle, Target};
use serde_json::Value;

use place::{Place, Ran, TOOL, ran};

const SHARDS: &str = "--lines numbers.txt --results shard-{shard}.jsonl";

/// A copy of the release's files, with the times and modes that its records expect.
fn released() -> Place {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released/0.1.0");
    let place = Place::with(&[]);
    let files = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
    for file in files.filter(|file| file.file_type().is_file()) {
        let name = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
        place.write(name, fs::read(file.path()).unwrap());
        let copy = File::open(place.path(name)).unwrap();
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        copy.set_modified(time).unwrap();
        copy.set_permissions(Permissions::from_mode(0o644)).unwrap();
    }
    place
}

impl Place {
    fn run(&self, line: &str) -> Ran {
        self.tool(&format!("exec collatz.bundle --device cpu {line}"))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn bundle(&self) -> Bundle {
        Bundle::from_bytes(&fs::read(self.path("collatz.bundle")).unwrap()).unwrap()
    }
}

/// Later versions may add fields, and nothing else.
#[track_caller]
fn assert_holds(new: &Value, old: &Value) {
    match (new, old) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, field) in fields {
                assert_holds(new.get(name).expect(name), field);
            }
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            (new.iter().zip(old)).for_each(|(new, old)| assert_holds(new, old))
        }
        _ => assert_eq!(new, old),
    }
}

#[track_caller]
fn assert_released_results(place: &Place, lines: &str) {
    let parsed = |lines: &str| -> Value {
        let parse = |line| serde_json::from_str::<Value>(line).unwrap();
        lines.lines().map(parse).collect()
    };
    assert_holds(&parsed(lines), &parsed(&place.read("whole.jsonl")));
}

fn resume_every_batch(place: &Place) {
    for batch in [
        "--lines numbers.txt --results lines.jsonl",
        "--table table.csv --template template.txt --file numbers.txt --env K=V --seed 7 \
         --memory 1M --results table.jsonl -- {number}",
        "--count 12 --save steps.txt=saved/{#}.txt -- {#}",
        "inputs --out-dir out",
    ] {
        let resumed = place.run(&format!("--resume {batch}")).exits(123);
        resumed
            .says("resuming after 9 jobs")
            .says("2 of 12 jobs failed")
            .never_says("again");
    }
    assert_released_results(place, &place.read("lines.jsonl"));
    assert_eq!(place.read("table.jsonl").lines().count(), 12);
    assert_eq!(place.read("saved/12.txt"), "9\n");
    assert_eq!(place.read("out/12/files/steps.txt"), "9\n");
}

/// Merges the release's two shards, and then its first with a second that this version ran.
fn merge_shards(place: &Place) {
    let merge = || {
        let merged = place.run("--merge shard-0.jsonl shard-1.jsonl").exits(123);
        assert_released_results(place, &merged.says("none is missing").stdout);
    };
    merge();
    let again = format!("{SHARDS} --shard 1/2 --overwrite");
    place.run(&again).exits(123);
    merge();
}

#[test]
fn the_bundle_gives_the_results_that_it_gave() {
    let place = released();
    let results = place.run("--lines numbers.txt --results -").exits(123);
    assert_released_results(&place, &results.stdout);
}

#[test]
fn interrupted_batches_resume_and_shards_merge() {
    let place = released();
    resume_every_batch(&place);
    merge_shards(&place);
}

#[test]
fn another_program_cannot_resume_them() {
    let place = released();
    let mut other = place.bundle();
    (other.name, other.aliases) = ("other".into(), Vec::new());
    place.write("collatz.bundle", other.to_bytes());
    let resumed = place.run("--lines numbers.txt --results lines.jsonl --resume");
    resumed.exits(2).says("another program");
}

#[test]
fn a_retargeted_bundle_has_only_new_code_and_is_the_same_program() {
    let place = released();
    let old = place.bundle();
    let line = "retarget --arch portable collatz.bundle";
    let without_clang = ran(place.command(TOOL, line).env("HALIOTIS_CLANG", "absent"));
    without_clang.exits(1).says("must be made again");
    assert!(place.bundle() == old);

    place.tool(line).exits(0).says("was made again");
    let new = place.bundle();
    let targets: Vec<_> = new.code.iter().map(|code| &code.target).collect();
    let kept = [&old.code[0].target, &old.code[1].target];
    // Each GPU has segments and the interpreter.
    assert_eq!(
        targets,
        [kept[0], kept[1], kept[1], &Target::Ptx, &Target::Ptx]
    );
    assert!(new.code.iter().all(|code| !old.code.contains(code)));
    resume_every_batch(&place);
    merge_shards(&place);
}

#[test]
fn the_report_of_check_keeps_its_fields() {
    let place = released();
    let report = place.tool("check collatz.c --format json").exits(0).stdout;
    let parse = |text: &str| serde_json::from_str(text).unwrap();
    assert_holds(&parse(&report), &parse(&place.read("check.json")));
}

#[test]
fn the_dynos_table_keeps_its_columns_and_its_format() {
    let place = released();
    let dyno = "--count 1000 --dyno new.csv --dyno-time 20ms -- 27";
    place.run(dyno).exits(0);
    let first_row = |name| {
        let mut table = csv::Reader::from_path(place.path(name)).unwrap();
        let mut rows = table.deserialize::<std::collections::BTreeMap<String, String>>();
        rows.next().unwrap().unwrap()
    };
    let (new, old) = (first_row("new.csv"), first_row("dyno.csv"));
    assert!(old.keys().all(|name| new.contains_key(name)), "{new:?}");
    assert_eq!(new["format"], old["format"]);
}

#[test]
fn a_program_that_uses_the_rust_api_compiles_and_runs() {
    api::run(&fs::read(released().path("collatz.bundle")).unwrap()).unwrap();
}
