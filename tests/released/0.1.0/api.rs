//! Uses each public item of haliotis-runner and haliotis-guest, and `main` of cargo-haliotis, with
//! the types that they had in this release.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use haliotis_runner::{
    Console, Device, DeviceStatistics, Error, FUEL_PER_SECOND, File, Finished, Frame, Gpu,
    INPUT_LIMIT, Job, JobResult, Limits, Next, Outcome, Processor, Program, Scheduler, Settings,
    Statistics, gpus,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Runs `collatz.bundle` in each of the four ways.
pub fn run(bundle: &[u8]) -> Result<(), Error> {
    let program = Program::open(bundle)?;
    assert_eq!(program.name(), "collatz");
    let mut settings = Settings::default();
    settings.device = Device::Cpu;
    settings.limits = Limits::default();
    settings.limits.fuel = FUEL_PER_SECOND;
    settings.files = vec![File::new("shared", "text")];
    settings.limits.check()?;
    settings.check()?;
    let job = |number: u64| {
        let mut job = Job::new(number);
        job.stdin = number.to_string().into_bytes();
        job
    };

    let mut results = Vec::new();
    let statistics = program.run(&settings, (1..=9).map(job), |group: Vec<JobResult>| {
        results.extend(group);
        Ok(())
    })?;
    assert!(!statistics.interrupted);
    assert!(results[2].succeeded() && results[2].device == Processor::Cpu);
    assert_eq!(results[2].file(b"steps.txt"), Some(&b"7\n"[..]));
    assert_eq!((results[3].outcome, results[3].status), (Outcome::Exit, 3));
    assert_eq!(results[8].outcome.name(), "segfault");
    assert_eq!(results[8].site().map(|frame| frame.line), Some(10));

    let mut finished = Vec::new();
    let mut collect = |group: Vec<Finished>| {
        finished.extend(group);
        Ok(Next::Continue)
    };
    program.run_unordered(&settings, [job(1), job(2)], &mut collect)?;
    let groups = [[job(1)], [job(2)]].into_iter();
    program.run_groups(&settings, groups, &mut collect)?;
    assert_eq!(finished.len(), 4);
    for (place, result) in finished {
        let (place, result): (u64, Box<JobResult>) = (place, result);
        assert_eq!(*result, results[place as usize]);
    }

    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let console = Console {
        stdin: &mut &b"27\n"[..],
        output: Some((&mut stdout, &mut stderr)),
    };
    let alone: Option<JobResult> = program.run_alone(&settings, Job::new(1), console)?;
    assert!(alone.is_some_and(|result| result.succeeded()));
    assert_eq!(stdout, b"111\n");
    assert!(matches!(Program::open(b"text"), Err(Error::Bundle(_))));
    Ok(())
}

/// For each field, a statement that only compiles if the field has this type.
macro_rules! fields {
    ($owner:ty { $($name:ident: $kind:ty),* $(,)? }) => {
        $(let _: fn($owner) -> $kind = |owner| owner.$name;)*
    };
}

/// For each type, a statement that only compiles if the type has these traits.
macro_rules! traits {
    ($($kind:ty),*: $($bounds:tt)*) => {{
        fn has<T: $($bounds)*>() {}
        $(has::<$kind>();)*
    }};
}

// What follows only has to compile.

