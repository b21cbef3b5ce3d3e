//! Runs a program's jobs, and gives Python their results in job order, as typed columns.

use std::ffi::OsString;
use std::{io, thread};

use haliotis_batch::hosted::{ColumnType, Gaps, Hosted};
use haliotis_runner::{JobResult, Next, Processor, Reorder, Results, ResultsPart};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict};
use serde::{Deserialize, Serialize};

use crate::given::{self, Column};
use crate::program::Program;

/// Fewer results than this are not worth a thread of their own.
const SHARE: usize = 1024;

#[pyclass(frozen)]
pub struct Batch {
    hosted: Hosted,
    /// Python has these cells already. They follow the job's number.
    given_columns: usize,
}

#[derive(Serialize, Deserialize)]
struct Row {
    cells: Vec<String>,
    /// Present if its output is kept.
    result: Option<Box<JobResult>>,
}

/// What one thread has made of some results.
struct Share {
    /// Each with its place in the batch.
    rows: Vec<(u64, Row)>,
    gaps: Gaps,
    is_from_gpu: bool,
}

type OutputCell = fn(Python, &JobResult) -> PyResult<Py<PyAny>>;

#[pymethods]
impl Batch {
    #[new]
    fn new(
        py: Python,
        options: Vec<OsString>,
        names: Vec<String>,
        columns: Vec<Column>,
    ) -> PyResult<Self> {
        let given_columns = columns.len();
        let source = (given_columns > 0).then(|| given::source(names, columns));
        Ok(Self {
            hosted: py
                .detach(|| Hosted::new(options, source))
                .map_err(crate::refusal)?,
            given_columns,
        })
    }

    #[getter]
    fn header(&self) -> &[String] {
        self.hosted.header()
    }

    #[getter]
    fn job_count(&self) -> u64 {
        self.hosted.job_count()
    }

    #[getter]
    fn factor(&self) -> u64 {
        self.hosted.factor()
    }

    /// Calls `emit` with the columns of each `chunk_size` rows, and of the rest. A batch without jobs
    /// has one empty chunk. Returns the warnings.
    fn run(
        &self,
        py: Python,
        program: &Program,
        keeps_output: bool,
        chunk_size: usize,
        emit: Py<PyAny>,
        tick: Py<PyAny>,
    ) -> PyResult<Vec<String>> {
        let emit = |rows: Vec<Row>| {
            Python::attach(|py| {
                emit.call1(py, (self.columns(py, &rows, keeps_output)?,))
                    .map(drop)
            })
        };
        py.detach(|| {
            let (jobs, count) = (
                self.hosted.jobs().map_err(crate::refusal)?,
                self.job_count(),
            );
            let (mut waiting, mut due, mut gaps) =
                (Reorder::default(), Vec::new(), Gaps::default());
            let notices = program.run(self.hosted.settings(), jobs, count, &tick, |results| {
                for Share {
                    rows,
                    gaps: more_gaps,
                    is_from_gpu,
                } in self.rows(results, keeps_output)
                {
                    gaps.add(more_gaps);
                    if is_from_gpu {
                        waiting.make_room_for_gpu();
                    }
                    for (place, row) in rows {
                        waiting.push(place..place + 1, row.footprint(), row, |row| {
                            due.push(row);
                            match due.len() >= chunk_size {
                                true => Ok(emit(std::mem::take(&mut due))?),
                                false => io::Result::Ok(()),
                            }
                        })?;
                    }
                }
                Ok(Next::Continue)
            })?;
            if !due.is_empty() || count == 0 {
                emit(due)?;
            }
            Ok(notices.into_iter().chain(gaps.warnings()).collect())
        })
    }
}

