//! The build cache: folders named by a hash of all that went into them.
//!
//! A folder is filled under a temporary name and then renamed, so it is either whole or absent.
//! A lock makes concurrent builds wait for each other instead of repeating the work.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fmt};

use anyhow::{Context as _, Result};

/// The hash of a step's inputs: `Key::new("host").with(source).with(&clang.identity)`.
#[derive(Clone)]
pub struct Key {
    kind: &'static str,
    hasher: blake3::Hasher,
}

pub struct Cache {
    root: PathBuf,
}

/// The folder's name holds the version of the layout.
const ENTRIES: &str = "build-v1";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAYS_KEPT_UNUSED: u32 = 30;

impl Key {
    pub fn new(kind: &'static str) -> Self {
        let hasher = blake3::Hasher::new();
        Self { kind, hasher }
    }

    #[must_use]
    pub fn with(mut self, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        self.hasher.update(&part.len().to_le_bytes()).update(part);
        self
    }

    #[must_use]
    pub fn with_all(self, parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let list = parts.into_iter().fold(Self::new(self.kind), Self::with);
        self.with(list.hasher.finalize().as_bytes())
    }

    /// Adds a path's name, not its contents.
    #[must_use]
    pub fn with_path(self, path: &Path) -> Self {
        self.with(path.as_os_str().as_bytes())
    }

    /// Adds a program by its size and time, which is far quicker than reading it.
    pub fn with_program(self, path: &Path) -> Result<Self> {
        let file = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
        let stamp = format!("{} {} {}", file.size(), file.mtime(), file.mtime_nsec());
        Ok(self.with(stamp))
    }

    /// Adds the running tool, for steps that it carries out itself.
    pub fn with_this_tool(self) -> Result<Self> {
        self.with_program(Path::new(crate::THIS_EXECUTABLE))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.hasher.finalize().to_hex()[..32])
    }
}

impl Cache {
    /// `$HALIOTIS_CACHE`, or `haliotis` in the user's cache folder.
    pub fn open() -> Result<Self> {
        let root = match variable("HALIOTIS_CACHE") {
            Some(root) => std::path::absolute(root)?,
            None => Self::user_folder()
                .context("there is no home folder for the cache; set HALIOTIS_CACHE")?,
        };
        Ok(Self { root })
    }

    /// The default place of the cache, which also holds the compilers that `make setup` installs.
    pub fn user_folder() -> Option<PathBuf> {
        let caches = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        Some(std::path::absolute(caches?).ok()?.join("haliotis"))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where runners keep what OpenCL drivers compile. It is swept with the rest.
    pub fn opencl_programs(&self) -> PathBuf {
        self.entries().join("opencl")
    }

    /// The folder of `key`, filled by `make` unless it exists.
    pub fn folder(&self, key: &Key, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let folder = self.place(key);
        if mark_used(&folder) {
            return Ok(folder);
        }
        let lock = self.writing(|| File::create(self.prepare(key)?.with_extension("lock")))?;
        self.writing(|| lock.lock())?;
        if !folder.is_dir() {
            let partial = self.writing(|| tempfile::tempdir_in(self.entries().join(key.kind)))?;
            make(partial.path())?;
            self.writing(|| fs::rename(partial.path(), &folder))?;
            let _ = partial.keep();
        }
        Ok(folder)
    }

    /// Reads a small record which, unlike a folder, may be replaced.
    pub fn read_record(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.place(key);
        mark_used(&path).then(|| fs::read(path).ok())?
    }

    pub fn write_record(&self, key: &Key, record: &[u8]) -> Result<()> {
        self.writing(|| {
            let path = self.prepare(key)?;
            let partial = tempfile::NamedTempFile::new_in(self.entries().join(key.kind))?;
            fs::write(&partial, record)?;
            partial.persist(path)?;
            Ok(())
        })
    }

    /// Once a day, removes what no build has used for a month.
    pub fn sweep(&self) {
        let stamp = self.entries().join("swept");
        if age(&stamp).is_some_and(|age| age < DAY) || fs::write(&stamp, "").is_err() {
            return;
        }
        let entries = walkdir::WalkDir::new(self.entries())
            .min_depth(2)
            .max_depth(2);
        let paths: Vec<_> = entries
            .into_iter()
            .flatten()
            .map(|entry| entry.into_path())
            .collect();
        for path in paths {
            if age(&path).is_some_and(|age| age > DAY * DAYS_KEPT_UNUSED) {
                // The rename keeps a half-removed folder from passing for a whole one.
                let doomed = path.with_extension("old");
                let _ = fs::rename(&path, &doomed);
                let _ = fs::remove_dir_all(&doomed).or_else(|_| fs::remove_file(&doomed));
            }
        }
    }

    fn entries(&self) -> PathBuf {
        self.root.join(ENTRIES)
    }

    fn place(&self, key: &Key) -> PathBuf {
        self.entries().join(key.kind).join(key.to_string())
    }

    fn prepare(&self, key: &Key) -> std::io::Result<PathBuf> {
        fs::create_dir_all(self.entries().join(key.kind))?;
        Ok(self.place(key))
    }

    fn writing<T>(&self, action: impl FnOnce() -> std::io::Result<T>) -> Result<T> {
        action().map_err(|error| {
            anyhow::anyhow!(
                "cannot write to the cache in {}: {error}; set HALIOTIS_CACHE to another folder",
                self.root.display()
            )
        })
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// Tells whether the entry exists, and keeps it from being swept.
fn mark_used(path: &Path) -> bool {
    let entry = File::open(path);
    entry
        .map(|entry| entry.set_modified(SystemTime::now()))
        .is_ok()
}

fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}
