//! Checks a batch's outputs before any job runs, and finds what earlier runs have done.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use haliotis_bundle::Bundle;

use super::digest::Digester;
use super::ordered_file::recover_results;
use super::record::{self, Header, History, Line, Record};
use super::save::{self, Save};
use super::table::Layout;
use super::{LATE, Outputs, RECORD, beside, lost, writing};
use crate::Plan;
use crate::coverage::Coverage;
use crate::options::Options;
use crate::plan::Work;
use crate::sources::files;

impl<'a> Outputs<'a> {
    /// Destroys nothing: that waits until the batch has started.
    pub(crate) fn prepare(
        plan: &'a Plan,
        work: &mut Work,
        program: &str,
        bundle: &[u8],
    ) -> Result<Self> {
        let options = &plan.options;
        let saves = options
            .saves
            .iter()
            .map(|option| Save::parse(option, &work.vocabulary));
        let saves = saves.collect::<Result<Vec<_>>>()?;
        let expect = work.expect.clone();
        if let Some(path) = expect.as_ref().filter(|path| !path.varies()) {
            files::read(&path.path(Default::default()), false).map_err(anyhow::Error::msg)?;
        }
        let replaced = match saves.is_empty() {
            true => None,
            false => save::check(&saves, &mut work.source, options)?,
        };
        work.note_versions(options)?;
        let record_path = options.keeps_record().then(|| record_path(options, &saves));
        let existing = replaced.or_else(|| existing_results(options));
        if let Some(path) = existing
            .as_ref()
            .filter(|_| !options.resume && !options.overwrite)
        {
            let choices = if options.is_lone() {
                ""
            } else {
                "`--resume` to finish them, or "
            };
            bail!(
                "{} already holds results; add {choices}`--overwrite` to replace them",
                path.display()
            );
        }
        let table = match &options.saved_table {
            Some(table) => Some((Layout::new(options, work)?, table.delimiter)),
            None => None,
        };
        let files = options.listing_files();
        let folders = files
            .iter()
            .chain(&record_path)
            .filter_map(|file| file.parent());
        for folder in folders.chain(options.out_dir.as_deref()) {
            fs::create_dir_all(folder).map_err(writing(folder))?;
        }
        let is_sweep = (options.count.is_some() || options.table.is_some() || options.has_sweep())
            && expect.is_none();
        let mut outputs = Self::new(Digester {
            plan,
            program: program.to_owned(),
            recipe: work.recipe.clone(),
            vocabulary: work.vocabulary.clone(),
            table,
            rows_written: Default::default(),
            coverage: Coverage::prepare(options, work, bundle)?,
            saves,
            expect,
            ok_status: options.ok_status.clone().unwrap_or_default(),
            input_versions: work.input_versions.clone(),
            expect_versions: work.expect_versions.clone(),
            lost: Default::default(),
            sameness: is_sweep.then(Default::default),
            jobs_searched: Default::default(),
            keeps_record: options.keeps_record(),
            has_results_file: options.results_file().is_some(),
        });
        if let Some(path) = record_path {
            outputs.record = Some(Record::lock(path.clone())?);
            outputs.stream = work.source.stream.clone();
            let header = header(plan, work, &outputs.digester, bundle)?;
            if options.resume {
                outputs.history = History::read(&path)?;
            }
            match (&outputs.history.header, existing) {
                (Some(_), _) => outputs.resume(&header, work, &path)?,
                (None, Some(existing)) if options.resume => bail!(
                    "{} holds results, but {} does not say of which batch; start again with `--overwrite`",
                    existing.display(),
                    path.display()
                ),
                (None, _) => outputs.new_header = Some(header),
            }
        }
        Ok(outputs)
    }

    fn resume(&mut self, header: &Header, work: &Work, path: &Path) -> Result<()> {
        let history = &mut self.history;
        let before = history.header.take().expect("the caller found a header");
        let pipe_differs = match &history.read {
            Some((size, hash)) => {
                work.source.hash_of_start(if history.length.is_some() {
                    u64::MAX
                } else {
                    *size
                })? != *hash
            }
            None => false,
        };
        let change = before
            .change(header)
            .or(pipe_differs.then_some("other inputs"))
            .or((before.shard != header.shard).then_some("another shard"))
            .or((before.outputs != header.outputs).then_some("other output options"));
        if let Some(change) = change {
            bail!(
                "cannot resume, as {} is from a batch with {change}; put that back, or start again with `--overwrite`",
                path.display()
            );
        }
        if before.inputs.is_some()
            && before.versions.is_some()
            && before.versions != header.versions
        {
            say!(
                "warning: some of the jobs' files have been touched or replaced since the batch began, though their \
                 sizes and times are the same; if their content differs, start again with `--overwrite`"
            );
        }
        if before.inputs.is_none() {
            // This run has the whole of what was a pipe.
            let (size, hash) = work.source.size_and_hash()?;
            Line::Read(size, hash).write(&mut self.record_lines);
        }
        if let Some(results) = self.digester.plan.options.results_file() {
            self.last_job = recover_results(results, history)?;
        }
        ensure!(
            history.done.len() >= history.tally.total,
            "{} lists some jobs twice; start again with `--overwrite`",
            path.display()
        );
        self.digester.lost = lost::find(&self.digester, history, path, &work.source)?;
        let table = self.digester.plan.options.saved_table.as_ref();
        if let Some((table, (layout, _))) = table
            .filter(|it| it.is_file())
            .zip(self.digester.table.as_ref())
        {
            let rows =
                table.recover(&layout.header, &history.ok_status, &mut history.tally.gaps)?;
            // A run of successes in the record spans the other shards' jobs too.
            let without_row = (&history.done - &rows).into_iter();
            (self.digester.lost).extend(without_row.filter(|&job| header.shard.holds(job)));
            self.digester.rows_written = rows;
        }
        Ok(())
    }
}

