//! Where results go: the terminal, a JSON Lines file, a table, folders, a log.
//!
//! A job counts as finished once the results file or the record lists it, and those are written
//! last. So if a run is killed, at worst some finished jobs are not listed, and those run again.

mod digest;
mod expect;
mod folder;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod joblog;
mod json;
mod lines;
mod lost;
mod ordered_file;
mod prepare;
mod record;
mod save;
pub(crate) mod table;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use haliotis_runner::{Processor, Reorder, Results};
use roaring::RoaringTreemap;

use super::coverage::Coverage;
use super::replicates::Sameness;
use super::sources::Progress;
use super::tally::Tally;
use digest::{Block, Digester};
pub(super) use json::{Brief, readable};
pub(super) use lines::Lines;
use lines::Syntax;
use ordered_file::OrderedFile;
pub(super) use prepare::existing_results;
pub(super) use record::History;
use record::{Header, Line, Record};
use table::TableWriter;

/// The extensions of the record, and of the file for results that came too late for their place.
pub(super) const RECORD: &str = "resume";
pub(super) const LATE: &str = "late";

/// A result waits between once and twice this long for earlier ones before it goes to its file.
const PATIENCE: Duration = Duration::from_secs(2);

/// So many results at once show that the next will follow soon.
const MANY_RESULTS: usize = 4096;

pub(super) struct Outputs<'a> {
    /// What earlier runs did, and what this one has done.
    pub history: History,
    pub tally: Tally,
    digester: Digester<'a>,
    open: Option<Open>,
    record: Option<Record>,
    /// Present until the record of a new batch has been begun.
    new_header: Option<Header>,
    /// What is to be added to the record when all else has been flushed.
    record_lines: Vec<u8>,
    /// The last job in the results file of an earlier run.
    last_job: u64,
    /// A pipe that the jobs come from, and how much of it the record covers.
    stream: Option<Progress>,
    stream_size: u64,
    /// Blocks that will be written while the next results are formatted.
    formatted: Vec<Block>,
    waiting: Reorder<Block>,
}

struct Open {
    ordered: Ordered,
    joblog: Option<(PathBuf, Box<dyn Write>)>,
}

/// The outputs that are in job order.
struct Ordered {
    text: Text,
    table: Option<TableWriter>,
}

/// Where the lines of JSON go, or else the jobs' own output.
enum Text {
    Nothing,
    File(OrderedFile),
    Stream(PathBuf, BufWriter<Box<dyn Write>>),
}

impl<'a> Outputs<'a> {
    fn new(digester: Digester<'a>) -> Self {
        // A file takes results out of order, which is cheaper than to spill them.
        let options = &digester.plan.options;
        let has_stream = options.prints()
            || options.results.is_some() != options.results_file().is_some()
            || options.saved_table.is_some() != options.table_file().is_some();
        let waiting = match has_stream {
            false => Reorder::with_patience(PATIENCE),
            true => Reorder::default(),
        };
        Self {
            history: History::default(),
            tally: Tally::default(),
            digester,
            open: None,
            record: None,
            new_header: None,
            record_lines: Vec::new(),
            last_job: 0,
            stream: None,
            stream_size: 0,
            formatted: Vec::new(),
            waiting,
        }
    }

    pub(super) fn uses_terminal(&self) -> bool {
        let options = &self.digester.plan.options;
        let is_stdout = |path: &Option<PathBuf>| path.as_deref() == Some(Path::new("-"));
        let table = options.saved_table.as_ref().map(|table| table.path.clone());
        (options.prints()
            || is_stdout(&options.results)
            || is_stdout(&options.joblog)
            || is_stdout(&table))
            && io::stdout().is_terminal()
    }

    /// The finished jobs that must run again, because their files or their rows have gone.
    pub(super) fn lost(&self) -> &RoaringTreemap {
        &self.digester.lost
    }

    /// Whether the batch is a sweep, and several jobs succeeded, all with the same output.
    pub(super) fn are_all_the_same(&self) -> bool {
        let sameness = self.digester.sameness.as_ref();
        self.tally.total > 1 && self.tally.failed == 0 && sameness.is_some_and(Sameness::holds)
    }

