//! What `check`, `build` and `doctor` say about a program or a machine.

use serde_json::Value;

use crate::place::{HELLO, Place, TOOL, ran};

#[test]
fn check_reports_calls_and_exit_paths_as_text_and_as_json() {
    let dies = "#include <stdlib.h>\nvoid die(void) { exit(3); }\nint main(void) { die(); }\n";
    let place = Place::with(&[("main.c", dies)]);
    place
        .tool("check")
        .exits(0)
        .says("main.c:3")
        .says("int main(void) { die(); }");
    let report: Value =
        serde_json::from_str(&place.tool("check --format json").exits(0).stdout).unwrap();
    assert_eq!(report["libc_calls"][0]["name"], "exit");
    assert_eq!(report["libc_calls"][0]["sites"][0]["line"], 2);
}

#[test]
fn a_compile_error_is_clangs_own_and_what_was_repaired_is_not_among_them() {
    let source = "#include <stdlib.h>\nchar *malloc();\n#define TWICE(x) (x + x)\n\
                  int main(void) {\n    return TWICE(nobody);\n}\n";
    let place = Place::with(&[("my main.c", source)]);
    let built = place.tool("build --target cpu").exits(1);
    let built = built.says("my main.c:5:18: error: use of undeclared identifier 'nobody'");
    built
        .says("return TWICE(nobody);")
        .never_says("malloc")
        .never_says(".i:");
}

#[test]
fn a_syntax_error_is_shown_where_clang_puts_it() {
    let place = Place::with(&[(
        "main.c",
        "char *malloc();\n#include <stdlib.h>\nmain() { int x = 1\n return y; }",
    )]);
    let built = place.tool("build --target cpu").exits(1);
    built
        .says("main.c:3:19: error: expected ';'")
        .never_says("malloc")
        .never_says("-->");
}

#[test]
fn a_missing_header_is_in_the_json_report() {
    let place = Place::with(&[("main.c", "\n#include <absent.h>\n")]);
    place
        .tool("build --target cpu")
        .exits(1)
        .says("main.c:2:10: fatal error")
        .says("with -I");
    let report: Value =
        serde_json::from_str(&place.tool("check --format json").exits(1).stdout).unwrap();
    assert_eq!(report["obstacles"][0]["kind"], "compile-error");
    assert_eq!(report["obstacles"][0]["site"]["line"], 2);
}

#[test]
fn an_undefined_symbol_is_an_error_at_its_line_unless_its_use_is_dead() {
    let source =
        "int lost(void), dead(void);\nint main(void) {\n    return 0 ? dead() : lost();\n}";
    let place = Place::with(&[("main.c", source)]);
    let built = place
        .tool("build --target cpu -lz")
        .exits(1)
        .says("-lz is ignored");
    built
        .says("`lost`")
        .says("main.c:3")
        .never_says("`dead`")
        .never_says("wasm-ld");
    place.write("lost.c", "int lost(void) { return 0; }");
    place.tool("check").exits(0).never_says("`dead`");
}

#[test]
fn wrong_settings_name_their_cause() {
    let place = Place::with(&[
        ("main.c", HELLO),
        ("a.cpp", ""),
        ("empty/x.txt", ""),
        ("bad.json", "{"),
    ]);
    for (line, phrase) in [
        ("absent.c", "cannot read absent.c"),
        ("a.cpp", "not C++"),
        ("empty", "no .c file in empty"),
        ("main.c -o main.c", "the place of the source"),
        ("main.c -o empty", "which is a folder"),
        ("main.c --main other.c", "not among the sources"),
        ("main.c -O9", "not an optimisation level"),
        ("main.c -std=c33 --target cpu", "c33"),
        ("main.c --bin x", "are for Rust guests"),
        ("-p bad.json", "not a compilation database"),
        ("-p empty", "bear -- make"),
    ] {
        place.tool(&format!("build {line}")).exits(1).says(phrase);
    }
    place.tool("build --no-such-option").exits(2);
    place
        .tool("exec absent.bundle")
        .exits(125)
        .says("--emit bundle");
    place.tool("run absent.c").exits(125);
    place.write("Cargo.toml", "[package.metadata.haliotis]\ndefines = []\n");
    place.tool("build").exits(1).says("unknown field `defines`");
}

#[test]
fn a_missing_tool_is_named_with_the_command_that_installs_it() {
    let place = Place::with(&[("main.c", HELLO)]);
    place.tool("doctor").exits(0).says("ok       libclang");
    for line in ["doctor", "build"] {
        let mut command = place.command(TOOL, line);
        command
            .env("PATH", place.path(""))
            .env_remove("HALIOTIS_CLANG");
        ran(&mut command)
            .exits(1)
            .says("clang is not installed")
            .says("apt-get install clang");
    }
    let mut command = place.command(TOOL, "build --target cuda");
    ran(command.env("HALIOTIS_NVCC", "./absent"))
        .exits(1)
        .says("HALIOTIS_NVCC names ./absent");
    let mut command = place.command(TOOL, "build");
    ran(command.env("HALIOTIS_CACHE", "main.c"))
        .exits(1)
        .says("cannot write to the cache");
}

#[test]
fn a_call_that_differs_from_glibc_is_warned_of() {
    let program = "#include <fenv.h>\n#include <math.h>\n\
                   int main(int count, char **v) { return fesetround(0) + sin(count) + exp(count); }";
    let place = Place::with(&[("main.c", program)]);
    let checked = place.tool("check").exits(0).never_says("`exp` differs");
    checked.says("`sin` differs").says("`fesetround` differs");
    let built = place.tool("build --target cpu").exits(0);
    built.says("`fesetround` differs").never_says("`sin`");
}
