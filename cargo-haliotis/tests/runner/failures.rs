//! What the summary says of failures: their groups, and how to get further.

use crate::place::{Place, ran};
use crate::support::build;

#[test]
fn each_bug_is_one_group_also_after_resuming_and_merging() {
    let bugs = build("bugs", "cargo-haliotis/tests/runner/bugs.c");
    let jobs = "abnlmr"
        .chars()
        .flat_map(|bug| (0..50).map(move |amount| format!("{bug} {amount}\n")));
    let place = Place::with(&[("jobs", &jobs.collect::<String>())]);
    let summary = |line: &str| {
        let said = ran(&mut place.command(&bugs, line)).exits(123).stderr;
        let groups = said.lines().filter(|line| line.starts_with(' '));
        groups
            .map(|line| format!("{}\n", line.trim()))
            .collect::<String>()
    };
    let run = |output| {
        summary(&format!(
            "--lines jobs --fuel 2000000 --stack 64K --resume {output}"
        ))
    };
    let first = run("--results r");
    let groups: Vec<_> = first
        .lines()
        .filter(|line| line.contains("the smallest"))
        .collect();
    assert!(
        groups.len() == 6 && groups.iter().all(|group| group.starts_with("50  ")),
        "{first}"
    );
    for phrase in [
        "from first_bug",
        "from second_bug",
        "fuel in first_loop",
        "fuel in second_loop",
        "`--fuel` raises",
        "`--stack` raises",
    ] {
        assert!(first.contains(phrase), "`{phrase}` is not in:\n{first}");
    }
    for again in [
        run("--results r"),
        run("--joblog l"),
        run("--joblog l"),
        summary("--merge r"),
    ] {
        assert_eq!(again, first);
    }
}

#[test]
fn a_limit_that_was_hit_is_named_with_its_option() {
    for (action, limit) in [
        ("allocate 2000000", "--memory 1M"),
        ("recurse 10000", "--stack 64K"),
        ("flood 1000", "--max-output 1000"),
        ("spin 1000000", "--fuel 100000"),
    ] {
        let place = Place::with(&[("jobs", action)]);
        let hint = format!("`{}` raises", limit.split(' ').next().unwrap());
        for how in [
            "--lines jobs --ok-status any --results r",
            "--merge r",
            "<jobs",
        ] {
            let act = if how == "--merge r" { "" } else { "-- act" };
            place
                .shell(&format!(r#""$RUNNER" {limit} {how} {act}"#))
                .says(&hint);
        }
        place
            .run("--lines jobs -- act")
            .exits(0)
            .never_says("raises");
    }
}

#[test]
fn a_job_that_lacks_a_file_of_the_hosts_hints_at_the_option() {
    let place = Place::with(&[("my data", "1"), ("t", "name\nmy data\n")]);
    let hint = "add `--file 'my data'`";
    place.run("-- show 'my data'").exits(1).says(hint);
    place
        .run("--count 2 -- show 'my data'")
        .exits(123)
        .says(hint);
    place
        .run("--table t -- show {name}")
        .says("add `--file '{name}'`");
    place
        .shell(r#"echo 'cannot open t.' | "$RUNNER" -- cat"#)
        .says("add `--file t`");
    for line in [
        "-- show absent",
        "-- echo t",
        "--file t -- show ./t absent",
        "t -- show {} absent",
    ] {
        place.run(line).never_says("--file");
    }
}