/// An output that is there already.
pub(crate) fn existing_results(options: &Options) -> Option<PathBuf> {
    let with_late = |file: PathBuf| [beside(&file, LATE), file];
    let files = options
        .listing_files()
        .into_iter()
        .filter(|file| file.exists());
    let mut files = files.flat_map(with_late).rev();
    let is_used = |folder: &&Path| {
        fs::read_dir(folder).is_ok_and(|entries| {
            entries
                .flatten()
                .any(|entry| entry.file_name() != ".resume")
        })
    };
    let file =
        files.find(|path| fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0));
    file.or(options
        .out_dir
        .as_deref()
        .filter(is_used)
        .map(Path::to_owned))
}

/// The record lies beside or inside what it speaks for, so that the two are removed together.
fn record_path(options: &Options, saves: &[Save]) -> PathBuf {
    match (
        options.results_file().or(options.table_file()),
        &options.out_dir,
        options.joblog_file(),
    ) {
        (Some(file), ..) | (_, None, Some(file)) => beside(file, RECORD),
        (_, Some(folder), _) => folder.join(format!(".{RECORD}")),
        _ => {
            let hash =
                blake3::hash(format!("{:?} {}", options.saves, options.shard().index).as_bytes())
                    .to_hex();
            saves[0]
                .path
                .fixed_folder()
                .join(format!(".{}.{RECORD}", &hash[..16]))
        }
    }
}

fn header(plan: &Plan, work: &Work, digester: &Digester, bundle: &[u8]) -> Result<Header> {
    let Plan { settings, options } = plan;
    let mut hasher = blake3::Hasher::new();
    let mut text = format!(
        "{:?}",
        (
            [
                options.seed,
                options.memory,
                options.stack,
                options.max_output,
                options.fuel
            ],
            (
                &options.arguments,
                &options.environment,
                &options.argv0,
                &options.expect
            ),
            (
                options.failed_only,
                options.delimiter,
                work.recipe.input as u8
            ),
        )
    );
    for file in &settings.files {
        write!(
            text,
            "{:?} {} {}",
            file.name,
            file.mode,
            blake3::hash(&file.content)
        )?;
    }
    // The batches of releases without these options keep their hashes.
    if options.has_sweep() {
        write!(
            text,
            "{:?}",
            (
                &options.grids,
                options.sample,
                &options.ranges,
                options.repeat
            )
        )?;
    }
    if !options.extractors.is_empty() {
        write!(text, "{:?}", options.extractors)?;
    }
    hasher.update(text.as_bytes());
    work.recipe.stamp(&mut hasher);
    let mut inputs = work.source.fingerprint()?;
    let per_job: Vec<_> = work.recipe.own_paths().chain(&digester.expect).collect();
    if let Some(inputs) = inputs.as_mut().filter(|_| !per_job.is_empty()) {
        let mut hasher = blake3::Hasher::new();
        for entry in work.source.entries(&options.only())? {
            per_job
                .iter()
                .for_each(|path| files::stamp(&path.fill(entry.values()), &mut hasher));
        }
        write!(inputs, " {}", hasher.finalize())?;
    }
    let mut places = format!(
        "{:?}",
        (
            options.results.is_some(),
            &options.out_dir,
            &options.joblog,
            &options.saves
        )
    );
    if let Some(table) = &options.saved_table {
        write!(places, "{:?}", table.path)?;
    }
    let identity = Bundle::from_bytes(bundle)?.identity();
    Ok(Header {
        format: record::FORMAT,
        program: identity.hash,
        aliases: identity.aliases,
        options: hasher.finalize().to_string(),
        inputs,
        outputs: blake3::hash(places.as_bytes()).to_string(),
        shard: options.shard(),
        only: options.only(),
        ok_status: digester.ok_status.clone(),
        versions: Some(work.input_versions.total ^ work.expect_versions.total.rotate_left(1)),
    })
}
