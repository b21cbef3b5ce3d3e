//! Turns a linked guest module into portable C-family source. Nothing here does I/O.
//!
//! Data flows through these modules in order:
//!
//! 1. `wasm` reads the module's sections, and `sites` its debug information.
//! 2. `translate` builds the intermediate representation, which `ir` defines.
//! 3. `passes::shared` fixes everything that can affect a job's result, for every engine.
//! 4. An engine's own passes give the program the form in which that engine runs it.
//!    `passes::calls` keeps its plain calls, `passes::segments` cuts it into segments that a scheduler
//!    can suspend and resume, and `passes::interpreter` compiles it into bytecode.
//! 5. `emit` prints that form, and decides nothing.
//!
//! `analysis` holds what several passes need to know, such as loops and liveness. `shader` stands apart: it
//! translates the interpreter's kernel for Vulkan.

mod analysis;
mod emit;
mod ir;
mod passes;
mod shader;
mod sites;
mod translate;
mod wasm;

use ir::print::FunctionText;
use passes::calls::CallProgram;
use passes::interpreter::{StepProgram, code::MOST_STEPS};
use passes::segments::SegmentProgram;
use passes::shared::SharedProgram;
pub use shader::shader;

/// Choices that change the generated source but never a job's result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Distrust every alignment hint, so that a GPU handles misaligned accesses itself.
    pub careful: bool,
    pub profile: Profile<'a>,
    /// Whether to make the interpreter's bytecode too.
    pub bytecode: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Profile<'a> {
    #[default]
    None,
    /// Count where jobs go, in `hal_counts`. Only a CPU can run this.
    Record,
    /// Make the program fast for jobs like those that gave these counts.
    Use(&'a [u64]),
}

/// How far the passes have taken a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The form from which every engine starts.
    Shared,
    /// The form that is printed as resumable segments.
    Segments,
}

/// A program as source text and data.
#[derive(Debug)]
pub struct Lowered {
    /// The program as plain calls, for the CPU.
    pub cpu: Source,
    /// The same for CUDA.
    pub calls: Source,
    /// The program as resumable segments, for CUDA and OpenCL.
    pub segments: Source,
    /// How many of their first units hold the functions that are expected to run seldom.
    pub cold_units: usize,
    /// The program for the interpreter, if it was asked for and has no more steps than that can number.
    pub bytecode: Option<Bytecode>,
    /// Whether a GPU is likely to run `calls` faster than `segments`.
    pub suits_calls: bool,
    /// The initial memory.
    pub image: Image,
    /// Places in the source, indexed by the numbers that the generated code reports.
    pub sites: Vec<Site>,
    /// The places where the CPU's code calls or tests its fuel, indexed by their numbers.
    pub points: Vec<Point>,
    /// How many bytes of control stack a function may touch beyond the start of its frame.
    pub frame_reach: u32,
}

/// The C-family source of one form of a program.
#[derive(Debug)]
pub struct Source {
    /// The text of `program.h`, which the units and the runtime include.
    pub header: String,
    /// Translation units, which compile separately.
    pub units: Vec<String>,
}

/// A program as the interpreter's steps, with the tables that they load from.
#[derive(Debug)]
pub struct Bytecode {
    pub constants: Vec<u64>,
    pub targets: Vec<u32>,
    pub steps: Vec<[u32; 4]>,
}

/// The memory above the top of the stack, as a job finds it.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// Read-only data, then initialised data. The length is a multiple of 8.
    pub bytes: Vec<u8>,
    /// How many of the bytes are read-only.
    pub read_only_size: u32,
    /// The size of all static data, zeroed data included. The heap starts here.
    pub static_size: u32,
    /// How many of the read-only bytes a GPU keeps once for all jobs, and not in each job's window.
    pub shared_size: u32,
    /// Whether the program can also read the files that all jobs share as if they were memory.
    pub maps_files: bool,
}

