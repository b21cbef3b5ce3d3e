//! Runs every job natively as well, and compares the results.

mod compare;
mod leniency;
mod maths;
mod native_build;
mod native_run;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use anyhow::{Context as _, Result};
use haliotis_runner::{FUEL_PER_SECOND, Job, JobResult, Outcome, Program, Settings};

pub use compare::Difference;
pub use leniency::Leniency;
use maths::Maths;
pub use maths::{Call, Cause};
use native_build::NativeBuild;

use crate::build::Built;
use crate::context::Context;

/// How a job compares with its native run.
pub enum Verdict {
    Same,
    /// It differs only in ways that the user lets pass.
    Close,
    Different {
        differences: Vec<Difference>,
        cause: Option<Cause>,
    },
    /// Why the job's input could not be read.
    Unreadable(String),
    /// A limit cut the job short, and a native run has no such limit.
    CutShort,
}

/// All that it takes to compare a job with its native run.
pub struct Verifier<'a> {
    context: &'a Context,
    settings: &'a Settings,
    leniency: &'a Leniency,
    program: Program,
    native: PathBuf,
    /// `None` for a Rust program, whose maths is not the C library's.
    build: Option<NativeBuild<'a>>,
    /// It is built when the first job differs.
    maths: OnceLock<Option<Maths>>,
}

impl<'a> Verifier<'a> {
    /// Builds the program natively.
    pub fn new(built: &'a Built, settings: &'a Settings, leniency: &'a Leniency) -> Result<Self> {
        let context = &built.context;
        let program = Program::open(&built.bundle)?;
        let (native, build) = match &built.project.rust {
            Some(package) => {
                let settings = &built.project.settings;
                (
                    crate::guest::rust::native(package, settings, context)?,
                    None,
                )
            }
            None => {
                let build = NativeBuild::new(&built.guest, context)?;
                (build.program()?, Some(build))
            }
        };
        Ok(Self {
            context,
            settings,
            leniency,
            program,
            native,
            build,
            maths: OnceLock::new(),
        })
    }

    /// Runs each job both ways, and gives `deliver` the results in order. Nothing confines the
    /// native runs.
    pub fn run(
        &self,
        jobs: impl Iterator<Item = Job> + Send + 'static,
        mut deliver: impl FnMut(&JobResult, Verdict) -> io::Result<()>,
    ) -> Result<()> {
        let (keep, kept) = mpsc::channel();
        let jobs = jobs.inspect(move |job| _ = keep.send(job.clone()));
        self.program.run(self.settings, jobs, |results| {
            let pairs: Vec<(JobResult, Job)> = results.into_iter().zip(&kept).collect();
            let verdict = |(result, job): &(JobResult, Job)| self.verdict(job, result);
            let verdicts = self.context.parallel("running natively", &pairs, verdict);
            let verdicts = verdicts.map_err(|error| io::Error::other(format!("{error:#}")))?;
            let mut results = pairs.iter().map(|(result, _)| result).zip(verdicts);
            results.try_for_each(|(result, verdict)| deliver(result, verdict))
        })?;
        Ok(())
    }

    fn verdict(&self, job: &Job, result: &JobResult) -> Result<Verdict> {
        if let Some(reason) = &job.unreadable {
            return Ok(Verdict::Unreadable(reason.to_string()));
        }
        if matches!(result.outcome, Outcome::OutOfFuel | Outcome::OutputLimit) {
            return Ok(Verdict::CutShort);
        }
        // This leaves room for a busy machine, and still ends a native run that loops.
        let limit = Duration::from_secs(30 + 20 * (result.fuel / FUEL_PER_SECOND));
        let argv0 = self.settings.argv0.as_deref();
        let argv0 = argv0.unwrap_or(self.program.name().as_bytes());
        let run = |program: &Path, variables: &[(&str, &OsStr)]| {
            native_run::run(program, variables, argv0, job, self.settings, limit)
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
