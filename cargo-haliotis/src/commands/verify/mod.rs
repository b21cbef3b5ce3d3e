//! `cargo haliotis verify`: reports how the jobs compare with their native runs.

mod tally;

use std::io::{self, IsTerminal, Read};

use anyhow::{Context as _, Result};
use haliotis_batch::Plan;
use haliotis_builder::verify::{Leniency, Verifier};

use super::build;
use crate::cli::RunOptions;
use tally::Tally;

pub fn verify(options: RunOptions, leniency: &Leniency) -> Result<u8> {
    let plan = match Plan::parse(options.runner) {
        Ok(plan) => plan,
        Err(status) => return Ok(status),
    };
    let built = build::built(options.build)?;
    let verifier = Verifier::new(&built, &plan.settings, leniency)?;
    let note = "note: the native runs are not sandboxed: they can do all that you can\n";
    built.context.progress.print(note.as_bytes());

    let lone_input = lone_input(&plan)?;
    let (jobs, source) = plan.jobs()?;
    let jobs = jobs.map(move |mut job| {
        job.stdin.extend(&lone_input);
        job
    });
    let mut tally = Tally::default();
    verifier.run(jobs, |result, verdict| tally.add(result, verdict))?;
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