    /// Takes results in any order. It should be called often, even with none.
    pub(super) fn accept(&mut self, results: Vec<Results>) -> io::Result<()> {
        let open = match self.open {
            Some(ref mut open) => open,
            None => {
                let open = self.start()?;
                self.open.insert(open)
            }
        };
        if let Some((stream, record)) = self
            .stream
            .as_ref()
            .zip(self.record.as_mut())
            .filter(|_| !results.is_empty())
        {
            let (size, hash) = stream.so_far();
            if std::mem::replace(&mut self.stream_size, size) != size {
                let mut line = Vec::new();
                Line::Read(size, hash).write(&mut line);
                record.append(&line)?;
            }
        }
        let is_ordered =
            !matches!(open.ordered.text, Text::Nothing) || open.ordered.table.is_some();
        let (digester, record_lines) = (&self.digester, &mut self.record_lines);
        let mut write = |block| open.ordered.write(block, digester, record_lines);
        let mut write_all = |waiting: &mut Reorder<Block>, blocks: Vec<Block>| {
            blocks.into_iter().try_for_each(|block| match is_ordered {
                true => waiting.push(block.places.clone(), block.footprint(), block, &mut write),
                false => write(block),
            })
        };
        let are_many = results.iter().map(Results::len).sum::<usize>() >= MANY_RESULTS;
        let (earlier, mut digests) = (std::mem::take(&mut self.formatted), Ok(Vec::new()));
        if earlier.is_empty() {
            digests = digester.digest(results);
        } else {
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| digests = digester.digest(results));
                write_all(&mut self.waiting, earlier)
            })?;
        }
        for digest in digests? {
            if let Some((path, log)) = &mut open.joblog {
                log.write_all(&digest.joblog).map_err(writing(path))?;
            }
            self.tally.add(digest.tally);
            self.formatted.extend(digest.blocks);
        }
        if (self.tally.devices.keys()).any(|&device| device != Processor::Cpu) {
            self.waiting.make_room_for_gpu();
        }
        if !are_many {
            write_all(&mut self.waiting, std::mem::take(&mut self.formatted))?;
        }
        self.waiting.deliver_overdue(write)?;
        self.flush()
    }

    /// Writes all that waits. `length` is the source's, if it has been read to its end.
    pub(super) fn finish(&mut self, length: Option<u64>, is_complete: bool) -> io::Result<()> {
        self.accept(Vec::new())?;
        if let Some(length) = length.filter(|_| self.history.length.is_none()) {
            if let Some((size, hash)) = self.stream.as_ref().map(Progress::so_far) {
                Line::Read(size, hash).write(&mut self.record_lines);
            }
            Line::Length(length).write(&mut self.record_lines);
        }
        if let Some(Open { ordered, .. }) = &mut self.open {
            let write = |block| ordered.write(block, &self.digester, &mut self.record_lines);
            self.waiting.finish(write)?;
        }
        self.flush()?;
        self.copy_record()?;
        let Some(Ordered { text, table }) = self.open.take().map(|open| open.ordered) else {
            return Ok(());
        };
        if let Text::File(file) = text {
            file.finish()?;
        }
        table.map_or(Ok(()), |table| table.finish(is_complete))
    }

    /// `--merge` looks for the record beside a table, also if the results file has it.
    fn copy_record(&self) -> io::Result<()> {
        let options = &self.digester.plan.options;
        match (
            &self.record,
            options.results_file().and(options.table_file()),
        ) {
            (Some(record), Some(table)) => record.copy_to(&beside(table, RECORD)),
            _ => Ok(()),
        }
    }

    pub(super) fn take_coverage(&mut self) -> Option<Coverage<'a>> {
        self.digester.coverage.take()
    }

    pub(super) fn has_started(&self) -> bool {
        self.open.is_some()
    }

    fn flush(&mut self) -> io::Result<()> {
        let Some(Open { ordered, .. }) = &mut self.open else {
            return Ok(());
        };
        ordered.table.iter_mut().try_for_each(TableWriter::flush)?;
        match &mut ordered.text {
            Text::Nothing => {}
            Text::File(file) => file.flush()?,
            Text::Stream(path, stream) => stream.flush().map_err(writing(path))?,
        }
        let lines = std::mem::take(&mut self.record_lines);
        self.record
            .as_mut()
            .map_or(Ok(()), |record| record.append(&lines))
    }

    /// Removes old results. The record is begun only after that, so it never lists them.
    fn start(&mut self) -> io::Result<Open> {
        let options = &self.digester.plan.options;
        if let Some(record) = &mut self.record {
            record.cut_to(&self.history)?;
        }
        if let Some(root) = options.out_dir.as_ref().filter(|_| options.overwrite) {
            folder::clear(root)?;
        }
        let stream = |path: &Path| {
            Ok::<_, io::Error>(Text::Stream(
                path.to_owned(),
                BufWriter::with_capacity(1 << 18, open_stream(path)?),
            ))
        };
        let text = match (options.results_file(), &options.results) {
            (Some(path), _) => {
                Text::File(OrderedFile::open(path, Syntax::Json, self.last_job, b"")?)
            }
            (_, Some(path)) => stream(path)?,
            _ if options.prints() => stream(Path::new("-"))?,
            _ => Text::Nothing,
        };
        let last_row = self.digester.rows_written.max().unwrap_or(0);
        let table = options
            .saved_table
            .as_ref()
            .zip(self.digester.table.as_ref());
        let table = table.map(|(table, (layout, _))| table.open(&layout.header, last_row));
        let ordered = Ordered {
            text,
            table: table.transpose()?,
        };
        if let Some((record, header)) = self.record.as_mut().zip(self.new_header.take()) {
            record.begin(&header)?;
        }
        self.copy_record()?;
        let joblog = match (options.joblog_file(), &options.joblog) {
            (Some(path), _) => Some((
                path.to_owned(),
                Box::new(joblog::reopen(path, &self.history.done)?) as _,
            )),
            (_, Some(path)) => {
                let mut log = open_stream(path)?;
                log.write_all(joblog::HEADING).map_err(writing(path))?;
                Some((path.clone(), log))
            }
            _ => None,
        };
        Ok(Open { ordered, joblog })
    }
}

