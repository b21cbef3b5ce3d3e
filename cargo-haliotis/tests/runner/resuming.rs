//! However a batch is cut short, `--resume` ends as an unbroken run does.

use std::fs;

use crate::place::Place;
use crate::support::{column, wait_until};

const JOBS: usize = 1500;

/// Jobs of uneven length, some of which fail.
fn place() -> Place {
    let line = |job: usize| match job % 50 {
        7 => "segfault\n".to_owned(),
        9 => "spin 900000\n".to_owned(),
        _ => format!("spin {}\n", job * 37 % 20_000),
    };
    Place::with(&[("jobs", &(0..JOBS).map(line).collect::<String>())])
}

/// Every output but the record and the log's times.
fn outputs(place: &Place) -> String {
    let script = "find . -type f ! -name '*.resume' ! -name log -print0 | sort -z | xargs -0 cksum
                  [[ ! -e log ]] || cut -f 1,4- log | sort -n";
    place.shell(script).exits(0).stdout
}

#[test]
fn kills_and_signals_lose_and_repeat_nothing() {
    for options in [
        "--results r --joblog log",
        "--results r --failed-only --save stdout=s/{#}",
        "--out-dir d",
    ] {
        let line = format!("--lines jobs {options} --resume -- act");
        let (unbroken, broken) = (place(), place());
        let summary = unbroken.run(&line).exits(123).stderr;
        let progress = || ["r", "d/.resume"].map(|name| broken.read(name).len());
        for signal in ["KILL", "TERM", "KILL", "INT", "KILL"] {
            let (before, mut running) = (progress(), broken.start(&line));
            wait_until(|| progress() != before || running.0.try_wait().unwrap().is_some());
            if running.0.try_wait().unwrap().is_none() {
                running.end_with(signal);
            }
        }
        let resumed = broken.run(&line).exits(123).says("resuming after");
        assert_eq!(
            resumed.stderr.lines().skip(1).take(2).collect::<Vec<_>>(),
            summary.lines().take(2).collect::<Vec<_>>()
        );
        assert_eq!(outputs(&broken), outputs(&unbroken), "{options}");
    }
}

#[test]
fn a_torn_line_a_gap_and_a_late_result_are_repaired() {
    let place = place();
    let line = "--lines jobs --only 1-9 --results r --resume -- act";
    place.run(line).exits(123);
    let whole = place.read("r");
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    place.write(
        "r",
        [lines[0], lines[2], lines[5], &lines[6][..30]].concat(),
    );
    place.write(
        "r.late",
        [lines[4], lines[2], lines[1], &lines[3][..30]].concat(),
    );
    place.run(line).exits(123).says("resuming after 5 jobs");
    assert_eq!(place.read("r"), whole);
    assert!(!place.path("r.late").exists());
}

#[test]
fn outputs_that_have_gone_or_been_cut_are_made_again() {
    for (options, damage) in [
        ("--save stdout=s/{#} --joblog log -- act", "rm s/2; : >s/5"),
        (
            "--save stdout=s/{#} --save stderr=e/{#} --results r -- act",
            "rm s/1 e/9",
        ),
        ("--out-dir d -- act", "rm -r d/8 d/3/stderr"),
        (
            "--out-dir d --results r -- write f {} g/../h {}",
            "rm -r d/1/files d/2/files/f",
        ),
        // Released runners did not record what each job kept.
        (
            "--out-dir d --save stdout=s/{#} -- act",
            "sed -i /kept/d d/.resume; rm s/2 d/8/status",
        ),
    ] {
        let place = place();
        let line = format!("--lines jobs --only 1-9 --resume {options}");
        let (status, whole) = (place.run(&line).status, outputs(&place));
        place.shell(damage).exits(0);
        place.run(&line).exits(status).says("running 2 jobs again");
        assert_eq!(outputs(&place), whole, "{options}");
        place
            .run(&line)
            .exits(status)
            .says("after 9 jobs")
            .never_says("again");
    }
    let place = Place::with(&[]);
    for _ in 0..2 {
        place
            .run("--count 2 --save f1=s/{} --resume -- write f{} x")
            .exits(0)
            .never_says("again");
    }
}

#[test]
fn a_file_that_cannot_grow_loses_nothing() {
    // The limit applies to the loaded code too, so the results must be larger than that.
    let jobs: String = (0..20_000).map(|job| format!("{job:200}\n")).collect();
    let [unbroken, broken] = [(); 2].map(|()| Place::with(&[("jobs", &jobs)]));
    let line = "--lines jobs --results r --resume -- act";
    unbroken.run(line).exits(0);
    broken
        .shell(&format!("ulimit -f 4000; \"$RUNNER\" {line}"))
        .exits(125)
        .says("go on with `--resume`");
    broken.run(line).exits(0).says("resuming after");
    assert!(broken.read("r") == unbroken.read("r"));
}

#[test]
fn a_changed_batch_is_refused() {
    let place = Place::with(&[("d/a", "1"), ("shared", "s"), ("t", "{#}")]);
    let line = "d --file shared --template t --results r --resume -- cat";
    place.run(line).exits(0);
    let results = place.read("r");
    place.run(&format!("--device cpu --stats {line}")).exits(0);
    place
        .run(&format!("--seed 1 {line}"))
        .exits(2)
        .says("other options");
    place
        .run(&format!("{line} more"))
        .exits(2)
        .says("other options");
    place
        .run(&format!("--out-dir o {line}"))
        .exits(2)
        .says("other output options");
    for (name, before) in [("shared", "s"), ("t", "{#}")] {
        place.write(name, "changed");
        place.run(line).exits(2).says("shared files");
        place.write(name, before);
    }
    let record = place.read("r.resume");
    place.write(
        "r.resume",
        record.replace("\"program\":\"", "\"program\":\"0"),
    );
    place.run(line).exits(2).says("another program");
    place.write("r.resume", record.replace("\"format\":1", "\"format\":2"));
    place.run(line).exits(2).says("newer");
    place.write("r.resume", record);
    place.write("d/a", "22");
    place.run(line).exits(2).says("other inputs");
    fs::remove_file(place.path("r.resume")).unwrap();
    place.run(line).exits(2).says("does not say of which batch");
    assert_eq!(place.read("r"), results);
}

#[test]
fn a_pipe_resumes_if_it_gives_the_same_again() {
    let place = Place::with(&[]);
    let run = |source: &str, options: &str| {
        place.shell(&format!(
            r#"{source} | "$RUNNER" --lines - --results r {options} -- cat"#
        ))
    };
    run("seq 5", "").exits(0);
    let whole = place.read("r");
    place.write("r", &whole[..whole.len() / 2]);
    run("seq 2 6", "--resume").exits(2).says("other inputs");
    run("seq 6", "--resume").exits(2).says("other inputs");
    run("seq 5", "--resume").exits(0);
    assert_eq!(place.read("r"), whole);
}

#[test]
fn two_runners_never_share_results() {
    let place = Place::with(&[("jobs", "a\nspin -1\n")]);
    let line = "--lines jobs --fuel 1h --results r --resume -- act";
    let _running = place.start(line);
    wait_until(|| place.read("r").ends_with('\n'));
    place.run(line).exits(2).says("another runner");
    assert_eq!(column(&place.read("r"), "job")[0], 1);
}
