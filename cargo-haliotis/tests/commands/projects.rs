//! The ways to say what to build.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::place::{HELLO, Place, TOOL, ran};

const PRINTS_TEXT: &str =
    "#include <stdio.h>\nint main(int c, char **v) { printf(\"%s %s\", *v, TEXT); }";

/// Writes a database in which each command runs in the place's folder and ends with its source.
fn write_database(place: &Place, commands: &[&str]) {
    let entries = commands.iter().map(|command| {
        json!({"directory": place.path(""), "file": command.rsplit(' ').next(), "command": command})
    });
    place.write(
        "compile_commands.json",
        json!(entries.collect::<Vec<_>>()).to_string(),
    );
}

#[test]
fn a_new_project_builds_and_runs() {
    let place = Place::with(&[]);
    place.tool("new 'my \"first\"'").exits(0);
    place
        .tool("new 'my \"first\"'")
        .exits(1)
        .says("already exists");
    let mut run = place.command(TOOL, "run --target cpu -- --lines numbers.txt");
    let run = ran(run.current_dir(place.path("my \"first\""))).exits(0);
    assert!(
        run.stdout
            .starts_with("27 takes 111 steps\n97 takes 118 steps\n")
    );
}

#[test]
fn gcc_flags_keep_their_meaning_and_order() {
    let source = "#ifdef GONE\n#error -U\n#endif\n\
        int main(void) { return !(BACK == 2 && FORCED && __STDC_VERSION__ == 199901 && (char)-1 > 0); }";
    let place = Place::with(&[("main.c", source), ("forced.h", "#define FORCED 1")]);
    let flags = "-DGONE -UGONE -U BACK -D BACK=2 -std=c99 -O -Wall -g -lm -funsigned-char -include forced.h";
    place
        .tool(&format!("run --target cpu main.c {flags}"))
        .exits(0)
        .never_says("warning");
}

#[test]
fn cargo_toml_holds_settings_and_the_command_line_wins() {
    let manifest = "\u{feff}[package]\r\nname = 'tool'\r\n[package.metadata.haliotis]\r\n\
        sources = ['c']\r\ndefine = ['TEXT=\"from toml\"']\r\ntarget = ['cpu']\r\nopt-level = 1\r\n";
    let place = Place::with(&[
        ("p/Cargo.toml", manifest),
        ("p/c/a.c", PRINTS_TEXT),
        ("p/broken.c", "?"),
    ]);
    place
        .tool("build p")
        .exits(0)
        .says("p/target/haliotis/tool for cpu in");
    let runner = place.path("p/target/haliotis/tool");
    assert_eq!(ran(&mut place.command(runner, "")).stdout, "tool from toml");
    let mut inside = place.command(TOOL, "run '-DTEXT=\"typed\"'");
    assert_eq!(
        ran(inside.current_dir(place.path("p/c"))).exits(0).stdout,
        "tool typed"
    );
}

