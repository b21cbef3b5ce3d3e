//! Turns a linked guest module into a bundle: lowers it, and compiles the result for each target.

mod cuda;
mod host;
mod opencl;
mod sources;

use std::collections::HashMap;

use anyhow::{Result, ensure};
use haliotis_bundle::{Bundle, Code, Origin, Point, Site};
use haliotis_lower::{Lowered, Options, Profile};

pub use cuda::CudaPlan;

use crate::context::{Context, Key};
use sources::Sources;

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
    let lowered = haliotis_lower::lower(
        module,
        Options {
            careful: request.careful,
            profile: request.profile,
        },
    )?;
    let sources = Sources::new(&lowered);
    let runs_once = matches!(request.profile, Profile::Record);
    let mut code = vec![host::compile(&sources, runs_once, context)?];
    if let Some(plan) = &request.cuda {
        code.extend(cuda::compile(&sources, plan, context)?);
    }
    code.extend(request.opencl.then(|| opencl::join(&sources)));
    let sources = sources
        .files()
        .map(|(name, text)| (name.to_owned(), text.to_owned()))
        .collect();
    let origin = Origin {
        module: module.to_vec(),
        careful: request.careful,
        profile: match request.profile {
            Profile::Use(counts) => counts.to_vec(),
            _ => Vec::new(),
        },
        fingerprint: fingerprint(&lowered),
    };
    Ok(Compiled {
        bundle: bundle(&request.name, lowered, code, origin).to_bytes(),
        sources,
    })
}

/// The bundle with the plan's CUDA code as well. Of the tools, this needs only nvcc.
pub fn retarget(bundle: &[u8], plan: &CudaPlan, context: &Context) -> Result<Vec<u8>> {
    let mut bundle = Bundle::from_bytes(bundle)?;
    let careful = bundle.origin.careful;
    let profile = match &bundle.origin.profile[..] {
        [] => Profile::None,
        counts => Profile::Use(counts),
    };
    let lowered = haliotis_lower::lower(&bundle.origin.module, Options { careful, profile })?;
    ensure!(
        fingerprint(&lowered) == bundle.origin.fingerprint,
        "another version of Haliotis built this bundle; use that version, or build it again"
    );
    for code in cuda::compile(&Sources::new(&lowered), plan, context)? {
        bundle.code.retain(|old| old.target != code.target);
        bundle.code.push(code);
    }
    Ok(bundle.to_bytes())
}

fn fingerprint(lowered: &Lowered) -> String {
    let key = Key::new("lowered").with(&lowered.header);
    key.with_all(&lowered.units).to_string()
}

fn bundle(name: &str, lowered: Lowered, code: Vec<Code>, origin: Origin) -> Bundle {
    let mut names = Vec::new();
    let mut numbers = HashMap::new();
    let mut number = |name: String| {
        *numbers.entry(name).or_insert_with_key(|name| {
            names.push(name.clone());
            names.len() as u32 - 1
        })
    };
    let sites = lowered.sites.into_iter().map(|site| Site {
        function: number(site.function),
        position: site.position.map(|(file, line)| (number(file), line)),
        caller: site.caller,
    });
    let sites = sites.collect();
    let points = lowered.points.iter().map(|point| Point {
        site: point.site,
        caller_frame: point.caller_frame,
    });
    Bundle {
        name: name.to_owned(),
        image: lowered.image.bytes,
        read_only_size: lowered.image.read_only_size,
        static_size: lowered.image.static_size,
        frame_reach: lowered.frame_reach,
        names,
        sites,
        points: points.collect(),
        code,
        origin,
    }
}
