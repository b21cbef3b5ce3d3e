//! Makes a source of jobs from Python's table or list of inputs.

use std::io::Write;

use haliotis_batch::hosted::Given;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// Numbers come as an array's bytes, and become text only when their job is made.
#[derive(FromPyObject)]
pub enum Column {
    Integers {
        #[pyo3(item)]
        integers: PyBackedBytes,
    },
    Doubles {
        #[pyo3(item)]
        doubles: PyBackedBytes,
    },
    Texts {
        #[pyo3(item)]
        texts: Vec<PyBackedBytes>,
    },
}

/// With no names, the one column holds each job's standard input.
pub fn source(names: Vec<String>, columns: Vec<Column>) -> Given {
    Given {
        columns: names,
        length: columns.iter().map(Column::len).min().unwrap_or(0) as u64,
        append: Box::new(move |index, out| {
            for column in &columns {
                column.append(index, out);
                out.push(0);
            }
            out.pop();
        }),
    }
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Integers { integers: bytes } | Self::Doubles { doubles: bytes } => {
                bytes.len() / 8
            }
            Self::Texts { texts } => texts.len(),
        }
    }

    /// A double gets the fewest digits that C reads back exactly, and no point if it is whole.
    fn append(&self, index: usize, out: &mut Vec<u8>) {
        let word = |bytes: &[u8]| bytes.as_chunks().0[index];
        let written = match self {
            Self::Integers { integers } => write!(out, "{}", i64::from_ne_bytes(word(integers))),
            Self::Doubles { doubles } => match f64::from_ne_bytes(word(doubles)) {
                whole if whole.fract() == 0.0 && whole.abs() < 1e18 => write!(out, "{whole}"),
                other => write!(out, "{other:?}"),
            },
            Self::Texts { texts } => out.write_all(&texts[index]),
        };
        written.expect("a vector takes all bytes");
    }
}
