//! Sessions of the runner library. These tests count threads, so each runs in a process of its own.

use std::fs;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, mpsc};

use haliotis_runner::{Device, File, Job, JobResult, Next, Processor, Program, Session, Settings};

use crate::place::{TOOL, ran};
use crate::support::{repository, wait_until};

/// Names the bundle, in the process that runs a test.
const BUNDLE_VARIABLE: &str = "SESSION_TEST_BUNDLE";

/// `modes.c`, for the CPU and the emulated GPU.
static BUNDLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let runner = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("sessions");
    ran(emulated()
        .args([
            TOOL, "build", "--target", "cpu,cuda", "--emit", "bundle", "-o",
        ])
        .arg(&runner)
        .arg(repository().join("cargo-haliotis/tests/runner/modes.c"))
        .env("HALIOTIS_HOST_OPTIMISATION", "0"))
    .exits(0);
    runner.with_extension("bundle")
});

fn emulated() -> Command {
    Command::new(repository().join("tests/emulator/with"))
}

/// Runs the calling test again, alone and beside the emulated GPU, and there calls `test`.
fn in_own_process(test: impl FnOnce(Program)) {
    if let Some(bundle) = std::env::var_os(BUNDLE_VARIABLE) {
        return test(Program::open(&fs::read(bundle).unwrap()).unwrap());
    }
    ran(emulated()
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(BUNDLE_VARIABLE, &*BUNDLE))
    .exits(0)
    .says("1 passed");
}

/// The niceness of each thread of this process.
fn threads() -> Vec<i32> {
    let niceness = |task: fs::DirEntry| {
        let status = fs::read_to_string(task.path().join("stat")).ok()?;
        status.rsplit_once(") ")?.1.split(' ').nth(16)?.parse().ok()
    };
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    tasks.filter_map(niceness).collect()
}

/// How often a GPU has been opened. The emulator keeps a file open for each module that it loads.
fn modules_loaded() -> usize {
    let files = fs::read_dir("/proc/self/fd").unwrap().flatten();
    let names = files.filter_map(|file| fs::read_link(file.path()).ok());
    names
        .filter(|name| name.to_string_lossy().starts_with("/memfd:module"))
        .count()
}

fn settings(device: Device) -> Settings {
    let mut settings = Settings::default();
    (settings.device, settings.cores) = (device, NonZero::new(2).unwrap());
    settings
}

fn job(number: u64, arguments: &str, stdin: &str) -> Job {
    let mut job = Job::new(number);
    job.arguments = arguments.split(' ').map(Vec::from).collect();
    job.stdin = stdin.into();
    job
}

/// Jobs that show the shared file and the seed, reach the limits, crash and outgrow a GPU's window.
fn mixed_jobs(count: u64) -> impl Iterator<Item = Job> {
    (1..=count).map(|number| match number % 6 {
        0 => job(number, "show shared", ""),
        1 => job(number, "surroundings", ""),
        2 => job(number, "act", "allocate 2000000\n"),
        3 => job(number, "act", "recurse 300\n"),
        4 => job(number, "act", "litter 100\n"),
        _ => job(number, "cat", &number.to_string()),
    })
}

fn results_of(session: &mut Session, settings: &Settings, count: u64) -> Vec<JobResult> {
    let mut results = Vec::new();
    let ran = session.run(settings, mixed_jobs(count), |group| {
        results.extend(group);
        Ok(())
    });
    assert!(!ran.unwrap().interrupted);
    assert_eq!(results.len() as u64, count);
    results
}

