//! Rates, limits, gears, the dyno and the live view. How closely a rate or a limit is held is tested
//! on the runner library's simulated devices, and measured by `bench/governor`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::place::{Place, Ran, TOOL, ran};
use crate::support::{MODES, repository, wait_until};

/// A runner with code for the emulated GPU.
static EMULATED: LazyLock<PathBuf> = LazyLock::new(|| {
    let runner = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("emulated");
    let source = "#include <stdlib.h>\nvoid *volatile block;\n\
                  int main(int argc, char **argv) { if (argc > 1) block = malloc(500000); }";
    let place = Place::with(&[("main.c", source)]);
    let mut build = place.command(emulator(), "");
    build.args([TOOL, "build", "main.c", "--target", "cuda", "-o"]);
    ran(build.arg(&runner)).exits(0);
    runner
});

fn emulator() -> PathBuf {
    repository().join("tests/emulator/with")
}

impl Place {
    /// The file `sensors` holds the device's watts and degrees.
    fn emulate(&self, line: &str) -> Ran {
        let mut command = self.command(emulator(), "");
        command.arg(&*EMULATED).args(line.split(' '));
        command.env("HALIOTIS_CACHE", self.path("cache"));
        ran(command.env("EMULATED_SENSORS", self.path("sensors")))
    }
}

/// The runner in a window of a tmux server of its own.
struct Terminal(Place);

impl Terminal {
    fn open(columns: usize, line: &str) -> Self {
        let terminal = Self(Place::with(&[]));
        let script = format!("\"$0\" {line}; echo \"status $?\"; stty -a; sleep 600");
        let mut tmux = terminal.tmux(&format!("new-session -d -x {columns} -y 60 sh -c"));
        ran(tmux.arg(script).arg(&*MODES)).exits(0);
        terminal
    }

    fn tmux(&self, line: &str) -> Command {
        let mut tmux = self
            .0
            .command("tmux", &format!("-u -f /dev/null -S socket {line}"));
        tmux.env_remove("TMUX");
        tmux
    }

    fn press(&self, key: &str) {
        ran(&mut self.tmux(&format!("send-keys -- {key}"))).exits(0);
    }

    #[track_caller]
    fn shows(&self, phrase: &str) -> String {
        let mut screen = String::new();
        wait_until(|| {
            screen = ran(&mut self.tmux("capture-pane -p")).stdout;
            screen.contains(phrase)
        });
        screen
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.tmux("kill-server").output();
    }
}

#[test]
fn a_rate_changes_no_result_and_adds_nothing_to_piped_output() {
    let place = Place::with(&[]);
    let free = place.run("--count 300 --results - -- echo {#}").exits(0);
    let held = place.run("--count 300 --results - --rate 1000 -- echo {#}");
    assert_eq!((held.stdout, held.stderr), (free.stdout, String::new()));
}

#[test]
fn a_rate_that_is_out_of_reach_says_so() {
    let place = Place::with(&[]);
    let script = r#""$RUNNER" --count 1000000000000 --rate 900000000 --failed-only -- echo 2>said &
        until grep -q 'out of reach' said; do kill -0 $!; sleep 0.1; done; kill $!; wait $!"#;
    place.shell(script).exits(143);
}

#[test]
fn a_batch_resumes_under_another_rate() {
    let place = Place::with(&[]);
    place
        .run("--count 9 --results r --rate 500 -- echo")
        .exits(0);
    let resumed = place.run("--count 9 --results r --resume --gear pool -- echo");
    resumed.exits(0).says("resuming after 9 jobs");
}

#[test]
fn bad_values_are_refused() {
    let place = Place::with(&[("kept.csv", "precious")]);
    for (line, phrase) in [
        ("--rate 0", "the rate must be between"),
        ("--rate nan", "the rate must be between"),
        ("--rate 1,000", "write a plain number"),
        ("--max-temp 180", "degrees Celsius"),
        ("--max-power 0W", "watts"),
        ("--gear pool,lanes=16", "leave `lanes` out"),
        ("--dyno d.csv", "needs jobs to measure"),
        ("--count 0 --dyno d.csv", "nothing to measure"),
        ("--count 1 --dyno d.svg", "its plot goes beside it"),
        ("--count 1 --dyno kept.csv", "`--overwrite` replaces it"),
    ] {
        place.run(line).exits(2).says(phrase);
    }
    assert_eq!(place.read("kept.csv"), "precious");
}

