//! The runner's command line: options become a [`Plan`], whose jobs go through the runner library
//! to the outputs.

/// As `eprintln!`, but a closed or full standard error is no reason to panic.
macro_rules! say {
    ($($message:tt)*) => {{
        use std::io::Write as _;
        let _ = std::io::stderr().write_all((format!($($message)*) + "\n").as_bytes());
    }};
}

mod dyno;
mod halt;
mod heap_dump;
mod merge;
mod options;
mod outputs;
mod placeholders;
mod plan;
mod recipe;
mod selection;
mod shared;
mod signals;
mod sources;
mod summary;
mod tally;
mod view;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
use haliotis_runner::governor::Dashboard;
use haliotis_runner::{Console, Error, INPUT_LIMIT, Next, Program, Statistics};
use signal_hook::consts::SIGPIPE;

use crate::commands::RUNNER_FAILED;
use halt::Counted;
use heap_dump::Dump;
use outputs::{Brief, Outputs};
pub use plan::Plan;
use plan::Work;
use view::View;

const WRONG_USAGE: u8 = 2;
/// The status of a batch in which some job failed, as xargs has it.
const SOME_JOB_FAILED: u8 = 123;

/// What was asked for cannot be done, and no job has run.
#[derive(Debug)]
struct Refusal(anyhow::Error);

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:#}", self.0)
    }
}

pub fn main(bundle: &[u8], arguments: Vec<OsString>) -> ExitCode {
    let plan = match Plan::parse(arguments) {
        Ok(plan) => plan,
        Err(status) => return status,
    };
    ExitCode::from(carry_out(bundle, &plan).unwrap_or_else(|error| {
        let cause = match error.downcast_ref() {
            Some(Error::Delivery(cause)) => Some(cause),
            _ => error.downcast_ref::<io::Error>(),
        };
        let hint = match cause.map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => return 128 + SIGPIPE as u8,
            Some(_) if plan.options.keeps_record() => "; mend that, and go on with `--resume`",
            _ => "",
        };
        say!("error: {error:#}{hint}");
        if error.is::<Refusal>() {
            WRONG_USAGE
        } else {
            RUNNER_FAILED
        }
    }))
}

fn carry_out(bundle: &[u8], plan: &Plan) -> Result<u8> {
    let refuse = |error| anyhow!(Refusal(error));
    let started = Instant::now();
    if !plan.options.merge.is_empty() {
        return merge::Shards::open(&plan.options).map_err(refuse)?.merge();
    }
    let program = Program::open(bundle)?;
    if let Some(path) = &plan.options.dyno {
        return dyno::run(&program, plan, path);
    }
    let mut work = plan.work().map_err(refuse)?;
    let outputs = Outputs::prepare(plan, &mut work, program.name(), bundle);
    let outputs = outputs.map_err(|error| {
        if error.is::<io::Error>() {
            error
        } else {
            refuse(error)
        }
    })?;
    if plan.is_lone() {
        run_alone(&program, plan, &work, outputs, started)
    } else {
        run_batch(&program, plan, work, outputs, started)
    }
}

