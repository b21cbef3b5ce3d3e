//! What a job leaves behind, and how that is put together from its output log.

use super::block::JobView;
use super::heap::Heap;
use super::input::Job;
use super::journal;
use super::memory_error::MemoryError;
use super::output::{Output, fitted};
use super::region::{Region, normalised};
use crate::abi;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// A result, with its job's place in the batch, counted from 0.
pub type Finished = (u64, Box<JobResult>);

/// The result of one job. Only `device` can differ between two runs of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobResult {
    pub number: u64,
    pub label: Vec<u8>,
    pub note: Vec<u8>,
    /// The bytes of the job's arguments, standard input and own files, with their bookkeeping.
    pub input_size: u64,
    pub outcome: Outcome,
    /// The exit status, as a shell would report it.
    pub status: u8,
    #[serde(with = "serde_bytes")]
    pub stdout: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub stderr: Vec<u8>,
    /// The names and contents of the files that the job wrote.
    pub files: BTreeMap<Vec<u8>, Vec<u8>>,
    /// The calls that cannot work and that the job reached.
    pub unsupported: Vec<String>,
    pub device: Processor,
    pub fuel: u64,
    /// Static data, heap and stack at their largest, in bytes.
    pub peak_memory: u64,
    /// Whether an allocation failed at the memory limit.
    pub out_of_memory: bool,
    /// For a job that did not exit, its innermost frames outside the libc, innermost first.
    pub backtrace: Vec<Frame>,
    /// For a job of a batch that ran out of fuel, lines of the loop that it was in.
    pub loop_frames: Vec<Frame>,
    /// It is there if the outcome is [`Outcome::MemoryError`].
    #[serde(default)]
    pub error: Option<Box<MemoryError>>,
    /// What a build with counters writes of them, which is no part of the public interface.
    #[doc(hidden)]
    #[serde(default, with = "serde_bytes")]
    pub coverage: Vec<u8>,
    /// It is there if the settings keep heaps and the CPU ran the job.
    pub heap: Option<Box<Heap>>,
}

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    Exit,
    Abort,
    Trap,
    DivideByZero,
    Segfault,
    StackOverflow,
    OutOfFuel,
    OutputLimit,
    /// The job raised a signal that ends a process.
    Signal,
    /// The job did not run, because its input could not be read.
    UnreadableInput,
    /// A check of `--sanitize` failed.
    MemoryError,
}

/// What ran a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Processor {
    Cpu,
    Cuda(usize),
    Opencl(usize),
    Vulkan(usize),
}

/// A place in the program's source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl Outcome {
    /// The name that result files use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exit => "exit",
            Self::Abort => "abort",
            Self::Trap => "trap",
            Self::DivideByZero => "divide-by-zero",
            Self::Segfault => "segfault",
            Self::StackOverflow => "stack-overflow",
            Self::OutOfFuel => "out-of-fuel",
            Self::OutputLimit => "output-limit",
            Self::Signal => "signal",
            Self::UnreadableInput => "unreadable-input",
            Self::MemoryError => "memory-error",
        }
    }

    /// The outcome and exit status for what the runtime reported.
    fn of(code: u32, status: u32) -> (Self, u8) {
        match code {
            abi::HAL_OUTCOME_EXIT => (Self::Exit, status as u8),
            abi::HAL_OUTCOME_ABORT => (Self::Abort, 134),
            abi::HAL_OUTCOME_DIVIDE_BY_ZERO => (Self::DivideByZero, 136),
            abi::HAL_OUTCOME_SEGFAULT => (Self::Segfault, 139),
            abi::HAL_OUTCOME_STACK_OVERFLOW => (Self::StackOverflow, 139),
            abi::HAL_OUTCOME_OUT_OF_FUEL => (Self::OutOfFuel, 152),
            abi::HAL_OUTCOME_OUTPUT_LIMIT => (Self::OutputLimit, 153),
            abi::HAL_OUTCOME_SIGNAL => (Self::Signal, status as u8 | 128),
            abi::HAL_OUTCOME_MEMORY_ERROR => (Self::MemoryError, 134),
            _ => (Self::Trap, 132),
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpu => formatter.write_str("cpu"),
            Self::Cuda(ordinal) => write!(formatter, "cuda:{ordinal}"),
            Self::Opencl(ordinal) => write!(formatter, "opencl:{ordinal}"),
            Self::Vulkan(ordinal) => write!(formatter, "vulkan:{ordinal}"),
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} at {}:{}",
            self.function, self.file, self.line
        )
    }
}

