//! Runs clang on a source file, unless nothing that it read last time has changed.
//!
//! The cache holds two records for each run: the list of files that it depended on, and its
//! output, under a key made from those files' contents. The list also names the files whose
//! absence mattered, since a new header can hide one that lies later on the include path.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::context::{Context, Key, Toolchain};

pub struct Tracker<'a> {
    context: &'a Context,
    toolchain: &'a Toolchain,
    started: SystemTime,
    files: Mutex<HashMap<PathBuf, State>>,
}

pub struct Product {
    pub bytes: Vec<u8>,
    /// Changes with any file that was read, even where `bytes` does not.
    pub key: Key,
    /// The source, and then all that it included, as clang named them.
    pub read: Vec<PathBuf>,
}

/// What clang printed when it failed.
pub struct Rejection(pub String);

#[derive(Clone, Copy)]
enum State {
    Absent,
    Holds(blake3::Hash),
    /// It changed during the build, or it asks whether headers exist that it may not include.
    Uncertain,
}

const SEARCH_FLAGS: &[&str] = &["-I", "-isystem", "-iquote", "-idirafter"];

impl<'a> Tracker<'a> {
    pub fn new(context: &'a Context) -> Result<Self> {
        Ok(Self {
            context,
            toolchain: context.toolchain()?,
            started: SystemTime::now(),
            files: Mutex::default(),
        })
    }

    /// The output of `clang ARGUMENTS` in `directory`. The same arguments in another directory
    /// share its records if they have the same `scope`.
    pub fn clang(
        &self,
        scope: &Path,
        directory: &Path,
        arguments: &[OsString],
    ) -> Result<Result<Product, Rejection>> {
        let (cache, toolchain) = (&self.context.cache, self.toolchain);
        let run = |kind| {
            let arguments = arguments.iter().map(|argument| argument.as_bytes());
            Key::new(kind)
                .with(&toolchain.clang.identity)
                .with_path(scope)
                .with_all(arguments)
        };
        if let Some(list) = cache.read_record(&run("inputs")) {
            let read = list
                .split(|&byte| byte == 0)
                .map(|name| OsStr::from_bytes(name).into());
            let read: Vec<PathBuf> = read.collect();
            if let Some(key) = self.key_of(run("output"), directory, arguments, &read)
                && let Some(bytes) = cache.read_record(&key)
            {
                return Ok(Ok(Product { bytes, key, read }));
            }
        }

        let scratch = tempfile::tempdir()?;
        let (product, rule) = (scratch.path().join("product"), scratch.path().join("rule"));
        let mut clang = toolchain.clang.command();
        clang
            .current_dir(directory)
            .args(arguments)
            .arg("-o")
            .arg(&product);
        clang
            .args(["-fcolor-diagnostics", "-MD", "-MT", "product", "-MF"])
            .arg(&rule);
        let output = self.context.capture(&mut clang)?;
        if !output.status.success() {
            return Ok(Err(Rejection(
                String::from_utf8_lossy(&output.stderr).into_owned(),
            )));
        }
        let (bytes, read) = (fs::read(product)?, prerequisites(&fs::read(rule)?));
        let Some(key) = self.key_of(run("output"), directory, arguments, &read) else {
            let sources = read
                .iter()
                .map(|path| fs::read(directory.join(path)).unwrap_or_default());
            let key = run("output").with(&bytes).with_all(sources);
            return Ok(Ok(Product { bytes, key, read }));
        };
        let names: Vec<&[u8]> = read
            .iter()
            .map(|path| path.as_os_str().as_bytes())
            .collect();
        cache.write_record(&key, &bytes)?;
        cache.write_record(&run("inputs"), &names.join(&0))?;
        Ok(Ok(Product { bytes, key, read }))
    }

