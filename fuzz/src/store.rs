//! The folders of the corpus and of the crashes. Each file is written at once and in one step, so
//! a run that is killed loses nothing.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use walkdir::WalkDir;

use crate::Options;

/// All inputs are shared with every job.
const MOST_BYTES: u64 = 512 << 20;
/// The folder of inputs in the output of one instance of AFL++.
const QUEUE: &str = "queue";

pub(crate) struct Store {
    corpora: Vec<PathBuf>,
    crashes: PathBuf,
}

impl Store {
    pub(crate) fn open(options: &Options) -> Result<Self> {
        let first = &options.corpora[0];
        fs::create_dir_all(first)
            .with_context(|| format!("cannot use {} as a folder", first.display()))?;
        Ok(Self {
            corpora: options.corpora.clone(),
            crashes: options.crashes.clone(),
        })
    }

    pub(crate) fn inputs(&self) -> Result<Vec<Vec<u8>>> {
        let folders = self.corpora.iter().map(|folder| files_in(folder));
        Ok(folders.collect::<Result<Vec<_>>>()?.concat())
    }

    pub(crate) fn crashes(&self) -> Result<Vec<Vec<u8>>> {
        match self.crashes.exists() {
            true => files_in(&self.crashes),
            false => Ok(Vec::new()),
        }
    }

    pub(crate) fn save_input(&self, input: &[u8]) -> Result<()> {
        save(&self.corpora[0], "", input).map(drop)
    }

    pub(crate) fn save_crash(&self, kind: &str, input: &[u8]) -> Result<PathBuf> {
        let name: String = kind
            .chars()
            .filter(|&it| it.is_ascii_alphanumeric() || it == '-')
            .collect();
        save(&self.crashes, &format!("{name}-"), input)
    }
}

/// The contents of the files below a folder, but for hidden ones. Of AFL++'s output, only the queue counts.
pub(crate) fn files_in(folder: &Path) -> Result<Vec<Vec<u8>>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let (name, beside) = (entry.file_name(), |name| {
            entry.path().with_file_name(name).exists()
        });
        let is_of_afl =
            beside(QUEUE) && beside("fuzzer_stats") && name != QUEUE && name.len() != NAME_LENGTH;
        entry.depth() == 0 || !name.as_encoded_bytes().starts_with(b".") && !is_of_afl
    };
    let (mut files, mut total) = (Vec::new(), 0);
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_wanted) {
        let entry = entry.with_context(|| format!("cannot read {}", folder.display()))?;
        if entry.file_type().is_file() {
            total += entry.metadata()?.len();
            ensure!(
                total <= MOST_BYTES,
                "{} holds over 512 MiB; minimize it",
                folder.display()
            );
            files.push(
                fs::read(entry.path())
                    .with_context(|| format!("cannot read {}", entry.path().display()))?,
            );
        }
    }
    Ok(files)
}

/// A file is named by its hash, which is as long as libFuzzer's.
const NAME_LENGTH: usize = 40;

fn save(folder: &Path, prefix: &str, input: &[u8]) -> Result<PathBuf> {
    let path = folder.join(format!(
        "{prefix}{}",
        &blake3::hash(input).to_hex()[..NAME_LENGTH]
    ));
    let write = || {
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let mut partial = builder
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        partial.write_all(input)?;
        partial
            .persist(&path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
