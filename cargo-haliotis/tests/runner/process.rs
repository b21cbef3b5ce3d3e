//! The runner as a process: lone jobs, exit statuses, signals and pipes.

use std::io::{BufRead, BufReader, Write};

use crate::place::{Place, ran};
use crate::support::{MODES, column, wait_until};

#[test]
fn a_lone_job_is_the_program_itself() {
    let place = Place::with(&[]);
    let ran = place.shell(r#"echo exit 7 | "$RUNNER" -- act"#).exits(7);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("exit 7\n", "leaving\n"));
    let ran = place
        .shell(r#"echo segfault | "$RUNNER" -- act"#)
        .exits(139);
    ran.says("modes: segfault in crash at ").says("#2 main at ");
    assert_eq!(place.run("-- echo {} -v {#}").stdout, "[{}][-v][1]\n");
    place
        .shell(r#"echo exit 7 | "$RUNNER" --results r -- act"#)
        .exits(7);
    assert_eq!(column(&place.read("r"), "stdout")[0], "exit 7\n");
}

#[test]
fn a_lone_job_and_a_stream_of_lines_answer_before_their_input_ends() {
    for line in ["-- act", "--lines - -- act"] {
        let place = Place::with(&[]);
        let mut running = place.start(line);
        writeln!(running.0.stdin.as_mut().unwrap(), "hello").unwrap();
        let mut answer = BufReader::new(running.0.stdout.take().unwrap()).lines();
        assert_eq!(answer.next().unwrap().unwrap(), "hello");
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    let place = Place::with(&[]);
    for (line, phrase) in [
        ("--count x", "--count"),
        ("--count 1 --lines a", "cannot be used with"),
        ("--memory 2G", "less than 2G"),
        ("--stack 1", "between 4K and 256M"),
        ("--fuel soon", "such as 2s"),
        ("--env NAME", "NAME=value"),
        ("--file absent", "cannot read"),
        ("--device abacus", "the devices are"),
    ] {
        place.run(line).exits(2).says(phrase);
    }
}

#[test]
fn an_absent_device_is_an_error_that_destroys_nothing() {
    let place = Place::with(&[("r", "precious\n")]);
    for source in ["--count 1", ""] {
        let line = format!("{source} --device cuda:99 --results r --overwrite -- cat");
        place.run(&line).exits(125).says("there is no");
        assert_eq!(place.read("r"), "precious\n");
    }
}

#[test]
fn a_damaged_or_newer_bundle_is_refused() {
    let place = Place::with(&[]);
    let mut bundle = std::fs::read(MODES.with_extension("bundle")).unwrap();
    place.write("cut", &bundle[..bundle.len() / 2]);
    bundle[8] = u8::MAX;
    place.write("newer", bundle);
    place.tool("exec cut").exits(125).says("damaged");
    place.tool("exec newer").exits(125).says("upgrade");
}

#[test]
fn a_runner_that_was_cut_short_says_so() {
    let place = Place::with(&[]);
    let runner = std::fs::read(&*MODES).unwrap();
    let bundle = std::fs::read(MODES.with_extension("bundle")).unwrap();
    let start = memchr::memmem::find(&runner, &bundle[..64]).unwrap();
    for size in [
        start - 8,
        start + 100,
        start + bundle.len() / 2,
        runner.len() - 1,
    ] {
        let script = format!(r#"head -c {size} "$RUNNER" >cut; chmod +x cut; ./cut -- echo"#);
        place.shell(&script).exits(125).says("cut short");
    }
}

/// A debugger opens the code by the loader's path, and would hang on a descriptor of its own.
#[test]
fn the_programs_code_is_loaded_by_a_path_that_other_processes_can_open() {
    let said = Place::with(&[]).shell(r#"echo $$; LD_DEBUG=files exec "$RUNNER" -- cat"#);
    let path = format!("file=/proc/{}/fd/", said.stdout.trim());
    said.exits(0).says(&path);
}

#[test]
fn the_cores_are_the_fewest_that_anything_allows() {
    let place = Place::with(&[]);
    let cores = |before: &str, option: &str| {
        let script =
            format!(r#"unset ${{!SLURM_@}}; {before} "$RUNNER" --count 1 --stats {option} -- cat"#);
        let said = place.shell(&script).exits(0).stderr;
        let words = said.split_once("at most ").unwrap().1;
        words.split(' ').next().unwrap().parse::<usize>().unwrap()
    };
    let all = std::thread::available_parallelism().unwrap().get();
    assert_eq!(
        [
            cores("", ""),
            cores("", "-j 9999"),
            cores("SLURM_CPUS_PER_TASK=1", "-j 9999")
        ],
        [all; 3]
    );
    let one_core = "taskset -c $(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)";
    assert_eq!(
        [
            cores("", "-j1"),
            cores("SLURM_CPUS_ON_NODE=1", ""),
            cores(one_core, "")
        ],
        [1; 3]
    );
    place.run("-j 0").exits(2).says("from 1");
}

#[test]
fn signals_keep_the_finished_jobs() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let place = Place::with(&[("jobs", "a\nb\nspin -1\n")]);
        let running = place.start("--lines jobs --fuel 1h --results r -- act");
        wait_until(|| place.read("r").lines().count() == 2);
        assert_eq!(running.end_with(signal), Some(status));
        assert_eq!(column(&place.read("r"), "job"), serde_json::json!([1, 2]));
    }
}

#[test]
fn a_closed_pipe_ends_the_runner_quietly() {
    let place = Place::with(&[]);
    for script in [
        r#""$RUNNER" --count 100000000 -- echo {} | head -n 1"#,
        r#""$RUNNER" --count 100000000 --results - -- echo | head -n 1"#,
        r#"echo flood -1 | "$RUNNER" -- act | head -n 1"#,
    ] {
        assert_eq!(place.shell(script).exits(141).stderr, "");
    }
}

#[test]
fn a_place_that_cannot_be_written_fails_the_runner() {
    let place = Place::with(&[("file", "")]);
    for results in ["/dev/full", "file/r"] {
        ran(place
            .command(&*MODES, "--count 3 --results")
            .args([results, "--", "cat"]))
        .exits(125)
        .says("cannot write");
    }
}