impl Ordered {
    fn write(
        &mut self,
        block: Block,
        digester: &Digester,
        record_lines: &mut Vec<u8>,
    ) -> io::Result<()> {
        if let Some(table) = &mut self.table {
            table.write(&block.jobs, &block.rows)?;
        }
        match &mut self.text {
            Text::Nothing => {}
            Text::File(file) => match &block.large {
                Some(large) => file.write(&block.jobs, |out| digester.write_text(large, out))?,
                None if block.text.is_empty() => {}
                None => file.write(&block.jobs, |out| out.write_all(&block.text))?,
            },
            Text::Stream(path, stream) => {
                if let Some(large) = &block.large {
                    let written = digester.write_text(large, stream);
                    written
                        .and_then(|()| stream.flush())
                        .map_err(writing(path))?;
                    let mut errors = BufWriter::new(io::stderr());
                    digester.write_errors(&large.result, &mut errors)?;
                    errors.flush()?;
                }
                let mut start = 0;
                for (end, errors) in &block.errors {
                    stream
                        .write_all(&block.text[start..*end])
                        .and_then(|()| stream.flush())
                        .map_err(writing(path))?;
                    io::stderr().write_all(errors)?;
                    start = *end;
                }
                stream
                    .write_all(&block.text[start..])
                    .map_err(writing(path))?;
            }
        }
        record_lines.extend(block.record);
        Ok(())
    }
}

/// The name of a file with a further extension.
pub(super) fn beside(file: &Path, extension: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(format!(".{extension}"));
    name.into()
}

/// Opens a pipe or a device, or standard output for `-`.
pub(super) fn open_stream(path: &Path) -> io::Result<Box<dyn Write>> {
    if path == Path::new("-") {
        // The standard library would look for the end of each line.
        return Ok(Box::new(File::from(
            io::stdout().as_fd().try_clone_to_owned()?,
        )));
    }
    Ok(Box::new(
        File::options()
            .append(true)
            .open(path)
            .map_err(writing(path))?,
    ))
}

pub(super) fn writing(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| {
        let name = if path == Path::new("-") {
            Path::new("standard output")
        } else {
            path
        };
        io::Error::new(
            error.kind(),
            format!("cannot write {}: {error}", name.display()),
        )
    }
}
