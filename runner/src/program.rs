//! A loaded bundle, and the ways to run a single batch or a single job of it.

use crate::batch::Batch;
use crate::bundle::Bundle;
use crate::cpu::{self, Console, HostCode};
use crate::gpu::Gpus;
use crate::job::{JobBlock, Jobs, Results};
use crate::threads::Threads;
use crate::{Error, Finished, Job, JobResult, Next, Session, Settings, Statistics};
use std::io;
use std::sync::Arc;

/// A built program, ready to run jobs.
///
/// Each of its methods that run a batch opens a [`Session`] for that batch alone, and ends it with
/// [`Session::detach`]. So an interrupted batch returns promptly, even if its source is blocked.
pub struct Program {
    bundle: Arc<Bundle>,
    host_code: Arc<HostCode>,
}

impl Program {
    /// Opens a bundle. It holds machine code, so it must be trusted as an executable would be.
    pub fn open(bundle: &[u8]) -> Result<Self, Error> {
        let bundle =
            Bundle::from_bytes(bundle).map_err(|error| Error::Bundle(error.to_string()))?;
        Ok(Self {
            host_code: Arc::new(HostCode::load(&bundle)?),
            bundle: Arc::new(bundle),
        })
    }

    /// The name that the program was built under.
    pub fn name(&self) -> &str {
        &self.bundle.name
    }

    /// A session that runs any number of this program's batches. It may outlive the program.
    pub fn session(&self) -> Session {
        Session::new(self.bundle.clone(), self.host_code.clone())
    }

    /// The profile counters of a program that was built for training, after the jobs that it has
    /// run. Any other program has none.
    pub fn counts(self) -> Vec<u64> {
        self.host_code.counts()
    }

    /// Runs every job, and gives `deliver` their results in the same order, in groups as they
    /// become ready. The iterator runs on a thread of its own.
    pub fn run(
        &self,
        settings: &Settings,
        jobs: impl IntoIterator<Item = Job, IntoIter: Send + 'static>,
        deliver: impl FnMut(Vec<JobResult>) -> io::Result<()>,
    ) -> Result<Statistics, Error> {
        let groups = jobs.into_iter().map(|job| [job]);
        self.in_new_session(|session| session.run_in_order(settings, groups, deliver))
    }

    /// As [`Self::run`], but each result is delivered as soon as its job ends. While none ends,
    /// `deliver` gets an empty group every 20 ms. It is not called if the batch cannot start.
    pub fn run_unordered(
        &self,
        settings: &Settings,
        jobs: impl IntoIterator<Item = Job, IntoIter: Send + 'static>,
        deliver: impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        let groups = jobs.into_iter().map(|job| [job]);
        self.in_new_session(|session| session.run_fed(settings, groups, 1, deliver))
    }

    /// As [`Self::run_unordered`], for a source that one thread could not keep up with. Several
    /// groups are iterated at once, and their jobs take their places in order. A group should have
    /// its jobs at hand, since the first may wait for the last.
    pub fn run_groups(
        &self,
        settings: &Settings,
        groups: impl Iterator<Item: IntoIterator<Item = Job>> + Send + 'static,
        deliver: impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        self.in_new_session(|session| session.run_groups(settings, groups, deliver))
    }

    /// As [`Self::run_groups`], with no allocation for each job. A guess at their number lets a GPU
    /// join sooner.
    #[doc(hidden)]
    pub fn run_blocks(
        &self,
        settings: &Settings,
        groups: impl Iterator<Item: Jobs> + Send + 'static,
        expected_jobs: u64,
        deliver: impl FnMut(Vec<Results>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        let feeders = settings.cores.get() * 3 / 4;
        self.in_new_session(|session| {
            session.run_blocks(settings, groups, expected_jobs, feeders, deliver)
        })
    }

    /// Runs one job on the CPU, reading and writing its standard streams as it goes. There is no
    /// result if it is interrupted.
    pub fn run_alone(
        &self,
        settings: &Settings,
        mut job: Job,
        console: Console,
    ) -> Result<Option<JobResult>, Error> {
        let (batch, _) = Batch::new(self.bundle.clone(), settings)?;
        // Asking for a GPU that cannot run the program is an error here too.
        Gpus::new(Threads::default()).named(&batch)?;
        if let Some(reason) = job.refusal() {
            return Ok(Some(JobResult::unreadable(job, reason)));
        }
        let mut block = JobBlock::default();
        block.push(&job, batch.argv0(), settings.seed);
        drop(job);
        cpu::run_alone(&self.host_code, &batch, block.get(0), console)
    }

    fn in_new_session<Value>(&self, run: impl FnOnce(&mut Session) -> Value) -> Value {
        let mut session = self.session();
        // A panic must not wait for a blocked source either.
        let ran = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(&mut session)));
        session.detach();
        ran.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
