//! `--sanitize address` reports memory errors to the byte, and nothing else.

use serde_json::Value;

use crate::place::{Place, TOOL, ran};

const BUGS: &str = include_str!("bugs.c");

/// A bug of bugs.c with its distance, and then any error: kind, access, size, object, its size, offset.
const EXPECTED: &str = "\
heap 9
heap 10 heap-buffer-overflow read 1 - 10 10
heap -1 heap-buffer-overflow read 1 - 10 -1
heap 400 heap-buffer-overflow read 1 - 10 400
large -1
large 2000 heap-buffer-overflow read 1 - 400000 402000
store 4
store 8 heap-buffer-overflow write 4 - 10 10
unaligned 2
unaligned 3 heap-buffer-overflow read 8 - 10 10
aligned 2
aligned 3 heap-buffer-overflow read 1 - 3 3
stack 9
stack 10 stack-buffer-overflow read 1 local 10 10
global 12
global 13 global-buffer-overflow read 1 table 13 13
literal 3
literal 4 global-buffer-overflow read 1 * 4 4
alloca 4
alloca 5 dynamic-stack-buffer-overflow read 1 - 5 5
scope 1 stack-use-after-scope read 1 inner 4 1
freed 0 heap-use-after-free read 1 - 10 3
freed 5000 heap-use-after-free read 1 - 10 3
moved 0 heap-use-after-free read 1 - 10 0
twice 0 double-free - 0 - 10 0
inside 4 bad-free - 0 - 10 4
local 0 bad-free - 0 local 10 0
memcpy 10
memcpy 11 stack-buffer-overflow write 11 local 10 10
overlap 4
overlap 3 memcpy-param-overlap - 0 local 10 3
negative -1 negative-size-param write * local 10 0
memcmp 10
memcmp 11 heap-buffer-overflow read 11 - 10 10
strlen 0 heap-buffer-overflow read * - 10 10
printf 10
printf 11 heap-buffer-overflow read * - 10 10
fwrite 10
fwrite 11 heap-buffer-overflow read * - 10 10
sprintf 9
sprintf 10 stack-buffer-overflow write * local 10 10
strncpy 10
strncpy 11 stack-buffer-overflow write * local 10 10
poison 2
poison 3 use-after-poison read 1 local 10 3
longjmp 300
leak 7 memory-leak - 7 - 7 0
reachable 0
";

fn results(place: &Place, runner: &str) -> Vec<Value> {
    let rows = EXPECTED
        .lines()
        .map(|line| Vec::from_iter(line.split(' ').take(2)).join(",") + "\n");
    place.write("bugs.csv", format!("bug,at\n{}", String::from_iter(rows)));
    let line = format!("{runner} --table bugs.csv --results - -- {{bug}} {{at}}");
    let ran = ran(&mut place.command("env", &line)).exits(123);
    let parse = |line| Value::Object(serde_json::from_str(line).unwrap());
    ran.stdout.lines().map(parse).collect()
}

fn line_of(comment: &str) -> Value {
    let found = BUGS
        .lines()
        .position(|line| line.ends_with(&format!("/* {comment} */")));
    (found.unwrap() + 1).into()
}

