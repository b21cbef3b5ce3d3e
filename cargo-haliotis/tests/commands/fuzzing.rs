//! `cargo haliotis fuzz` finds bugs, saves them small, and goes on from its folders.

use std::fs;
use std::process::{Command, Stdio};

use crate::place::{Place, TOOL, ran};

const LOCKS: &str = include_str!("locks.c");

/// The names and contents of a folder's files.
fn files(place: &Place, folder: &str) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(place.path(folder)).unwrap().flatten();
    let read = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        (name, fs::read(entry.path()).unwrap())
    };
    let mut files = Vec::from_iter(entries.map(read));
    files.sort();
    files
}

/// Runs the fuzzer until `is_done`, and kills it.
fn fuzz_until(mut command: Command, is_done: impl Fn() -> bool) {
    let mut fuzzer = command.stderr(Stdio::null()).spawn().unwrap();
    for _ in 0..6000 {
        if is_done() || fuzzer.try_wait().unwrap().is_some() {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    fuzzer.kill().unwrap();
    fuzzer.wait().unwrap();
    assert!(is_done());
}

#[test]
fn magic_numbers_and_keywords_fall_and_a_killed_run_goes_on() {
    let place = Place::with(&[("locks.c", LOCKS)]);
    let line = "fuzz --target cpu locks.c -- corpus";
    fuzz_until(place.command(TOOL, &format!("{line} -j 1")), || {
        let entries = fs::read_dir(place.path("crashes")).into_iter().flatten();
        let names = entries.flatten().map(|entry| entry.file_name());
        let kinds = names.filter_map(|name| Some(name.to_str()?.rsplit_once('-')?.0.to_owned()));
        std::collections::BTreeSet::from_iter(kinds).len() == 2
    });
    let corpus = files(&place, "corpus");
    place
        .tool(&format!("{line} --time 0s"))
        .exits(1)
        .says("#0 overflow at ")
        .says("#0 use_after_free at ")
        .says("2 failures");
    assert_eq!(files(&place, "corpus"), corpus);

    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/../templates/harness-driver.c");
    let native = format!("-fsanitize=address -U__SANITIZE_ADDRESS__ locks.c {driver:?} -o native");
    ran(&mut place.command("gcc", &native)).exits(0);
    let crashes = files(&place, "crashes");
    for (kind, start) in [
        ("heap-buffer-overflow", "KCOL!"),
        ("heap-use-after-free", "open sesame"),
    ] {
        let is_shrunk = |(name, input): &&(String, Vec<u8>)| {
            name.starts_with(kind) && input.starts_with(start.as_bytes()) && input.len() == 12
        };
        let (name, _) = crashes.iter().find(is_shrunk).expect(kind);
        ran(&mut place.command("./native", &format!("crashes/{name}")))
            .exits(1)
            .says(kind);
        let replay = format!("run --target cpu --sanitize address locks.c -- crashes/{name}");
        place.tool(&replay).exits(123).says(kind);
    }
}

#[test]
fn a_program_is_fuzzed_through_a_file_with_a_dictionary_and_the_queue_of_afl() {
    // The tracer sees only the hash, so the word must come from the dictionary.
    let program = r#"#include <stdio.h>
        #include <stdlib.h>
        static unsigned hash(const char *text) {
            unsigned sum = 0;
            for (int at = 0; at < 8; at++) sum = sum * 31 + text[at];
            return sum;
        }
        int main(int argc, char **argv) {
            char text[16] = "";
            fread(text, 1, 16, argc > 1 ? fopen(argv[1], "r") : stdin);
            puts("noise");
            if (hash(text) == hash("long\x01key") && hash(text + 8) == hash("\"second\"")) abort();
            return 3;
        }"#;
    let place = Place::with(&[
        ("p.c", program),
        (
            "words",
            "\u{feff}# a comment\r\n\r\nname@1=\"\\\"second\\\"\"\r\n",
        ),
        ("bad", "\"fine\"\nbare\n"),
        ("afl/default/fuzzer_stats", "long\x01key\"second\""),
        ("afl/default/queue/id:000000,orig:a", "long\x01key"),
    ]);
    let line = "fuzz --target cpu p.c -- new afl -j 1";
    place.tool(&format!("{line} --time 0s")).exits(0);
    for (crashes, arguments) in [("by-file", "-- @@"), ("by-stdin", "")] {
        let options = format!("--dict words --halt --time 10m --crashes {crashes} {arguments}");
        place
            .tool(&format!("{line} {options}"))
            .exits(1)
            .says("found abort");
        assert_eq!(files(&place, crashes)[0].1, b"long\x01key\"second\"");
    }
    place
        .tool(&format!("{line} --dict bad"))
        .exits(125)
        .says("line 2");
}

#[test]
fn keywords_fall_when_the_program_compares_them_in_a_loop_of_its_own() {
    // Past eight bytes, a longer match is no new feature, so coverage alone would not lead there.
    let program = r#"#include <stdio.h>
        #include <stdlib.h>
        static __attribute__((noinline)) const char *after(const char *text, const char *keyword) {
            for (; *keyword; text++, keyword++)
                if (*text != *keyword) return NULL;
            return text;
        }
        static const char *volatile keywords[] = {"<!DECLARATION_OF_A_TYPE", "with-its-attributes"};
        int main(void) {
            char text[64] = "";
            fread(text, 1, 63, stdin);
            const char *rest = after(text, keywords[0]);
            if (rest && after(rest, keywords[1])) abort();
        }"#;
    let place = Place::with(&[("p.c", program)]);
    place
        .tool("fuzz --target cpu p.c -- corpus -j 1 --halt --time 2m")
        .exits(1);
    assert_eq!(
        files(&place, "crashes")[0].1,
        b"<!DECLARATION_OF_A_TYPEwith-its-attributes"
    );
}

#[test]
fn a_gpu_fuzzes_beside_the_cores_from_stored_bundles() {
    let place = Place::with(&[("locks.c", LOCKS)]);
    let emulator = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/emulator/with");
    let fuzz = |line: &str| place.command(emulator, &format!("{TOOL:?} fuzz {line}"));
    let build = "locks.c --arch sm_90 --emit bundle -o locks -- corpus --time 0s";
    ran(&mut fuzz(build)).exits(0);
    let on = |device| format!("locks.bundle -- corpus --time 2s -j 1 --device {device}");
    ran(&mut fuzz(&on("cuda"))).exits(1).never_says("error");
    ran(&mut fuzz(&on("cuda:7"))).exits(125).says("cuda:7");
}
