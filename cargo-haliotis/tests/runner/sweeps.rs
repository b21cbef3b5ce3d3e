//! `--grid`, `--sample` and `--repeat` make jobs, alone or with another source.

use serde_json::json;

use crate::place::Place;
use crate::support::column;

fn printed(place: &Place, line: &str) -> String {
    let ran = place.run(line).exits(0);
    assert_eq!(ran.stderr, "");
    ran.stdout.replace(['[', ']'], "").replace('\n', " ")
}

#[test]
fn the_last_grid_varies_fastest_and_repeats_faster_still() {
    let place = Place::with(&[
        ("t", "x;y\n1;2\n3;4\n"),
        ("d/a", "A"),
        ("d/b", "B"),
        ("in", "{a}/{#repeat} "),
    ]);
    for (line, expected) in [
        (
            "--grid a=x,y --grid b=0.1:0.3:0.1 -- echo {a}{b}",
            "x0.1 x0.2 x0.3 y0.1 y0.2 y0.3 ",
        ),
        (
            "--grid a=x,y --repeat 2 -- echo {#}:{}{#repeat}",
            "1:x1 2:x2 3:y1 4:y2 ",
        ),
        ("--repeat 3 -- echo {}{#repeat}", "11 22 33 "),
        (
            "--table t --grid a=p,q -- echo {} : {y}{3}",
            "1,2,p:2p 1,2,q:2q 3,4,p:4p 3,4,q:4q ",
        ),
        ("--lines t --repeat 2 --only 2-3,6 -- cat", "x;y 1;2 3;4 "),
        ("d --grid a=p,q -- echo {/}{a}", "ap aq bp bq "),
        ("d --repeat 2 -- cat", "AABB"),
        ("--count 2 --grid a=p,q -- echo {}{a}", "1p 1q 2p 2q "),
        (
            "--grid a=p,q --repeat 2 --template in -- show in",
            "p/1 p/2 q/1 q/2 ",
        ),
    ] {
        assert_eq!(printed(&place, line), expected, "{line}");
    }
    let results = place
        .run("--grid a=p,q --repeat 2 --results - -- echo {a}")
        .stdout;
    assert_eq!(column(&results, "repeat"), json!([1, 2, 1, 2]));
    assert_eq!(column(&results, "row")[2], json!({"a": "q"}));
}

#[test]
fn any_job_of_a_huge_sweep_is_reached_at_once() {
    let place = Place::with(&[("t", "x\n1\n2\n")]);
    let grids = "--grid a=1:1e6 --grid b=0:0.999999:1e-6";
    let line = format!("{grids} --only 1,999999300001 -- echo {{}}");
    assert_eq!(printed(&place, &line), "1,0 1000000,0.3 ");
    let line = format!("--table t {grids} --only 2000000000000 -- echo {{}}");
    assert_eq!(printed(&place, &line), "2,1000000,0.999999 ");
}

#[test]
fn a_sample_depends_on_the_seed_alone() {
    let place = Place::with(&[]);
    let sample = |options| {
        let ranges = "--vary a=0:1 --vary b=log:1e-9:1 --vary c=int:1:9";
        printed(&place, &format!("{ranges} {options} -- echo {{}}"))
    };
    let first = sample("--sample 3");
    // Users' results depend on these values.
    assert_eq!(
        first,
        "0.649246,0.00010067576,7 0.095649,5.3689195e-7,1 0.449716,0.14197879,6 "
    );
    assert!(sample("--sample 9").starts_with(&first));
    assert!(first.ends_with(&sample("--sample 4 --only 2-3 --shard 0/2")));
    assert_ne!(sample("--sample 3 --seed 7"), first);
}

#[test]
fn a_sweep_that_could_be_misread_is_refused() {
    let place = Place::with(&[("t", "x\n1\n")]);
    for (options, phrase) in [
        ("--grid 1,2", "NAME=VALUES"),
        ("--grid 1=2", "cannot be a placeholder"),
        ("--grid a=0:0.1:1", "FIRST:LAST:STEP"),
        ("--grid a=0,5:1", "decimal points"),
        ("--grid a=1 --grid a=2", "has values already"),
        ("--table t --grid x=1", "a column \"x\" too"),
        ("--grid a=1:1e9 --grid b=1:1e9", "limit of 10^15"),
        ("--grid a=0:1:1e-300", "limit of 10^15"),
        ("--count 9999999999 --repeat 9999999999", "2^64"),
        ("--sample 5", "--vary"),
        ("--sample 5 --vary a=1:0", "less than HIGH"),
        ("--sample 5 --vary a=int:0:0.5", "whole numbers"),
        ("--repeat 0", "from 1"),
        ("--grid a=1 --env B={b}", "no column {b}"),
    ] {
        place
            .run(&format!("{options} -- echo"))
            .exits(2)
            .says(phrase);
    }
    let ran = place.run("--grid a=1,2 --grid b=1 -- echo {a}");
    ran.exits(0).says("no job is given b").never_says("given a");
}
