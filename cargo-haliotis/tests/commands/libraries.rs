//! `cargo haliotis library` stores sources that `-l` then finds.

use std::fs;

use crate::place::{Place, Ran, TOOL, ran};

const MAIN: &str = r#"#include <stdio.h>
#include <shape/shape.h>
int main(void) { printf("%d %s\n", area(2, 3), unit()); }
"#;

fn library() -> Place {
    Place::with(&[
        (
            "lib/shape/shape.h",
            "int area(int, int);\nconst char *unit(void);\n",
        ),
        ("lib/private.h", "#define FACTOR 10\n"),
        (
            "lib/src/area.c",
            "#include \"../private.h\"\narea(a, b) { return FACTOR * times(a, b); }",
        ),
        (
            "lib/src/times.c",
            "#define NAME times\n#include \"template.c\"\n",
        ),
        (
            "lib/src/template.c",
            "int NAME(int a, int b) { return a * b + OFFSET; }\n",
        ),
        (
            "lib/src/unit.c",
            "#include <shape/shape.h>\nconst char *unit(void) { return \"m2\"; }\nlong double idle(long double x) { return x * x; }",
        ),
        (
            "lib/src/unused.c",
            "#include <stdlib.h>\n__attribute__((constructor)) void f(void) { abort(); }",
        ),
        ("lib/src/windows.c", "#include <windows.h>\n"),
        (
            "lib/test.c",
            "int times(void) { return 0; } int main(void) { }",
        ),
        (
            "lib/compat.c",
            "char *strdup(const char *text) { return 0; }",
        ),
        ("app/main.c", MAIN),
    ])
}

fn tool(place: &Place, line: &str) -> Ran {
    ran(place
        .command(TOOL, line)
        .env("HALIOTIS_LIBRARIES", place.path("store")))
}

#[test]
fn a_stored_library_outlives_its_sources_and_links_as_an_archive() {
    let place = library();
    tool(&place, "check app -lshape")
        .exits(1)
        .says("`cargo haliotis library shape`");
    tool(
        &place,
        "library shape lib -Ilib -DOFFSET=1 --headers lib/shape",
    )
    .exits(0)
    .says("stored 5 sources")
    .says("compat.c replaces the C library's `strdup`")
    .says("windows.c is left out");
    fs::remove_dir_all(place.path("lib")).unwrap();
    let run = || tool(&place, "run -q --target cpu app -lshape -lm").exits(0);
    let first = run();
    assert_eq!((&*first.stdout, &*first.stderr), ("70 m2\n", ""));
    tool(&place, "verify --target cpu app -lshape").exits(0);
    place.write("app/own.c", "int times(int a, int b) { return a + b; }");
    let second = run();
    assert_eq!((&*second.stdout, &*second.stderr), ("50 m2\n", ""));
}

#[test]
fn a_library_that_cannot_be_stored_leaves_the_old_one() {
    let place = library();
    tool(&place, "library shape lib/src/unit.c -Ilib --headers lib/.").exits(0);
    for (line, phrase) in [
        ("library ../shape lib", "cannot be a library's name"),
        ("library m lib", "part of the C library"),
        ("library shape lib --headers lib/src", "no .h file"),
        ("library shape lib/src/windows.c", "windows.h"),
        ("library shape lib/test.c", "those with a `main`"),
    ] {
        tool(&place, line).exits(1).says(phrase);
    }
    tool(&place, "check app -lshape")
        .exits(1)
        .says("`area` is")
        .never_says("`unit`");
    place.write("store/shape/library.json", "{");
    tool(&place, "check app -lshape")
        .exits(1)
        .says("store the library shape again");
}
