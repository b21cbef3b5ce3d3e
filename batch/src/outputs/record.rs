//! The file beside a batch's outputs that lets it resume: JSON Lines, a [`Header`] and then
//! [`Line`]s. It lists the finished jobs that the results file does not.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use haliotis_bundle::Identity;
use roaring::RoaringTreemap;
use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use super::json::Brief;
use super::lines::Lines;
use super::writing;
use crate::ok_status::OkStatus;
use crate::selection::{Only, Shard};
use crate::tally::Tally;

pub(super) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub format: u32,
    /// Hashes of all that decides the results. A pipe's hash comes in [`Line::Read`] instead.
    pub program: String,
    /// The hashes that earlier releases gave the same program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    pub options: String,
    pub inputs: Option<String>,
    /// A hash of where the results go.
    pub outputs: String,
    pub shard: Shard,
    pub only: Only,
    #[serde(default)]
    pub ok_status: OkStatus,
    /// A hash of the versions of the shard's files. Unlike `inputs`, it differs for a copy of them.
    pub versions: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Line {
    /// Every job of the shard from the first to the last has finished, and these many of them,
    /// listed nowhere else, succeeded.
    Succeeded(u64, u64, u64),
    Failed(Box<Brief>),
    /// A job, and the size of the files that it left: see [`super::lost`].
    Kept(u64, u64),
    /// The size and hash of what had been read from a pipe.
    Read(u64, String),
    /// How many jobs the source has in all.
    Length(u64),
}

/// What earlier runs of a batch did.
#[derive(Default)]
pub(crate) struct History {
    pub header: Option<Header>,
    pub done: RoaringTreemap,
    pub failed: RoaringTreemap,
    /// The statuses that count as success.
    pub ok_status: OkStatus,
    pub tally: Tally,
    pub read: Option<(u64, String)>,
    pub length: Option<u64>,
    /// Where the record's whole lines end.
    size: u64,
}

/// A record that no other runner is writing.
pub(super) struct Record {
    path: PathBuf,
    file: File,
}

impl Line {
    /// A line that no runner writes is damage, and the history ends before it. A run of successes
    /// covers one group of results, and a far longer one would fill the memory.
    fn is_sound(&self) -> bool {
        match *self {
            Self::Succeeded(first, last, count) => {
                let span = last.checked_sub(first).filter(|&span| span < 1 << 32);
                first > 0 && span.is_some_and(|span| count <= span + 1)
            }
            _ => true,
        }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        serde_json::to_writer(&mut *out, self)
            .expect("every line has a form in JSON, and a vector takes it");
        out.push(b'\n');
    }
}

impl History {
    /// There is none if the file is absent, or was cut off in its first line.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let mut history = Self::default();
        let mut lines = Lines::open(path)?;
        if lines.next()?.is_none() {
            return Ok(history);
        }
        let damaged = || {
            format!(
                "{} is damaged; start again with `--overwrite`",
                path.display()
            )
        };
        let header: serde_json::Value = lines.parse()?.with_context(damaged)?;
        ensure!(
            header["format"].as_u64() <= Some(FORMAT.into()),
            "{} is from a newer Haliotis; use that runner",
            path.display()
        );
        let header: Header = serde_json::from_value(header).with_context(damaged)?;
        ensure!(header.is_sound(), damaged());
        history.ok_status = header.ok_status.clone();
        (history.header, history.size) = (Some(header), lines.end);
        while let Some(line) = lines.next_value()?.filter(Line::is_sound) {
            match line {
                Line::Succeeded(first, last, count) => {
                    history.done.insert_range(first..=last);
                    history.tally.total += count;
                }
                Line::Failed(brief) => history.note(*brief),
                Line::Kept(..) => {}
                Line::Read(size, hash) => {
                    history.read = Some((size, hash));
                }
                Line::Length(length) => history.length = Some(length),
            }
            history.size = lines.end;
        }
        Ok(history)
    }

    pub(crate) fn note(&mut self, brief: Brief) {
        self.done.insert(brief.job);
        self.tally.total += 1;
        if brief.out_of_memory {
            self.tally.count_out_of_memory();
        }
        if self.tally.count_if_failed(&brief, &self.ok_status, b"") {
            self.failed.insert(brief.job);
        }
    }
}

impl Header {
    /// What differs between two batches, of all that decides their results.
    pub(crate) fn change(&self, other: &Self) -> Option<&'static str> {
        let both_known = self.inputs.is_some() && other.inputs.is_some();
        let changes = [
            (
                !self.identity().is_same_program(&other.identity()),
                "another program",
            ),
            (
                self.options != other.options || self.only != other.only,
                "other options or shared files",
            ),
            (
                self.shard.count != other.shard.count,
                "another number of shards",
            ),
            (self.ok_status != other.ok_status, "another `--ok-status`"),
            (both_known && self.inputs != other.inputs, "other inputs"),
        ];
        changes
            .into_iter()
            .find_map(|(changed, what)| changed.then_some(what))
    }

    /// Whether the shard is one of its count, and the jobs count from 1.
    fn is_sound(&self) -> bool {
        self.shard.index < self.shard.count && self.only.within(0).next().is_none()
    }

    fn identity(&self) -> Identity {
        Identity {
            hash: self.program.clone(),
            aliases: self.aliases.clone(),
        }
    }
}

impl Record {
    pub(super) fn lock(path: PathBuf) -> Result<Self> {
        let file = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .map_err(writing(&path))?;
        // Some shared file systems have no locks, and a batch must run there too.
        if flock(&file, FlockOperation::NonBlockingLockExclusive) == Err(Errno::WOULDBLOCK) {
            bail!(
                "another runner holds {}; wait for it, or choose other outputs",
                path.display()
            );
        }
        Ok(Self { path, file })
    }

    /// Drops all but the `history`.
    pub(super) fn cut_to(&mut self, history: &History) -> io::Result<()> {
        self.file.set_len(history.size).map_err(writing(&self.path))
    }

    pub(super) fn begin(&mut self, header: &Header) -> io::Result<()> {
        self.append(&[serde_json::to_vec(header)?, b"\n".into()].concat())
    }

    pub(super) fn copy_to(&self, path: &Path) -> io::Result<()> {
        fs::copy(&self.path, path).map(drop).map_err(writing(path))
    }

    pub(super) fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        self.file.write_all(lines).map_err(writing(&self.path))
    }
}

impl Drop for Record {
    /// A batch that never started leaves no record.
    fn drop(&mut self) {
        if self.file.metadata().is_ok_and(|file| file.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(shards: u64, first_job: u64, lines: &str) -> Result<History> {
        let header = serde_json::json!({
            "format": 1, "program": "", "options": "", "outputs": "",
            "shard": {"index": 0, "count": shards}, "only": [[first_job, 9]],
        });
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, format!("{header}\n{lines}"))?;
        History::read(file.path())
    }

    #[test]
    fn a_header_with_no_shards_or_a_job_0_is_damaged() {
        for result in [read(0, 1, ""), read(1, 0, "")] {
            assert!(result.is_err_and(|error| error.to_string().contains("is damaged")));
        }
    }

    #[test]
    fn the_history_ends_before_an_impossible_run_of_successes() {
        let most = u64::MAX;
        for run in [[3, most, 1], [3, 4, most], [4, 3, 1], [0, 0, 1]] {
            let lines =
                [[1, 2, 2], run, [5, 5, 1]].map(|run| format!("{{\"succeeded\":{run:?}}}\n"));
            let history = read(1, 1, &lines.concat()).unwrap();
            assert_eq!((history.done.len(), history.tally.total), (2, 2));
        }
    }
}
