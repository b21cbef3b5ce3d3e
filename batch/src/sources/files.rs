//! Finds and reads the files that are jobs' inputs.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use haliotis_runner::INPUT_LIMIT;
use walkdir::WalkDir;

use super::stored::{Stored, spool};

/// In a listing, this byte stands before each name.
const NAMED: u8 = b'n';
const FOUND: u8 = b'f';

/// Gives every spelling of a path the same hash, as long as it goes through no link. The hashes are
/// wide enough to stand for the paths.
pub(crate) struct PathHasher {
    here: PathBuf,
}

impl PathHasher {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self {
            here: std::env::current_dir()?,
        })
    }

    pub(crate) fn hash(&self, path: &Path) -> [u8; 12] {
        let mut absolute = self.here.clone();
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(absolute.pop()),
                part => absolute.push(part),
            }
        }
        let hash = blake3::hash(absolute.as_os_str().as_bytes());
        std::array::from_fn(|index| hash.as_bytes()[index])
    }
}

pub(crate) fn path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

/// The files at and below a path: sorted, without dot-files, and without the batch's own outputs.
/// What cannot be read is listed too, to fail as a job. The flag is set if the user named the file.
pub(super) fn walk(
    root: Vec<u8>,
    outputs: &HashSet<PathBuf>,
) -> impl Iterator<Item = (Vec<u8>, bool)> + use<> {
    let root = path(&root).to_owned();
    let outputs = outputs.clone();
    let walk = WalkDir::new(&root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let visible = walk.filter_entry(move |entry| {
        let is_output = || {
            outputs
                .iter()
                .any(|output| output.file_name() == Some(entry.file_name()))
                && fs::canonicalize(entry.path()).is_ok_and(|path| outputs.contains(&path))
        };
        entry.depth() == 0 || !(entry.file_name().as_bytes().starts_with(b".") || is_output())
    });
    visible.filter_map(move |entry| {
        let (path, depth) = match &entry {
            Ok(entry) if entry.file_type().is_dir() => return None,
            Ok(entry) => (entry.path(), entry.depth()),
            Err(error) => (error.path().unwrap_or(&root), error.depth()),
        };
        Some((path.as_os_str().as_bytes().to_vec(), depth == 0))
    })
}

/// Stores a list of files, so that those which appear while the batch runs are not inputs.
pub(super) fn store(
    names: impl Iterator<Item = io::Result<(Vec<u8>, bool)>>,
) -> io::Result<Stored> {
    let mut listing = BufWriter::new(spool());
    for name in names {
        let (name, is_named) = name?;
        listing.write_all(&[&[if is_named { NAMED } else { FOUND }], &name[..], &[0]].concat())?;
    }
    Ok(Stored::of(
        listing
            .into_inner()
            .map_err(|failure| failure.into_error())?,
    ))
}

pub(super) fn listed(mut record: Vec<u8>) -> (Vec<u8>, bool) {
    let is_named = record.remove(0) == NAMED;
    (record, is_named)
}

/// Adds a file's name, size and time to a hash that tells whether it has changed.
pub(crate) fn stamp(name: &[u8], hasher: &mut blake3::Hasher) {
    let metadata = fs::metadata(path(name)).ok().filter(fs::Metadata::is_file);
    let facts = metadata.map_or([-1; 3], |file| {
        [file.size() as i64, file.mtime(), file.mtime_nsec()]
    });
    hasher
        .update(name)
        .update(&[0])
        .update(facts.map(i64::to_le_bytes).as_flattened());
}

/// What changes when a regular file is written to or replaced, even if its time is then set back.
pub(crate) fn version(metadata: io::Result<fs::Metadata>) -> Option<[i64; 6]> {
    let file = metadata.ok().filter(fs::Metadata::is_file)?;
    Some([
        file.ino() as i64,
        file.size() as i64,
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec(),
    ])
}

/// Fails if the file is written to while `read` runs, which would mix old and new content.
pub(super) fn while_unchanged<Content>(
    file: &File,
    read: impl FnOnce(&File) -> io::Result<Content>,
) -> io::Result<Content> {
    let before = version(file.metadata());
    let content = read(file)?;
    if version(file.metadata()) != before {
        return Err(io::Error::other(
            "it changed while it was read; wait until it has been written",
        ));
    }
    Ok(content)
}

/// A pipe or a device that was only found in a folder might never end, so it is not opened.
pub(crate) fn read(path: &Path, is_named: bool) -> Result<Vec<u8>, String> {
    let read = || {
        let metadata = fs::metadata(path)?;
        if !is_named && !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut content = Vec::new();
        if metadata.len() <= INPUT_LIMIT {
            content.reserve_exact(metadata.len() as usize + 1);
            while_unchanged(&File::open(path)?, |file| {
                file.take(INPUT_LIMIT + 1).read_to_end(&mut content)
            })?;
        }
        if metadata.len().max(content.len() as u64) > INPUT_LIMIT {
            return Err(io::Error::other("it is larger than the limit of 1 GiB"));
        }
        Ok(content)
    };
    read().map_err(|error| format!("cannot read {}: {error}", path.display()))
}
