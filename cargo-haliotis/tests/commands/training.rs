//! `--train` changes a program's code, and none of its results.

use std::fs;

use haliotis_bundle::Bundle;

use crate::place::Place;

/// `weigh` is hot, and too heavy to be inlined without a profile.
fn program() -> String {
    let steps: String = (1..30)
        .map(|step| format!("x = x * {} + (x >> {step});\n", 2 * step + 1))
        .collect();
    format!(
        "#include <stdio.h>\n\
         __attribute__((noinline)) unsigned weigh(unsigned x) {{ {steps} return x; }}\n\
         int main(int argc, char **argv) {{\n\
             unsigned sum = weigh(argc);\n\
             for (int byte; (byte = getchar()) != EOF;)\n\
                 sum = byte == '!' ? *(volatile int *)0 : weigh(sum + byte);\n\
             printf(\"%u\\n\", sum);\n\
         }}\n"
    )
}

fn place() -> Place {
    Place::with(&[
        ("main.c", &program()),
        ("inputs/long", &"some text\n".repeat(300)),
        ("inputs/short", "a"),
        ("others/crashes", "a!"),
        ("others/empty", ""),
    ])
}

#[test]
fn a_trained_program_yields_less_and_gives_the_same_results() {
    let place = place();
    let build = |name: &str, training: &str| {
        let options = format!("--target cpu --name weigh --emit bundle -o {name} {training}");
        place.tool(&format!("build main.c {options}")).exits(0);
        let run = format!("exec {name}.bundle inputs others --results -");
        let bundle = fs::read(place.path(&format!("{name}.bundle"))).unwrap();
        let bundle = Bundle::from_bytes(&bundle).unwrap();
        let returns_to_main = bundle.points.iter().filter(|point| {
            let function = bundle.sites[point.site as usize].function;
            point.caller_frame > 0 && bundle.names[function as usize] == "main"
        });
        (place.tool(&run).exits(123).stdout, returns_to_main.count())
    };
    let (plain, trained) = (build("plain", ""), build("trained", "--train inputs"));
    assert_eq!(plain.0, trained.0);
    assert!(plain.0.contains("segfault"));
    assert!(trained.1 < plain.1, "{} and {}", trained.1, plain.1);
}

#[test]
fn training_again_on_the_same_jobs_builds_nothing() {
    let place = place();
    let build = "build -v main.c --target cpu --train-options '--lines inputs/long -- -x'";
    place.tool(build).exits(0);
    place.tool(build).exits(0).never_says("running");
}

#[test]
fn training_without_usable_jobs_is_an_error() {
    let place = place();
    place.write("no-lines", "");
    for (options, cause) in [
        ("--train absent", "absent"),
        ("--train-options '--lines no-lines'", "no jobs"),
        ("--train-options --speed", "a runner's options"),
        ("--train-options \"'\"", "a quote without an end"),
    ] {
        let build = format!("build main.c --target cpu {options}");
        place.tool(&build).exits(1).says(cause);
    }
}
