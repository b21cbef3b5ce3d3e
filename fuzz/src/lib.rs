//! A coverage-guided fuzzer whose jobs mutate their own inputs.
//!
//! A *generation* is one batch. Its jobs share the corpus and the features seen so far, and only a job
//! that finds a new feature or fails has anything to report. The cores run short generations, and so
//! follow up a find at once. A GPU runs long ones beside them, on the same corpus.

mod comparisons;
mod corpus;
mod crashes;
mod dictionary;
mod options;
mod protocol;
mod store;
mod view;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use haliotis_runner::{Device, Program, Settings, gpus, opencl_devices, vulkan_devices};
use signal_hook::consts::{SIGINT, SIGTERM};

use corpus::Corpus;
use crashes::Crashes;
pub use options::Options;
use store::Store;
use view::View;
use worker::Worker;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Unless the corpus has a larger input, or `--max-len` is given.
const LARGEST_INPUT: usize = 4096;

/// What the threads of one run share.
struct Campaign<'a> {
    options: &'a Options,
    /// Those of the options. Its `interrupt` ends the run.
    settings: Settings,
    corpus: Mutex<Corpus>,
    crashes: Mutex<Crashes>,
    store: Store,
    view: View,
    /// On the cores, and on GPUs.
    executions: [AtomicU64; 2],
}

/// Fuzzes until the time is up or a signal comes, and returns whether it found a failure.
///
/// `target` is the bundle that mutates and checks memory. `tracer` is the same program, built to write
/// the operands of its comparisons.
pub fn run(target: &[u8], tracer: &[u8], options: &Options) -> Result<bool> {
    let (program, tracer) = (Program::open(target)?, Program::open(tracer)?);
    let tokens = options
        .dictionaries
        .iter()
        .map(|path| dictionary::read(path));
    let tokens = tokens.collect::<Result<Vec<_>>>()?.concat();
    let store = Store::open(options)?;
    let (inputs, known_crashes) = (store.inputs()?, store.crashes()?);
    let largest = inputs.iter().map(Vec::len).fold(LARGEST_INPUT, usize::max);
    let campaign = Campaign {
        options,
        settings: options.settings()?,
        corpus: Mutex::new(Corpus::new(tokens, options.max_len.unwrap_or(largest))),
        crashes: Mutex::default(),
        store,
        view: View::new(),
        executions: Default::default(),
    };
    let interrupt = &campaign.settings.interrupt;
    signal_hook::flag::register_conditional_default(SIGINT, interrupt.clone())?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, interrupt.clone())?;
    }

    let mut cores = Worker::new(&campaign, &program, Device::Cpu);
    cores.load(known_crashes, inputs)?;
    ensure!(
        !lock(&campaign.corpus).is_empty()
            || campaign.is_over()
            || lock(&campaign.crashes).count() > 0,
        "no input reached the end of the program; check that it exits, and is given its input as `@@` or on standard input"
    );
    if options.time != Some(Duration::ZERO) {
        campaign.view.show(&campaign, true);
    }
    let deadline = options.time.map(|time| Instant::now() + time);
    let has_corpus = !lock(&campaign.corpus).is_empty();
    thread::scope(|scope| {
        let on_cores = scope.spawn(|| campaign.ending_on_error(cores.fuzz(Some(&tracer))));
        let on_gpu = scope.spawn(|| campaign.ending_on_error(campaign.fuzz_on_gpu(&program)));
        while has_corpus && !campaign.is_over() && deadline.is_none_or(|end| Instant::now() < end) {
            thread::sleep(POLL_INTERVAL);
            campaign.view.show(&campaign, false);
        }
        interrupt.store(true, Ordering::Relaxed);
        [on_cores, on_gpu].into_iter().try_for_each(|thread| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })?;
    campaign.view.finish(&campaign);
    Ok(lock(&campaign.crashes).count() > 0)
}

/// The ways to reach this machine's GPUs, best first. A driver is only asked if those before it fail.
fn ways_to_gpus() -> impl Iterator<Item = Device> {
    let ways = [Device::Cuda, Device::Opencl, Device::Vulkan].map(|way| way(None));
    ways.into_iter().filter(|way| match way {
        Device::Cuda(_) => !gpus().is_empty(),
        Device::Opencl(_) => {
            (opencl_devices().iter().flatten()).any(|it| it.is_gpu && it.lacks.is_empty())
        }
        _ => (vulkan_devices().iter().flatten()).any(|it| it.is_gpu && it.lacks.is_empty()),
    })
}

impl Campaign<'_> {
    fn fuzz_on_gpu(&self, program: &Program) -> Result<()> {
        let fuzz = |device| Worker::new(self, program, device).fuzz(None);
        match self.settings.device {
            Device::Cpu => return Ok(()),
            Device::Auto => {}
            named => return fuzz(named),
        }
        let mut errors = Vec::new();
        for device in ways_to_gpus() {
            match fuzz(device) {
                Ok(()) => return Ok(()),
                Err(error) => errors.push(error),
            }
        }
        if let Some(error) = errors.first() {
            (self.view).say(&format!("warning: the cores fuzz alone: {error:#}"));
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.settings.interrupt.load(Ordering::Relaxed)
    }

    fn ending_on_error(&self, result: Result<()>) -> Result<()> {
        result.inspect_err(|_| self.settings.interrupt.store(true, Ordering::Relaxed))
    }

    /// For work that must be finished, so that no find is lost when the run ends.
    fn uninterrupted_on_cpu(&self) -> Settings {
        let mut settings = self.settings.clone();
        (settings.device, settings.interrupt) = (Device::Cpu, Arc::<AtomicBool>::default());
        settings
    }
}

fn lock<Value>(mutex: &Mutex<Value>) -> MutexGuard<'_, Value> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
