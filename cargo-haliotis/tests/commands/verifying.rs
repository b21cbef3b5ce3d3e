//! `verify` against the native build.

use std::fs;

use crate::place::Place;

#[test]
fn a_native_run_gets_the_jobs_clock_entropy_number_and_environment() {
    let place = Place::with(&[("main.c", include_str!("surroundings.c"))]);
    let line = "verify --target cpu -- --count 3 --seed 1700000000 --env A={#} --argv0 me -- x{#}";
    place
        .tool(line)
        .exits(0)
        .says("3 of 3 jobs agree")
        .says("not sandboxed");
}

#[test]
fn each_kind_of_difference_is_shown() {
    let place = Place::with(&[("main.c", include_str!("differs.c"))]);
    place.write("lines", "stdout\nstderr\nfile\nstatus\nsame\ncrash\nloop\n");
    let verified = place
        .tool("verify --target cpu -- --lines lines --fuel 10ms")
        .exits(1);
    verified
        .says("job 1 (stdout):\n  stdout differs at line 2, byte 7\n    native:   0\\n\n    haliotis: 1\\n\n")
        .says("job 2 (stderr):\n  stderr differs at line 1")
        .says("job 3 (file):\n  only the native run left the file 0.txt\n  only the job left the file 1.txt\n  the file both.txt differs")
        .says("job 4 (status):\n  the status differs")
        .says("2 of 7 jobs agree with the native build; 4 differ; 1 reached --fuel");
}

#[test]
fn a_native_run_never_touches_the_inputs_themselves() {
    let place = Place::with(&[
        ("deep/main.c", include_str!("consumes.c")),
        ("data/a.txt", "a"),
        ("deep/shared", "s"),
    ]);
    for input in ["../data".into(), place.path("data").display().to_string()] {
        let line = format!("verify --target cpu -- '{input}' --file shared -- {{}} {{.}}.out");
        let mut command = place.command(crate::place::TOOL, &line);
        crate::place::ran(command.current_dir(place.path("deep")))
            .exits(0)
            .says("1 of 1 jobs agree");
        assert_eq!(fs::read_dir(place.path("data")).unwrap().count(), 1);
        assert_eq!(fs::read(place.path("data/a.txt")).unwrap(), b"a");
        assert_eq!(fs::read(place.path("deep/shared")).unwrap(), b"s");
    }
}

#[test]
fn a_difference_of_rounding_is_traced_to_the_functions_that_matter() {
    let place = Place::with(&[("main.c", include_str!("rounds.c"))]);
    let verify = |ways: &str| {
        place.write("ways", ways.replace(' ', "\n"));
        place
            .tool("verify --target cpu main.c -lm -- --lines ways")
            .exits(1)
    };
    verify("sine both none")
        .says("the cause is sin: with the guest's sin, the native run agrees\n    sin(")
        .says("the cause is cbrt and sin:")
        .says("maths functions make jobs differ: cbrt in 1, sin in 2; nothing else does")
        .never_says("tgamma")
        .never_says("undefined behaviour");
    verify("other")
        .never_says("maths functions")
        .says("undefined behaviour");
    verify("mixed")
        .says("a part of the cause is sin")
        .says("still differs:\n    stdout differs at line 2")
        .says("sin in 1; something else does in 1");
}

#[test]
fn a_tolerance_and_ignored_lines_apply_to_streams_and_files() {
    let place = Place::with(&[("main.c", include_str!("nearly.c"))]);
    let verify = |options: &str| place.tool(&format!("verify --target cpu main.c {options}"));
    verify("--tolerance 1e-6 --absolute-tolerance 1e-12 --ignore-lines ^took")
        .exits(0)
        .says("1 of 1 jobs agree with the native build (1 only with");
    for (options, line) in [
        ("--rtol 1e-9 --atol 1e-12 --ignore-lines ^took", 1),
        ("--tolerance 1e-6 --ignore-lines ^took", 2),
        ("--tolerance 1e-6 --absolute-tolerance 1e-12", 3),
    ] {
        let verified = verify(options).exits(1);
        ["stdout", "stderr", "the file out.txt"]
            .iter()
            .fold(verified, |verified, what| {
                verified.says(&format!("{what} differs at line {line}"))
            });
    }
    verify("--tolerance -1").exits(2).says("not negative");
    verify("--ignore-lines '('").exits(2).says("unclosed group");
}

#[test]
fn an_openmp_program_has_one_thread_on_both_sides() {
    let place = Place::with(&[("main.c", include_str!("parallel.c"))]);
    assert_eq!(place.output_of("main.c -fopenmp"), "201511 499500 1 1\n");
    place
        .tool("verify --target cpu main.c -fopenmp")
        .exits(0)
        .says("one thread");
}
