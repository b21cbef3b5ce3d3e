//! `cargo haliotis run`: builds what a batch needs to start, and compiles the rest if the batch lasts.

use std::sync::Arc;

use anyhow::Result;
use haliotis_batch::{self as batch, Plan};
use haliotis_builder::build::Built;
use haliotis_runner::{LaterCode, Scheduler};

use super::{build, train};
use crate::cli::RunOptions;

pub fn run(options: RunOptions) -> Result<u8> {
    let mut plan = match Plan::parse(options.runner) {
        Ok(plan) => plan,
        Err(status) => return Ok(status),
    };
    let is_verbose = options.build.verbose;
    let (project, context) = build::open(options.build)?;
    let training = train::training(&project.settings)?;
    let settings = &plan.settings;
    let takes_any_engine =
        settings.scheduler == Scheduler::Auto && settings.gear.is_none() && !plan.is_dyno();
    let built = Built::new(project, training, context, takes_any_engine)?;
    if built.project.settings.output.is_some() {
        built.write_runner()?;
    }
    let announce = move |_: &Vec<u8>| {
        if is_verbose {
            eprintln!("the GPU goes on with the compiled code");
        }
    };
    let later = built.background.clone();
    let later = later.map(|background| LaterCode::new(move || background.poll().inspect(announce)));
    plan.settings.later_code = later.map(Arc::new);
    let status = batch::run(&built.bundle, &plan);
    if let Some(message) = built.background.and_then(|background| background.stop()) {
        built.context.progress.status(&message);
    }
    Ok(status)
}
