//! A build redoes what a change touches, and nothing else.

use std::fs;

use haliotis_builder::context::Cache;

use crate::place::{HELLO, Place, TOOL, ran};

const PRINTS_N: &str = "#include <stdio.h>\n#include <n.h>\nint main(void) { printf(\"%d\", N); }";

/// A name that no earlier run can have left in the cache.
fn fresh_name(place: &Place) -> String {
    let path = place.path("").display().to_string();
    path.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

#[test]
fn an_unchanged_build_starts_no_tool() {
    let place = Place::with(&[("main.c", HELLO)]);
    place
        .tool("build -v --target cpu -o hello")
        .exits(0)
        .says("running");
    place
        .tool("build -v --target cpu -o hello")
        .exits(0)
        .never_says("running");
}

#[test]
fn a_changed_header_rebuilds_only_the_sources_that_include_it() {
    let place = Place::with(&[
        ("main.c", PRINTS_N),
        ("other.c", "int other;"),
        ("n.h", "#define N 1"),
    ]);
    assert_eq!(place.output_of("-I."), "1");
    place.write("n.h", format!("#define N 2\nint {};", fresh_name(&place)));
    let second = place.tool("run -v --target cpu -I.").exits(0);
    assert_eq!(second.stdout, "2");
    second.says("compiling main.c").never_says("other.c");
}

#[test]
fn a_new_header_that_hides_another_is_noticed() {
    let place = Place::with(&[("main.c", PRINTS_N), ("late/n.h", "#define N 1")]);
    assert_eq!(place.output_of("-I early -I late"), "1");
    place.write("early/n.h", "#define N 2");
    assert_eq!(place.output_of("-I early -I late"), "2");
}

#[test]
fn a_new_header_that_the_source_asks_about_is_noticed() {
    let asks = "#if __has_include(\"extra.h\")\n#error found it\n#endif\nint main(void) {}";
    let place = Place::with(&[("main.c", asks)]);
    place.tool("check").exits(0);
    place.write("extra.h", "");
    place.tool("check").exits(1).says("found it");
}

#[test]
fn concurrent_builds_share_their_work() {
    let place = Place::with(&[]);
    place.write("main.c", format!("{HELLO}int {};", fresh_name(&place)));
    let runs = std::thread::scope(|scope| {
        let runs = [(); 3].map(|()| scope.spawn(|| place.tool("run --target cpu -o hello")));
        runs.map(|run| run.join().unwrap().exits(0))
    });
    assert!(runs.iter().all(|run| run.stdout == "hello\n"));
    assert_eq!(
        runs.iter()
            .filter(|run| run.stderr.contains("compiling main.c"))
            .count(),
        1
    );
}

#[test]
fn a_runner_that_was_replaced_is_written_again() {
    let place = Place::with(&[("main.c", HELLO)]);
    place.tool("build --target cpu -o hello").exits(0);
    place.write("hello", "something else");
    place.tool("build --target cpu -o hello").exits(0);
    assert_eq!(
        ran(&mut place.command(place.path("hello"), "")).stdout,
        "hello\n"
    );
}

#[test]
fn every_damaged_entry_is_made_again() {
    let place = Place::with(&[("main.c", HELLO)]);
    place.tool("check").exits(0);
    // The usual cache lends the C library's objects, which would take a minute to compile again.
    let (usual, entries) = (Cache::open().unwrap(), place.path("cache/build-v1"));
    fs::create_dir_all(&entries).unwrap();
    for kind in ["inputs", "output"] {
        let lent = usual.root().join("build-v1").join(kind);
        std::os::unix::fs::symlink(lent, entries.join(kind)).unwrap();
    }
    let verify = || {
        let mut command = place.command(TOOL, "verify -v --target cpu main.c");
        let verified = ran(command.env("HALIOTIS_CACHE", place.path("cache")));
        verified.exits(0).says("1 of 1 jobs agree")
    };
    verify();
    for entry in walkdir::WalkDir::new(&entries) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() && entry.file_name() != ".checksum" {
            let size = entry.metadata().unwrap().len() as usize;
            fs::write(entry.path(), vec![0; size]).unwrap();
        }
    }
    verify().says("C library").says("compiling main.c");
    verify().never_says("C library").never_says("compiling");
}