#[test]
fn a_compilation_database_can_compile_one_source_twice() {
    let main = "#include <stdio.h>\n#include \"both.h\"\n\
                int main(void) { printf(\"%s %s %s\", one(), two(), __FILE__); }";
    let place = Place::with(&[
        ("src/main.c", main),
        ("src/twice.c", "char *NAME(void) { return TEXT; }"),
        ("my headers/both.h", "char *one(void), *two(void);"),
    ]);
    let directory = place.path("src");
    let first = [
        "cc",
        "-DNAME=one",
        "-D",
        "TEXT=\"a b\"",
        "-march=native",
        "-c",
        "twice.c",
    ];
    let database = json!([
        {"directory": directory, "file": place.path("src/main.c"), "command": "cc -I'../my headers' -MF -Dx -c main.c"},
        {"directory": directory, "file": "twice.c", "arguments": first},
        {"directory": directory, "file": "twice.c", "arguments": first},
        {"directory": directory, "file": "twice.c", "command": r#"cc -DNAME=two -DTEXT=\"c\" -c twice.c"#},
    ]);
    place.write("build/compile_commands.json", database.to_string());
    assert_eq!(
        place.output_of("-p build --emit annotated -o r"),
        "a b c main.c"
    );
    assert!(place.path("r.annotated/twice-2.i").exists());
    place
        .tool("verify --target cpu -p build/compile_commands.json")
        .exits(0);
}

#[test]
fn main_chooses_among_several_programs() {
    let place = Place::with(&[
        ("hello.c", HELLO),
        (
            "tools/three.c",
            "int three(void);\nint main(void) { return three(); }",
        ),
        ("library.c", "int three(void) { return 3; }"),
        (
            "unused.c",
            "int lost(void);\nint unused(void) { return lost(); }",
        ),
    ]);
    place.tool("build --target cpu").exits(1).says("--main");
    place.tool("run --target cpu --main three.c").exits(3);
    place
        .tool("verify --target cpu --main tools/three.c")
        .exits(0);
}

#[test]
fn a_folder_may_hold_sources_that_are_only_included() {
    let place = Place::with(&[
        (
            "main.c",
            "#define SIZE 2\n#define PRIVATE\n#include \"table.c\"\n#include \"both.c\"\n\
                    int shared(void);\nint main(void) { return table[1] + shared() + helper(); }",
        ),
        ("table.c", "int table[SIZE] = {1, 2};"),
        (
            "both.c",
            "static int helper(void) { return 4; }\n\
                    #ifndef PRIVATE\nint shared(void) { return 2 * helper(); }\n#endif",
        ),
        (".hidden/a.c", "?"),
        ("old/a.c", "?"),
    ]);
    place.tool("run --target cpu . --exclude old").exits(14);
}

#[test]
fn sources_may_be_latin_1_with_crlf_or_start_with_a_bom() {
    let place = Place::with(&[("bom.h", "\u{feff}#define SUM 1 + \\\r\n 2\r\n")]);
    place.write("bom.c", "\u{feff}#include \"bom.h\"\r\nint sum = SUM;\r\n");
    let latin = b"/* \xe9t\xe9 */\r\nextern int sum;\r\nchar word[] = \"caf\xe9\";\r\n\
                  main() { return sizeof word + (word[3] == '\xe9') + sum; }\r\n";
    place.write("-caf\u{e9} $1.c", latin);
    place.tool("run --target cpu").exits(9);
    place.tool("check").exits(0);
}

#[test]
fn a_fuzzer_harness_is_a_program() {
    let harness = "#include <stdio.h>\nint ready;\nint LLVMFuzzerInitialize(int *c, char ***v) { ready = 1; return 0; }\n\
        int LLVMFuzzerTestOneInput(const char *d, size_t n) { printf(\"%d:%zu:%.3s\\n\", ready, n, n ? d : \"\"); return 0; }";
    let place = Place::with(&[
        ("fuzz.c", harness),
        ("corpus/a", ""),
        ("corpus/b", &"xy".repeat(2048)),
    ]);
    assert_eq!(place.output_of("-- corpus"), "1:0:\n1:4096:xyx\n");
    assert_eq!(
        place.output_of("-- corpus -- -runs=1 @@"),
        "1:0:\n1:4096:xyx\n"
    );
    place.tool("verify --target cpu -- corpus").exits(0);
}

#[test]
fn a_makefiles_flags_are_accepted_and_those_that_change_results_warn() {
    let source = "#include \"quoted.h\"\n#include <late.h>\n#ifndef __STRICT_ANSI__\n#error\n#endif\n\
                  int main(void) { return QUOTED + LATE + MACRO + PASSED + LISTED + _REENTRANT - 6; }";
    let place = Place::with(&[
        ("main.c", source),
        ("q/quoted.h", "#define QUOTED 1"),
        ("l/late.h", "#define LATE 1"),
        ("s/late.h", "#error -isystem goes after -I"),
        ("m.h", "#define MACRO 1"),
        ("my flags", "\u{feff}-D 'LISTED=(1 + 0)'\r\n-iquote q\r\n"),
    ]);
    let flags = "-std=c11 -ansi -pedantic -pipe -MMD -MP -MF a.d -m64 -g3 -ggdb -w -w -L lib -L/a -static -pthread \
                 -fPIC -Wl,-z,now -Xlinker -s -isystem s -Il -I/usr/include -imacros m.h -Wp,-DPASSED '@my flags' -W main.c";
    place
        .tool(&format!("run --target=cpu {flags}"))
        .exits(0)
        .never_says("warning");
    place
        .tool(&format!(
            "check {flags} -march=native -Ofast -ffast-math -Wl,--wrap=malloc -fsanitize=thread"
        ))
        .exits(0)
        .says("-march=native is ignored")
        .says("-ffast-math and the -ffast-math in -Ofast are ignored")
        .says("-Wl,--wrap=malloc is ignored")
        .says("-fsanitize=thread is ignored");
    place.tool("check main.c -tagret").exits(2);
    place.write("loop", "@loop");
    place
        .tool("check main.c @loop")
        .exits(2)
        .says("includes itself");
    place
        .tool("check main.c @absent")
        .exits(2)
        .says("response file absent");
}

#[test]
fn sources_in_other_languages_are_named_wherever_they_turn_up() {
    let place = Place::with(&[("src/main.c", HELLO), ("src/f/solve.F90", "")]);
    (0..40).for_each(|number| place.write(&format!("src/more/{number}.cpp"), ""));
    let many = "src/f/solve.F90, src/more/0.cpp, src/more/1.cpp and 38 more are not supported: \
                Haliotis builds C, not C++ or Fortran";
    place.tool("check src").exits(0).says(many);
    place
        .tool("check src --exclude src/f --exclude src/more")
        .exits(0)
        .never_says("not supported");
    let one = "src/f/solve.F90 is not supported: Haliotis builds C, not Fortran";
    write_database(
        &place,
        &["gcc -c src/main.c", "gfortran -c src/f/solve.F90"],
    );
    place.tool("check -p .").exits(0).says(one);
    for line in [
        "src/f",
        "src/main.c src/f/solve.F90",
        "src --main src/f/solve.F90",
        "-p . src/f/solve.F90",
    ] {
        place.tool(&format!("check {line}")).exits(1).says(one);
    }
    write_database(&place, &["g++ -std=c++17 -c src/main.c"]);
    place.tool("check -p .").exits(0).says("src/main.c as C++");
    place.write(
        "Cargo.toml",
        "[package.metadata.haliotis]\nsources = ['src']",
    );
    place.tool("check").exits(0).says(many);
}

#[test]
fn a_source_for_both_a_static_and_a_shared_library_is_compiled_once() {
    let place = Place::with(&[
        (
            "lib.c",
            "#if PIC || a_EXPORTS\n#error\n#endif\nint NAME(void) { return 1; }",
        ),
        (
            "main.c",
            "int a(void), b(void), c(void);\nint main(void) { return a() + b() + c(); }",
        ),
    ]);
    write_database(
        &place,
        &[
            "gcc -DNAME=a -fPIC -DPIC -c -o .libs/a.o lib.c",
            "gcc -DNAME=a -c -o a.o lib.c",
            "gcc -DNAME=b -c -o b.o lib.c",
            "gcc -DNAME=b -fPIC -DPIC -c -o .libs/b.o lib.c",
            "gcc -Da_EXPORTS -DA_SHARED -DNAME=c -fPIC -c lib.c",
            "gcc -DA_STATIC -DNAME=c -fPIC -c lib.c",
            "gcc -c main.c",
        ],
    );
    place
        .tool("run --target cpu -p .")
        .exits(3)
        .never_says("warning");
}

#[test]
fn a_source_beside_a_database_joins_it_and_inherits_its_flags() {
    let driver = "#include <lib.h>\nint main(void) { return half(9) * 2 + ((char)-1 > 0); }";
    let place = Place::with(&[
        ("inc/lib.h", "REAL half(REAL);"),
        (
            "lib/lib.c",
            "#include <lib.h>\nREAL half(REAL x) { return x / 2; }",
        ),
        ("lib/more.c", "int more;"),
        (
            "tools/tool.c",
            "#include <lib.h>\nint main(void) { return half(4); }",
        ),
        ("new/driver.c", driver),
    ]);
    let library = [
        "gcc -Iinc -DREAL=float -funsigned-char -std=c89 -c lib/lib.c",
        "gcc -DREAL=float -funsigned-char -c lib/more.c",
    ];
    write_database(&place, &library);
    for named in ["new/driver.c", "new", "--main new/driver.c"] {
        place
            .tool(&format!("run --target cpu -p . {named}"))
            .exits(10)
            .never_says("warning");
    }
    write_database(
        &place,
        &[
            library[0],
            library[1],
            "gcc -Iinc -DREAL=float -DTOOL -c tools/tool.c",
        ],
    );
    place.tool("run --target cpu -p . tools/tool.c").exits(2);
    place
        .tool("run --target cpu -p . lib new/driver.c")
        .exits(10)
        .never_says("warning");
    place
        .tool("run --target cpu -p . --main new/driver.c")
        .exits(10)
        .says("gets -D TOOL and -funsigned-char, which only some entries have");
}

#[test]
fn an_entrys_flags_are_followed_or_warned_of() {
    let source =
        "#if __STDC_VERSION__ != 199901 || !FORCED || !NESTED\n#error\n#endif\nint main(void) {}";
    let place = Place::with(&[
        ("main.c", source),
        ("a.h", "#define FORCED 1"),
        ("outer", "@inner"),
        ("inner", "-DNESTED"),
    ]);
    write_database(
        &place,
        &[
            "ccache clang --std=c99 -Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang a.h \
                              @outer -fsanitize=thread -fbrand-new -O0 -Wall -c main.c",
        ],
    );
    place
        .tool("check -p .")
        .exits(0)
        .says("warning: -fsanitize=thread is ignored")
        .says("warning: -fbrand-new is ignored")
        .never_says("pch");
}

#[test]
fn an_entry_without_a_dialect_gets_its_compilers() {
    let place = Place::with(&[
        (
            "main.c",
            "int main(void) { return __STDC_VERSION__ > 201710 ? 23 : __STDC_VERSION__ / 100 % 100; }",
        ),
        (
            "bin/cc",
            "#!/bin/sh\necho '#define __STDC_VERSION__ 202311L'",
        ),
        ("bin/erase", "#!/bin/sh\nrm main.c"),
    ]);
    for script in ["bin/cc", "bin/erase"] {
        fs::set_permissions(place.path(script), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let run = |compiler: &str| {
        write_database(&place, &[&format!("{compiler} -c main.c")]);
        place.tool("run --target cpu -p .")
    };
    run("bin/cc").exits(23);
    run("bin/cc -std=c11").exits(11);
    run("elsewhere/x86_64-linux-gnu-gcc-15").exits(23);
    run("bin/erase").exits(17).says("cannot ask `bin/erase`");
}

#[test]
fn a_main_that_fits_several_sources_is_refused() {
    let place = Place::with(&[("a/main.c", HELLO), ("b/main.c", HELLO)]);
    place
        .tool("check --main main.c")
        .exits(1)
        .says("fits a/main.c and b/main.c");
}

#[test]
fn the_same_command_in_two_folders_may_make_different_code() {
    let place = Place::with(&[
        ("a/config.h", "#define NAME a"),
        ("b/config.h", "#define NAME b"),
        ("lib.c", "#include <config.h>\nint NAME(void) { return 1; }"),
        (
            "main.c",
            "int a(void), b(void);\nint main(void) { return a() + b(); }",
        ),
    ]);
    let entries = ["a", "b"].map(
        |folder| json!({"directory": folder, "file": "../lib.c", "command": "gcc -I. -c ../lib.c"}),
    );
    place.write("compile_commands.json", json!(entries).to_string());
    place.tool("run --target cpu -p . main.c").exits(2);
}
