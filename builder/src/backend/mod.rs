//! Turns a linked guest module into a bundle: lowers it, and compiles the result for each target.

mod cuda;
mod engines;
mod host;
mod opencl;
mod retarget;
mod sources;
mod tables;
mod vulkan;

use anyhow::{Result, ensure};
use haliotis_bundle::{Bundle, Code, Engine, Interpreted, Origin};
use haliotis_lower::{Lowered, Options, Profile};

pub use cuda::CudaPlan;
pub use retarget::{Retargeted, retarget};

use crate::context::{Context, Key};
use crate::project::GpuEngine;
use sources::Sources;

/// The version of the rules by which a module runs, and a part of every program's identity. Raise
/// it when the same module would give other results, as with other costs in fuel. Correcting a
/// wrong result does not count.
const SEMANTICS: u32 = 1;

#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// The program's default `argv[0]`.
    pub name: String,
    /// `None` leaves CUDA out.
    pub cuda: Option<CudaPlan>,
    /// The engines to build for GPUs, the preferred one first. If none is named, the program's shape decides.
    pub engines: Vec<GpuEngine>,
    pub opencl: bool,
    pub vulkan: bool,
    pub careful: bool,
    pub profile: Profile<'a>,
}

pub struct Compiled {
    pub bundle: Vec<u8>,
    /// The names and texts of the generated files, for `--emit source`.
    pub sources: Vec<(String, String)>,
}

pub fn compile(module: &[u8], request: &Request, context: &Context) -> Result<Compiled> {
    let task = context.progress.task("lowering");
    let (lowered, mut bundle) = lower(module, request)?;
    drop(task);
    bundle.code.push(cpu_code(&lowered, request, context)?);
    bundle.code.extend(gpu_code(&lowered, request, context)?);
    Ok(Compiled {
        bundle: bundle.to_bytes(),
        sources: all_files(&lowered),
    })
}

/// The generated files and the runtime, in a folder for the CPU and one for each engine of a GPU.
fn all_files(lowered: &Lowered) -> Vec<(String, String)> {
    let in_folder = |(folder, source): (&str, _)| {
        let named = |(name, text): (_, &str)| (format!("{folder}/{name}"), text.to_owned());
        Sources::new(source).files().map(named).collect::<Vec<_>>()
    };
    let folders = [
        ("cpu", &lowered.cpu),
        (Engine::Calls.name(), &lowered.calls),
        (Engine::Segments.name(), &lowered.segments),
    ];
    folders.into_iter().flat_map(in_folder).collect()
}

/// The program as source text, and its bundle, which has no code yet.
fn lower(module: &[u8], request: &Request) -> Result<(Lowered, Bundle), haliotis_lower::Error> {
    let (careful, profile) = (request.careful, request.profile);
    let bytecode = request.cuda.is_some() || request.opencl || request.vulkan;
    let lowered = haliotis_lower::lower(
        module,
        Options {
            careful,
            profile,
            bytecode,
        },
    )?;
    // The runtime counts too: it decides, for one, how deep a stack may be.
    let fingerprint =
        Key::new("lowered").with_all(all_files(&lowered).iter().map(|(_, text)| text));
    let bundle = Bundle {
        name: request.name.clone(),
        origin: Origin {
            module: module.to_vec(),
            semantics: SEMANTICS,
            careful,
            profile: match profile {
                Profile::Use(counts) => counts.to_vec(),
                _ => Vec::new(),
            },
            fingerprint: fingerprint.to_string(),
        },
        ..tables::of(&lowered)
    };
    Ok((lowered, bundle))
}

fn cpu_code(lowered: &Lowered, request: &Request, context: &Context) -> Result<Code> {
    let runs_once = matches!(request.profile, Profile::Record);
    host::compile(&Sources::new(&lowered.cpu), runs_once, context)
}

/// The code of every engine, for every GPU that the request names. `build` and `retarget` both ask here.
fn gpu_code(lowered: &Lowered, request: &Request, context: &Context) -> Result<Vec<Code>> {
    let (mut code, interpreter) = (Vec::new(), haliotis_lower::interpreter_source());
    let sources = |engine| {
        Sources::new(match engine {
            Engine::Calls => &lowered.calls,
            Engine::Segments => &lowered.segments,
            Engine::Interpreter => &interpreter,
        })
    };
    if let Some(plan) = &request.cuda {
        for (engine, exact_nans) in engines::for_cuda(lowered, request, plan, context)? {
            let has_pool = engine == Engine::Segments && request.engines.contains(&GpuEngine::Pool);
            // The interpreter takes the bits of NaNs to be exact, and knows only lockstep's memory.
            let has_cold_unit = engine == Engine::Segments
                && exact_nans
                && !has_pool
                && lowered.bytecode.is_some()
                && lowered.cold_units > 0;
            let form = cuda::Form {
                engine,
                exact_nans,
                has_pool,
                has_cold_unit,
            };
            let left_out = usize::from(has_cold_unit) * lowered.cold_units;
            let sources = sources(engine).without_units(left_out);
            code.extend(cuda::compile(&sources, form, plan, context)?);
        }
    }
    if request.opencl {
        for (engine, exact_nans) in engines::for_opencl(lowered, request)? {
            code.push(opencl::join(&sources(engine), engine, exact_nans));
        }
    }
    if request.vulkan {
        ensure!(
            lowered.bytecode.is_some(),
            "the program needs more than the interpreter's million steps, and Vulkan has no other engine"
        );
        code.push(vulkan::compile(&sources(Engine::Interpreter), context)?);
    }
    let interpreted = code
        .iter_mut()
        .filter(|code| code.engine == Engine::Interpreter);
    for (code, bytecode) in interpreted.zip(lowered.bytecode.iter().cycle()) {
        let interpreted = Interpreted {
            kernel: std::mem::take(&mut code.bytes),
            maps_files: lowered.image.maps_files,
            constants: bytecode.constants.clone(),
            targets: bytecode.targets.clone(),
            steps: bytecode.steps.clone(),
        };
        code.bytes = interpreted.to_bytes();
    }
    Ok(code)
}
