//! Joins the results of shards, and reports the jobs that they lack: `--merge`.

mod tables;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};

use super::SOME_JOB_FAILED;
use super::options::Options;
use super::outputs::{History, Lines, RECORD, beside, existing_results, open_stream, writing};
use super::selection::{Only, Shard};
use super::summary;
use super::tally::Tally;
use crate::RUNNER_FAILED;

/// How many missing jobs are named for each shard.
const JOBS_SHOWN: usize = 8;

/// The files to merge, and what their records say.
pub(crate) struct Shards<'a> {
    options: &'a Options,
    histories: Vec<History>,
    are_tables: bool,
}

impl<'a> Shards<'a> {
    /// Refuses files that are not the shards of one batch.
    pub(crate) fn open(options: &'a Options) -> Result<Self> {
        if let Some(path) = existing_results(options).filter(|_| !options.overwrite) {
            bail!(
                "{} already holds results; add `--overwrite` to replace them",
                path.display()
            );
        }
        let mut histories: Vec<History> = Vec::new();
        let are_tables = options.merge.iter().any(|path| tables::is_table(path));
        for path in &options.merge {
            if !tables::is_table(path) {
                File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
                ensure!(
                    !are_tables && options.saved_table.is_none(),
                    "{} is not a table; merge tables with `--save-table`, and results files with `--results`",
                    path.display()
                );
            }
            let record = beside(path, RECORD);
            let mut history = History::read(&record)?;
            let header = history.header.as_ref().with_context(|| {
                format!(
                    "{} has no record of its batch; specify only results files or tables, and keep {} beside it",
                    path.display(),
                    record.display()
                )
            })?;
            for (other, other_path) in histories.iter().zip(&options.merge) {
                let pipes_differ = other
                    .length
                    .and(other.read.as_ref())
                    .zip(history.length.and(history.read.as_ref()))
                    .is_some_and(|(left, right)| left != right);
                let other = other.header.as_ref().expect("each was checked");
                let (path, other_path) = (path.display(), other_path.display());
                if let Some(change) = header
                    .change(other)
                    .or(pipes_differ.then_some("other inputs"))
                {
                    bail!(
                        "{path} is from a batch with {change} than {other_path}; merge the shards of one batch"
                    );
                }
                ensure!(
                    header.shard != other.shard,
                    "{other_path} and {path} are both shard {}; specify each once",
                    header.shard
                );
            }
            if let Some(ok_status) = &options.ok_status {
                // So far the history has only the successes that `--failed-only` left out.
                ensure!(
                    history.tally.total == 0 || ok_status.holds_all_of(&header.ok_status),
                    "{} leaves out jobs that this `--ok-status` may count as failed; merge without the option",
                    path.display()
                );
                history.ok_status = ok_status.clone();
            }
            histories.push(history);
        }
        ensure!(
            !are_tables || options.results.is_none(),
            "these are tables; name the merged one with `--save-table`"
        );
        Ok(Self {
            options,
            histories,
            are_tables,
        })
    }

    pub(crate) fn merge(mut self) -> Result<u8> {
        let mut tally = Tally::default();
        match self.are_tables {
            true => tally.gaps = self.merge_tables()?,
            false => self.merge_results()?,
        }
        let is_whole = self.report_gaps();
        self.histories
            .into_iter()
            .for_each(|history| tally.add(history.tally));
        summary::print_failures(&tally);
        summary::print_warnings(&tally);
        say!(
            "merged {}{}",
            summary::jobs(tally.total),
            if is_whole {
                "; none is missing"
            } else {
                ", with gaps"
            }
        );
        Ok(match (is_whole, tally.failed + tally.gaps.failed) {
            (false, _) => RUNNER_FAILED,
            (true, 0) => 0,
            (true, _) => SOME_JOB_FAILED,
        })
    }

    fn merge_results(&mut self) -> Result<()> {
        let options = self.options;
        let path = options.results.as_deref().unwrap_or(Path::new("-"));
        let mut out = BufWriter::with_capacity(
            1 << 18,
            match options.results_file() {
                Some(path) => Box::new(File::create(path).map_err(writing(path))?),
                None => open_stream(path)?,
            },
        );
        let mut files = options
            .merge
            .iter()
            .map(|path| Lines::open(path))
            .collect::<Result<Vec<_>, _>>()?;
        // A damaged line has no job, and so comes first.
        let next = |file: &mut Lines| {
            let (end, job) = (file.end, file.next_job()?);
            io::Result::Ok((file.end > end).then_some(job))
        };
        let mut due = BinaryHeap::new();
        for (index, file) in files.iter_mut().enumerate() {
            due.extend(next(file)?.map(|job| Reverse((job, index))));
        }
        let mut last = None;
        while let Some(Reverse((job, index))) = due.pop() {
            let file = &mut files[index];
            let brief = file.parse()?.filter(|_| job > last);
            self.histories[index].note(brief.with_context(|| {
                format!(
                    "{} is damaged before byte {}; run its shard again with `--overwrite`",
                    options.merge[index].display(),
                    file.end
                )
            })?);
            last = job;
            file.copy_to(&mut out).map_err(writing(path))?;
            due.extend(next(file)?.map(|job| Reverse((job, index))));
        }
        Ok(out.flush().map_err(writing(path))?)
    }

    /// Returns whether there are none.
    fn report_gaps(&self) -> bool {
        let headers = self
            .histories
            .iter()
            .filter_map(|history| Some((history.header.as_ref()?, history)));
        let present: BTreeMap<_, _> = headers
            .clone()
            .map(|(header, history)| (header.shard.index, history))
            .collect();
        let Some((header, _)) = headers.clone().next() else {
            return true;
        };
        let (count, only) = (header.shard.count, &header.only);
        let known = self.histories.iter().find_map(|history| history.length);
        let known = known.or((*only != Only::all()).then(|| only.last()));
        let length = known
            .or(self
                .histories
                .iter()
                .filter_map(|history| history.done.max())
                .max())
            .unwrap_or(0);
        // For each shard with a gap, how many jobs it lacks, and the first of them.
        let mut gaps: BTreeMap<u64, (u64, Vec<String>)> = BTreeMap::new();
        for job in only.within(length) {
            let index = (job - 1) % count;
            if !present
                .get(&index)
                .is_some_and(|history| history.done.contains(job))
            {
                let (missing, first) = gaps.entry(index).or_default();
                *missing += 1;
                first.extend((first.len() < JOBS_SHOWN).then(|| job.to_string()));
            }
        }
        for (&index, (missing, first)) in &gaps {
            let state = if present.contains_key(&index) {
                "is unfinished"
            } else {
                "is absent"
            };
            let more = if *missing > first.len() as u64 {
                ",..."
            } else {
                ""
            };
            say!(
                "error: shard {} {state}, and lacks {}: {}{more}; run it with `--resume`",
                Shard { index, count },
                summary::jobs(*missing),
                first.join(",")
            );
        }
        if known.is_none() {
            say!(
                "error: no shard reached the end of the source, so jobs after {length} may be missing; run them with `--resume`"
            );
        }
        gaps.is_empty() && known.is_some()
    }
}
