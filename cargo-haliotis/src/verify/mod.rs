//! `cargo haliotis verify`: runs every job natively as well, and compares the results.

mod compare;
mod leniency;
mod maths;
mod native_build;
mod native_run;
mod tally;

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use anyhow::{Context as _, Result};
use haliotis_runner::{FUEL_PER_SECOND, Job, JobResult, Outcome, Program, Settings};

pub use leniency::Leniency;
use maths::Maths;
use native_build::NativeBuild;
use tally::{Tally, Verdict};

use crate::commands::Built;
use haliotis_batch::Plan;
use haliotis_builder::context::Context;

/// All that it takes to compare a job with its native run.
struct Verifier<'a> {
    context: &'a Context,
    settings: &'a Settings,
    leniency: &'a Leniency,
    argv0: &'a [u8],
    native: PathBuf,
    /// `None` for a Rust program, whose maths is not the C library's.
    build: Option<NativeBuild<'a>>,
    /// It is built when the first job differs.
    maths: OnceLock<Option<Maths>>,
}

pub fn verify(built: &Built, plan: &Plan, leniency: &Leniency) -> Result<ExitCode> {
    let context = &built.context;
    let program = Program::open(&built.bundle)?;
    let (native, build) = match &built.project.rust {
        Some(package) => {
            let settings = &built.project.settings;
            (
                haliotis_builder::guest::rust::native(package, settings, context)?,
                None,
            )
        }
        None => {
            let build = NativeBuild::new(&built.guest, context)?;
            (build.program()?, Some(build))
        }
    };
    context
        .progress
        .print(b"note: the native runs are not sandboxed: they can do all that you can\n");

    let lone_input = lone_input(plan)?;
    let (jobs, source) = plan.jobs()?;
    let (keep, kept) = mpsc::channel();
    let jobs = jobs.map(move |mut job| {
        job.stdin.extend(&lone_input);
        let _ = keep.send(job.clone());
        job
    });
    let argv0 = plan.settings.argv0.as_deref();
    let verifier = Verifier {
        context,
        settings: &plan.settings,
        leniency,
        argv0: argv0.unwrap_or(program.name().as_bytes()),
        native,
        build,
        maths: OnceLock::new(),
    };
    let mut tally = Tally::default();
    program.run(&plan.settings, jobs, |results| {
        let pairs: Vec<(JobResult, Job)> = results.into_iter().zip(&kept).collect();
        let verdicts = context.parallel("running natively", &pairs, |(result, job)| {
            verifier.verdict(job, result)
        });
        for ((result, _), verdict) in pairs
            .iter()
            .zip(verdicts.map_err(|error| io::Error::other(format!("{error:#}")))?)
        {
            tally.add(result, verdict)?;
        }
        Ok(())
    })?;
    source.check()?;
    tally.conclude(&built.guest.report, leniency)
}

/// What a lone job reads. A terminal counts as empty, so that nobody waits without a prompt.
fn lone_input(plan: &Plan) -> Result<Vec<u8>> {
    let mut input = Vec::new();
    if plan.is_lone() && !io::stdin().is_terminal() {
        io::stdin()
            .read_to_end(&mut input)
            .context("cannot read standard input")?;
    }
    Ok(input)
}

impl Verifier<'_> {
    fn verdict(&self, job: &Job, result: &JobResult) -> Result<Verdict> {
        if let Some(reason) = &job.unreadable {
            return Ok(Verdict::Unreadable(reason.to_string()));
        }
        if matches!(result.outcome, Outcome::OutOfFuel | Outcome::OutputLimit) {
            return Ok(Verdict::CutShort);
        }
        // This leaves room for a busy machine, and still ends a native run that loops.
        let limit = Duration::from_secs(30 + 20 * (result.fuel / FUEL_PER_SECOND));
        let run = |program: &Path, variables: &[(&str, &OsStr)]| {
            native_run::run(program, variables, self.argv0, job, self.settings, limit)
                .with_context(|| format!("cannot run job {} natively", job.number))
        };
        let native = run(&self.native, &[])?;
        if compare::differences(result, &native, &Leniency::default()).is_empty() {
            return Ok(Verdict::Same);
        }
        let differences = compare::differences(result, &native, self.leniency);
        if differences.is_empty() {
            return Ok(Verdict::Close);
        }
        let cause = match self.maths() {
            Some(maths) => maths.cause_of(&differences, |program, variables| {
                let native = run(program, variables)?;
                Ok(compare::differences(result, &native, self.leniency))
            })?,
            None => None,
        };
        Ok(Verdict::Different { differences, cause })
    }

    fn maths(&self) -> Option<&Maths> {
        let build = || {
            Maths::build(self.build.as_ref()?, self.context).unwrap_or_else(|error| {
                let warning = format!(
                    "warning: cannot tell whether maths functions cause the differences: {error:#}\n"
                );
                self.context.progress.print(warning.as_bytes());
                None
            })
        };
        self.maths.get_or_init(build).as_ref()
    }
}
