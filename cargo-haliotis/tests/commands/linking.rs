//! What is linked into a program, and how large it may be.

use serde_json::json;

use crate::place::Place;

const HARNESS: &str = "#include <stdio.h>\nint parse(void);\n\
    int LLVMFuzzerTestOneInput(const char *d, size_t n) { printf(\"harness %d\", parse()); return 0; }";
const RETURNS_PICK: &str = "int pick(void);\nint main(void) { return pick(); }";

#[test]
fn a_named_harness_wins_over_a_main_even_in_a_file_that_it_needs() {
    let place = Place::with(&[
        ("fuzz.c", HARNESS),
        (
            "lib/cli.c",
            "int parse(void) { return 7; }\nint main(int c, char **v) { return 9; }",
        ),
        ("lib/other_fuzz.c", HARNESS),
        ("lib/tool.c", "int main(void) { return 8; }"),
    ]);
    assert_eq!(place.output_of("fuzz.c lib"), "harness 7");
    place.tool("verify --target cpu fuzz.c lib").exits(0);

    let entry =
        |file| json!({"directory": place.path("lib"), "file": file, "arguments": ["cc", file]});
    let database = json!([entry("cli.c"), entry("tool.c")]);
    place.write("compile_commands.json", database.to_string());
    for line in [
        "lib fuzz.c",
        ". fuzz.c",
        "-p . lib fuzz.c",
        ". --main fuzz.c",
    ] {
        place
            .tool(&format!("check {line}"))
            .exits(0)
            .says("is a libFuzzer harness, fuzz.c")
            .says(" 0 warnings");
    }
    place
        .tool("check lib/tool.c .")
        .exits(0)
        .says("starts at `main`, lib/tool.c")
        .says(" 0 warnings");
    place
        .tool("check fuzz.c lib/cli.c")
        .exits(0)
        .says("never calls its libFuzzer harness");
}

#[test]
fn a_named_definition_wins_also_inside_the_file_that_loses() {
    let place = Place::with(&[
        ("lib/main.c", RETURNS_PICK),
        (
            "lib/pick.c",
            "int base = 1;\nint step(void) { return 2; }\nint pick(void) { return base + step(); }",
        ),
        ("mine.c", "int base = 10;\nint step(void) { return 20; }"),
    ]);
    for line in ["lib mine.c", "lib mine.c --main lib/main.c"] {
        place
            .tool(&format!("run --target cpu {line}"))
            .exits(30)
            .never_says("warning");
    }
    place.tool("verify --target cpu lib mine.c").exits(0);
    for line in [".", "lib/main.c lib/pick.c mine.c"] {
        let checked = place.tool(&format!("check {line}"));
        checked.exits(1).says("`base` is defined more than once");
    }
}

#[test]
fn a_choice_between_equal_definitions_names_both_files() {
    let place = Place::with(&[
        ("main.c", RETURNS_PICK),
        ("one.c", "int pick(void) { return 1; }"),
        ("two.c", "int pick(void) { return 2; }"),
    ]);
    for line in [". --main main.c", "main.c ."] {
        let checked = place.tool(&format!("check {line}")).exits(0);
        checked.says("warning: `pick` is taken from one.c, but also defined in two.c");
    }
    place
        .tool("run --target cpu . two.c --main main.c")
        .exits(2)
        .never_says("one.c");
}

#[test]
fn a_file_that_does_not_compile_matters_only_if_it_is_needed() {
    let place = Place::with(&[
        ("main.c", RETURNS_PICK),
        ("lib/pick.c", "int pick(void) { return 1; }"),
        ("lib/asm.c", "void spin(void) { __asm__(\"pause\"); }"),
        ("lib/syntax.c", "int odd(void) { return syntax error; }"),
        (
            "lib/win.c",
            "#include <windows.h>\nint window(void) { return 2; }",
        ),
        ("lib/vector.c", "#include <template.h>\nDEFINE(alloc)"),
    ]);
    for line in [".", "main.c lib", ". --main main.c"] {
        let checked = place.tool(&format!("check {line}")).exits(0);
        checked.says("are left out, since they do not compile");
    }
    place.tool("check . lib/win.c").exits(1);

    for (symbol, phrase) in [
        ("window", "lib/win.c seems to define it"),
        (
            "window",
            "win.c:1:10: fatal error: 'windows.h' file not found",
        ),
        ("my_vector_alloc", "lib/vector.c may define it"),
        ("odd", "error: use of undeclared identifier 'syntax'"),
        ("spin", "error: assembly cannot run"),
    ] {
        let checked = place.tool(&format!(
            "check . --main main.c -Dpick={symbol} --exclude lib/pick.c"
        ));
        checked.exits(1).says(phrase);
    }

    place.write("second.c", "#include <absent.h>\nint main(void) {}");
    place
        .tool("check .")
        .exits(1)
        .says("'absent.h' file not found");
}

#[test]
fn too_much_static_data_is_refused_at_its_line_before_anything_is_compiled() {
    let source = "char small[8];\nstatic char grid[5000L << 20];\n\
                  int main(int c, char **v) { grid[c] = 1; return grid[c * c]; }";
    let place = Place::with(&[("main.c", source)]);
    let built = place.tool("build --target cpu").exits(1);
    built
        .says("5000 MiB of static data, and the limit is 1024 MiB")
        .says("main.c:2")
        .never_says("compiling");
}

#[test]
fn arrays_of_mostly_zeros_take_no_room_in_the_runner() {
    let source = "static char zeros[SIZE], first[SIZE] = {1}, last[SIZE / 8] = {[SIZE / 8 - 1] = 4};\n\
        const char constant[SIZE] = {0, 8};\n\
        int main(int c, char **v) { zeros[c] = first[c] = last[c] = 2;\n\
        return zeros[c * c] + zeros[SIZE - c] + first[c - 1] + last[SIZE / 8 - c] + constant[c]; }";
    let place = Place::with(&[("main.c", source)]);
    let size_with = |size: &str| {
        let line = format!("run --target cpu '-DSIZE=({size})' -o runner");
        place.tool(&line).exits(15);
        place.path("runner").metadata().unwrap().len()
    };
    assert!(size_with("16 << 20") < size_with("64") + (1 << 20));
}
