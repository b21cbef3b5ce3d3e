//! Keeps one output of each job under a name of the user's choice: `--save`.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use haliotis_runner::JobResult;

use super::lost::Kept;
use super::writing;
use crate::job_output::JobOutput;
use crate::options::Options;
use crate::placeholders::{Template, Values, Vocabulary};
use crate::selection::Only;
use crate::sources::{Source, SourceEntry, files};

#[derive(Debug)]
pub(super) struct Save {
    what: JobOutput,
    pub path: Template,
}

impl Save {
    pub(super) fn parse(option: &OsStr, vocabulary: &Vocabulary) -> Result<Self> {
        let text = option.as_bytes();
        let at = memchr::memchr(b'=', text)
            .filter(|&at| at > 0 && at + 1 < text.len() && !text.ends_with(b"/"));
        let at = at.with_context(|| {
            format!(
                "`--save {}` is not WHAT=PATH; write it as in stdout=out/{{/}}.txt",
                option.display()
            )
        })?;
        Ok(Self {
            what: JobOutput::parse(&text[..at], vocabulary)?,
            path: vocabulary.parse(&text[at + 1..])?,
        })
    }

    pub(super) fn keeps_a_file(&self) -> bool {
        self.what.is_file()
    }

    /// Returns the name of the file to be saved, if the job did not write it.
    pub(super) fn keep(&self, result: &JobResult, kept: &mut Kept) -> io::Result<Option<Vec<u8>>> {
        let content = match self.what.of(result) {
            Ok(content) => content,
            Err(name) => return Ok(Some(name)),
        };
        let path = self.path.path(Values::of(result));
        let partial = partial_name(&path);
        let written = match fs::write(&partial, content) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                fs::create_dir_all(path.with_file_name(""))
                    .and_then(|()| fs::write(&partial, content))
            }
            written => written,
        };
        written
            .and_then(|()| fs::rename(&partial, &path))
            .map_err(|error| {
                let _ = fs::remove_file(&partial);
                writing(&path)(error)
            })?;
        kept.add(content.len() as u64);
        Ok(None)
    }
}

/// Where a file is written before it takes its place. The name is the same in every run, so a
/// resumed batch leaves none behind.
pub(super) fn partial_name(path: &Path) -> PathBuf {
    let hash = blake3::hash(path.file_name().unwrap_or_default().as_bytes()).to_hex();
    path.with_file_name(format!(".{}.partial", &hash[..16]))
}

/// Refuses names that collide with each other or with inputs, over all shards. Returns a file
/// that this runner would replace.
pub(super) fn check(
    saves: &[Save],
    source: &mut Source,
    options: &Options,
) -> Result<Option<PathBuf>> {
    let names = files::PathHasher::new()?;
    let hash = |path: &Path| names.hash(path);
    let targets = |entry: &SourceEntry| {
        saves
            .iter()
            .map(|save| save.path.path(entry.values()))
            .collect::<Vec<_>>()
    };
    let has_files = source.has_files();
    if has_files && (options.resume || options.overwrite) {
        // What an earlier run saved among the inputs is not an input.
        source.drop_companions(&saves.iter().map(|save| &save.path).collect::<Vec<_>>())?;
    }
    let (only, shard) = (options.only(), options.shard());
    let outputs = options.output_paths();
    let mut hashes: Vec<_> = outputs.iter().map(|path| hash(path)).collect();
    let mut existing = None;
    for entry in source.entries(&only)? {
        for path in targets(&entry) {
            hashes.push(hash(&path));
            match fs::symlink_metadata(&path).map(|file| file.file_type()) {
                Ok(kind) if kind.is_file() || kind.is_symlink() && path.is_file() => {
                    existing = existing.or(shard.holds(entry.number).then_some(path));
                }
                Err(error) if error.kind() == ErrorKind::NotFound && path.file_name().is_some() => {
                }
                _ => bail!(
                    "job {} cannot be saved as {path:?}, which is no place for a file; change `--save`",
                    entry.number
                ),
            }
        }
    }
    hashes.sort_unstable();
    if let Some(pair) = hashes.windows(2).find(|pair| pair[0] == pair[1]) {
        let saved = source.entries(&only)?.flat_map(|entry| {
            let job = format!(
                "job {} ({})",
                entry.number,
                super::json::readable(&entry.label)
            );
            targets(&entry)
                .into_iter()
                .map(move |path| (job.clone(), path))
        });
        let others = outputs
            .iter()
            .map(|path| ("another output".to_owned(), path.clone()));
        let owners: Vec<_> = others
            .chain(saved)
            .filter(|(_, path)| hash(path) == pair[0])
            .take(2)
            .collect();
        if let [(first, _), (second, path)] = &owners[..] {
            bail!(
                "{first} and {second} would both be saved as {}; put {{}} or {{#}} in the name",
                path.display()
            );
        }
    }
    for entry in source.entries(&Only::all())?.take_while(|_| has_files) {
        let input = files::path(&entry.label);
        ensure!(
            hashes.binary_search(&hash(input)).is_err(),
            "`--save` would replace the input {}; save elsewhere, or add `--resume` or `--overwrite` if an earlier run saved it",
            input.display()
        );
    }
    source.check()?;
    Ok(existing)
}
