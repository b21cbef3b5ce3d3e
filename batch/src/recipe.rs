//! Makes a job from an entry of its source.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context as _, Result, anyhow, ensure};
use haliotis_runner::{File, Job};

use super::options::Options;
use super::placeholders::{Template, Values, Vocabulary};
use super::replicates::SEEDS;
use super::shared;
use super::sources::{Source, SourceEntry, files};

#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub arguments: Vec<Template>,
    environment: Vec<Template>,
    /// The names and contents of `--template`.
    templates: Vec<(Template, Template)>,
    /// The names in the job, and the paths on the host, of each `--file` with placeholders.
    own_files: Vec<(Template, Template)>,
    pub input: Input,
}

/// How a job gets its entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Input {
    Nothing,
    Line,
    FileOnStdin,
    FileByName,
    /// The entry is the standard input, as it stands.
    Bytes,
}

impl Recipe {
    pub(crate) fn new(options: &Options, source: &Source, vocabulary: &Vocabulary) -> Result<Self> {
        let parse = |texts: &[OsString]| -> Result<Vec<_>> {
            texts
                .iter()
                .map(|text| vocabulary.parse(text.as_bytes()))
                .collect()
        };
        let arguments = parse(&options.arguments)?;
        let templates = options.templates.iter().map(|option| {
            let (path, name) = shared::split(option);
            let path = files::path(path);
            let content = files::read(path, true).map_err(|reason| anyhow!(reason))?;
            let content = vocabulary
                .parse_content(&content)
                .with_context(|| format!("in {}", path.display()))?;
            Ok((vocabulary.parse(name)?, content))
        });
        let own_files = options
            .files
            .iter()
            .filter(|option| shared::is_per_job(option))
            .map(|option| {
                let (path, name) = shared::split(option);
                let path = vocabulary.parse(path)?;
                ensure!(
                    path.varies() || path.path(Values::default()).exists(),
                    "cannot read `--file {}`: there is no such file",
                    option.display()
                );
                Ok((vocabulary.parse(name)?, path))
            });
        Ok(Self {
            environment: parse(&options.environment)?,
            templates: templates.collect::<Result<_>>()?,
            own_files: own_files.collect::<Result<_>>()?,
            input: match (
                source.has_files(),
                arguments.iter().any(Template::names_input),
            ) {
                (true, true) => Input::FileByName,
                (true, false) => Input::FileOnStdin,
                (false, _) if options.lines.is_some() => Input::Line,
                (false, _)
                    if options
                        .given
                        .as_ref()
                        .is_some_and(|given| given.columns.is_empty()) =>
                {
                    Input::Bytes
                }
                (false, _) => Input::Nothing,
            },
            arguments,
        })
    }

    /// All the text that is filled in for a job.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &Template> {
        let pairs = self
            .templates
            .iter()
            .chain(&self.own_files)
            .flat_map(|(name, content)| [name, content]);
        pairs.chain(&self.arguments).chain(&self.environment)
    }

    /// Whether the jobs of `--count` have no files, and differ only where their texts spell the number.
    pub(crate) fn only_spells_number(&self) -> bool {
        let has_files = !self.templates.is_empty() || !self.own_files.is_empty();
        !has_files && !self.texts().any(Template::computes_with_number)
    }

    /// Fails for a job whose `{#seed}` would be that of an earlier one.
    pub(crate) fn check_seed(&self, job: u64) -> Result<(), String> {
        if job > SEEDS && self.texts().any(Template::uses_seed) {
            return Err(format!(
                "{{#seed}} has values for {SEEDS} jobs only; run several batches, each with its own `--seed`"
            ));
        }
        Ok(())
    }

    /// The names of the files that only this job sees.
    pub(crate) fn own_names(&self, job: Values) -> impl Iterator<Item = Vec<u8>> {
        let files = self.templates.iter().chain(&self.own_files);
        let input = (self.input == Input::FileByName).then(|| job.input.to_vec());
        files.map(move |(name, _)| name.fill(job)).chain(input)
    }

    /// Adds the files that jobs are given to a hash that tells whether they have changed.
    pub(crate) fn stamp(&self, hasher: &mut blake3::Hasher) {
        for (name, content) in self.templates.iter().chain(&self.own_files) {
            hasher.update(&name.as_typed).update(&[0]);
            hasher.update(blake3::hash(&content.as_typed).as_bytes());
        }
    }

    /// The files on the host that a job reads beside its input.
    pub(crate) fn own_paths(&self) -> impl Iterator<Item = &Template> {
        self.own_files.iter().map(|(_, path)| path)
    }

    /// Writes the entry's job over an earlier one. The entry gets that one's label and row in return.
    pub(crate) fn make(&self, job: &mut Job, entry: &mut SourceEntry) {
        job.number = entry.number;
        job.stdin.clear();
        job.files.clear();
        job.unreadable = self.fill(job, entry).err();
        std::mem::swap(&mut job.label, &mut entry.label);
        std::mem::swap(&mut job.note, &mut entry.row);
    }

    fn fill(&self, job: &mut Job, entry: &SourceEntry) -> Result<(), String> {
        self.check_seed(entry.number)?;
        let values = entry.values();
        for (templates, texts) in [
            (&self.arguments, &mut job.arguments),
            (&self.environment, &mut job.environment),
        ] {
            texts.resize(templates.len(), Vec::new());
            for (template, text) in templates.iter().zip(texts) {
                template.fill_into(values, text);
            }
        }
        let content = || files::read(files::path(&entry.label), entry.is_named);
        match self.input {
            Input::Nothing => {}
            Input::Line => {
                job.stdin.reserve(entry.label.len() + 1);
                job.stdin.extend_from_slice(&entry.label);
                job.stdin.push(b'\n');
            }
            Input::Bytes => job.stdin.extend_from_slice(&entry.label),
            Input::FileOnStdin => job.stdin = content()?,
            Input::FileByName => job.files.push(File::new(entry.label.clone(), content()?)),
        }
        for (name, path) in &self.own_files {
            job.files.push(File::new(
                name.fill(values),
                files::read(&path.path(values), false)?,
            ));
        }
        for (name, content) in &self.templates {
            job.files
                .push(File::new(name.fill(values), content.fill(values)));
        }
        Ok(())
    }
}
