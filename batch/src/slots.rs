//! Stores one number for each job of a run. The numbers move to disk once there are many.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::SpooledTempFile;

use super::options::Options;
use super::selection::{Only, Shard};
use super::sources::spool;

/// Only the jobs that the options select have a slot. Each starts as 0.
pub(crate) struct Slots {
    only: Only,
    shard: Shard,
    file: Mutex<SpooledTempFile>,
}

impl Slots {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            only: options.only(),
            shard: options.shard(),
            file: Mutex::new(spool()),
        }
    }

    pub(crate) fn set(&self, job: u64, value: u64) -> io::Result<()> {
        self.at(job)?.write_all(&value.to_le_bytes())
    }

    pub(crate) fn get(&self, job: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        match self.at(job)?.read_exact(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(0),
            read => read.map(|()| u64::from_le_bytes(bytes)),
        }
    }

    fn at(&self, job: u64) -> io::Result<MutexGuard<'_, SpooledTempFile>> {
        let offset = self.only.count(job, self.shard).saturating_mul(8);
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        Ok(file)
    }
}
