//! Calls a C function once for each row of bytes. `libc/guest/start/function.c` is the other side.

use std::convert::Infallible;
use std::ffi::OsString;
use std::ops::Range;
use std::sync::Arc;

use haliotis_batch::hosted::{self, SEEDS, seed_of};
use haliotis_runner::{File, Frame, Job, JobResult, Jobs, Next, Outcome, Results};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyByteArray;

use crate::program::Program;

/// A job takes the first of the shared files, which are sorted by name.
const FILE_NAME: &[u8] = b"\x01arguments";
const GROUP_ROWS: usize = 4096;

#[derive(FromPyObject)]
pub struct Request {
    /// The file that describes the call, and holds what all jobs share.
    description: PyBackedBytes,
    /// Each job's own arguments, without its seed.
    rows: PyBackedBytes,
    count: usize,
    result_size: usize,
    /// The exit status of a job whose function has returned.
    status: u8,
}

#[derive(IntoPyObject)]
pub struct Response<'py> {
    results: Bound<'py, PyByteArray>,
    /// A [`State`] for each row.
    states: Bound<'py, PyByteArray>,
    first_failure: Option<Failure>,
    notices: Vec<String>,
}

#[derive(IntoPyObject)]
struct Failure {
    index: usize,
    outcome: &'static str,
    status: u8,
    backtrace: Vec<(String, String, u32)>,
    stderr: String,
    out_of_memory: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Returned,
    Failed,
}

/// Some rows, which one thread makes jobs of.
struct Group {
    request: Arc<Request>,
    indices: Range<usize>,
    seed: u64,
}

struct Collector<'a> {
    request: &'a Request,
    results: Vec<u8>,
    states: Vec<State>,
    /// All rows before this one have ended.
    first_waiting: usize,
    first_failure: Option<Failure>,
}

/// If it `stops_at_failure`, it ends as soon as it is known which row is the first to fail.
#[pyfunction]
pub fn call<'py>(
    py: Python<'py>,
    program: &Program,
    options: Vec<OsString>,
    request: Request,
    stops_at_failure: bool,
    tick: Py<PyAny>,
) -> PyResult<Response<'py>> {
    let (count, request) = (request.count, Arc::new(request));
    if count as u64 > SEEDS {
        return Err(PyValueError::new_err(format!(
            "a call can have at most {SEEDS} rows"
        )));
    }
    let mut collector = Collector {
        request: &request,
        results: vec![0; count * request.result_size],
        states: vec![State::Waiting; count],
        first_waiting: 0,
        first_failure: None,
    };
    let notices = py.detach(|| {
        let mut settings = hosted::settings(options).map_err(crate::refusal)?;
        settings
            .files
            .push(File::new(FILE_NAME, &*request.description));
        let (request, seed) = (request.clone(), settings.seed);
        let groups = (0..count).step_by(GROUP_ROWS).map(move |first| Group {
            request: request.clone(),
            indices: first..count.min(first + GROUP_ROWS),
            seed,
        });
        program.run(&settings, groups, count as u64, &tick, |results| {
            collector.take(results);
            Ok(match stops_at_failure && collector.knows_first_failure() {
                true => Next::Stop,
                false => Next::Continue,
            })
        })
    })?;
    let states: Vec<u8> = collector
        .states
        .into_iter()
        .map(|state| state as u8)
        .collect();
    Ok(Response {
        results: PyByteArray::new(py, &collector.results),
        states: PyByteArray::new(py, &states),
        first_failure: collector.first_failure,
        notices,
    })
}

impl Jobs for Group {
    fn next_into(&mut self, job: &mut Job) -> bool {
        let Some(index) = self.indices.next() else {
            return false;
        };
        let size = self.request.rows.len() / self.request.count;
        job.number = index as u64 + 1;
        job.stdin.clear();
        job.stdin
            .extend(seed_of(self.seed, job.number).to_le_bytes());
        job.stdin
            .extend_from_slice(&self.request.rows[index * size..][..size]);
        true
    }
}

impl Collector<'_> {
    fn take(&mut self, mut results: Vec<Results>) {
        for part in results.iter_mut().flat_map(|group| group.parts(usize::MAX)) {
            let Ok(()) = part.read(|place, result| {
                self.take_one(place as usize, &result);
                Ok::<_, Infallible>(())
            });
        }
    }

    fn take_one(&mut self, index: usize, result: &JobResult) {
        let size = self.request.result_size;
        let has_returned = result.outcome == Outcome::Exit && result.status == self.request.status;
        if let Some(start) = result
            .stdout
            .len()
            .checked_sub(size)
            .filter(|_| has_returned)
        {
            self.results[index * size..][..size].copy_from_slice(&result.stdout[start..]);
            self.states[index] = State::Returned;
            return;
        }
        self.states[index] = State::Failed;
        if self
            .first_failure
            .as_ref()
            .is_none_or(|first| index < first.index)
        {
            let frame = |frame: &Frame| (frame.function.clone(), frame.file.clone(), frame.line);
            self.first_failure = Some(Failure {
                index,
                outcome: result.outcome.name(),
                status: result.status,
                backtrace: result.backtrace.iter().map(frame).collect(),
                stderr: String::from_utf8_lossy(&result.stderr).into_owned(),
                out_of_memory: result.out_of_memory,
            });
        }
    }

    fn knows_first_failure(&mut self) -> bool {
        self.first_failure.as_ref().is_some_and(|failure| {
            let earlier = self
                .states
                .get(self.first_waiting..failure.index)
                .unwrap_or_default();
            self.first_waiting += earlier
                .iter()
                .take_while(|&&state| state != State::Waiting)
                .count();
            self.first_waiting >= failure.index
        })
    }
}
