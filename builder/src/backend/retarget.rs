//! Adds CUDA code to a finished bundle, from the module that it stores.
//!
//! The devices share tables and limits, so all of a bundle's code must come from the same source. If this
//! version would generate other source than the bundle's builder did, all the code is made again.

use anyhow::{Context as _, Result, bail, ensure};
use haliotis_bundle::{Bundle, Code, Platform};
use haliotis_lower::{Lowered, Profile};

use super::{CudaPlan, Request, SEMANTICS, cpu_code, gpu_code, lower};
use crate::context::Context;
use crate::project::GpuEngine;

pub struct Retargeted {
    pub bundle: Vec<u8>,
    /// What else has changed, for the user to know.
    pub notes: Vec<&'static str>,
}

/// The bundle with the plan's CUDA code as well. For a bundle of this version, this needs only nvcc.
pub fn retarget(
    bundle: &[u8],
    plan: &CudaPlan,
    engines: &[GpuEngine],
    context: &Context,
) -> Result<Retargeted> {
    let old = Bundle::from_bytes(bundle)?;
    ensure!(
        old.origin.semantics <= SEMANTICS,
        "a newer Haliotis built this bundle; upgrade Haliotis"
    );
    let mut notes = Vec::new();
    let mut request = Request {
        name: old.name.clone(),
        cuda: Some(plan.clone()),
        engines: engines.to_vec(),
        opencl: false,
        vulkan: false,
        careful: old.origin.careful,
        profile: match &old.origin.profile[..] {
            [] => Profile::None,
            counts => Profile::Use(counts),
        },
    };
    let (lowered, new) = match lower(&old.origin.module, &request) {
        Err(haliotis_lower::Error::ForeignProfile) => {
            notes.push(
                "its profile no longer fits, and was dropped; build it with `--train` for full speed",
            );
            request.profile = Profile::None;
            lower(&old.origin.module, &request)?
        }
        lowered => lowered?,
    };
    let mut new = Bundle {
        code: old.code.clone(),
        aliases: old.aliases.clone(),
        unknown: old.unknown.clone(),
        ..new
    };
    if new != old {
        new.code = make_again(&old, &lowered, &request, plan, context).context(
            "another version of Haliotis built this bundle, so all its code must be made again",
        )?;
        notes.push("another version of Haliotis built it, so all its code was made again");
    }
    if new.origin.semantics != old.origin.semantics {
        new.aliases.clear();
        notes.push("its results may differ now, so earlier batches cannot be resumed with it");
    }
    for code in gpu_code(&lowered, &request, context)? {
        new.add(code);
    }
    // A runner prefers the first engine that it finds, so the named ones go before any others.
    let engines = GpuEngine::forms(engines);
    new.code.sort_by_key(|code| {
        let is_cuda = code.target.platform() == Platform::Cuda;
        let rank = engines.iter().position(|&engine| engine == code.engine);
        is_cuda.then_some(rank.unwrap_or(engines.len()))
    });
    Ok(Retargeted {
        bundle: new.to_bytes(),
        notes,
    })
}

/// New code for each target of the old bundle, except for those of the plan.
fn make_again(
    old: &Bundle,
    lowered: &Lowered,
    request: &Request,
    plan: &CudaPlan,
    context: &Context,
) -> Result<Vec<Code>> {
    if let Some(newer) = old.unknown.newer_code(None) {
        bail!(newer);
    }
    // Code for another kind of processor cannot be made here.
    old.cpu_code()?;
    let mut code = vec![cpu_code(lowered, request, context)?];
    let mut done = plan.targets();
    for Code { target, .. } in &old.code {
        let platform = target.platform();
        if platform == Platform::Cpu || done.contains(target) {
            continue;
        }
        done.push(target.clone());
        let request = Request {
            cuda: (platform == Platform::Cuda).then(|| plan.for_target(target)),
            opencl: platform == Platform::Opencl,
            vulkan: platform == Platform::Vulkan,
            ..request.clone()
        };
        code.extend(gpu_code(lowered, &request, context)?);
    }
    Ok(code)
}
