//! Writes a table's rows as text, and reads them back.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;
use csv::{ReaderBuilder, StringRecord, WriterBuilder};

use super::layout::{JOB, OUTCOME};
use super::{TablePath, parquet, spreadsheet};
use crate::outputs::lines::{Lines, Syntax, reading};

pub(crate) fn write_row(out: &mut Vec<u8>, delimiter: u8, cells: &[impl AsRef<str>]) {
    let mut builder = WriterBuilder::new();
    let mut writer = builder
        .delimiter(delimiter)
        .buffer_capacity(256)
        .from_writer(out);
    let write = |cell: &_| writer.write_field(&*spreadsheet::guarded(AsRef::as_ref(cell)));
    (cells.iter().try_for_each(write))
        .and_then(|()| writer.write_record(None::<&[u8]>))
        .expect("a vector takes every row");
}

/// The rows of a table, as far as they are whole and in job order. An absent file has none.
pub(crate) struct Rows {
    /// It is empty if there is no whole line.
    pub header: Vec<String>,
    /// How many bytes of the file are sound, once the rows have been read.
    pub(super) sound_size: u64,
    /// Whether the rows ended before the file did.
    pub is_damaged: bool,
    reader: csv::Reader<Box<dyn Read>>,
    record: StringRecord,
    last_job: u64,
}

impl Rows {
    /// Opens a table of any format.
    pub(crate) fn open(table: &TablePath) -> Result<Self> {
        let text_path = table.text_path();
        if table.is_parquet && !text_path.exists() {
            return Ok(Self::of_text(
                parquet::read(&table.path, None)?.path(),
                b',',
            )?);
        }
        Ok(Self::of_text(&text_path, table.delimiter)?)
    }

    pub(super) fn of_text(path: &Path, delimiter: u8) -> io::Result<Self> {
        let mut lines = Lines::open(path)?.of(Syntax::Table);
        while lines.next()?.is_some() {}
        let text: Box<dyn Read> = match lines.end {
            0 => Box::new(io::empty()),
            size => Box::new(File::open(path).map_err(reading(path))?.take(size)),
        };
        let mut reader = ReaderBuilder::new().delimiter(delimiter).from_reader(text);
        let names = reader.byte_headers()?.iter().map(String::from_utf8_lossy);
        Ok(Self {
            header: names
                .map(|name| spreadsheet::unguarded(&name).into_owned())
                .collect(),
            sound_size: lines.end,
            is_damaged: false,
            reader,
            record: StringRecord::new(),
            last_job: 0,
        })
    }

    pub(crate) fn has_our_header(&self) -> bool {
        self.header.first().is_some_and(|name| name == JOB)
            && self.header.iter().any(|name| name == OUTCOME)
    }

    /// Moves to the next row, and returns its job.
    pub(crate) fn next(&mut self) -> io::Result<Option<u64>> {
        let start = self.reader.position().byte();
        let job = match self.reader.read_record(&mut self.record) {
            Ok(false) => return Ok(None),
            Ok(true) => self.record[0]
                .parse()
                .ok()
                .filter(|&job| job > self.last_job),
            Err(error) if error.is_io_error() => return Err(error.into()),
            Err(_) => None,
        };
        match job {
            Some(job) => self.last_job = job,
            None => (self.sound_size, self.is_damaged) = (start, true),
        }
        Ok(job)
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.record.iter().map(spreadsheet::unguarded)
    }
}
