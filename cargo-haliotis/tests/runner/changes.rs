//! Inputs that change while a batch runs never give a result that they did not hold at its start.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use serde_json::json;

use crate::place::{Place, Ran};
use crate::support::{MODES, Running, column, wait_until};

/// Runs `change` when the first result has come. The unread pipe holds the runner up meanwhile.
fn run_with_change(place: &Place, script: &str, change: &str) -> Ran {
    let mut command = place.command("bash", "-c");
    command.arg(format!(r#"exec "$0" {script}"#)).arg(&*MODES);
    let mut running = Running(
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (mut stdout, mut stderr) = (String::new(), String::new());
    let mut pipe = BufReader::new(running.0.stdout.take().unwrap());
    pipe.read_line(&mut stdout).unwrap();
    place.shell(change).exits(0);
    pipe.read_to_string(&mut stdout).unwrap();
    running
        .0
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut stderr)
        .unwrap();
    let status = running.0.wait().unwrap().code().unwrap();
    Ran {
        status,
        stdout,
        stderr,
    }
}

/// More rows than the runner's queue holds.
const ROWS: usize = 250_000;

#[test]
fn a_small_table_runs_as_it_was_checked() {
    let rows: String = (0..ROWS).map(|row| format!("r{row}\n")).collect();
    let place = Place::with(&[("t", &format!("a\n{rows}"))]);
    let ran = run_with_change(
        &place,
        "--table t -- echo {a}",
        "sed s/r/new/ t >u; cat u >t",
    );
    assert!(ran.stdout.replace(['[', ']'], "") == rows);
    ran.exits(0).says("t changed during the run");
}

#[test]
fn a_large_source_that_changes_ends_the_run_with_true_results_only() {
    let rows: String = (0..ROWS).map(|row| format!("r{row:0199}\n")).collect();
    let same_size_and_time =
        "touch -r t time; printf x | dd of=t bs=1 seek=49900000 conv=notrunc; touch -r time t";
    for (source, change) in [
        ("--table t", same_size_and_time),
        ("--lines - <t", "truncate -s -100 t"),
        ("--lines t", "echo more >>t"),
    ] {
        let place = Place::with(&[("t", &rows)]);
        let Ran {
            status,
            stdout,
            stderr,
        } = run_with_change(&place, &format!("{source} -- echo {{}}"), change);
        assert!(
            status == 125 && stderr.contains("changed during the run"),
            "{source}: {status} {stderr}"
        );
        let header = if source == "--table t" { 201 } else { 0 };
        assert!(
            rows[header..].starts_with(&stdout.replace(['[', ']'], "")),
            "{source}"
        );
    }
}

#[test]
fn a_job_whose_files_change_has_no_result_until_they_are_put_back() {
    for (name, options) in [
        ("b", "-- cat"),
        ("b.x", "--file {}.x=x -- show x"),
        ("b.x", "--expect {}.x -- cat"),
    ] {
        let files = [
            ("b", "B"),
            ("b.x", "B"),
            ("c", "C"),
            ("c.x", "C"),
            ("a.x", ""),
        ];
        let place = Place::with(&files);
        // The first input is a pipe, so with one thread to read them the others wait for it.
        place
            .shell(&format!("mkfifo a; cp -p {name} original"))
            .exits(0);
        let line = format!("a b c -j 1 --results r --resume {options}");
        let mut running = place.start(&line);
        wait_until(|| !place.read("r.resume").is_empty());
        place
            .shell(&format!("printf X >{name}; touch -r original {name}; : >a"))
            .exits(0);
        assert_eq!(running.0.wait().unwrap().code(), Some(125), "{options}");
        assert_eq!(column(&place.read("r"), "job"), json!([1, 3]));
        place.shell(&format!("cp -p original {name}")).exits(0);
        place.run(&line).exits(0).says("touched or replaced");
        assert_eq!(column(&place.read("r"), "stdout"), json!(["", "B", "C"]));
    }
}

#[test]
fn standard_input_over_the_limit_gives_no_result() {
    let place = Place::with(&[]);
    place.shell("truncate -s 1025M huge").exits(0);
    for script in [
        r#""$RUNNER" -- size <huge"#,
        r#""$RUNNER" --no-handover -- size <huge"#,
        r#""$RUNNER" -- size < <(cat huge)"#,
    ] {
        assert_eq!(place.shell(script).exits(66).says("1 GiB").stdout, "");
    }
    place.shell(r#""$RUNNER" -- echo <huge"#).exits(0);
    assert_eq!(place.shell(r#"echo 123 | "$RUNNER" -- size"#).stdout, "4\n");
}
