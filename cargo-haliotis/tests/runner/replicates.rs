//! `{#seed}`, and the warnings of runs that repeat each other.

use crate::place::Place;

#[test]
fn a_jobs_seed_depends_on_its_number_and_on_the_batchs_seed_alone() {
    let place = Place::with(&[("t", "#seed\n5\n")]);
    let seeds = |options| place.run(&format!("{options} -- echo {{#seed}}")).exits(0);
    let ran = seeds("--count 3 --seed 1");
    // Users' results depend on these values.
    assert_eq!(
        (&*ran.stdout, &*ran.stderr),
        ("[1514127913]\n[2035070166]\n[1973540530]\n", "")
    );
    assert!(
        ran.stdout
            .ends_with(&seeds("--count 9 --seed 1 --only 3 --shard 0/2").stdout)
    );
    assert!(
        seeds("--count 3 --seed 2")
            .stdout
            .lines()
            .all(|seed| !ran.stdout.contains(seed))
    );
    assert_eq!(seeds("--table t").stdout, "[5]\n");
    place
        .run("--count 2147483648 -- echo {#seed}")
        .exits(2)
        .says("2147483647 jobs only");
}

#[test]
fn overlapping_clocks_and_a_sweep_that_varies_nothing_are_warned_of() {
    let place = Place::with(&[("jobs", "a\nb\nc\n")]);
    for source in ["--count 3", "--lines jobs"] {
        let run = |seed| {
            place
                .run(&format!("{source} --seed {seed} -- surroundings"))
                .exits(0)
        };
        run(2).says("jobs of `--seed 1`");
        assert_eq!(run(0).stderr + &run(3).stderr, "");
    }
    place
        .run("--count 3 -- echo")
        .exits(0)
        .says("all 3 jobs had the same output");
    place
        .run("--table jobs --env A={a} -- write f x")
        .says("all 2 jobs had the same output");
    for line in [
        "--count 1 -- echo",
        "--count 3 -- cat",
        "--count 3 -- write f {#}",
        "--lines jobs -- echo",
    ] {
        place.run(line).never_says("same output");
    }
}
