//! `--save-table` and `--extract` give one row for each job, whatever happens to the run.

use std::fs;

use crate::place::Place;
use crate::support::wait_until;

const JOBS: &str = "x 1.50\nsegfault 2\nnothing\nexit 3\nx =1+2\nx a,\"b\"\n";
const EXTRACT: &str = r"--lines jobs --extract 'value=^\w+ (.*)$'";
const TABLE: &str = r#"job,input,outcome,status,value
1,x 1.50,exit,0,1.50
2,segfault 2,segfault,139,
3,nothing,exit,0,
4,exit 3,exit,3,
5,x =1+2,exit,0,'=1+2
6,"x a,""b""",exit,0,"a,""b"""
"#;

#[test]
fn failed_and_unmatched_jobs_keep_their_rows_and_are_counted() {
    let place = Place::with(&[("jobs", JOBS)]);
    let run = |options| place.run(&format!("{EXTRACT} {options} -- act")).exits(123);
    let ran = run("--save-table out/t.csv")
        .says("no results for 2 jobs that failed")
        .says("\"value\" is empty for 1 job whose output did not match, such as job 3");
    assert_eq!((&*ran.stdout, &*place.read("out/t.csv")), ("", TABLE));
    assert_eq!(run("").stdout, TABLE);
    assert!(
        run("--ok-status 0,3")
            .stdout
            .contains("4,exit 3,exit,3,3\n")
    );
    run("--save-table t.tsv");
    assert!(place.read("t.tsv").contains("\n1\tx 1.50\texit\t0\t1.50\n"));
    run("--save-table t.parquet");
    assert_eq!(place.run("--merge t.parquet").exits(123).stdout, TABLE);
}

#[test]
fn columns_come_in_the_order_of_their_options() {
    let place = Place::with(&[("t", "status\nnew\n")]);
    let line = r"--table t --grid a=7 --repeat 2 --extract-from f{a} 'b=(?:x(\d)|y(\d))' --extract c=.
        --extract-from stderr d=. --extract-from f7 'e=\w+' -- write f{a} {status}y{#repeat}";
    assert_eq!(
        place.run(line).exits(0).never_says("not kept").stdout,
        "job,input_status,a,repeat,outcome,status,b,c,d,e\n\
         1,new,7,1,exit,0,1,,,newy1\n\
         2,new,7,2,exit,0,2,,,newy2\n"
    );
}

#[test]
fn wrong_options_are_refused_before_anything_is_written() {
    let place = Place::with(&[("old.csv", "mine\n")]);
    for (options, phrase) in [
        ("--save-table t.xlsx", ".csv, .tsv or .parquet"),
        ("--save-table old.csv", "already holds results"),
        ("--save-table t.csv --shard 0/2", "put {shard}"),
        ("--save-table t.csv --extract 'peak (.*)'", "NAME=REGEX"),
        ("--save-table t.csv --extract 'a=('", "unclosed group"),
        (
            "--save-table t.csv --extract job=.",
            "two columns called \"job\"",
        ),
        ("--save-table t.csv --results t.csv", "the same file"),
        ("--results r --extract a=.", "add `--save-table FILE`"),
    ] {
        place
            .run(&format!("--count 2 {options} -- echo"))
            .exits(2)
            .says(phrase);
    }
    assert_eq!(place.shell("ls -A; cat old.csv").stdout, "old.csv\nmine\n");
}

#[test]
fn kills_lose_and_repeat_no_row() {
    let line = |job| {
        format!(
            "spin {}\n",
            if job % 99 == 5 {
                2_000_000
            } else {
                job * 37 % 9000
            }
        )
    };
    let jobs: String = (0..600).map(line).collect();
    for (table, others) in [("t.csv", ""), ("t.parquet", "--results r")] {
        let options = format!("--repeat 2 --save-table {table} {others} --resume");
        let line = format!("{EXTRACT} {options} -- act");
        let [unbroken, broken] = [0, 1].map(|_| Place::with(&[("jobs", &jobs)]));
        unbroken.run(&line).exits(0);
        let progress = || ["t.csv", "t.parquet.rows"].map(|name| broken.read(name).len());
        for signal in ["KILL", "INT", "KILL", "KILL"] {
            let (before, mut running) = (progress(), broken.start(&line));
            wait_until(|| progress() != before || running.0.try_wait().unwrap().is_some());
            if running.0.try_wait().unwrap().is_none() {
                running.end_with(signal);
            }
        }
        broken.run(&line).exits(0);
        let listing = format!("ls -A; cksum {table}");
        assert_eq!(
            broken.shell(&listing).stdout,
            unbroken.shell(&listing).stdout
        );
    }
}

#[test]
fn a_table_that_is_cut_anywhere_is_completed() {
    let place = Place::with(&[("f", "a\n\"b\"\n{#}")]);
    let line =
        "--count 3 --template f --extract 'text=(?s).+' --save-table t.csv --resume -- show f";
    place.run(line).exits(0);
    let (table, record) = (place.read("t.csv"), place.read("t.csv.resume"));
    let header = record.split_inclusive('\n').next().unwrap();
    for size in (0..=table.len()).rev().step_by(2) {
        place.write("t.csv", &table[..size]);
        // The record is behind the table after a kill, and ahead of it after a power cut.
        place.write("t.csv.resume", if size % 4 < 2 { header } else { &record });
        place.run(line).exits(0);
        assert_eq!(place.read("t.csv"), table, "{size}");
    }
    let other = line.replace("text=", "other=");
    place.run(&other).exits(2).says("other options");
    place.write("t.csv", table.replace(',', ";"));
    place.run(line).exits(2).says("other columns");
}

#[test]
fn the_tables_of_shards_merge_into_any_format() {
    let place = Place::with(&[("jobs", JOBS)]);
    for (shard, output) in ["csv", "tsv --results r{shard}", "parquet"]
        .iter()
        .enumerate()
    {
        place.run(&format!(
            "{EXTRACT} --shard {shard}/3 --save-table {{shard}}.{output} -- act"
        ));
    }
    place
        .run("--merge 2.parquet 0.csv 1.tsv --save-table all.csv")
        .exits(123)
        .says("merged 6 jobs; none is missing")
        .says("no results for 2 jobs");
    assert_eq!(place.read("all.csv"), TABLE);
    place.run("--merge 2.parquet 0.csv 1.tsv --save-table all.parquet");
    place.run(&format!("{EXTRACT} --save-table whole.parquet -- act"));
    let bytes = |name| fs::read(place.path(name)).unwrap();
    assert!(bytes("all.parquet") == bytes("whole.parquet"));

    place
        .run("--merge 0.csv 1.tsv")
        .exits(125)
        .says("shard 2/3 is absent");
    place
        .run("--merge 0.csv r1")
        .exits(2)
        .says("r1 is not a table");
    place
        .run("--merge 0.csv --results all")
        .exits(2)
        .says("`--save-table`");
    place.write("2.parquet", &bytes("2.parquet")[..40]);
    place
        .run("--merge 2.parquet")
        .exits(125)
        .says("cannot read 2.parquet");
}
