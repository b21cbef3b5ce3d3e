//! Jobs that start from a snapshot get the results that they would without it, on every engine.

use crate::place::{Place, Ran};

const JOBS: usize = 1500;

fn place(table_size: usize, build: &str) -> Place {
    let numbers: String = (1..=JOBS).map(|number| format!("{number}\n")).collect();
    let place = Place::with(&[
        ("main.c", include_str!("model.c")),
        ("table", &table_size.to_string()),
        ("other", "77"),
        ("own", "{#}"),
        ("numbers", &numbers),
    ]);
    place
        .emulate(&format!("TOOL build -o model {build}"))
        .exits(0);
    place
}

/// Runs a batch, and compares it with the same on the CPU without a snapshot.
fn compare(place: &Place, options: &str, jobs: &str) -> Ran {
    let run = |options: &str| {
        let common = "--file table --file other --stats --results -";
        place
            .emulate(&format!("./model {common} {options} {jobs}"))
            .exits(123)
    };
    let expected = run("--device cpu --no-snapshot").never_says("snapshot");
    let found = run(options);
    let on_cpu = found
        .stdout
        .replace("cuda:0", "cpu")
        .replace("opencl:0", "cpu");
    let differs = |(found, expected): &(&str, &str)| found != expected;
    assert_eq!(
        on_cpu.lines().zip(expected.stdout.lines()).find(differs),
        None
    );
    assert_eq!(on_cpu.len(), expected.stdout.len());
    found
}

/// How many jobs started from the snapshot, and the fuel that each skipped.
fn skipped(ran: &Ran) -> (usize, usize) {
    let (_, line) = ran.stderr.split_once("snapshot: ").expect(&ran.stderr);
    let numbers = line
        .split(' ')
        .take(4)
        .map(|word| word.replace(',', "").parse());
    let numbers: Vec<_> = numbers.flatten().collect();
    numbers
        .try_into()
        .map_or((0, 0), |[jobs, fuel]: [_; 2]| (jobs, fuel))
}

#[test]
fn a_snapshot_reaches_the_first_read_of_a_jobs_own_and_says_which() {
    let place = place(9000, "--target cpu");
    for (jobs, end) in [
        (
            "--count 1500 -- table argument {#}",
            "arguments or environment of its own, in main at",
        ),
        (
            "--lines numbers -- table stdin",
            "its standard input, in read_from at",
        ),
        (
            "--count 1500 --template own -- table file",
            "a file of its own, in main at",
        ),
        (
            "--count 1500 -- table clock",
            "its number, a clock or entropy, in from_clock at",
        ),
    ] {
        let ran = compare(
            &place,
            "--device cpu -j 1",
            &format!("--fuel 2000000 {jobs}"),
        );
        let (jobs, fuel) = skipped(&ran.says(end));
        assert!(jobs == JOBS - 1 && fuel > 9000, "{jobs} {fuel} for {end}");
    }
    let jobs = "--fuel 2000000 --count 100 --env A={#} -- table argument {#}";
    compare(&place, "--device cpu", jobs)
        .says("nothing was skipped, since a job soon reads arguments");
}

#[test]
fn limits_that_fall_before_or_after_the_snapshot_hold_as_without_it() {
    let place = place(9000, "--target cpu");
    let jobs = "--count 60 -- table argument {#}";
    let (_, fuel) = skipped(&compare(&place, "--device cpu -j 1", jobs));
    let fuels =
        [fuel / 2, fuel - 1, fuel, fuel + 1, fuel + 3000].map(|fuel| format!("--fuel {fuel}"));
    let others = [
        "--max-output 5",
        "--max-output 60",
        "--memory 40K",
        "--memory 100K",
        "--stack 4K",
    ];
    for limit in fuels.iter().map(String::as_str).chain(others) {
        compare(&place, "--device cpu -j 1", &format!("{limit} {jobs}"));
    }
}

/// The sizes are those at which the CPU restores memory in its different ways.
#[test]
fn a_large_snapshot_is_restored_also_beside_jobs_that_it_does_not_suit() {
    for table_size in [50_000, 300_000, 3_000_000] {
        let place = place(table_size, "--target cpu");
        place.write("rows", mixed_rows(60));
        let ran = compare(
            &place,
            "--device cpu -j 1",
            "--table rows -- {name} argument {#}",
        );
        assert_eq!(skipped(&ran).0, 60 - 60 / 7 - 1);
    }
}

/// Every seventh job has another table.
fn mixed_rows(count: usize) -> String {
    let name = |row| {
        if row % 7 == 0 {
            "other,0\n"
        } else {
            "table,0\n"
        }
    };
    ["name,unused\n"]
        .into_iter()
        .chain((1..=count).map(name))
        .collect()
}

#[test]
fn every_engine_starts_from_the_snapshot_that_the_cpu_took() {
    let place = place(3000, "--target cuda,opencl --engine lockstep,calls");
    place.write("rows", mixed_rows(JOBS));
    let ways = ["argument {#}", "clock"]
        .map(|way| format!("--fuel 400000 --table rows -- {{name}} {way}"));
    for device in [
        "cuda --gear calls",
        "cuda --gear lockstep",
        "cuda --gear lockstep,sync=block",
        "cuda --gear interpreter",
        "opencl --gear interpreter",
    ] {
        for jobs in &ways {
            let ran = compare(&place, &format!("--no-handover --device {device}"), jobs);
            assert_eq!(skipped(&ran).0, JOBS - JOBS / 7, "{device}");
            let on_cpu = ran
                .stdout
                .lines()
                .filter(|line| line.contains(r#""device":"cpu""#));
            assert!(
                on_cpu.into_iter().all(|line| !line.contains(r#""exit""#)),
                "{device}"
            );
        }
    }
}