impl Image {
    /// Whether any load of a GPU may find its address outside the job's window.
    pub(crate) fn is_shared(&self) -> bool {
        self.maps_files || self.shared_size > 0
    }
}

/// A place in the program's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: String,
    /// The file and line. Code without debug information, which is the libc, has none.
    pub position: Option<(String, u32)>,
    /// The site of the call that this function was inlined into.
    pub caller: Option<u32>,
}

/// A place where a job can be, as a backtrace finds it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    pub site: u32,
    /// For the point that a call returns to, the size in bytes of the caller's control frame.
    pub caller_frame: u32,
}

/// Why a module could not be lowered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the linker's output is not a valid module: {0}")]
    Invalid(#[from] wasmparser::Error),
    #[error("the linker's debug information cannot be read: {0}")]
    DebugInformation(#[from] gimli::Error),
    #[error("the program uses {0}, which Haliotis does not support")]
    Unsupported(String),
    #[error("{0}")]
    Limit(String),
    #[error("the profile belongs to another program, or to another version of Haliotis")]
    ForeignProfile,
    #[error(
        "clang has compiled the interpreter into code that needs {0}, which a shader cannot have"
    )]
    Shader(String),
}

/// Lowers a wasm64 module that was linked with the guest libc, or a wasm32 one that was linked with
/// the guest crate.
pub fn lower(bytes: &[u8], options: Options) -> Result<Lowered, Error> {
    let shared = SharedProgram::new(bytes, options)?;
    let source = |(header, units)| Source { header, units };
    let frame_costs = passes::frame_costs(&shared);
    let cpu = CallProgram::for_cpu(&shared, &frame_costs);
    let calls = CallProgram::for_gpu(&shared, &frame_costs);
    let segments = SegmentProgram::new(shared.clone());
    let steps = options
        .bytecode
        .then(|| StepProgram::new(&shared, &frame_costs));
    let steps = steps.filter(|program| program.steps.len() <= MOST_STEPS);
    Ok(Lowered {
        bytecode: steps.as_ref().map(emit::interpreter::encode),
        cpu: source(emit::calls::print(&cpu)),
        calls: source(emit::calls::print(&calls)),
        segments: source(emit::segments::print(&segments)),
        cold_units: segments.layout.cold_units,
        suits_calls: passes::calls::suitability::suits_calls(&shared),
        frame_reach: cpu.frame_reach().max(segments.layout.frame_reach),
        points: cpu.points.raw,
        image: shared.image,
        sites: shared.sites,
    })
}

/// The source that the interpreter's kernel needs, which is the same for every program.
pub fn interpreter_source() -> Source {
    Source {
        header: emit::interpreter::header(),
        units: Vec::new(),
    }
}

/// A module's bytecode, as text for people to read. Its format may change.
pub fn print_bytecode(bytes: &[u8], options: Options) -> Result<String, Error> {
    let shared = SharedProgram::new(bytes, options)?;
    let program = StepProgram::new(&shared, &passes::frame_costs(&shared));
    Ok(emit::interpreter::list(&program, &shared.ir))
}

/// The intermediate representation of a module at some stage, as text for people to read. Its
/// format may change.
pub fn print_ir(bytes: &[u8], options: Options, stage: Stage) -> Result<String, Error> {
    let shared = SharedProgram::new(bytes, options)?;
    let (order, frame_costs) = (shared.order.clone(), passes::frame_costs(&shared));
    let (program, sites, mut reconvergence) = match stage {
        Stage::Shared => (shared.ir, shared.sites, Default::default()),
        Stage::Segments => {
            let program = SegmentProgram::new(shared);
            (program.ir, program.sites, program.reconvergence)
        }
    };
    let text = |id| {
        let function = FunctionText {
            program: &program,
            id,
            sites: &sites,
            frame_cost: frame_costs[id],
        };
        format!(
            "{function}{}",
            reconvergence.remove(&id).unwrap_or_default()
        )
    };
    Ok(order.into_iter().map(text).collect::<Vec<_>>().join("\n"))
}
