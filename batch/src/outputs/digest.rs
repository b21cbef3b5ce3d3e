//! Checks, counts, saves and formats results. None of that depends on their order, so it runs on
//! every core.

use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use haliotis_runner::{Finished, JobResult, Outcome};
use rayon::prelude::*;
use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

use super::expect::Comparison;
use super::json::{self, Brief, readable};
use super::lost::Kept;
use super::record::Line;
use super::save::Save;
use super::{folder, joblog};
use crate::ok_status::OkStatus;
use crate::placeholders::{Template, Values};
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
    pub columns: Vec<String>,
    pub saves: Vec<Save>,
    pub expect: Option<Template>,
    pub ok_status: OkStatus,
    pub input_versions: Arc<Versions>,
    pub expect_versions: Arc<Versions>,
    /// The jobs that are run again for their files alone.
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
    /// A large result is alone in its block, and is not in `text` or `errors`.
    pub large: Option<Box<Checked>>,
    /// Lines for the record, once the rest has been written.
    #[serde(with = "serde_bytes")]
    pub record: Vec<u8>,
}

/// A result, and whether it counts as a success.
#[derive(Serialize, Deserialize)]
pub(super) struct Checked {
    pub result: Box<JobResult>,
    comparison: Option<Comparison>,
    succeeded: bool,
}

impl Block {
    pub(super) fn footprint(&self) -> usize {
        let errors: usize = self.errors.iter().map(|(_, bytes)| 64 + bytes.len()).sum();
        let large = self
            .large
            .as_ref()
            .map_or(0, |large| output_size(&large.result));
        2 * size_of::<Self>() + self.text.capacity() + self.record.capacity() + errors + large
    }
}

impl Digester<'_> {
    pub(super) fn digest(&self, results: Vec<Finished>) -> io::Result<Vec<Digest>> {
        let opens_files =
            self.plan.options.out_dir.is_some() || !self.saves.is_empty() || self.expect.is_some();
        let share = if opens_files { 256 } else { 2048 };
        if results.len() <= share {
            return Ok(vec![self.digest_share(results)?]);
        }
        results
            .into_par_iter()
            .chunks(share)
            .map(|share| self.digest_share(share))
            .collect()
    }

    /// Writes a result's line of JSON, or else its standard output.
    pub(super) fn write_text(&self, checked: &Checked, out: &mut impl Write) -> io::Result<()> {
        let Checked {
            result,
            comparison,
            succeeded,
        } = checked;
        match self.plan.options.results {
            Some(_) => {
                json::write_line(out, result, &self.columns, comparison.as_ref(), *succeeded)
            }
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

    fn digest_share(&self, results: Vec<Finished>) -> io::Result<Digest> {
        let are_one_block = |before: &Finished, after: &Finished| {
            before.0 + 1 == after.0 && !is_large(&before.1) && !is_large(&after.1)
        };
        let lengths: Vec<_> = results.chunk_by(are_one_block).map(<[_]>::len).collect();
        let (mut digest, mut results) = (Digest::default(), results.into_iter());
        for length in lengths {
            let (first, last) = (&results.as_slice()[0], &results.as_slice()[length - 1]);
            let lists_all = self.plan.options.results.is_some() && !self.plan.options.failed_only;
            let mut block = Block {
                places: first.0..last.0 + 1,
                jobs: first.1.number..=last.1.number,
                text: Vec::with_capacity(if lists_all { 256 * length } else { 0 }),
                errors: Vec::new(),
                large: None,
                record: Vec::new(),
            };
            // The first, the last and the count of the latest successes that no results file lists.
            let mut unlisted: Option<(u64, u64, u64)> = None;
            let list = |unlisted: Option<_>, record: &mut Vec<u8>| {
                if let Some((first, last, count)) = unlisted {
                    Line::Succeeded(first, last, count).write(record);
                }
            };
            let stride = self.plan.options.shard().count;
            for (_, result) in results.by_ref().take(length) {
                let job = result.number;
                let is_new_success = self.digest_one(result, &mut block, &mut digest)?;
                if is_new_success && self.keeps_record && !(self.has_results_file && lists_all) {
                    list(
                        unlisted.take_if(|(_, last, _)| job - *last != stride),
                        &mut block.record,
                    );
                    let (first, _, count) = unlisted.unwrap_or((job, 0, 0));
                    unlisted = Some((first, job, count + 1));
                }
            }
            list(unlisted, &mut block.record);
            digest.blocks.push(block);
        }
        Ok(digest)
    }

    /// Returns whether the job counts as a new success.
    fn digest_one(
        &self,
        result: Box<JobResult>,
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
                block.large = Some(Box::new(checked));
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
