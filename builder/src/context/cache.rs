//! The build cache: folders named by a hash of all that went into them.
//!
//! A folder is filled under a temporary name and then renamed, so no build sees it half made.
//! A lock makes concurrent builds wait for each other instead of repeating the work.
//!
//! Every entry holds a checksum of its contents, and one that does not match it is made again.
//! Sizes and times would not do, since a power cut can leave a file's blocks zero and keep both.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};
use haliotis_runner::cache::{self, ENTRIES};
use rustix::fs::{FlockOperation, flock};

/// The hash of a step's inputs: `Key::new("host").with(source).with(&clang.identity)`.
#[derive(Clone)]
pub struct Key {
    kind: &'static str,
    hasher: blake3::Hasher,
}

pub struct Cache {
    root: PathBuf,
}

/// Goes into every key, so that versions which write entries differently can share the cache.
const ENTRY_FORMAT: &[u8] = b"with checksums";
/// The file in each folder that holds the checksum of the others. A record starts with its own.
const CHECKSUM: &str = ".checksum";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAYS_KEPT_UNUSED: u32 = 30;

impl Key {
    pub fn new(kind: &'static str) -> Self {
        let hasher = blake3::Hasher::new();
        Self { kind, hasher }.with(ENTRY_FORMAT)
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
        self.with_program(
            crate::HOST_LIBRARY
                .get()
                .map_or(Path::new(crate::THIS_EXECUTABLE), PathBuf::as_path),
        )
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
        let root =
            cache::folder().context("there is no home folder for the cache; set HALIOTIS_CACHE")?;
        Ok(Self { root })
    }

    /// The default place of the cache, which also holds the compilers that `make setup` installs.
    pub fn user_folder() -> Option<PathBuf> {
        cache::default_folder()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of `key`, filled by `make` unless it exists and is intact. Nothing may change
    /// the folder afterwards.
    pub fn folder(&self, key: &Key, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let folder = self.place(key);
        if mark_used(&folder) && is_intact(&folder) {
            return Ok(folder);
        }
        let lock = self.writing(|| File::create(self.prepare(key)?.with_extension("lock")))?;
        self.writing(|| Ok(flock(&lock, FlockOperation::LockExclusive)?))?;
        if is_intact(&folder) {
            return Ok(folder);
        }
        let temporary = || tempfile::tempdir_in(self.entries().join(key.kind));
        let partial = self.writing(temporary)?;
        make(partial.path())?;
        self.writing(|| {
            let checksum = checksum_of(partial.path())?;
            fs::write(partial.path().join(CHECKSUM), checksum.as_bytes())?;
            // A damaged folder stays until now, since another build may be using its good files.
            let discarded = folder.exists().then(temporary).transpose()?;
            if let Some(discarded) = &discarded {
                fs::rename(&folder, discarded.path().join("damaged"))?;
            }
            fs::rename(partial.path(), &folder)
        })?;
        let _ = partial.keep();
        Ok(folder)
    }

    /// Whether there is a folder of `key`. It may yet turn out to be damaged.
    pub fn has_folder(&self, key: &Key) -> bool {
        self.place(key).is_dir()
    }

    /// Reads a small record which, unlike a folder, may be replaced. A damaged one is absent.
    pub fn read_record(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.place(key);
        let bytes = mark_used(&path).then(|| fs::read(path).ok())??;
        let (checksum, record) = bytes.split_first_chunk()?;
        (blake3::hash(record) == *checksum).then(|| record.to_vec())
    }

    pub fn write_record(&self, key: &Key, record: &[u8]) -> Result<()> {
        self.writing(|| {
            let path = self.prepare(key)?;
            let partial = tempfile::NamedTempFile::new_in(self.entries().join(key.kind))?;
            fs::write(&partial, [blake3::hash(record).as_bytes(), record].concat())?;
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

    fn prepare(&self, key: &Key) -> io::Result<PathBuf> {
        fs::create_dir_all(self.entries().join(key.kind))?;
        Ok(self.place(key))
    }

    fn writing<T>(&self, action: impl FnOnce() -> io::Result<T>) -> Result<T> {
        action().map_err(|error| {
            anyhow::anyhow!(
                "cannot write to the cache in {}: {error}; set HALIOTIS_CACHE to another folder",
                self.root.display()
            )
        })
    }
}

/// Tells whether the entry exists, and keeps it from being swept.
fn mark_used(path: &Path) -> bool {
    let entry = File::open(path);
    entry
        .map(|entry| entry.set_modified(SystemTime::now()))
        .is_ok()
}

fn is_intact(folder: &Path) -> bool {
    fs::read(folder.join(CHECKSUM))
        .is_ok_and(|stored| checksum_of(folder).is_ok_and(|actual| actual == *stored))
}

/// A hash of the names and contents of all the files below a folder.
fn checksum_of(folder: &Path) -> io::Result<blake3::Hash> {
    let (mut all, mut contents) = (Key::new("checksum"), Vec::new());
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        if entry.file_type().is_file() && name != Path::new(CHECKSUM) {
            contents.clear();
            File::open(entry.path())?.read_to_end(&mut contents)?;
            all = all.with_path(name).with(blake3::hash(&contents).as_bytes());
        }
    }
    Ok(all.hasher.finalize())
}

fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    const TEXT: &[u8] = b"what a step made";
    const DAMAGES: [fn(&Path); 4] = [
        |path| fs::remove_file(path).unwrap(),
        |path| fs::write(path, "").unwrap(),
        |path| {
            let bytes = fs::read(path).unwrap();
            fs::write(path, &bytes[..bytes.len() - 1]).unwrap();
        },
        |path| {
            let before = fs::metadata(path).unwrap();
            fs::write(path, vec![0; before.len() as usize]).unwrap();
            let file = File::open(path).unwrap();
            file.set_modified(before.modified().unwrap()).unwrap();
        },
    ];

    #[test]
    fn a_damaged_folder_is_made_again_by_one_of_the_builds_that_need_it() {
        let root = tempfile::tempdir().unwrap();
        let (cache, key) = (
            Cache {
                root: root.path().into(),
            },
            Key::new("step"),
        );
        let times_made = AtomicUsize::new(0);
        let build = || {
            let folder = cache.folder(&key, |folder| {
                times_made.fetch_add(1, Ordering::Relaxed);
                fs::create_dir(folder.join("below"))?;
                Ok(fs::write(folder.join("below/file"), TEXT)?)
            });
            assert_eq!(fs::read(folder.unwrap().join("below/file")).unwrap(), TEXT);
        };
        build();
        for name in ["below/file", CHECKSUM] {
            for damage in DAMAGES {
                times_made.store(0, Ordering::Relaxed);
                damage(&cache.place(&key).join(name));
                std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(build))));
                assert_eq!(times_made.load(Ordering::Relaxed), 1);
            }
        }
        // Only the entry and its lock are left.
        assert_eq!(
            fs::read_dir(cache.entries().join("step")).unwrap().count(),
            2
        );
    }

    #[test]
    fn a_damaged_record_is_absent() {
        let root = tempfile::tempdir().unwrap();
        let (cache, key) = (
            Cache {
                root: root.path().into(),
            },
            Key::new("record"),
        );
        for record in [TEXT, b""] {
            for damage in DAMAGES {
                cache.write_record(&key, record).unwrap();
                assert_eq!(cache.read_record(&key).as_deref(), Some(record));
                damage(&cache.place(&key));
                assert_eq!(cache.read_record(&key), None);
            }
        }
    }
}