#[test]
fn a_batchs_results_do_not_depend_on_the_batches_before_it() {
    in_own_process(|program| {
        let mut session = program.session();
        let batches = [
            (40, "one", 8 << 20, 1 << 20),
            (200, "two", 8 << 20, 1 << 20),
            (0, "", 8 << 20, 1 << 20),
            (7, "a longer text than before", 1 << 20, 8 << 10),
            (40, "one", 8 << 20, 8 << 20),
        ];
        for (seed, (count, text, memory, stack)) in (0..).zip(batches) {
            let mut settings = settings(Device::Cpu);
            (settings.seed, settings.files) = (seed, vec![File::new("shared", text)]);
            (settings.limits.memory, settings.limits.stack) = (memory, stack);
            let expected = results_of(&mut program.session(), &settings, count);
            assert_eq!(results_of(&mut session, &settings, count), expected);

            settings.device = Device::Cuda(None);
            let mut found = results_of(&mut session, &settings, count);
            assert!(
                count == 0
                    || found
                        .iter()
                        .any(|result| result.device == Processor::Cuda(0))
            );
            found
                .iter_mut()
                .for_each(|result| result.device = Processor::Cpu);
            assert_eq!(found, expected);
        }
        // Segments and the interpreter were each loaded once.
        assert_eq!(modules_loaded(), 2);
    });
}

#[test]
fn threads_are_reused_keep_their_priority_and_end_with_the_session() {
    in_own_process(|program| {
        let (before, mut session) = (threads(), program.session());
        let mut settings = settings(Device::Cuda(None));
        // A dashboard starts the thread that reads the sensors.
        settings.dashboard = Some(Default::default());
        for _ in 0..20 {
            results_of(&mut session, &settings, 6);
        }
        assert!((before.len() + 1..before.len() + 20).contains(&threads().len()));

        // Late in a batch, the CPU replays the jobs that crash at a lower priority.
        let jobs = (1..).map(|number| job(number, "act", "segfault\n"));
        let is_lowered = || threads().iter().any(|&niceness| niceness > before[0]);
        let until_lowered = |_| match is_lowered() || before[0] == 19 {
            true => Ok(Next::Stop),
            false => Ok(Next::Continue),
        };
        session
            .run_unordered(&settings, jobs, until_lowered)
            .unwrap();
        // The kernel lists a thread for a moment after it has ended.
        wait_until(|| !is_lowered());
        drop(session);
        wait_until(|| threads() == before);

        program.run(&settings, mixed_jobs(6), |_| Ok(())).unwrap();
        wait_until(|| threads() == before);
    });
}

#[test]
fn a_session_outlives_a_batch_that_is_stopped_fails_or_panics() {
    in_own_process(|program| {
        let mut session = program.session();
        for device in [Device::Cpu, Device::Cuda(None)] {
            let mut settings = settings(device);
            // The emulator's clock is simulated, and a full time slice takes it many seconds.
            settings.limits.fuel = 100_000;
            let endless = || (1..).map(|number| job(number, "act", "spin -1\n"));
            let stopped = session.run_unordered(&settings, endless(), |_| Ok(Next::Stop));
            assert!(stopped.unwrap().interrupted);
            let refuse = |_| Err(std::io::Error::other("full"));
            assert!(session.run_unordered(&settings, endless(), refuse).is_err());
            let groups = (0..).map(|_| (0..1).map(|_| -> Job { panic!("a broken source") }));
            let run = || session.run_groups(&settings, groups, |_| Ok(Next::Continue));
            assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_err());
            results_of(&mut session, &settings, 12);
        }
    });
}

#[test]
fn a_blocked_source_holds_up_neither_the_next_batch_nor_detaching() {
    in_own_process(|program| {
        let (before, mut session) = (threads(), program.session());
        let (settings, (sender, groups)) = (settings(Device::Cpu), mpsc::channel());
        sender.send([job(1, "cat", "")]).unwrap();
        let stopped =
            session.run_groups(&settings, groups.into_iter(), |results| match results[..] {
                [] => Ok(Next::Continue),
                _ => Ok(Next::Stop),
            });
        assert!(stopped.unwrap().interrupted);
        results_of(&mut session, &settings, 12);
        session.detach();
        drop(sender);
        wait_until(|| threads() == before);
    });
}
