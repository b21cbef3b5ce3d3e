//! Decides which devices a build is for.

use anyhow::Result;

use crate::backend::CudaPlan;
use crate::context::{Context, Nvcc};
use crate::project::{Settings, Target};

/// The CUDA code to build. Unless that was asked for, a machine that cannot build it goes without.
pub(super) fn plan_cuda(settings: &Settings, context: &Context) -> Result<Option<CudaPlan>> {
    let Settings { target, arch, .. } = settings;
    if !target.is_empty() && !target.contains(&Target::Cuda) {
        return Ok(None);
    }
    let gpus = haliotis_runner::gpus();
    if !target.is_empty() || !arch.is_empty() {
        return CudaPlan::new(arch, &gpus, context).map(Some);
    }
    // A variable that points to no program is a mistake, and not a missing tool.
    let has_nvcc = !Nvcc::paths(&context.cache)?.is_empty();
    let plan = CudaPlan::by_default(&gpus, context).inspect_err(|problem| {
        let line = format!("building for the CPU only: {problem}");
        if has_nvcc || !gpus.is_empty() {
            context
                .progress
                .print(format!("warning: {line}\n").as_bytes());
        } else {
            context.progress.status(&format!("note: {line}"));
        }
    });
    Ok(plan.ok())
}

pub(super) fn describe(cuda: Option<&CudaPlan>, settings: &Settings) -> String {
    let mut names = vec!["cpu".to_owned()];
    names.extend(cuda.map(|plan| format!("cuda ({plan})")));
    for (target, name) in [(Target::Opencl, "opencl"), (Target::Vulkan, "vulkan")] {
        names.extend(settings.target.contains(&target).then(|| name.to_owned()));
    }
    match &names[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