impl JobResult {
    pub fn succeeded(&self) -> bool {
        self.outcome == Outcome::Exit && self.status == 0
    }

    /// Where a job that did not exit was: its innermost frame outside the libc.
    pub fn site(&self) -> Option<&Frame> {
        self.backtrace.first()
    }

    /// What the job wrote to a file, under any spelling of its name.
    pub fn file(&self, name: &[u8]) -> Option<&[u8]> {
        self.files.get(&normalised(name)).map(Vec::as_slice)
    }

    pub(crate) fn new(
        job: JobView,
        shared: &Region,
        report: &abi::hal_report,
        output: &mut Output,
        device: Processor,
    ) -> Self {
        let (outcome, status) = Outcome::of(report.outcome, report.status);
        let original = |name: &[u8]| job.original_file(shared, name).map(<[u8]>::to_vec);
        let files = match output.journal.is_empty() {
            true => BTreeMap::new(),
            false => journal::written_files(&output.journal, &original, output.limit),
        };
        let names = output
            .unsupported
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty());
        let mut unsupported: Vec<_> = names
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .collect();
        unsupported.sort();
        unsupported.dedup();
        Self {
            number: job.number,
            label: job.label.to_vec(),
            note: job.note.to_vec(),
            input_size: job.input_size as u64,
            outcome,
            status,
            stdout: fitted(&mut output.stdout),
            stderr: fitted(&mut output.stderr),
            coverage: fitted(&mut output.coverage),
            files,
            unsupported,
            device,
            fuel: report.fuel,
            peak_memory: peak_memory(report),
            out_of_memory: report.out_of_memory != 0,
            ..Self::blank()
        }
    }

    /// The result of a job that could not be run. Its status is `EX_NOINPUT`.
    pub(crate) fn unreadable(job: Job, reason: String) -> Self {
        Self {
            number: job.number,
            label: job.label,
            note: job.note,
            outcome: Outcome::UnreadableInput,
            status: 66,
            stderr: (reason + "\n").into_bytes(),
            ..Self::blank()
        }
    }

    /// That of a job which did nothing but exit.
    pub(super) fn blank() -> Self {
        Self {
            number: 0,
            label: Vec::new(),
            note: Vec::new(),
            input_size: 0,
            outcome: Outcome::Exit,
            status: 0,
            stdout: Vec::new(),
            stderr: Vec::new(),
            files: BTreeMap::new(),
            unsupported: Vec::new(),
            device: Processor::Cpu,
            fuel: 0,
            peak_memory: 0,
            out_of_memory: false,
            backtrace: Vec::new(),
            loop_frames: Vec::new(),
            error: None,
            coverage: Vec::new(),
            heap: None,
        }
    }

    /// Roughly the bytes that the result keeps in memory.
    pub(crate) fn footprint(&self) -> usize {
        let files: usize = self
            .files
            .iter()
            .map(|(name, content)| name.len() + content.len())
            .sum();
        size_of::<Self>()
            + self.label.len()
            + self.note.len()
            + self.stdout.len()
            + self.stderr.len()
            + self.coverage.len()
            + files
            + 128 * (self.backtrace.len() + self.loop_frames.len())
    }
}

pub(super) fn peak_memory(report: &abi::hal_report) -> u64 {
    u64::from(report.heap_end) + u64::from(report.stack_low.unsigned_abs())
}
