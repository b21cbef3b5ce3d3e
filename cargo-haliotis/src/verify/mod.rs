//! `cargo haliotis verify`: runs every job natively as well, and compares the results.

mod compare;
mod native_build;
mod native_run;

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use haliotis_runner::{FUEL_PER_SECOND, Job, JobResult, Outcome, Processor, Program};

use crate::batch::Plan;
use crate::commands::Built;

enum Verdict {
    Same,
    Different(Vec<String>),
    /// A limit cut the job short, and a native run has no such limit.
    CutShort,
}

#[derive(Default)]
struct Tally {
    same: u64,
    different: u64,
    cut_short: u64,
    on_gpu: u64,
}

const JOBS_SHOWN: u64 = 10;
/// The functions whose results depend on how much a job has computed.
const FINE_CLOCKS: &[&str] = &[
    "clock",
    "clock_gettime",
    "getrusage",
    "gettimeofday",
    "times",
    "timespec_get",
];

pub fn verify(built: &Built, plan: &Plan) -> Result<ExitCode> {
    let context = &built.context;
    let program = Program::open(&built.bundle)?;
    let native = match &built.project.rust {
        Some(package) => crate::guest::rust::native(package, &built.project.settings, context)?,
        None => native_build::build(&built.guest, context)?,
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
    let argv0 = plan
        .settings
        .argv0
        .as_deref()
        .unwrap_or(program.name().as_bytes());
    let mut tally = Tally::default();
    program.run(&plan.settings, jobs, |results| {
        let pairs: Vec<(JobResult, Job)> = results.into_iter().zip(&kept).collect();
        let verdicts = context.parallel("running natively", &pairs, |(result, job)| {
            judge(&native, argv0, job, result, plan)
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
    tally.conclude(built)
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

fn judge(
    native: &Path,
    argv0: &[u8],
    job: &Job,
    result: &JobResult,
    plan: &Plan,
) -> Result<Verdict> {
    if let Some(reason) = &job.unreadable {
        return Ok(Verdict::Different(vec![format!("  {reason}")]));
    }
    if matches!(result.outcome, Outcome::OutOfFuel | Outcome::OutputLimit) {
        return Ok(Verdict::CutShort);
    }
    // This leaves room for a busy machine, and still ends a native run that loops.
    let limit = Duration::from_secs(30 + 20 * (result.fuel / FUEL_PER_SECOND));
    let native = native_run::run(native, argv0, job, &plan.settings, limit)
        .with_context(|| format!("cannot run job {} natively", job.number))?;
    let differences = compare::differences(result, &native);
    Ok(if differences.is_empty() {
        Verdict::Same
    } else {
        Verdict::Different(differences)
    })
}

impl Tally {
    fn add(&mut self, result: &JobResult, verdict: Verdict) -> io::Result<()> {
        self.on_gpu += u64::from(result.device != Processor::Cpu);
        match verdict {
            Verdict::Same => self.same += 1,
            Verdict::CutShort => self.cut_short += 1,
            Verdict::Different(differences) => {
                self.different += 1;
                if self.different <= JOBS_SHOWN {
                    let label: String = String::from_utf8_lossy(&result.label)
                        .chars()
                        .take(100)
                        .collect();
                    writeln!(
                        io::stdout(),
                        "job {} ({label}):\n{}",
                        result.number,
                        differences.join("\n")
                    )?;
                }
            }
        }
        Ok(())
    }

    fn conclude(self, built: &Built) -> Result<ExitCode> {
        let Self {
            same,
            different,
            cut_short,
            on_gpu,
        } = self;
        let total = same + different + cut_short;
        ensure!(
            total > 0,
            "there was no job to compare; name some inputs after `--`"
        );
        let mut line = format!("{same} of {total} jobs agree with the native build");
        if different > 0 {
            line += &format!("; {different} differ");
        }
        if different > JOBS_SHOWN {
            line += &format!(" (the first {JOBS_SHOWN} are shown)");
        }
        if cut_short > 0 {
            line += &format!("; {cut_short} reached --fuel or --max-output and were not compared");
        }
        if on_gpu > 0 {
            line += &format!("; {on_gpu} ran on a GPU");
        }
        writeln!(io::stdout(), "{line}")?;
        ensure!(
            same + different > 0,
            "no job could be compared; raise --fuel or --max-output"
        );
        if different == 0 {
            return Ok(ExitCode::SUCCESS);
        }
        let mut calls = built.guest.report.libc_calls.iter();
        if let Some(call) = calls.find(|call| FINE_CLOCKS.contains(&call.name.as_str())) {
            eprintln!(
                "note: the program calls {}, and the two clocks agree only in whole seconds",
                call.name
            );
        }
        eprintln!(
            "hint: `cargo haliotis check` warns of what may differ; so may printed addresses and undefined behaviour"
        );
        Ok(ExitCode::FAILURE)
    }
}