    /// Extends `key` by the present state of the files, unless that state is in doubt.
    fn key_of(
        &self,
        mut key: Key,
        directory: &Path,
        arguments: &[OsString],
        read: &[PathBuf],
    ) -> Option<Key> {
        for path in read {
            let State::Holds(hash) = self.state(directory.join(path)) else {
                return None;
            };
            key = key.with_path(path).with(hash.as_bytes());
        }
        for path in rivals(arguments, read) {
            if !matches!(self.state(directory.join(&path)), State::Absent) {
                key = key.with_path(&path);
            }
        }
        Some(key)
    }

    fn state(&self, path: PathBuf) -> State {
        let files = || self.files.lock().expect("no thread panics with the lock");
        if let Some(&known) = files().get(&path) {
            return known;
        }
        let state = match (fs::read(&path), fs::metadata(&path)) {
            (Ok(bytes), Ok(file)) => {
                let since_1970 = Duration::new(file.ctime() as u64, file.ctime_nsec() as u32);
                let is_ours = path.starts_with(&self.toolchain.clang_headers)
                    || path.starts_with(self.context.cache.root());
                let probes = || memchr::memmem::find(&bytes, b"__has_include").is_some();
                if !is_ours && (SystemTime::UNIX_EPOCH + since_1970 > self.started || probes()) {
                    State::Uncertain
                } else {
                    State::Holds(blake3::hash(&bytes))
                }
            }
            _ => State::Absent,
        };
        files().insert(path, state);
        state
    }
}

/// Every path at which a file might have been found in place of one that was read.
fn rivals(arguments: &[OsString], read: &[PathBuf]) -> BTreeSet<PathBuf> {
    // Clang drops the `./` from the names that it lists.
    let plain = |path: &Path| path.strip_prefix(".").unwrap_or(path).to_owned();
    let searched = arguments
        .windows(2)
        .filter(|pair| SEARCH_FLAGS.iter().any(|flag| pair[0] == *flag));
    let searched: Vec<PathBuf> = searched.map(|pair| plain(pair[1].as_ref())).collect();
    let names: BTreeSet<&Path> = read
        .iter()
        .flat_map(|path| {
            searched
                .iter()
                .filter_map(|folder| path.strip_prefix(folder).ok())
        })
        .filter(|name| name.is_relative())
        .collect();
    // A name in quotes is first looked for beside the file that includes it.
    let beside = read.iter().filter_map(|path| path.parent());
    let folders: BTreeSet<&Path> = beside
        .chain(searched.iter().map(PathBuf::as_path))
        .collect();
    folders
        .iter()
        .flat_map(|folder| names.iter().map(|name| folder.join(name)))
        .collect()
}

/// The file names of a make rule, as clang escapes them.
fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let mut names = vec![Vec::new()];
    let mut rest = rule.strip_prefix(b"product:").unwrap_or(rule);
    loop {
        rest = match rest {
            [] => break,
            [b'\\', b'\n', rest @ ..] | [b' ' | b'\n', rest @ ..] => {
                names.push(Vec::new());
                rest
            }
            [b'\\', byte @ (b' ' | b'#'), rest @ ..]
            | [b'$', byte @ b'$', rest @ ..]
            | [byte, rest @ ..] => {
                names
                    .last_mut()
                    .expect("there is always a name")
                    .push(*byte);
                rest
            }
        };
    }
    names.retain(|name| !name.is_empty());
    names
        .into_iter()
        .map(|name| OsString::from_vec(name).into())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_make_rule_gives_its_unescaped_names() {
        let names = prerequisites(b"product: my\\ main.c a$$b.h \\\n  /x/\\#c.h\n");
        assert_eq!(names, ["my main.c", "a$b.h", "/x/#c.h"].map(PathBuf::from));
    }

    #[test]
    fn a_header_has_rivals_beside_the_source_and_in_every_searched_folder() {
        let arguments = ["-I", "./first", "-I", "second"].map(OsString::from);
        let rivals = rivals(&arguments, &["src/main.c".into(), "second/sys/a.h".into()]);
        assert!(rivals.contains(Path::new("first/sys/a.h")));
        assert!(rivals.contains(Path::new("src/sys/a.h")));
    }
}
