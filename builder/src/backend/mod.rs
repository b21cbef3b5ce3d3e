//! Turns a linked guest module into a bundle: lowers it, and compiles the result for each target.

mod cuda;
mod host;
mod opencl;
mod retarget;
mod sources;
mod tables;

use anyhow::Result;
use haliotis_bundle::{Bundle, Code, Origin};
use haliotis_lower::{Lowered, Options, Profile};

pub use cuda::CudaPlan;
pub use retarget::{Retargeted, retarget};

use crate::context::{Context, Key};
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
    pub opencl: bool,
    pub careful: bool,
    pub profile: Profile<'a>,
}

pub struct Compiled {
    pub bundle: Vec<u8>,
    /// The names and texts of the generated files, for `--emit source`.
    pub sources: Vec<(String, String)>,
}

pub fn compile(module: &[u8], request: &Request, context: &Context) -> Result<Compiled> {
    let (lowered, mut bundle) = lower(module, request)?;
    let sources = Sources::new(&lowered);
    bundle.code.push(cpu_code(&sources, request, context)?);
    bundle.code.extend(gpu_code(&sources, request, context)?);
    let files = sources.files();
    Ok(Compiled {
        bundle: bundle.to_bytes(),
        sources: files
            .map(|(name, text)| (name.to_owned(), text.to_owned()))
            .collect(),
    })
}

/// The program as source text, and its bundle, which has no code yet.
fn lower(module: &[u8], request: &Request) -> Result<(Lowered, Bundle), haliotis_lower::Error> {
    let (careful, profile) = (request.careful, request.profile);
    let lowered = haliotis_lower::lower(module, Options { careful, profile })?;
    // The runtime counts too: it decides, for one, how deep a stack may be.
    let sources = Sources::new(&lowered);
    let fingerprint = Key::new("lowered").with_all(sources.files().map(|(_, text)| text));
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

fn cpu_code(sources: &Sources, request: &Request, context: &Context) -> Result<Code> {
    let runs_once = matches!(request.profile, Profile::Record);
    host::compile(sources, runs_once, context)
}

/// The code of every engine, for every GPU that the request names. `build` and `retarget` both ask here.
fn gpu_code(sources: &Sources, request: &Request, context: &Context) -> Result<Vec<Code>> {
    let mut code = Vec::new();
    if let Some(plan) = &request.cuda {
        code.extend(cuda::compile(sources, plan, context)?);
    }
    code.extend(request.opencl.then(|| opencl::join(sources)));
    Ok(code)
}