#[test]
fn the_dyno_writes_a_row_for_each_rate_and_a_plot() {
    let place = Place::with(&[]);
    let line = "--count 50 --dyno d.csv --dyno-time 50ms -- echo";
    assert_eq!(place.run(line).exits(0).stdout, "");
    let table = place.read("d.csv");
    let header = "device,gear,asked_jobs_per_second,jobs_per_second,fuel_per_second,throttle,active_lanes,utilisation,celsius,watts,jobs_per_joule,format";
    assert_eq!(table.lines().next(), Some(header));
    let rows = table.lines().skip(1);
    let asked = rows.map(|row| !row.starts_with("cpu,,,") && row.ends_with(",,,,,1"));
    assert_eq!(Vec::from_iter(asked), [false, true, true, true, true, true]);
    assert!(place.read("d.svg").contains("<polyline"));
}

#[test]
fn the_dyno_sweeps_the_gears_of_a_gpu_and_reads_its_power() {
    let place = Place::with(&[("sensors", "150 55")]);
    let line = "--device cuda --count 500 --dyno d.csv --dyno-time 200ms";
    place.emulate(line).exits(0);
    let mut table = csv::Reader::from_path(place.path("d.csv")).unwrap();
    let rows: Vec<_> = table.records().map(Result::unwrap).collect();
    let (flat_out, paced): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row[2].is_empty());
    let gears = |rows: &[&csv::StringRecord]| {
        BTreeSet::from_iter(rows.iter().map(|row| row[1].to_owned())).len()
    };
    assert_eq!((flat_out.len(), gears(&flat_out)), (7, 7));
    assert_eq!((paced.len(), gears(&paced)), (10, 2));
    for row in &rows {
        let number = |column: usize| row[column].parse::<f64>().unwrap();
        assert_eq!((&row[0], number(8), number(9)), ("cuda:0", 55.0, 150.0));
        assert!((150.0 * number(10) / number(3) - 1.0).abs() < 0.002);
    }
    assert!(place.read("d.svg").contains("joule"));
}

#[test]
fn a_limit_needs_sensors_and_nothing_else_does() {
    let place = Place::with(&[]);
    let line = "--device cuda --no-handover --count 100 --stats";
    let limited = format!("{line} --max-power 200 --max-temp 70");
    place.emulate(line).exits(0).says("cuda:0: 100 results");
    place.emulate(&limited).exits(125).says("cannot be read");
    place.write("sensors", "150 55");
    let ran = place.emulate(&limited).exits(0);
    ran.says("cuda:0: 100 results").says("55 °C at most");
}

#[test]
fn a_gear_is_remembered_for_the_program_and_the_gpu() {
    let place = Place::with(&[]);
    // Jobs that need more than the least memory leave something to remember, however soon they end.
    let line = "--device cuda --no-handover --count 3000 -- allocate";
    place.emulate(line).exits(0);
    let mut files = std::fs::read_dir(place.path("cache/gears")).unwrap();
    let file = files.next().unwrap().unwrap().path();
    assert!(file.to_string_lossy().ends_with("-emulated"));
    std::fs::write(file, "haliotis gears 1\nalike lockstep,window=77K\n").unwrap();
    let ran = place.emulate("--device cuda --no-handover --count 40 --stats");
    ran.says("ended in the gear lockstep,window=77K");
}

#[test]
fn keys_change_the_rate_and_quit_with_the_terminal_as_it_was() {
    let terminal = Terminal::open(80, "--count 100000000 --rate 100 --results r -- echo");
    terminal.shows("holding 100 ");
    terminal.shows("q quit");
    terminal.press("+");
    terminal.shows("holding 125 ");
    terminal.press("Down");
    terminal.shows("holding 100 ");
    terminal.press("q");
    let screen = terminal.shows("echoe");
    assert!(screen.starts_with("interrupted after"), "{screen}");
    assert!(
        screen.contains("status 130") && !screen.contains("-icanon") && !screen.contains("-echo ")
    );
}

#[test]
fn a_narrow_terminal_does_not_scroll() {
    let terminal = Terminal::open(22, "--count 100000 --rate 1000 --results r -- echo");
    let screen = terminal.shows("2%");
    assert_eq!(screen.trim_end().lines().count(), 3, "{screen}");
}
