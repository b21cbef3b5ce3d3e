//! A loaded bundle with its open devices, and what every batch does to stay in touch with Python.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use haliotis_runner::{Error, Jobs, Next, Results, Session, Settings};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// How often a batch takes the GIL, to handle signals and to report its progress.
const TICK: Duration = Duration::from_millis(50);

#[pyclass(frozen)]
pub struct Program {
    program: haliotis_runner::Program,
    /// A batch takes one of these, or opens another if all are busy.
    idle_sessions: Mutex<Vec<Session>>,
    process: u32,
}

#[pymethods]
impl Program {
    #[new]
    fn new(py: Python, bundle: &[u8]) -> PyResult<Self> {
        Ok(Self {
            program: py
                .detach(|| haliotis_runner::Program::open(bundle))
                .map_err(exception)?,
            idle_sessions: Mutex::default(),
            process: std::process::id(),
        })
    }

    #[getter]
    fn name(&self) -> &str {
        self.program.name()
    }

    /// Closes the devices that no batch is using.
    fn close(&self, py: Python) {
        py.detach(|| drop(std::mem::take(&mut *self.idle_sessions())));
    }
}

impl Program {
    /// Runs a batch without the GIL, and returns the runner's notices. `tick` is called now and then
    /// with the number of results so far. An exception, as from Ctrl-C, ends the batch at once.
    pub fn run(
        &self,
        settings: &Settings,
        jobs: impl Iterator<Item: Jobs> + Send + 'static,
        job_count: u64,
        tick: &Py<PyAny>,
        mut deliver: impl FnMut(Vec<Results>) -> PyResult<Next>,
    ) -> PyResult<Vec<String>> {
        let mut session = self
            .idle_sessions()
            .pop()
            .unwrap_or_else(|| self.program.session());
        let (mut last_tick, mut finished, mut raised) = (Instant::now(), 0, None);
        let mut step = |results: Vec<Results>| {
            finished += results.iter().map(Results::len).sum::<usize>();
            if last_tick.elapsed() >= TICK {
                Python::attach(|py| {
                    py.check_signals()
                        .and_then(|()| tick.call1(py, (finished,)).map(drop))
                })?;
                last_tick = Instant::now();
            }
            deliver(results)
        };
        // Waking a thread costs more than it gains for a few jobs.
        let feeders = (settings.cores.get() * 3 / 4).min(job_count.div_ceil(4096) as usize);
        let statistics = session.run_blocks(settings, jobs, job_count, feeders, |results| {
            if raised.is_none() {
                match step(results) {
                    Ok(next) => return Ok(next),
                    Err(exception) => raised = Some(exception),
                }
            }
            settings.interrupt.store(true, Ordering::Relaxed);
            Ok(Next::Stop)
        });
        self.idle_sessions().push(session);
        raised.map_or(Ok(()), Err)?;
        Ok(statistics.map_err(exception)?.notices)
    }

    fn idle_sessions(&self) -> MutexGuard<'_, Vec<Session>> {
        self.idle_sessions
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Program {
    /// A forked process has none of the sessions' threads, and would wait for them for ever.
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(std::mem::take(&mut self.idle_sessions));
        }
    }
}

fn exception(error: Error) -> PyErr {
    match error {
        Error::Bundle(text) | Error::Settings(text) => PyValueError::new_err(text),
        other => PyRuntimeError::new_err(other.to_string()),
    }
}