fn runner_fields() {
    fields!(Job { number: u64, label: Vec<u8>, note: Vec<u8>, arguments: Vec<Vec<u8>> });
    fields!(Job { environment: Vec<Vec<u8>>, stdin: Vec<u8>, files: Vec<File> });
    fields!(Job { unreadable: Option<String> });
    fields!(File { name: Vec<u8>, content: Vec<u8>, mode: u32 });
    fields!(JobResult { number: u64, label: Vec<u8>, note: Vec<u8>, input_size: u64 });
    fields!(JobResult { outcome: Outcome, status: u8, stdout: Vec<u8>, stderr: Vec<u8> });
    fields!(JobResult { files: BTreeMap<Vec<u8>, Vec<u8>>, unsupported: Vec<String> });
    fields!(JobResult { device: Processor, fuel: u64, peak_memory: u64, backtrace: Vec<Frame> });
    fields!(JobResult { out_of_memory: bool });
    fields!(Frame { function: String, file: String, line: u32 });
    fields!(Settings { device: Device, scheduler: Scheduler, handover: bool, limits: Limits });
    fields!(Settings { seed: u64, argv0: Option<Vec<u8>>, files: Vec<File> });
    fields!(Settings { interrupt: Arc<AtomicBool>, rate: Option<f64> });
    fields!(Settings { max_temperature: Option<f64>, max_power: Option<f64> });
    fields!(Settings { gear_memory: Option<PathBuf>, program_cache: Option<PathBuf> });
    fields!(Limits { memory: u64, stack: u64, output: u64, fuel: u64 });
    fields!(Statistics { interrupted: bool, gpus: Vec<DeviceStatistics>, notices: Vec<String> });
    fields!(DeviceStatistics { device: Processor, name: String, scheduler: Scheduler });
    fields!(DeviceStatistics { contexts: usize, lanes: u32, active_lanes: f64, launches: u64 });
    fields!(DeviceStatistics { busy: Duration, longest_launch: Duration, replays: u64 });
    fields!(DeviceStatistics { handovers: u64, migrations: u64, restarts: u64 });
    fields!(Gpu { ordinal: usize, name: String, capability: (u32, u32) });
}

fn runner_traits() {
    traits!(Program, Settings, Job, JobResult, Statistics, Gpu, Error: Send + Sync + 'static);
    traits!(Job, Settings, Limits, Statistics: Clone + Debug + Default);
    traits!(File, DeviceStatistics, Gpu: Clone + Debug);
    traits!(Limits: Copy);
    traits!(Next, Device, Scheduler, Outcome, Processor: Copy + Debug + Eq);
    traits!(JobResult, Outcome, Processor, Frame: Clone + Debug + PartialEq + Serialize + DeserializeOwned);
    traits!(Outcome, Processor, Frame: Ord);
    traits!(Outcome, Frame: Hash);
    traits!(Processor, Frame, Scheduler: Display);
    traits!(Error: std::error::Error);
}

fn runner_items(next: Next, cause: io::Error, other: io::Error) {
    match next {
        Next::Continue | Next::Drain | Next::Stop => {}
    }
    let _: [fn(String) -> Error; 3] = [Error::Bundle, Error::Settings, Error::Device];
    let action: &'static str = "act";
    let _ = [Error::System { action, cause }, Error::Delivery(other)];
    let _: [fn(Option<usize>) -> Device; 2] = [Device::Cuda, Device::Opencl];
    let _: [fn(usize) -> Processor; 2] = [Processor::Cuda, Processor::Opencl];
    let _ = (Device::Auto, Scheduler::Auto);
    let _: &[Scheduler] = Scheduler::ALL;
    let _ = [Scheduler::Single, Scheduler::Lockstep, Scheduler::Pool];
    let _ = [Outcome::Abort, Outcome::Trap, Outcome::DivideByZero];
    let _ = [Outcome::Segfault, Outcome::StackOverflow, Outcome::Signal];
    let _ = [Outcome::OutOfFuel, Outcome::OutputLimit];
    let _: &'static str = Outcome::UnreadableInput.name();
    let _: u64 = INPUT_LIMIT;
    let _: Vec<String> = gpus().iter().map(Gpu::architecture).collect();
}

fn guest(input: &mut dyn BufRead, output: &mut dyn Write) -> ! {
    let _: Vec<String> = haliotis_guest::args().collect();
    let _: Option<String> = haliotis_guest::var("NAME");
    let _: u64 = haliotis_guest::job_number();
    let _: [&mut dyn BufRead; 2] = [input, &mut haliotis_guest::stdin()];
    let (mut stdout, mut stderr) = (haliotis_guest::stdout(), haliotis_guest::stderr());
    let _: [&mut dyn Write; 3] = [output, &mut stdout, &mut stderr];
    haliotis_guest::exit(0i32)
}

fn tool() -> ExitCode {
    cargo_haliotis::main()
}
