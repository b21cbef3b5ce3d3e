//! Which engine runs a batch on the emulated GPU, and what the interpreter makes of damaged bytecode.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use haliotis_bundle::{Bundle, Engine, Interpreted};

use crate::place::{HELLO, Place};

const SIMULATION: &str = r#"
        #include <stdio.h>
        #include <stdlib.h>
        int main(int count, char **words) {
            double x = atof(words[1]) / 100, y = 1, z = 1;
            for (int step = 0; step < 100; step++) {
                double dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 8 * z / 3;
                x += dx / 100, y += dy / 100, z += dz / 100;
            }
            printf("%a %a %a\n", x, y, z);
        }"#;

#[test]
fn a_simulation_runs_as_calls_unless_the_gpu_or_the_user_needs_segments() {
    let place = Place::with(&[("main.c", SIMULATION)]);
    let build = "TOOL build --name lorenz --emit bundle -o lorenz";
    place.emulate(build).exits(0);
    let batch = "TOOL exec lorenz.bundle --count 3000 --no-handover --stats";
    let expected = place.emulate(&format!("{batch} --device cpu -- {{#}}"));
    let check = |machine: &str, options: &str, engine: &str| {
        let found = place.emulate(&format!(
            "{machine} {batch} --device cuda {options} -- {{#}}"
        ));
        assert_eq!(found.stdout, expected.stdout);
        let found = found.exits(0).never_says("cpu: ");
        found.says(&format!(", {engine}, "))
    };
    check("", "", "calls");
    check("EMULATED_GPUS='90 90'", "", "calls");
    check("", "--engine interpreter", "interpreter").never_says("another engine");
    check("", "--engine pool", "interpreter").says("built without it");
    check("", "--gear single,lanes=16", "lockstep").says("`lockstep` has replaced it");
    check("EMULATED_WATCHDOG=1", "--engine calls", "lockstep").says("watchdog");
    let retarget = "TOOL retarget --engine pool lorenz.bundle";
    place.emulate(retarget).exits(0);
    check("", "", "lockstep");
    check("", "--engine pool", "pool").never_says("another engine");
    check("", "--engine calls", "calls");
}

#[test]
fn a_build_of_only_the_interpreter_serves_every_engine_that_is_asked_for() {
    let place = Place::with(&[("main.c", HELLO)]);
    let build = "TOOL build --engine interpreter --emit bytecode -o hello";
    place.emulate(build).exits(0);
    let listing = fs::read_to_string(place.path("hello.bytecode")).unwrap();
    assert!(listing.contains("= input_bits("), "{listing}");
    for engine in ["auto", "calls", "lockstep", "pool", "single"] {
        let line = format!("./hello --device cuda --count 40 --stats --engine {engine}");
        let ran = place.emulate(&line).exits(0).says(", interpreter, ");
        assert_eq!(ran.stdout, "hello\n".repeat(40));
        assert_eq!(
            ran.stderr.matches("another engine").count(),
            usize::from(engine != "auto")
        );
    }
}

