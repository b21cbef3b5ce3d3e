//! `--dump-heap` on a C job.

use crate::place::Place;

#[test]
fn a_dump_shows_the_live_blocks_of_a_job_that_faulted() {
    let place = Place::with(&[("jobs", "exit 0\nlitter 1000\n")]);
    let ran = place.run("--lines jobs --only 2 --dump-heap=32 -- act");
    let ran = ran
        .exits(123)
        .says("the heap of job 2 at its end (segfault, status 139):");
    let addresses: Vec<_> = ran.stdout.lines().skip(1).collect();
    let [small, aligned, grown] = addresses[..] else {
        panic!("{ran:?}")
    };
    let blocks = [
        format!("\n{small}: 24 bytes\n    {}:   6b 65 70 74 00", &small[2..]),
        format!("\n{aligned}: "),
        format!("\n{grown}: 1,000 bytes\n"),
    ];
    let ran = blocks.iter().fold(ran, |ran, block| ran.says(block));
    let ran = ran.says("grown").says("and 968 more").never_says("freed");
    ran.says("\n3 live blocks of ");
}

#[test]
fn a_dump_is_of_one_job() {
    let place = Place::with(&[]);
    let lone = place.shell(r#"echo allocate 100 | "$RUNNER" --dump-heap=0 -- act"#);
    assert_eq!(lone.stdout, "allocate 100\n");
    lone.exits(0)
        .says(": 104 bytes\n1 live block of 104 bytes in all");
    for line in ["--count 3", "--count 3 --only 1-2"] {
        let ran = place.run(&format!("{line} --dump-heap -- act"));
        ran.exits(2).says("choose it with `--only N`");
    }
}