impl Batch {
    /// Extracts the values on several cores.
    fn rows(&self, mut results: Vec<Results>, keeps_output: bool) -> Vec<Share> {
        let count: usize = results.iter().map(Results::len).sum();
        let threads = (count / SHARE).clamp(1, self.hosted.settings().cores.get());
        let mut shares: Vec<_> = (0..threads).map(|_| Vec::new()).collect();
        for (index, part) in results
            .iter_mut()
            .flat_map(|group| group.parts(SHARE))
            .enumerate()
        {
            shares[index % threads].push(part);
        }
        let convert = |parts: Vec<ResultsPart>| {
            let (mut rows, mut gaps, mut is_from_gpu) = (Vec::new(), Gaps::default(), false);
            for part in parts {
                let Ok(()) = part.read(|place, result| {
                    let mut cells = self.hosted.cells(&result, &mut gaps);
                    cells.drain(1..1 + self.given_columns);
                    let cells = cells.into_iter().map(String::from).collect();
                    is_from_gpu |= result.device != Processor::Cpu;
                    let result = keeps_output.then(|| Box::new(result.into_owned()));
                    rows.push((place, Row { cells, result }));
                    Ok::<_, std::convert::Infallible>(())
                });
            }
            Share {
                rows,
                gaps,
                is_from_gpu,
            }
        };
        thread::scope(|scope| {
            let own = shares.pop();
            let others: Vec<_> = shares
                .into_iter()
                .map(|share| scope.spawn(|| convert(share)))
                .collect();
            let joined = others
                .into_iter()
                .map(|other| other.join().expect("converting does not panic"));
            own.map(convert).into_iter().chain(joined).collect()
        })
    }

    /// Each column is NumPy's name of its type with its bytes, or else `object` with a list.
    fn columns(
        &self,
        py: Python,
        rows: &[Row],
        keeps_output: bool,
    ) -> PyResult<Vec<(&'static str, Py<PyAny>)>> {
        let count = self.header().len() - self.given_columns;
        let typed = (0..count).map(|index| typed(py, rows.iter().map(|row| &*row.cells[index])));
        let mut columns = typed.collect::<PyResult<Vec<_>>>()?;
        let outputs: [OutputCell; 4] = [
            |py, result| text_or_bytes(py, &result.stdout),
            |py, result| text_or_bytes(py, &result.stderr),
            |py, result| {
                let files = PyDict::new(py);
                for (name, content) in &result.files {
                    files.set_item(text_or_bytes(py, name)?, text_or_bytes(py, content)?)?;
                }
                files.into_py_any(py)
            },
            |py, result| {
                Vec::from_iter(result.backtrace.iter().map(ToString::to_string)).into_py_any(py)
            },
        ];
        for output in outputs.into_iter().filter(|_| keeps_output) {
            let values = rows
                .iter()
                .flat_map(|row| &row.result)
                .map(|result| output(py, result));
            columns.push((
                "object",
                values.collect::<PyResult<Vec<_>>>()?.into_py_any(py)?,
            ));
        }
        Ok(columns)
    }
}

impl Row {
    fn footprint(&self) -> usize {
        let cells: usize = self
            .cells
            .iter()
            .map(|cell| size_of::<String>() + cell.len())
            .sum();
        let output = self.result.iter().map(|result| {
            let files: usize = result.files.values().map(Vec::len).sum();
            size_of::<JobResult>()
                + result.label.len()
                + result.stdout.len()
                + result.stderr.len()
                + files
        });
        size_of::<Self>() + cells + output.sum::<usize>()
    }
}

/// As in pandas, a column of integers that lacks some is one of doubles.
fn typed<'a>(
    py: Python,
    cells: impl Iterator<Item = &'a str> + Clone,
) -> PyResult<(&'static str, Py<PyAny>)> {
    let kind = cells.clone().fold(ColumnType::Empty, ColumnType::with);
    let trimmed = cells.clone().map(str::trim_ascii);
    let (name, words): (_, Vec<_>) = match (kind, trimmed.clone().any(str::is_empty)) {
        (ColumnType::Text, _) | (ColumnType::LargeInteger, true) => {
            let texts: Vec<_> = cells
                .map(|cell| (!cell.is_empty()).then_some(cell))
                .collect();
            return Ok(("object", texts.into_py_any(py)?));
        }
        (ColumnType::Integer | ColumnType::LargeInteger, false) => (
            "int64",
            trimmed.flat_map(str::parse).map(i64::to_ne_bytes).collect(),
        ),
        _ => (
            "float64",
            trimmed
                .map(|cell| cell.parse().unwrap_or(f64::NAN).to_ne_bytes())
                .collect(),
        ),
    };
    Ok((
        name,
        PyByteArray::new(py, words.as_flattened()).into_py_any(py)?,
    ))
}

fn text_or_bytes(py: Python, bytes: &[u8]) -> PyResult<Py<PyAny>> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into_py_any(py),
        Err(_) => PyBytes::new(py, bytes).into_py_any(py),
    }
}
