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
        history.ok_status = header.ok_status.clone();
        (history.header, history.size) = (Some(header), lines.end);
        while let Some(line) = lines.next_value()? {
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
