//! `cargo haliotis retarget`: adds code for a GPU to bundles that were built elsewhere.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};

use haliotis_builder::attach::write_atomically;
use haliotis_builder::backend::{self, CudaPlan, Retargeted};
use haliotis_builder::context::Context;
use haliotis_builder::project::GpuEngine;

/// A bundle that fails is left as it was, and does not stop the others.
pub fn retarget(
    mut bundles: Vec<PathBuf>,
    arch: &[String],
    engines: &[GpuEngine],
    quiet: bool,
) -> Result<()> {
    let started = Instant::now();
    let context = Context::new(quiet, false)?;
    let plan = CudaPlan::new(arch, &haliotis_runner::gpus(), &context)?;

    // The largest start first, so that none is left to finish alone.
    bundles.sort_by_cached_key(|path| Reverse(fs::metadata(path).map_or(0, |file| file.len())));
    let succeeded = context.parallel("bundles", &bundles, |path| {
        let result = retarget_one(path, &plan, engines, &context);
        if let Err(error) = &result {
            let message = format!("error: {}: {error:#}\n", path.display());
            context.progress.print(message.as_bytes());
        }
        Ok(result.is_ok())
    })?;

    let (total, failed) = (bundles.len(), succeeded.iter().filter(|&&ok| !ok).count());
    ensure!(
        failed == 0,
        "{failed} of {total} bundles are unchanged; fix the errors above"
    );
    let seconds = started.elapsed().as_secs_f32();
    context.progress.status(&format!(
        "added {plan} to {total} bundle(s) in {seconds:.1} s"
    ));
    Ok(())
}

fn retarget_one(
    path: &Path,
    plan: &CudaPlan,
    engines: &[GpuEngine],
    context: &Context,
) -> Result<()> {
    let Retargeted { bundle, notes } = backend::retarget(&fs::read(path)?, plan, engines, context)?;
    write_atomically(&fs::canonicalize(path)?, &bundle, 0o666)?;
    for note in notes {
        let line = format!("note: {}: {note}", path.display());
        context.progress.status(&line);
    }
    Ok(())
}
