//! A batch that another program runs through a runner's options, and whose results it keeps itself.
//!
//! Nothing here uses rayon's global threads, which a forked process would wait for in vain.

use std::borrow::Cow;
use std::ffi::OsString;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use haliotis_runner::{JobResult, Jobs, Settings};

pub use crate::column_type::ColumnType;
pub use crate::outputs::table::Gaps;
pub use crate::replicates::{SEEDS, seed_of};
pub use crate::sources::Given;

use crate::ok_status::OkStatus;
use crate::options::Options;
use crate::outputs::table::Layout;
use crate::plan::{Plan, Work};

pub struct Hosted {
    plan: Plan,
    work: Work,
    layout: Layout,
    ok_status: OkStatus,
}

/// The settings alone, for a caller that makes its own jobs.
pub fn settings(arguments: Vec<OsString>) -> Result<Settings> {
    Ok(plan(arguments, None)?.settings)
}

impl Hosted {
    pub fn new(arguments: Vec<OsString>, given: Option<Given>) -> Result<Self> {
        let plan = plan(arguments, given)?;
        let work = plan.work()?;
        work.source.measure()?;
        Ok(Self {
            layout: Layout::new(&plan.options, &work)?,
            ok_status: plan.options.ok_status.clone().unwrap_or_default(),
            plan,
            work,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.plan.settings
    }

    pub fn job_count(&self) -> u64 {
        let options = &self.plan.options;
        (options.only()).count(self.work.source.length().unwrap_or(0), options.shard())
    }

    /// How many jobs the sweep makes of each entry of the source.
    pub fn factor(&self) -> u64 {
        self.work.source.factor()
    }

    pub fn jobs(&self) -> Result<impl Iterator<Item: Jobs> + Send + use<>> {
        self.work.jobs(&self.plan.options, Default::default())
    }

    /// The columns of `--save-table`.
    pub fn header(&self) -> &[String] {
        &self.layout.header
    }

    pub fn cells<'a>(&self, result: &'a JobResult, gaps: &mut Gaps) -> Vec<Cow<'a, str>> {
        let cells = self.layout.cells(result, &self.ok_status);
        gaps.count(result.number, self.header(), &cells, &self.ok_status);
        cells
    }
}

fn plan(arguments: Vec<OsString>, given: Option<Given>) -> Result<Plan> {
    let mut options = Options::read(arguments).map_err(|error| {
        let text = error.to_string();
        let problem = text.trim_start_matches("error: ").split("\n\n").next();
        anyhow!("{}", problem.unwrap_or_default())
    })?;
    options.given = given.map(Arc::new);
    Plan::of(options)
}
