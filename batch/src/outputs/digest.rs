//! Checks, counts, saves and formats results. None of that depends on their order, so it runs on
//! every core.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use haliotis_runner::{JobResult, Outcome, Results, ResultsPart};
use rayon::prelude::*;
use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

use super::expect::Comparison;
use super::json::{self, Brief, readable};
use super::lost::Kept;
use super::record::Line;
use super::save::Save;
use super::table::{Layout, write_row};
use super::{folder, joblog};
use crate::coverage::Coverage;
use crate::ok_status::OkStatus;
use crate::placeholders::{Template, Values, Vocabulary};
use crate::recipe::Recipe;
use crate::replicates::Sameness;
use crate::sources::Versions;
use crate::tally::Tally;
use crate::{Plan, unseen_files};

/// A result with more output than this goes straight to its file, with no copy in between.
const LARGE_OUTPUT: usize = 1 << 20;

/// How many of a run's first jobs are searched for the names of files that they cannot see.
const JOBS_SEARCHED: u32 = 256;

pub(super) struct Digester<'a> {
    pub plan: &'a Plan,
    pub program: String,
    pub recipe: Recipe,
    pub vocabulary: Vocabulary,
    /// The table's columns, and its delimiter.
    pub table: Option<(Layout, u8)>,
    /// The jobs whose rows an earlier run wrote.
    pub rows_written: RoaringTreemap,
    pub coverage: Option<Coverage<'a>>,
    pub saves: Vec<Save>,
    pub expect: Option<Template>,
    pub ok_status: OkStatus,
    pub input_versions: Arc<Versions>,
    pub expect_versions: Arc<Versions>,
    /// The jobs that are run again for their files or their rows alone.
    pub lost: RoaringTreemap,
    /// Present for a sweep.
    pub sameness: Option<Sameness>,
    pub jobs_searched: AtomicU32,
    pub keeps_record: bool,
    /// Whether the results file shows which of the jobs in it have finished.
    pub has_results_file: bool,
}

#[derive(Default)]
pub(super) struct Digest {
    pub blocks: Vec<Block>,
    pub joblog: Vec<u8>,
    pub tally: Tally,
}

/// What is to be written for jobs that follow each other.
#[derive(Serialize, Deserialize)]
pub(super) struct Block {
    pub places: Range<u64>,
    pub jobs: RangeInclusive<u64>,
    /// Lines of JSON, or the jobs' standard output.
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    /// The jobs' standard error, each after so much of the text.
    pub errors: Vec<(usize, serde_bytes::ByteBuf)>,
    #[serde(with = "serde_bytes")]
    pub rows: Vec<u8>,
    /// A large result is alone in its block, and is not in `text` or `errors`.
    pub large: Option<Box<Checked<'static>>>,
    /// Lines for the record, once the rest has been written.
    #[serde(with = "serde_bytes")]
    pub record: Vec<u8>,
}

/// A result, and whether it counts as a success.
#[derive(Serialize, Deserialize)]
pub(super) struct Checked<'a> {
    pub result: Cow<'a, JobResult>,
    comparison: Option<Comparison>,
    succeeded: bool,
}

/// A block that is being filled.
struct OpenBlock {
    block: Block,
    /// The first, the last and the count of the latest successes that no results file lists.
    unlisted: Option<(u64, u64, u64)>,
}

impl Block {
    pub(super) fn footprint(&self) -> usize {
        let errors: usize = self.errors.iter().map(|(_, bytes)| 64 + bytes.len()).sum();
        let large = self
            .large
            .as_ref()
            .map_or(0, |large| output_size(&large.result));
        2 * size_of::<Self>()
            + self.text.capacity()
            + self.rows.capacity()
            + self.record.capacity()
            + errors
            + large
    }
}

impl OpenBlock {
    /// `room` is a guess at the size of its text.
    fn new(place: u64, job: u64, room: usize) -> Self {
        let block = Block {
            places: place..place,
            jobs: job..=job,
            text: Vec::with_capacity(room),
            errors: Vec::new(),
            rows: Vec::new(),
            large: None,
            record: Vec::new(),
        };
        Self {
            block,
            unlisted: None,
        }
    }

    /// The jobs of a shard are `stride` apart.
    fn note_success(&mut self, job: u64, stride: u64) {
        if self
            .unlisted
            .is_some_and(|(_, last, _)| job - last != stride)
        {
            self.list_successes();
        }
        let (first, _, count) = self.unlisted.unwrap_or((job, 0, 0));
        self.unlisted = Some((first, job, count + 1));
    }

