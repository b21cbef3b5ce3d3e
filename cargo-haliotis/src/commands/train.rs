//! `--train`: runs some jobs on the CPU, and counts where they go.

use std::ffi::OsString;
use std::io;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use haliotis_runner::{Console, Device, FUEL_PER_SECOND, Outcome, Program};

use haliotis_batch::Plan;
use haliotis_builder::project::Settings;

/// Training ends after this many jobs, or once they have used this much fuel.
const JOB_LIMIT: usize = 2000;
const FUEL_LIMIT: u64 = FUEL_PER_SECOND / 4;

/// The batch to train on, if the settings name one.
pub fn plan(settings: &Settings) -> Result<Option<Plan>> {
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
    let mut plan = Plan::parse(arguments.collect())
        .map_err(|_| anyhow!("`--train-options` takes a runner's options"))?;
    plan.settings.device = Device::Cpu;
    plan.settings.limits.fuel = plan.settings.limits.fuel.min(FUEL_LIMIT);
    Ok(Some(plan))
}

/// `bundle` has counters. The jobs run one after another, so that the counts never vary.
pub fn count(bundle: &[u8], plan: &Plan) -> Result<Vec<u64>> {
    let program = Program::open(bundle)?;
    let (jobs, source) = plan.jobs().context("cannot train")?;
    let mut fuel = 0;
    for job in jobs.take(JOB_LIMIT) {
        let console = Console {
            stdin: &mut io::empty(),
            output: None,
        };
        let result = program.run_alone(&plan.settings, job, console)?;
        let result = result.context("a training job gave no result")?;
        if result.outcome == Outcome::UnreadableInput {
            bail!(
                "cannot train: {}",
                String::from_utf8_lossy(&result.stderr).trim_end()
            );
        }
        fuel += result.fuel;
        if fuel >= FUEL_LIMIT {
            break;
        }
    }
    source.check().context("cannot train")?;
    ensure!(fuel > 0, "cannot train, since the inputs hold no jobs");
    Ok(program.counts())
}
