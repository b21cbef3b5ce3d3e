//! The runner's command line: options become a [`Plan`], whose jobs go through the runner library
//! to the outputs.

/// As `eprintln!`, but a closed or full standard error is no reason to panic.
macro_rules! say {
    ($($message:tt)*) => {{
        use std::io::Write as _;
        let _ = std::io::stderr().write_all((format!($($message)*) + "\n").as_bytes());
    }};
}

mod column_type;
mod coverage;
mod dyno;
mod extract;
mod failures;
mod halt;
mod heap_dump;
#[doc(hidden)]
pub mod hosted;
mod job_output;
mod jobs;
mod lone;
mod merge;
mod ok_status;
mod options;
mod outputs;
mod placeholders;
mod plan;
mod recipe;
mod replicates;
mod selection;
mod shared;
mod signals;
mod slots;
mod sources;
mod summary;
mod sweep;
mod tally;
mod unseen_files;
mod view;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use haliotis_runner::governor::Dashboard;
use haliotis_runner::{Error, Next, Program, Results, Statistics};
use signal_hook::consts::SIGPIPE;

use halt::Counted;
use heap_dump::Dump;
use outputs::Outputs;
#[cfg(fuzzing)]
pub use outputs::fuzzing;
use placeholders::Template;
pub use plan::Plan;
use plan::Work;
use selection::Shard;
use view::View;

/// The status of a runner that failed by itself, which no job's failure can be taken for.
pub const RUNNER_FAILED: u8 = 125;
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

pub fn main(bundle: &[u8], arguments: Vec<OsString>) -> u8 {
    Plan::parse(arguments).map_or_else(|status| status, |plan| run(bundle, &plan))
}

/// As [`main`], for arguments that have been parsed.
pub fn run(bundle: &[u8], plan: &Plan) -> u8 {
    carry_out(bundle, plan).unwrap_or_else(|error| {
        let cause = match error.downcast_ref() {
            Some(Error::Delivery(cause)) => Some(cause),
            _ => error.downcast_ref::<io::Error>(),
        };
        let hint = match cause.map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => return 128 + SIGPIPE as u8,
            Some(_) if plan.options.keeps_record() => "; fix that, and go on with `--resume`",
            _ => "",
        };
        say!("error: {error:#}{hint}");
        if error.is::<Refusal>() {
            WRONG_USAGE
        } else {
            RUNNER_FAILED
        }
    })
}

fn carry_out(bundle: &[u8], plan: &Plan) -> Result<u8> {
    let refuse = |error| anyhow!(Refusal(error));
    let started = Instant::now();
    // After a build in the same process the threads exist already, and stay as they are.
    let threads = rayon::ThreadPoolBuilder::new().num_threads(plan.settings.cores.get());
    let _ = (!plan.is_lone()).then(|| threads.build_global());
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
        lone::run(&program, plan, &work, outputs, started)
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
    let lost = outputs.lost().len();
    if lost > 0 {
        say!(
            "running {} again, whose outputs are missing or cut short",
            summary::jobs(lost)
        );
    }
    let length = measured.map(|length| {
        options
            .only()
            .count(length, options.shard())
            .saturating_sub(earlier)
    });
    let uses_seed = work.recipe.texts().any(Template::uses_seed);
    let warn_of_overlap = |length: Option<u64>| {
        if let Some(length) = length.filter(|_| !uses_seed) {
            replicates::warn_of_overlap(options.seed, options.only().count(length, Shard::WHOLE));
        }
    };
    warn_of_overlap(measured);
    let jobs = work.jobs(options, &outputs.history.done - outputs.lost())?;
    let signal = signals::catch(&settings.interrupt)?;
    let dashboard: Arc<Dashboard> = settings.dashboard.clone().unwrap_or_default();
    let start = dashboard.counters();
    let view = View::open(
        dashboard.clone(),
        settings.interrupt.clone(),
        length.map(|length| length + lost),
        outputs.uses_terminal(),
        options.reads_stdin(),
    );
    let (mut next, mut is_broken) = (Next::Continue, false);
    let mut dump = None;
    let guess = |length| {
        options
            .only()
            .count(length, options.shard())
            .saturating_sub(earlier)
    };
    let expected = length
        .or_else(|| work.source.guess_length().map(guess))
        .unwrap_or(0);
    let statistics = program.run_blocks(settings, jobs, expected, |mut results| {
        if let Some(result) = results.first_mut().and_then(Results::first_whole) {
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
        let is_complete = statistics.as_ref().is_ok_and(|it| !it.interrupted);
        outputs.finish(source_length, is_complete)?;
    }
    let statistics = statistics?;

    if !statistics.interrupted && outputs.are_all_the_same() {
        say!(
            "warning: all {} had the same output; if they should differ, check that the program uses what \
             varies between them, and give it {{#seed}} for its random numbers",
            summary::jobs(outputs.tally.total)
        );
    }
    warn_of_overlap(source_length.filter(|_| measured.is_none()));
    let coverage = outputs.take_coverage();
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
    } else if tally.total + tally.changed == 0 && work.source.check().is_ok() {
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
    coverage.map_or(Ok(()), coverage::Coverage::finish)?;
    let concluded = conclude(plan, &tally, &statistics, started);
    if options.stats {
        summary::print_readings(&start, &dashboard.counters());
    }
    work.source.check()?;
    work.source.warn_if_changed();
    concluded?;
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

/// Prints the end of the summary. Fails if some jobs have no result.
fn conclude(
    plan: &Plan,
    tally: &tally::Tally,
    statistics: &Statistics,
    started: Instant,
) -> Result<()> {
    for notice in &statistics.notices {
        say!("warning: {notice}");
    }
    summary::print_warnings(tally);
    if plan.options.expect.is_some() {
        summary::print_score(tally);
    }
    if plan.options.stats {
        summary::print_statistics(
            tally,
            statistics,
            plan.settings.cores.get(),
            started.elapsed(),
        );
    }
    if let Some((job, input)) = &tally.first_changed {
        let hint = match plan.options.keeps_record() {
            true => {
                "put them back with their times and add `--resume`, or start again with `--overwrite`"
            }
            false => "run the batch again",
        };
        bail!(
            "there is no result for {} whose files changed during the run, such as job {job}, \"{input}\"; {hint}",
            summary::jobs(tally.changed)
        );
    }
    Ok(())
}