    fn list_successes(&mut self) {
        if let Some((first, last, count)) = self.unlisted.take() {
            Line::Succeeded(first, last, count).write(&mut self.block.record);
        }
    }

    fn close(mut self) -> Block {
        self.list_successes();
        self.block
    }
}

impl Digester<'_> {
    pub(super) fn digest(&self, mut results: Vec<Results>) -> io::Result<Vec<Digest>> {
        let opens_files =
            self.plan.options.out_dir.is_some() || !self.saves.is_empty() || self.expect.is_some();
        let share = if opens_files { 256 } else { 2048 };
        let (mut shares, mut count) = (vec![Vec::new()], 0);
        for part in results.iter_mut().flat_map(|group| group.parts(share)) {
            if count >= share {
                shares.push(Vec::new());
                count = 0;
            }
            count += part.count();
            shares.last_mut().expect("there is one").push(part);
        }
        let digest = |share| self.digest_share(share);
        match shares.len() {
            1 => shares.into_iter().map(digest).collect(),
            _ => shares.into_par_iter().map(digest).collect(),
        }
    }

    /// Writes a result's line of JSON, or else its standard output.
    pub(super) fn write_text(&self, checked: &Checked, out: &mut impl Write) -> io::Result<()> {
        let Checked {
            result,
            comparison,
            succeeded,
        } = checked;
        match self.plan.options.results {
            Some(_) => json::write_line(
                out,
                result,
                &self.vocabulary,
                comparison.as_ref(),
                *succeeded,
            ),
            None => self.print(&result.stdout, result, out),
        }
    }

    /// Writes a result's standard error, unless its line of JSON holds that.
    pub(super) fn write_errors(&self, result: &JobResult, out: &mut impl Write) -> io::Result<()> {
        match self.plan.options.results {
            Some(_) => Ok(()),
            None => self.print(&result.stderr, result, out),
        }
    }

    fn digest_share(&self, parts: Vec<ResultsPart>) -> io::Result<Digest> {
        let options = &self.plan.options;
        let lists_all = options.results.is_some() && !options.failed_only;
        let records_successes = self.keeps_record && !(self.has_results_file && lists_all);
        let (mut digest, mut last) = (Digest::default(), None::<OpenBlock>);
        for part in parts {
            part.read(|place, result| {
                let ends_block = |open: &mut OpenBlock| {
                    open.block.places.end != place
                        || open.block.large.is_some()
                        || is_large(&result)
                };
                digest
                    .blocks
                    .extend(last.take_if(ends_block).map(OpenBlock::close));
                let (job, room) = (result.number, usize::from(lists_all) * 256);
                let open = last.get_or_insert_with(|| OpenBlock::new(place, job, room));
                open.block.places.end = place + 1;
                open.block.jobs = *open.block.jobs.start()..=job;
                if self.digest_one(result, &mut open.block, &mut digest)? && records_successes {
                    open.note_success(job, options.shard().count);
                }
                Ok::<_, io::Error>(())
            })?;
        }
        digest.blocks.extend(last.map(OpenBlock::close));
        Ok(digest)
    }

    /// Returns whether the job counts as a new success.
    fn digest_one(
        &self,
        result: Cow<JobResult>,
        block: &mut Block,
        digest: &mut Digest,
    ) -> io::Result<bool> {
        let (options, tally) = (&self.plan.options, &mut digest.tally);
        let job = Values::of(&result);
        let comparison = self
            .expect
            .as_ref()
            .map(|path| Comparison::new(&result.stdout, &path.path(job)));
        // Such a job was stopped when its files were read, and they have not changed back since.
        let input_changed =
            result.outcome == Outcome::UnreadableInput && self.input_versions.have_changed(job);
        if input_changed || self.expect_versions.have_changed(job) {
            tally.count_changed(&result);
            return Ok(false);
        }
        let succeeded =
            self.ok_status.accepts(&result) && comparison.as_ref().is_none_or(Comparison::passed);
        if let Some(Kept(size)) = self
            .keep_files(&result, succeeded, tally)?
            .filter(|_| self.keeps_record)
        {
            Line::Kept(result.number, size).write(&mut block.record);
        }
        if let Some((layout, delimiter)) = &self.table
            && !self.rows_written.contains(result.number)
        {
            let cells = layout.cells(&result, &self.ok_status);
            (tally.gaps).count(result.number, &layout.header, &cells, &self.ok_status);
            write_row(&mut block.rows, *delimiter, &cells);
        }
        if self.lost.contains(result.number) {
            return Ok(false);
        }
        self.count(&result, succeeded, tally);
        if !succeeded {
            let brief = Brief::of(&result, comparison.as_ref());
            tally.count_if_failed(&brief, &self.ok_status, &result.stderr);
            if self.keeps_record && !self.has_results_file {
                Line::Failed(Box::new(brief)).write(&mut block.record);
            }
        }
        if options.joblog.is_some() {
            joblog::write_line(&mut digest.joblog, &result, &self.program, &self.recipe)?;
        }
        if (options.results.is_some() || options.prints()) && !(succeeded && options.failed_only) {
            let checked = Checked {
                result,
                comparison,
                succeeded,
            };
            if is_large(&checked.result) {
                let result = Cow::Owned(checked.result.into_owned());
                block.large = Some(Box::new(Checked {
                    result,
                    comparison: checked.comparison,
                    succeeded,
                }));
                return Ok(succeeded);
            }
            self.write_text(&checked, &mut block.text)?;
            let mut errors = Vec::new();
            self.write_errors(&checked.result, &mut errors)?;
            if !errors.is_empty() {
                block.errors.push((block.text.len(), errors.into()));
            }
        }
        Ok(succeeded)
    }

    /// Writes a job's files of `--save` and `--out-dir`, if either option applies to it.
    fn keep_files(
        &self,
        result: &JobResult,
        succeeded: bool,
        tally: &mut Tally,
    ) -> io::Result<Option<Kept>> {
        let options = &self.plan.options;
        let mut kept = None;
        for save in self.saves.iter().filter(|_| succeeded) {
            if let Some(name) = save.keep(result, kept.get_or_insert_default())? {
                tally.warn("did not write the file that `--save` names", || {
                    let written: Vec<_> = result
                        .files
                        .keys()
                        .take(5)
                        .map(|name| readable(name))
                        .collect();
                    format!(
                        "job {} wrote {written:?}, not {:?}",
                        result.number,
                        readable(&name)
                    )
                });
            }
        }
        if let Some(root) = options
            .out_dir
            .as_ref()
            .filter(|_| !(succeeded && options.failed_only))
            && let Some(name) = folder::write(root, result, kept.get_or_insert_default())?.first()
        {
            tally.warn(
                "wrote files whose names clash or are too long for `--out-dir`",
                || {
                    format!(
                        "`--results` keeps {:.60?} of job {}",
                        readable(name),
                        result.number
                    )
                },
            );
        }
        Ok(kept)
    }

    /// Notes all that the summary needs but the failure.
    fn count(&self, result: &JobResult, succeeded: bool, tally: &mut Tally) {
        let options = &self.plan.options;
        tally.count(result);
        self.coverage
            .iter()
            .for_each(|coverage| coverage.add(result));
        if result.out_of_memory {
            tally.count_out_of_memory();
        }
        if let Some(sameness) = &self.sameness {
            sameness.add(result);
        }
        if !result.files.is_empty()
            && options.results.is_none()
            && options.out_dir.is_none()
            && !self.saves.iter().any(Save::keeps_a_file)
            && !self
                .table
                .as_ref()
                .is_some_and(|(layout, _)| layout.reads_a_file())
        {
            tally.warn("wrote files that were not kept", || {
                "add `--save`, `--out-dir DIR` or `--results FILE`".to_owned()
            });
        }
        if tally.unseen_file.is_none()
            && result.outcome != Outcome::UnreadableInput
            && self.jobs_searched.load(Ordering::Relaxed) < JOBS_SEARCHED
        {
            self.jobs_searched.fetch_add(1, Ordering::Relaxed);
            let output = [&result.stdout[..], &result.stderr];
            let hint = unseen_files::hint(
                self.plan,
                &self.recipe,
                &self.program,
                result,
                output,
                !succeeded,
            );
            tally.unseen_file = hint.map(|hint| (result.number, hint));
        }
    }

    fn print(&self, bytes: &[u8], result: &JobResult, out: &mut impl Write) -> io::Result<()> {
        if !self.plan.options.tag {
            return out.write_all(bytes);
        }
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            for part in [&result.label[..], b"\t", line, b"\n"] {
                out.write_all(part)?;
            }
        }
        Ok(())
    }
}

fn output_size(result: &JobResult) -> usize {
    result.stdout.len() + result.stderr.len() + result.files.values().map(Vec::len).sum::<usize>()
}

fn is_large(result: &JobResult) -> bool {
    output_size(result) > LARGE_OUTPUT
}
