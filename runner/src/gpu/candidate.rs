//! A GPU that could run the program, before it has been opened, and the code that it would load.

use super::device::{self, Failure, GpuDevice};
use crate::batch::Batch;
use crate::bundle::{self, Bundle, Code, Engine, Interpreted, Target};
use crate::{Error, Processor, Scheduler};
use std::sync::Arc;

pub(super) const NOT_BUILT: &str = "the program was built without it";

/// A GPU that the program has code for.
pub(crate) struct Candidate {
    pub(super) processor: Processor,
    pub(super) selection: Selection,
    pub(super) name: String,
    pub(super) identity: Identity,
    pub(super) open: Box<dyn FnOnce() -> device::Result<Box<dyn GpuDevice>> + Send>,
    /// The same GPU with the engines that take over a batch that plain calls cannot run.
    pub(super) fallback: Option<Box<Candidate>>,
}

/// What tells GPUs apart. Each library counts them in its own order.
#[derive(Clone, Debug, Default)]
pub(super) struct Identity {
    /// Its maker's number on the PCI bus, and its place there.
    pub vendor: u32,
    pub address: Option<String>,
}

impl Identity {
    pub(super) fn may_equal(&self, other: &Self) -> bool {
        match (&self.address, &other.address) {
            (Some(one), Some(other)) => one == other,
            _ => self.vendor == other.vendor,
        }
    }
}

/// The code that a device loads, by its places in a bundle: plain calls, or else segments, the
/// interpreter or both.
#[derive(Clone)]
pub(super) struct Selection {
    pub bundle: Arc<Bundle>,
    places: Vec<usize>,
}

impl PartialEq for Selection {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.bundle, &other.bundle) && self.places == other.places
    }
}

/// What a driver is given for one engine.
pub(super) struct Piece<'a> {
    pub target: &'a Target,
    pub engine: Engine,
    pub interface: u32,
    pub kernel: &'a [u8],
}

impl Selection {
    /// Chooses among the code that a device can run, of which a build lists the likely fastest
    /// first. If the engine that the settings ask for is not among it, a note says `why_not`.
    pub(super) fn of(
        bundle: &Arc<Bundle>,
        usable: &[usize],
        batch: &Batch,
        processor: Processor,
        why_not: &str,
    ) -> Option<Self> {
        let (scheduler, code) = (asked_scheduler(batch), &bundle.code);
        let find = |engine| {
            usable
                .iter()
                .copied()
                .find(|&index| code[index].engine == engine)
        };
        let asked = scheduler.engine().and_then(find);
        let first = asked.or(usable.first().copied())?;
        if asked.is_none() && scheduler != Scheduler::Auto {
            note_other_engine(batch, processor, why_not);
        }
        // Only loaded segments tell whether they have the pool, which the interpreter stands in for.
        // Those of CUDA also need its bytecode for their cold functions.
        let is_cuda = matches!(processor, Processor::Cuda(_));
        let is_needed = asked.is_none() || scheduler == Scheduler::Pool || is_cuda;
        let second = find(Engine::Interpreter)
            .filter(|_| is_needed && code[first].engine == Engine::Segments);
        Some(Self {
            bundle: bundle.clone(),
            places: [first].into_iter().chain(second).collect(),
        })
    }

    /// Chooses for a device of OpenCL or Vulkan, whose code suits any that `lacks` nothing.
    pub(super) fn portable(
        batch: &Batch,
        target: &Target,
        processor: Processor,
        name: &str,
        lacks: &[&str],
    ) -> Result<Self, Error> {
        if !lacks.is_empty() {
            return Err(Error::Device(format!(
                "{processor} ({name}) lacks {}; `cargo haliotis doctor` lists the other devices",
                lacks.join(", and ")
            )));
        }
        let (bundle, platform) = (&batch.bundle, target.platform());
        let is_built = |&index: &usize| bundle.code[index].target == *target;
        let built: Vec<_> = (0..bundle.code.len()).filter(is_built).collect();
        let why_not = match (target, asked_scheduler(batch)) {
            (Target::Vulkan, _) => "Vulkan has only the interpreter",
            (_, Scheduler::Calls) => "only CUDA has it",
            _ => NOT_BUILT,
        };
        Self::of(bundle, &built, batch, processor, why_not).ok_or_else(|| {
            Error::Device(match bundle.unknown.newer_code(Some(platform)) {
                Some(newer) => newer.to_string(),
                None => format!(
                    "the program has no code for {processor} ({name}); build it with `--target cpu,{}`",
                    platform.name()
                ),
            })
        })
    }

    pub(super) fn is_calls(&self) -> bool {
        self.bundle.code[self.places[0]].engine == Engine::Calls
    }

    pub(super) fn takes_series(&self) -> bool {
        (self.places.iter()).all(|&index| self.bundle.code[index].interface >= 3)
    }

    /// The bytecode, if the interpreter is among the engines.
    pub(super) fn interpreted(&self) -> device::Result<Option<Interpreted>> {
        let bundle = &self.bundle;
        let read = |code: &Code| {
            Interpreted::from_bytes(&code.bytes, bundle)
                .ok_or_else(|| Failure::Other(bundle::Error::Damaged.to_string()))
        };
        let mut code = self.places.iter().map(|&index| &bundle.code[index]);
        code.find(|code| code.engine == Engine::Interpreter)
            .map(read)
            .transpose()
    }

    pub(super) fn pieces<'a>(&'a self, interpreted: Option<&'a Interpreted>) -> Vec<Piece<'a>> {
        let piece = |&index: &usize| {
            let Code {
                target,
                engine,
                interface,
                bytes,
            } = &self.bundle.code[index];
            let interpreter = interpreted.filter(|_| *engine == Engine::Interpreter);
            Piece {
                target,
                engine: *engine,
                interface: *interface,
                kernel: interpreter.map_or(bytes, |it| &it.kernel),
            }
        };
        self.places.iter().map(piece).collect()
    }
}

pub(super) fn asked_scheduler(batch: &Batch) -> Scheduler {
    let settings = &batch.settings;
    (settings.gear).map_or(settings.scheduler, |gear| gear.scheduler())
}

pub(super) fn note_other_engine(batch: &Batch, processor: Processor, why: &str) {
    let scheduler = asked_scheduler(batch);
    (batch.dashboard).notify(format!(
        "{processor} uses another engine than `{scheduler}`, since {why}"
    ));
}

pub(super) fn pci_address(domain: u32, bus: u32, slot: u32) -> String {
    format!("{domain:08x}:{bus:02x}:{slot:02x}.0")
}
