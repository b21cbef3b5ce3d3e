//! The table of `--save-table`, with a row for each job.
//!
//! Rows are appended as text while the batch runs, so a killed run keeps them. A Parquet file is only
//! readable once it is closed, and its types depend on all its rows. So its rows go to `FILE.rows`, as
//! CSV, and are converted when the run ends.

mod gaps;
mod layout;
mod parquet;
mod rows;
mod spreadsheet;

use std::fs;
use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use roaring::RoaringTreemap;

use super::lines::Syntax;
use super::ordered_file::{self, OrderedFile};
use super::{beside, open_stream, writing};
use crate::ok_status::OkStatus;
use crate::options::is_stream;
pub use gaps::Gaps;
pub(crate) use layout::Layout;
pub(crate) use rows::{Rows, write_row};

/// The extension of the file that holds a Parquet table's rows meanwhile.
const ROWS: &str = "rows";

/// Where a table goes, and in which format.
#[derive(Clone, Debug)]
pub(crate) struct TablePath {
    pub path: PathBuf,
    pub delimiter: u8,
    is_parquet: bool,
}

pub(crate) struct TableWriter {
    table: TablePath,
    sink: Sink,
}

enum Sink {
    File(OrderedFile),
    Stream(BufWriter<Box<dyn Write>>),
}

impl TablePath {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let (delimiter, is_parquet) = match (extension.to_str(), is_stream(path)) {
            (Some("tsv"), _) => (b'\t', false),
            (Some("parquet"), false) => (b',', true),
            (Some("parquet"), true) => bail!(
                "a Parquet table must be a file, and {} is not",
                path.display()
            ),
            (Some("csv"), _) | (_, true) => (b',', false),
            _ => bail!(
                "the name of the table {} must end in .csv, .tsv or .parquet",
                path.display()
            ),
        };
        Ok(Self {
            path: path.to_owned(),
            delimiter,
            is_parquet,
        })
    }

    pub(crate) fn is_file(&self) -> bool {
        !is_stream(&self.path)
    }

    /// The file that rows are appended to.
    pub(crate) fn text_path(&self) -> PathBuf {
        match self.is_parquet {
            true => beside(&self.path, ROWS),
            false => self.path.clone(),
        }
    }

    /// Repairs what a run that was cut short left, and returns the jobs that have their rows.
    pub(super) fn recover(
        &self,
        header: &[String],
        ok_status: &OkStatus,
        gaps: &mut Gaps,
    ) -> Result<RoaringTreemap> {
        let text_path = self.text_path();
        if self.is_parquet && !text_path.exists() && self.path.exists() {
            let text = parquet::read(&self.path, text_path.parent())?;
            text.persist(&text_path)
                .map_err(|failure| writing(&text_path)(failure.error))?;
        }
        ordered_file::join(&text_path, Syntax::Table)?;
        let (mut rows, mut jobs) = (
            Rows::of_text(&text_path, self.delimiter)?,
            RoaringTreemap::new(),
        );
        ensure!(
            rows.header.is_empty() || rows.header == header,
            "cannot resume, as {} has other columns than this batch writes; put it back, or remove it",
            self.path.display()
        );
        while let Some(job) = rows.next()? {
            jobs.insert(job);
            gaps.count(job, header, &Vec::from_iter(rows.cells()), ok_status);
        }
        ordered_file::cut(&text_path, rows.sound_size)?;
        Ok(jobs)
    }

    /// The table is emptied, unless it holds rows up to `last_job`.
    pub(crate) fn open(&self, header: &[String], last_job: u64) -> io::Result<TableWriter> {
        let mut line = Vec::new();
        if last_job == 0 {
            write_row(&mut line, self.delimiter, header);
        }
        let sink = if self.is_file() {
            if self.is_parquet && last_job == 0 && self.path.exists() {
                fs::remove_file(&self.path).map_err(writing(&self.path))?;
            }
            let file = OrderedFile::open(&self.text_path(), Syntax::Table, last_job, &line)?;
            Sink::File(file)
        } else {
            let mut stream = BufWriter::with_capacity(1 << 18, open_stream(&self.path)?);
            stream.write_all(&line).map_err(writing(&self.path))?;
            Sink::Stream(stream)
        };
        Ok(TableWriter {
            table: self.clone(),
            sink,
        })
    }
}

impl TableWriter {
    pub(crate) fn write(&mut self, jobs: &RangeInclusive<u64>, rows: &[u8]) -> io::Result<()> {
        match &mut self.sink {
            _ if rows.is_empty() => Ok(()),
            Sink::File(file) => file.write(jobs, |out| out.write_all(rows)),
            Sink::Stream(stream) => stream.write_all(rows).map_err(writing(&self.table.path)),
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        match &mut self.sink {
            Sink::File(file) => file.flush(),
            Sink::Stream(stream) => stream.flush().map_err(writing(&self.table.path)),
        }
    }

    /// A Parquet table's text is kept if the batch may be resumed.
    pub(crate) fn finish(mut self, is_complete: bool) -> io::Result<()> {
        self.flush()?;
        if let Sink::File(file) = self.sink {
            file.finish()?;
        }
        let (path, text_path) = (&self.table.path, self.table.text_path());
        if self.table.is_parquet {
            parquet::write(&text_path, path).map_err(writing(path))?;
            if is_complete {
                fs::remove_file(&text_path).map_err(writing(&text_path))?;
            }
        }
        Ok(())
    }
}