#[test]
fn lockstep_interprets_the_functions_that_training_never_called() {
    let place = Place::with(&[("main.c", include_str!("cold.c"))]);
    let build =
        "TOOL build --engine lockstep --emit source -o cold --train-options '--count 2 -- 0'";
    place.emulate(build).exits(0);
    let read =
        |name: &str| fs::read_to_string(place.path("cold.source/segments").join(name)).unwrap();
    let header = read("program.h");
    let cold_units = header
        .lines()
        .find(|line| line.contains("HAL_COLD_UNITS"))
        .unwrap();
    let unit = |index| read(&format!("unit_{index}.c"));
    let cold: String = (0..cold_units.matches(" X(").count()).map(unit).collect();
    assert!(cold.contains("/* deep */") && !cold.contains("/* hot */"));

    let results = |options: &str| {
        let line = format!("./cold --count 200 --no-handover --results - {options} -- {{#}}");
        place.emulate(&line).exits(123).stdout
    };
    let expected = results("--device cpu");
    for gear in ["lockstep", "lockstep,sync=block"] {
        let found = results(&format!("--device cuda --gear {gear}"));
        assert_eq!(found.replace("cuda:0", "cpu"), expected);
        assert_eq!(
            found.matches("cuda:0").count(),
            expected.matches(r#""exit""#).count()
        );
    }
}

#[test]
fn run_starts_on_the_interpreter_and_goes_on_with_compiled_code() {
    // The name keeps an earlier run's build out of this one.
    let place = Place::with(&[("main.c", SIMULATION)]);
    let name = place.path("").display().to_string();
    let run = format!("TOOL run --verbose --name '{name}' -- --no-handover --stats --device");
    let short = place.emulate(&format!("{run} cuda --count 40 -- 1"));
    short
        .exits(0)
        .says(", interpreter, ")
        .never_says("compiled code");

    // The source only ends once the engine has changed.
    let mut command = place.emulated(&format!("{run} cuda --lines - -- {{}}"));
    let output = fs::File::create(place.path("output")).unwrap();
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(output)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut source, has_changed) = (child.stdin.take().unwrap(), AtomicBool::new(false));
    let mut said = String::new();
    let count = std::thread::scope(|scope| {
        let feeder = scope.spawn(|| {
            let mut numbers = (1..5_000_000).take_while(|_| !has_changed.load(Ordering::Relaxed));
            let count = numbers.try_fold(0, |_, number: u32| {
                writeln!(source, "{}", number % 1000).map(|()| number)
            });
            drop(source);
            count.unwrap()
        });
        for line in BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map(Result::unwrap)
        {
            has_changed.fetch_or(line.contains("goes on with"), Ordering::Relaxed);
            said += &line;
        }
        feeder.join().unwrap()
    });
    assert!(
        child.wait().unwrap().success() && said.contains(", calls, "),
        "{said}"
    );
    let lines = (1..=count).map(|number| format!("{}\n", number % 1000));
    place.write("lines", lines.collect::<String>());
    let expected = place.emulate(&format!("{run} cpu --lines lines -- {{}}"));
    assert!(fs::read_to_string(place.path("output")).unwrap() == expected.stdout);

    let again = place.emulate(&format!("{run} cuda --count 40 -- 1"));
    again.exits(0).says(", calls, ");
}

/// Gives the bundle of `hello` other steps.
fn change_steps(place: &Place, change: impl FnOnce(&mut Vec<[u32; 4]>)) {
    let mut bundle = Bundle::from_bytes(&fs::read(place.path("hello.bundle")).unwrap()).unwrap();
    let index = bundle
        .code
        .iter()
        .position(|code| code.engine == Engine::Interpreter)
        .unwrap();
    let mut interpreted = Interpreted::from_bytes(&bundle.code[index].bytes, &bundle).unwrap();
    change(&mut interpreted.steps);
    bundle.code[index].bytes = interpreted.to_bytes();
    fs::write(place.path("changed.bundle"), bundle.to_bytes()).unwrap();
}

/// The emulator dies at an access that is misaligned or beyond an allocation.
#[test]
fn random_steps_cannot_fault_the_device() {
    // A job starts at the step whose number is the size of its input.
    const JUMP_TO_INPUT_SIZE: [u32; 4] = [2, 2 << 8, 0, 3 << 12 | 1 << 22];
    const SOME_FUEL: u32 = 32 << 26;
    let lines: String = (0..3000).map(|size| "x".repeat(size + 1) + "\n").collect();
    let place = Place::with(&[("main.c", HELLO), ("lines", &lines)]);
    let build = "TOOL build --engine interpreter --emit bundle -o hello";
    place.emulate(build).exits(0);
    let run = "TOOL exec changed.bundle --device cuda --lines lines --fuel 100000 --results -";
    for seed in 0..4_u32 {
        let mut state = u64::from(seed);
        let mut random = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            (state >> 32) as u32
        };
        // Sparse bits make small offsets and few accesses, so those jobs get further.
        let mut word = || (0..seed).fold(random(), |word, _| word & random());
        change_steps(&place, |steps| {
            steps.truncate(1);
            steps.push(JUMP_TO_INPUT_SIZE);
            steps.resize_with(4096, || [word(), word(), word(), word() | SOME_FUEL]);
        });
        let ran = place
            .emulate(run)
            .never_says("panicked")
            .never_says("cuda:0 failed");
        assert_eq!(ran.stdout.lines().count(), 3000, "seed {seed}");
    }
    change_steps(&place, |steps| steps[0] = [0; 4]);
    place.emulate(run).exits(125).says("damaged");
}
