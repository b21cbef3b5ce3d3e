//! Reads the files of `--file` and `--template`.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};
use haliotis_runner::{File, INPUT_LIMIT};
use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use super::sources::files;

/// The two halves of `PATH[=NAME]`. A path that exists as typed is never split.
pub(crate) fn split(option: &OsStr) -> (&[u8], &[u8]) {
    let text = option.as_bytes();
    let at = memchr::memrchr(b'=', text).filter(|_| !Path::new(option).exists());
    at.map_or((text, text), |at| (&text[..at], &text[at + 1..]))
}

/// Whether a `--file` names a different file for each job.
pub(crate) fn is_per_job(option: &OsStr) -> bool {
    let (root, _) = split(option);
    root.contains(&b'{') && !files::path(root).exists()
}

/// Adds a file, or a folder with all that it holds but the batch's own `outputs`.
pub(crate) fn add(
    option: &OsStr,
    is_output: impl Fn(&Path) -> bool,
    shared: &mut Vec<File>,
) -> Result<()> {
    let (root, name) = split(option);
    let (root, name) = (files::path(root), files::path(name));
    let mut total: u64 = shared.iter().map(|file| file.content.len() as u64).sum();
    let walk = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_output(entry.path())) {
        let entry = entry.with_context(|| format!("cannot read `--file {}`", option.display()))?;
        let metadata = entry
            .metadata()
            .with_context(|| format!("cannot read {}", entry.path().display()))?;
        let name = name.join(entry.path().strip_prefix(root)?);
        let mut file = File::new(name.into_os_string().into_vec(), []);
        if metadata.is_file() || metadata.is_dir() {
            file.mode = metadata.mode();
        }
        if !metadata.is_dir() {
            total += metadata.len();
            ensure!(
                total <= INPUT_LIMIT,
                "the files of `--file` are larger than the limit of 1 GiB; share fewer"
            );
            file.content =
                files::read(entry.path(), entry.depth() == 0).map_err(|reason| anyhow!(reason))?;
        }
        shared.push(file);
    }
    Ok(())
}
