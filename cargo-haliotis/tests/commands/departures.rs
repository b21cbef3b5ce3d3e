//! Jobs that could leave a GPU: sound ones stay, and the summary explains the others.

use crate::place::{Place, Ran};

/// A simulation. Its second argument says what else it does.
const MODEL: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    static char *volatile block;
    int main(int count, char **words) {
        double x = atof(words[1]) / 100, y = 1, z = 1;
        for (int step = 0; step < 20; step++) {
            double dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 8 * z / 3;
            x += dx / 100, y += dy / 100, z += dz / 100;
        }
        switch (words[2][0]) {
        case 'n': z = (x - x) / (y - y); break;
        case 'f': *block = 1; break;
        case 'h': block = malloc(600000), block[599999] = 1; break;
        }
        printf("%a %a %a\n", x, y, z);
    }"#;

fn model() -> Place {
    let place = Place::with(&[("main.c", MODEL)]);
    let build = "TOOL build --name model --emit bundle -o model";
    place.emulate(build).exits(0);
    place
}

/// Runs a batch on the emulated GPU, and checks it against the CPU.
fn run(place: &Place, machine: &str, options: &str, habit: &str) -> Ran {
    let on = |device| {
        let batch = format!("TOOL exec model.bundle --stats --device {device} {options}");
        place.emulate(&format!("{machine} {batch} -- {{#}} {habit}"))
    };
    let (expected, found) = (on("cpu"), on("cuda"));
    assert_eq!(found.stdout, expected.stdout);
    found.exits(expected.status)
}

#[test]
fn segments_take_over_the_jobs_that_print_a_computed_nan() {
    run(&model(), "", "--count 3000 --no-handover", "nan")
        .says("-nan\n")
        .says("cuda:0: 3,000 results")
        .never_says(", calls, ")
        .never_says("ran again");
}

#[test]
fn segments_take_over_if_the_stacks_of_plain_calls_do_not_fit() {
    run(
        &model(),
        "EMULATED_THREADS=200000",
        "--count 300 --no-handover",
        "plain",
    )
    .says("cuda:0: 300 results")
    .never_says(", calls, ");
}

#[test]
fn the_first_windows_hold_the_heap_that_the_cpu_saw() {
    run(&model(), "", "--count 2500 --no-handover", "heap")
        .says("cuda:0: 2,500 results")
        .says(" 0 restarts");
}

#[test]
fn the_summary_says_why_most_jobs_left() {
    let place = model();
    let failing = run(&place, "", "--count 100", "fail");
    failing.says("100 of the 100 jobs that went to a GPU ran again on the cpu: 100 failed");
    run(&place, "", "--count 100 --no-handover", "plain").never_says("ran again");
}
