//! Reads back the files that a batch writes line by line. A line can hold all of a job's output,
//! so only its start is kept in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

const KEPT_SIZE: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    Json,
    /// A line is a row of CSV or TSV, which goes on while a quote is open. It is kept whole.
    Table,
}

/// The whole lines of a file. A last one that was cut off is left out, and an absent file has none.
pub(crate) struct Lines {
    path: PathBuf,
    syntax: Syntax,
    reader: Option<BufReader<File>>,
    /// The current line, or the start of a long one.
    kept: Vec<u8>,
    /// Where the current line starts and ends.
    pub start: u64,
    pub end: u64,
}

impl Lines {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let reader = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            file => Some(BufReader::with_capacity(
                1 << 16,
                file.map_err(reading(path))?,
            )),
        };
        Ok(Self {
            path: path.to_owned(),
            syntax: Syntax::Json,
            reader,
            kept: Vec::new(),
            start: 0,
            end: 0,
        })
    }

    pub(super) fn of(self, syntax: Syntax) -> Self {
        Self { syntax, ..self }
    }

    /// Moves to the next line, and returns its job. That of a table's header is 0.
    pub(crate) fn next_job(&mut self) -> io::Result<Option<u64>> {
        let syntax = self.syntax;
        let job = |line: &[u8]| {
            let rest = match syntax {
                Syntax::Json => line.strip_prefix(b"{\"job\":")?,
                Syntax::Table => line,
            };
            str::from_utf8(&rest[..memchr::memchr2(b',', b'\t', rest)?])
                .ok()?
                .parse()
                .ok()
        };
        let is_header = syntax == Syntax::Table && self.end == 0;
        Ok(self
            .next()?
            .and_then(|line| job(line).or(is_header.then_some(0))))
    }

    /// Moves to the next line, and returns at least its start.
    pub(crate) fn next(&mut self) -> io::Result<Option<&[u8]>> {
        let Some(reader) = &mut self.reader else {
            return Ok(None);
        };
        self.kept.clear();
        let mut read = || {
            let mut quotes = 0;
            while self.syntax == Syntax::Table {
                let start = self.kept.len();
                if reader.read_until(b'\n', &mut self.kept)? == 0 {
                    return Ok(None);
                }
                quotes += memchr::memchr_iter(b'"', &self.kept[start..]).count();
                if quotes % 2 == 0 && self.kept.ends_with(b"\n") {
                    return Ok(Some(self.kept.len() as u64));
                }
            }
            let mut size = reader.take(KEPT_SIZE).read_until(b'\n', &mut self.kept)? as u64;
            let mut last = [self.kept.last().copied().unwrap_or(0)];
            if size == KEPT_SIZE && last != *b"\n" {
                size += reader.skip_until(b'\n')? as u64;
                reader
                    .get_ref()
                    .read_exact_at(&mut last, self.end + size - 1)?;
            }
            Ok((last == *b"\n").then_some(size))
        };
        let Some(size) = read().map_err(reading(&self.path))? else {
            return Ok(None);
        };
        (self.start, self.end) = (self.end, self.end + size);
        Ok(Some(&self.kept))
    }

    /// Goes on reading from the line that starts at `offset`.
    pub(super) fn seek(&mut self, offset: u64) -> io::Result<()> {
        if let Some(reader) = &mut self.reader {
            let distance = offset as i64 - reader.stream_position()? as i64;
            reader.seek_relative(distance)?;
        }
        self.end = offset;
        Ok(())
    }

    /// The current line's value, unless it is damaged.
    pub(crate) fn parse<Value: DeserializeOwned>(&self) -> io::Result<Option<Value>> {
        let parsed = match self.long_line()? {
            Some(line) => serde_json::from_reader(line),
            None => serde_json::from_slice(&self.kept),
        };
        match parsed {
            Err(error) if error.is_io() => Err(reading(&self.path)(error.into())),
            parsed => Ok(parsed.ok()),
        }
    }

    /// The next line's value, unless there is none or it is damaged.
    pub(super) fn next_value<Value: DeserializeOwned>(&mut self) -> io::Result<Option<Value>> {
        match self.next()? {
            Some(_) => self.parse(),
            None => Ok(None),
        }
    }

    /// Writes the current line.
    pub(crate) fn copy_to(&self, out: &mut impl Write) -> io::Result<()> {
        match self.long_line()? {
            Some(mut line) => io::copy(&mut line, out).map(drop),
            None => out.write_all(&self.kept),
        }
    }

    /// A reader of the current line, if only its start is in memory.
    fn long_line(&self) -> io::Result<Option<BufReader<io::Take<File>>>> {
        let size = self.end - self.start;
        if size == self.kept.len() as u64 {
            return Ok(None);
        }
        let mut file = File::open(&self.path).map_err(reading(&self.path))?;
        file.seek(SeekFrom::Start(self.start))?;
        Ok(Some(BufReader::with_capacity(1 << 16, file.take(size))))
    }
}

pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| {
        io::Error::new(
            error.kind(),
            format!("cannot read {}: {error}", path.display()),
        )
    }
}
