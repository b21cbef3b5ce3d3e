//! `--ok-status` decides what success is, wherever that counts.

use serde_json::json;

use crate::place::Place;
use crate::support::column;

fn place() -> Place {
    Place::with(&[("jobs", "exit 10\nexit 0\nexit 20\nexit 3\nsegfault\n")])
}

#[test]
fn the_exit_status_the_summary_and_the_outputs_follow_it() {
    let place = place();
    let run = |options| place.run(&format!("--lines jobs {options} -- act"));
    run("--only 1-3 --ok-status 0,10,20 --halt")
        .exits(0)
        .never_says("halted");
    run("--only 1-3 --ok-status 10-20")
        .exits(123)
        .says("1  exit status 0");
    run("--ok-status any").exits(123).says("1 of 5 jobs failed");
    run("--ok-status 256").exits(2).says("from 0 to 255");
    run("--ok-status 0,10,20 --failed-only --results r --save stdout=s/{#}").exits(123);
    assert_eq!(column(&place.read("r"), "job"), json!([4, 5]));
    assert_eq!(place.shell("ls s").stdout, "1\n2\n3\n");
    for (action, status) in [
        ("exit 10", 0),
        ("exit 0", 123),
        ("exit 3", 3),
        ("segfault", 139),
    ] {
        place
            .shell(&format!(
                r#"echo {action} | "$RUNNER" --ok-status 10,139 -- act"#
            ))
            .exits(status);
    }
}

#[test]
fn resuming_and_merging_follow_it() {
    let place = place();
    let run = |options| {
        place.run(&format!(
            "--lines jobs --only 1-3 --resume {options} -- act"
        ))
    };
    for options in [
        "--results r --ok-status 0,10,20",
        "--results f --failed-only --ok-status 0,10,20",
    ] {
        run(options).exits(0);
        run(options).exits(0).says("resuming after 3 jobs");
    }
    run("--results r").exits(2).says("another `--ok-status`");
    place.run("--merge r").exits(0);
    place
        .run("--merge r --ok-status 0")
        .exits(123)
        .says("2 of 3 jobs failed");
    place
        .run("--merge f --ok-status 0")
        .exits(2)
        .says("leaves out jobs");
}
