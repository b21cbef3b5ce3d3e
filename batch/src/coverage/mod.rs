//! Adds up the jobs' counters, for `--coverage` and `--minimize`.

mod lcov;
mod minimize;

use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context as _, Result, ensure};
use haliotis_runner::JobResult;

use crate::options::Options;
use crate::plan::Work;
use lcov::Lines;
use minimize::Minimizer;

pub(crate) struct Coverage<'a> {
    lines: Option<(&'a Path, Mutex<Lines>)>,
    minimizer: Option<(&'a Path, Mutex<Minimizer>)>,
}

impl<'a> Coverage<'a> {
    /// There is none without either option.
    pub(crate) fn prepare(
        options: &'a Options,
        work: &Work,
        bundle: &[u8],
    ) -> Result<Option<Self>> {
        if options.coverage.is_none() && options.minimize.is_none() {
            return Ok(None);
        }
        let lines =
            Lines::of(bundle)?.context("the program counts nothing; build it with `--coverage`")?;
        if let Some(path) = &options.coverage {
            ensure!(
                options.overwrite || !path.is_file(),
                "{} exists; add `--overwrite` to replace it",
                path.display()
            );
            let folder = fs::create_dir_all(path.with_file_name(""));
            folder.with_context(|| format!("cannot write {}", path.display()))?;
        }
        if let Some(folder) = &options.minimize {
            ensure!(
                work.source.has_files() && !options.has_sweep(),
                "`--minimize` chooses among files; name them, or their folder, with no sweep"
            );
            let entries = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder));
            let mut entries =
                entries.with_context(|| format!("cannot write {}", folder.display()))?;
            ensure!(
                entries.next().is_none(),
                "{} is not empty; choose a new folder",
                folder.display()
            );
        }
        Ok(Some(Self {
            lines: options.coverage.as_deref().map(|path| (path, lines.into())),
            minimizer: options
                .minimize
                .as_deref()
                .map(|path| (path, Mutex::default())),
        }))
    }

    pub(crate) fn add(&self, result: &JobResult) {
        if let Some((_, lines)) = &self.lines {
            lines
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .add(&result.coverage);
        }
        if let Some((_, minimizer)) = &self.minimizer {
            minimizer
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .add(result);
        }
    }

    /// Writes what the jobs so far have covered, and says how much that is.
    pub(crate) fn finish(self) -> Result<()> {
        if let Some((path, lines)) = self.lines {
            let (text, summary) = lines
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner)
                .report();
            let mut out: Box<dyn std::io::Write> = match crate::options::is_stream(path) {
                true => crate::outputs::open_stream(path)?,
                false => Box::new(fs::File::create(path).map_err(crate::outputs::writing(path))?),
            };
            out.write_all(text.as_bytes())
                .map_err(crate::outputs::writing(path))?;
            say!("coverage: {summary}");
        }
        if let Some((folder, minimizer)) = self.minimizer {
            let minimizer = minimizer
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner);
            say!("minimized: {}", minimizer.copy_to(folder)?);
        }
        Ok(())
    }
}
