//! The pieces of code in a bundle, and which of them this version can run.

use std::env::consts::ARCH;

use crate::{Bundle, Error};

/// Each interface that the runner serves, with its version. A build writes the highest version of
/// a platform and an engine. Code of any other kind is passed over, and kept in [`crate::Unknown`].
///
/// A change to what the runner and the code expect of each other, which includes a new section that
/// the code depends on, needs a new row. The CPU's released rows stay for good.
const INTERFACES: &[(Platform, Engine, u32)] = &[
    (Platform::Cpu, Engine::Segments, 1),
    (Platform::Cpu, Engine::Calls, 2),
    (Platform::Cpu, Engine::Calls, 3),
    (Platform::Cuda, Engine::Segments, 1),
    // These may need the interpreter's bytecode, for their cold functions.
    (Platform::Cuda, Engine::Segments, 2),
    (Platform::Cuda, Engine::Calls, 2),
    (Platform::Cuda, Engine::Interpreter, 2),
    (Platform::Opencl, Engine::Segments, 1),
    (Platform::Opencl, Engine::Segments, 2),
    (Platform::Opencl, Engine::Interpreter, 2),
    // These make the inputs of a series of jobs.
    (Platform::Cuda, Engine::Segments, 3),
    (Platform::Cuda, Engine::Calls, 3),
    (Platform::Cuda, Engine::Interpreter, 3),
    (Platform::Opencl, Engine::Segments, 3),
    (Platform::Opencl, Engine::Interpreter, 3),
    (Platform::Vulkan, Engine::Interpreter, 3),
];

/// The program, compiled for one target and one engine.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub target: Target,
    pub engine: Engine,
    /// The version of the interface between this code and a runner.
    pub interface: u32,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// A shared object for this processor, as `std::env::consts::ARCH` names it.
    Host(String),
    /// Machine code for one kind of GPU, such as `sm_90`.
    Cubin(String),
    /// Modules of text, each ending in a NUL, that the driver compiles and links.
    Ptx,
    /// OpenCL C, which the driver compiles.
    Opencl,
    /// A compute shader in SPIR-V.
    Vulkan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Cpu,
    Cuda,
    Opencl,
    Vulkan,
}

/// A form of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Resumable segments. On CUDA, one module holds lockstep, and the pool if it was built.
    Segments,
    /// Plain calls. On the CPU it runs on a native stack that the runner maps.
    Calls,
    /// Bytecode, with a kernel that is the same for every program: see [`crate::Interpreted`].
    Interpreter,
}

impl Code {
    /// Code with the interface that this version builds.
    ///
    /// # Panics
    /// If the runner has no such engine on the target's platform.
    pub fn new(target: Target, engine: Engine, bytes: Vec<u8>) -> Self {
        let kind = (target.platform(), engine);
        let rows = INTERFACES.iter().filter(|row| (row.0, row.1) == kind);
        let interface = rows.map(|row| row.2).max();
        Self {
            target,
            engine,
            interface: interface.expect("only code that the runner serves is built"),
            bytes,
        }
    }
}

impl Target {
    pub fn platform(&self) -> Platform {
        match self {
            Self::Host(_) => Platform::Cpu,
            Self::Cubin(_) | Self::Ptx => Platform::Cuda,
            Self::Opencl => Platform::Opencl,
            Self::Vulkan => Platform::Vulkan,
        }
    }
}

impl Platform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Opencl => "opencl",
            Self::Vulkan => "vulkan",
        }
    }
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Segments => "segments",
            Self::Calls => "calls",
            Self::Interpreter => "interpreter",
        }
    }

    /// The registers of a CUDA thread, which decide how many jobs share a multiprocessor: 512 as
    /// plain calls, and 768 otherwise. More jobs would gain less than their spills cost.
    pub fn registers(self) -> usize {
        match self {
            Self::Segments | Self::Interpreter => 80,
            Self::Calls => 128,
        }
    }
}

impl Bundle {
    /// The code for this machine's processor, which every batch needs.
    pub fn cpu_code(&self) -> Result<&Code, Error> {
        let target = Target::Host(ARCH.to_owned());
        let found = self.code.iter().filter(|code| code.target == target);
        found.max_by_key(|code| code.interface).ok_or_else(|| {
            let newer = self.unknown.newer_code(Some(Platform::Cpu));
            newer.unwrap_or(Error::OtherProcessor(ARCH))
        })
    }

    pub fn code_for(&self, target: &Target, engine: Engine) -> Option<&[u8]> {
        let is_wanted = |code: &&Code| code.target == *target && code.engine == engine;
        self.code.iter().find(is_wanted).map(|code| &code.bytes[..])
    }

    /// Adds code, in place of any for the same target and engine.
    pub fn add(&mut self, code: Code) {
        let is_replaced = |old: &&mut Code| old.target == code.target && old.engine == code.engine;
        match self.code.iter_mut().find(is_replaced) {
            Some(old) => *old = code,
            None => self.code.push(code),
        }
    }
}

/// The engine of that name, if the runner serves this interface of it.
pub(crate) fn served_engine(platform: Platform, name: &str, interface: u32) -> Option<Engine> {
    let is_served =
        |row: &&(_, Engine, _)| (row.0, row.1.name(), row.2) == (platform, name, interface);
    INTERFACES.iter().find(is_served).map(|row| row.1)
}
