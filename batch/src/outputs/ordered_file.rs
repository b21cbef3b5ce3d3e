//! The file of `--results` or `--save-table`, which is in job order at every moment.
//!
//! It does not wait long for a slow job. A result whose place has been passed goes to a second
//! file, and the two are joined when the run ends, or when the next one starts.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::lines::{Lines, Syntax};
use super::record::History;
use super::save::partial_name;
use super::{LATE, beside, writing};

pub(super) struct OrderedFile {
    path: PathBuf,
    syntax: Syntax,
    main: BufWriter<File>,
    late: Option<BufWriter<File>>,
    last_job: u64,
}

/// Repairs the results file that a run which was cut short left, and adds its results to the history.
/// Returns the last job among them.
pub(super) fn recover_results(path: &Path, history: &mut History) -> io::Result<u64> {
    join(path, Syntax::Json)?;
    let (mut lines, mut size, mut last_job) = (Lines::open(path)?, 0, 0);
    while let Some(brief) = lines.next_value::<super::Brief>()? {
        (size, last_job) = (lines.end, brief.job);
        history.note(brief);
    }
    cut(path, size)?;
    Ok(last_job)
}

/// Drops what a file has beyond this size.
pub(super) fn cut(path: &Path, size: u64) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.len() > size) {
        append_to(path)?
            .get_ref()
            .set_len(size)
            .map_err(writing(path))?;
    }
    Ok(())
}

impl OrderedFile {
    /// The file starts anew with the `header`, unless it holds lines up to `last_job`.
    pub(super) fn open(
        path: &Path,
        syntax: Syntax,
        last_job: u64,
        header: &[u8],
    ) -> io::Result<Self> {
        let mut main = append_to(path)?;
        if last_job == 0 {
            let _ = fs::remove_file(beside(path, LATE));
            let emptied = main.get_ref().set_len(0);
            emptied
                .and_then(|()| main.write_all(header))
                .map_err(writing(path))?;
        }
        Ok(Self {
            path: path.to_owned(),
            syntax,
            main,
            late: None,
            last_job,
        })
    }

    pub(super) fn write(
        &mut self,
        jobs: &RangeInclusive<u64>,
        write_lines: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> io::Result<()> {
        let file = match &mut self.late {
            _ if *jobs.start() > self.last_job => {
                self.last_job = *jobs.end();
                &mut self.main
            }
            Some(late) => late,
            none => none.insert(append_to(&beside(&self.path, LATE))?),
        };
        write_lines(file).map_err(writing(&self.path))
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.late
            .iter_mut()
            .chain([&mut self.main])
            .try_for_each(Write::flush)
            .map_err(writing(&self.path))
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        join(&self.path, self.syntax)
    }
}

fn append_to(path: &Path) -> io::Result<BufWriter<File>> {
    let file = File::options()
        .append(true)
        .create(true)
        .open(path)
        .map_err(writing(path))?;
    Ok(BufWriter::with_capacity(1 << 18, file))
}

/// Puts the late results in their places. It does no harm to repeat this, or to stop it midway.
pub(super) fn join(path: &Path, syntax: Syntax) -> io::Result<()> {
    let late_path = beside(path, LATE);
    if !late_path.exists() {
        return Ok(());
    }
    if syntax == Syntax::Table && Lines::open(path)?.next()?.is_none() {
        // Without the table's header its late rows are of no use.
        return fs::remove_file(&late_path).map_err(writing(&late_path));
    }
    let (mut lines, mut places) = (Lines::open(&late_path)?.of(syntax), Vec::new());
    while let Some(job) = lines.next_job()? {
        places.push((job, lines.start));
    }
    places.sort_unstable();
    // A link to the results stays one.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let partial = partial_name(&target);
    let write = || {
        let (mut main, mut late) = (Lines::open(path)?.of(syntax), lines);
        let mut out = BufWriter::with_capacity(1 << 18, File::create(&partial)?);
        let mut places = places.into_iter().peekable();
        loop {
            let due = main.next_job()?;
            while let Some((job, offset)) =
                places.next_if(|&(job, _)| due.is_none_or(|due| job <= due))
            {
                if Some(job) != due {
                    late.seek(offset)?;
                    late.next()?.ok_or(io::ErrorKind::UnexpectedEof)?;
                    late.copy_to(&mut out)?;
                }
            }
            if due.is_none() {
                break;
            }
            main.copy_to(&mut out)?;
        }
        out.flush()?;
        if let Ok(original) = fs::metadata(&target) {
            out.get_ref().set_permissions(original.permissions())?;
        }
        fs::rename(&partial, &target)?;
        fs::remove_file(&late_path)
    };
    write().map_err(|error| {
        let _ = fs::remove_file(&partial);
        writing(path)(error)
    })
}