fn run_batch(
    program: &Program,
    plan: &Plan,
    mut work: Work,
    mut outputs: Outputs,
    started: Instant,
) -> Result<u8> {
    let Plan { options, settings } = plan;
    if options.halt.is_some() || io::stderr().is_terminal() {
        work.source.measure()?;
    }
    let measured = work.source.length();
    work.source.forget_end();
    let earlier = outputs.history.tally.total;
    if earlier > 0 {
        say!("resuming after {}", summary::jobs(earlier));
    }
    let length = measured.map(|length| {
        options
            .only()
            .count(length, options.shard())
            .saturating_sub(earlier)
    });
    let jobs = work.jobs(options, outputs.history.done.clone())?;
    let signal = signals::catch(&settings.interrupt)?;
    let dashboard: Arc<Dashboard> = settings.dashboard.clone().unwrap_or_default();
    let start = dashboard.odometer();
    let view = View::open(
        dashboard.clone(),
        settings.interrupt.clone(),
        length,
        outputs.uses_terminal(),
        options.reads_stdin(),
    );
    let (mut next, mut is_broken) = (Next::Continue, false);
    let mut dump = None;
    let statistics = program.run_groups(settings, jobs, |mut results| {
        if let Some((_, result)) = results.first_mut() {
            dump = Dump::take(result);
        }
        outputs.accept(results).inspect_err(|_| is_broken = true)?;
        view.update(outputs.tally.failed);
        if let Some(halt) = options.halt.filter(|_| next == Next::Continue) {
            next = halt.decide(outputs.tally.total, outputs.tally.failed, length);
        }
        Ok(next)
    });
    drop(view);
    let source_length = work.source.length().or(measured);
    if !is_broken && (statistics.is_ok() || outputs.has_started()) {
        outputs.finish(source_length)?;
    }
    let statistics = statistics?;

    let mut tally = outputs.tally;
    tally.add(outputs.history.tally);
    let was_told_to_end = settings.interrupt.load(Ordering::Relaxed);
    if statistics.interrupted {
        let cause = if was_told_to_end {
            "interrupted"
        } else {
            "halted"
        };
        let hint = if options.keeps_record() {
            "; `--resume` runs the rest"
        } else {
            ""
        };
        say!("{cause} after {}{hint}", summary::jobs(tally.total));
    } else if tally.total == 0 && work.source.check().is_ok() {
        match source_length {
            Some(length @ 1..) => say!(
                "warning: `--only` and `--shard` select none of the source's {}, so nothing ran",
                summary::jobs(length)
            ),
            _ => say!("warning: the source holds no jobs, so nothing ran"),
        }
    }
    summary::print_failures(&tally);
    if let Some((dump, shown)) = dump.zip(options.dump_heap) {
        dump.print(shown)?;
    }
    conclude(plan, &tally, &statistics, started);
    if options.stats {
        summary::print_readings(&start, &dashboard.odometer());
    }
    work.source.check()?;
    let found_enough = next != Next::Continue
        && options
            .halt
            .is_some_and(|halt| halt.counts == Counted::Successes);
    Ok(if statistics.interrupted && was_told_to_end {
        signal.status()
    } else if tally.failed == 0 || found_enough {
        0
    } else {
        SOME_JOB_FAILED
    })
}

/// Behaves as the program itself, signals included.
fn run_alone(
    program: &Program,
    plan: &Plan,
    work: &Work,
    mut outputs: Outputs,
    started: Instant,
) -> Result<u8> {
    let Plan { options, settings } = plan;
    let Some(mut job) = work.jobs(options, Default::default())?.flatten().next() else {
        say!(
            "warning: there is only job 1, which is not selected, so nothing ran; name a source of jobs"
        );
        return Ok(0);
    };
    let (mut result, mut statistics) = (None, Statistics::default());
    if settings.handover {
        let (mut stdout, mut stderr) = (io::stdout(), io::stderr());
        let streams = options.prints() && !options.tag && !options.failed_only;
        let output = streams.then_some((&mut stdout as _, &mut stderr as _));
        result = program.run_alone(
            settings,
            job,
            Console {
                stdin: &mut io::stdin(),
                output,
            },
        )?;
    } else {
        // A GPU takes a job whole.
        io::stdin()
            .take(INPUT_LIMIT + 1)
            .read_to_end(&mut job.stdin)
            .context("cannot read standard input")?;
        statistics = program.run(settings, [job], |mut group| {
            result = group.pop();
            Ok(())
        })?;
    }
    let mut result = result.context("the job gave no result")?;
    let dump = Dump::take(&mut result);
    let (brief, backtrace) = (Brief::of(&result, None), result.backtrace.clone());
    outputs.accept(vec![(0, Box::new(result))])?;
    outputs.finish(None)?;
    if options.expect.is_some() {
        summary::print_failures(&outputs.tally);
    } else if let Some(failure) = brief
        .failure()
        .filter(|_| brief.site.is_some() && io::stderr().is_terminal())
    {
        // Where a shell would say "Segmentation fault".
        say!("{}: {failure}", program.name());
        summary::print_backtrace(&backtrace);
    }
    if let Some((dump, shown)) = dump.zip(options.dump_heap) {
        dump.print(shown)?;
    }
    conclude(plan, &outputs.tally, &statistics, started);
    Ok(if brief.status == 0 && outputs.tally.failed > 0 {
        SOME_JOB_FAILED
    } else {
        brief.status
    })
}

fn conclude(plan: &Plan, tally: &tally::Tally, statistics: &Statistics, started: Instant) {
    summary::print_warnings(tally, statistics);
    if plan.options.expect.is_some() {
        summary::print_score(tally);
    }
    if plan.options.stats {
        summary::print_statistics(tally, statistics, started.elapsed());
    }
}