#[test]
fn each_bug_is_found_and_its_sound_neighbour_is_not() {
    let place = Place::with(&[("bugs.c", BUGS)]);
    place
        .tool("build --target cpu bugs.c --sanitize address,leak -o bugs")
        .exits(0);
    let results = results(&place, "./bugs");
    for (result, line) in results.iter().zip(EXPECTED.lines()) {
        let (error, object) = (&result["error"], &result["error"]["object"]);
        let fields = [
            &error["kind"],
            &error["access"],
            &error["size"],
            &object["name"],
            &object["size"],
            &object["offset"],
        ];
        let expected: Vec<_> = line.split(' ').skip(2).collect();
        let outcome = if expected.is_empty() {
            "exit"
        } else {
            "memory-error"
        };
        assert_eq!(result["outcome"], outcome, "{line}: {result}");
        for (field, expected) in fields.into_iter().zip(expected) {
            let found = field.to_string().replace('"', "").replace("null", "-");
            assert!(expected == "*" || found == expected, "{line}: {result}");
        }
    }
    let freed = results
        .iter()
        .find(|result| result["input"] == "freed,5000")
        .unwrap();
    let object = &freed["error"]["object"];
    for (stack, comment) in [
        (&freed["backtrace"], "access"),
        (&object["freed"], "free"),
        (&object["allocated"], "allocation"),
    ] {
        assert_eq!(
            (&stack[0]["line"], &stack[1]["function"]),
            (&line_of(comment), &"main".into())
        );
    }
    ran(&mut place.command("./bugs", "-- freed 0"))
        .exits(134)
        .says("bugs: heap-use-after-free in peek at ")
        .says("READ of size 1 at 0x")
        .says(", 3 bytes inside the 10-byte block")
        .says("freed here:\n           #0 discard at ");
}

#[test]
fn every_engine_of_a_gpu_gives_the_same_reports() {
    let place = Place::with(&[("bugs.c", BUGS)]);
    let emulator = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/emulator/with");
    let build = format!(
        "{TOOL:?} build bugs.c -fsanitize=leak --arch sm_90 --engine calls,lockstep -o bugs"
    );
    ran(&mut place.command(emulator, &build)).exits(0);
    let on = |options: &str| {
        let mut results = results(
            &place,
            &format!("{emulator:?} ./bugs --no-handover {options}"),
        );
        let devices: Vec<_> = results
            .iter_mut()
            .map(|result| result["device"].take())
            .collect();
        (results, devices[0].clone())
    };
    let (expected, _) = on("--device cpu --no-snapshot");
    for engine in ["calls", "lockstep", "interpreter"] {
        let (results, first_device) = on(&format!("--device cuda --engine {engine}"));
        assert!(results == expected && first_device == "cuda:0", "{engine}");
    }
}

#[test]
fn a_database_asks_for_checks_and_a_harness_cannot_read_past_its_input() {
    let harness = "int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
        static volatile char sink; sink = data[size - 1]; sink = data[0] == 'x' ? data[size] : 0; }";
    let place = Place::with(&[("h.c", harness), ("in/a", "abc"), ("in/b", "xyz")]);
    let entry = serde_json::json!([{
        "directory": place.path(""), "file": "h.c", "command": "cc -fsanitize=fuzzer,address,undefined -c h.c",
    }]);
    place.write("compile_commands.json", entry.to_string());
    place
        .tool("run --target cpu -p . -- in")
        .exits(123)
        .says("-fsanitize=undefined is ignored")
        .says("1 of 2 jobs failed")
        .says("0 bytes after the 3-byte block");
}

#[test]
fn a_frame_is_cleared_although_the_map_has_moved() {
    let place = Place::with(&[("main.c", include_str!("moves_map.c"))]);
    assert_eq!(place.output_of("--sanitize address"), "499\n4000\n");
}

#[test]
fn the_macros_of_afl_are_given_to_a_source_that_has_no_fallback() {
    let persistent = r#"#include <stdio.h>
        __AFL_FUZZ_INIT();
        int main(void) {
            __AFL_INIT();
            unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
            while (__AFL_LOOP(1000)) printf("%d%c ", __AFL_FUZZ_TESTCASE_LEN, data[__AFL_FUZZ_TESTCASE_LEN - 1]);
        }"#;
    let guarded = "#ifdef __AFL_LOOP\n#error\n#endif\nint main(void) { }";
    let lines = format!("{}\n{}\n", "a".repeat(511), "b".repeat(3000));
    let place = Place::with(&[
        ("afl.c", persistent),
        ("guarded.c", guarded),
        ("in", &lines),
    ]);
    assert_eq!(place.output_of("afl.c -- --lines in"), "512\n 3001\n ");
    place
        .tool("verify --target cpu afl.c -- --lines in")
        .exits(0);
    place.tool("check guarded.c").exits(0);
}
