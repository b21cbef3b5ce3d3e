//! Turns `--train` and `--train-options` into jobs, as a runner would.

use std::ffi::OsString;
use std::iter;

use anyhow::{Context as _, Result, anyhow};
use haliotis_batch::Plan;
use haliotis_builder::project::Settings;
use haliotis_builder::train::Training;

/// The batch to train on, if the settings give one.
pub fn training(settings: &Settings) -> Result<Option<Training>> {
    if settings.train.is_empty() && settings.train_options.is_none() {
        return Ok(None);
    }
    let options = settings.train_options.as_deref().unwrap_or_default();
    let options = shlex::split(options).context("`--train-options` has a quote without an end")?;
    // A name that starts with a dash must not be taken for an option.
    let inputs = settings.train.iter().map(|path| {
        let is_dashed = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        std::path::Path::new(if is_dashed { "." } else { "" }).join(path)
    });
    let arguments = inputs
        .map(OsString::from)
        .chain(options.into_iter().map(OsString::from));
    let plan = Plan::parse(arguments.collect())
        .map_err(|_| anyhow!("`--train-options` takes a runner's options"))?;
    let (jobs, source) = plan.jobs().context("cannot train")?;
    // A source that cannot be read ends early, and then says why.
    let failure = iter::once_with(move || source.check().err().map(Err)).flatten();
    Ok(Some(Training {
        settings: plan.settings,
        jobs: Box::new(jobs.map(Ok).chain(failure)),
    }))
}
