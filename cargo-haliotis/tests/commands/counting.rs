//! A GPU makes the inputs of `--count` from one of them, and every job still gets its own.

use crate::place::Place;

const ECHO: &str = r#"
    #include <haliotis.h>
    #include <stdio.h>
    #include <stdlib.h>
    int main(int count, char **words) {
        printf("%s %s %d\n", words[1], getenv("NAME"), (int)hal_job_number());
    }"#;

#[test]
fn every_engine_spells_the_numbers_of_a_count() {
    let place = Place::with(&[("main.c", ECHO)]);
    let build = "TOOL build -o echo --target cuda,opencl --engine lockstep,calls";
    place.emulate(build).exits(0);
    let numbers = (1..=130).chain(99_990..=100_010);
    let expected: String = numbers
        .map(|n| format!("12{n}{n}-{n} x{n} {n}\n"))
        .collect();
    for device in [
        "cpu",
        "cuda --gear calls",
        "cuda --gear lockstep",
        "cuda --gear interpreter",
        "opencl --gear interpreter",
    ] {
        let jobs = "--count 200000 --only 1-130,99990-100010 --env NAME=x{#} -- 12{}{#}-{}";
        let ran = place.emulate(&format!(
            "./echo --no-handover --stats --device {device} {jobs}"
        ));
        assert_eq!(ran.stdout, expected, "{device}");
        assert_eq!(ran.stderr.contains("cpu: "), device == "cpu", "{device}");
    }
}
