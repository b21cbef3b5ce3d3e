//! The bytes of a source, which may have to be read more than once.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::SpooledTempFile;

/// Each reader starts from the beginning, and there is one at a time.
#[derive(Clone)]
pub(super) struct Stored(Arc<Mutex<Content>>);

enum Content {
    File(Arc<File>),
    Copy(SpooledTempFile),
    /// A pipe, with the size and hash of what has been read from it.
    Stream(Box<dyn Read + Send>, Progress),
}

/// The hash of what a stream has given so far.
#[derive(Clone, Default)]
pub(in crate::batch) struct Progress(Arc<Mutex<blake3::Hasher>>);

impl Progress {
    pub(in crate::batch) fn so_far(&self) -> (u64, String) {
        let hasher = locked(&self.0);
        (hasher.count(), hasher.finalize().to_string())
    }
}

pub(super) fn spool() -> SpooledTempFile {
    SpooledTempFile::new(16 << 20)
}

impl Stored {
    /// A pipe is copied first if it `must_rewind`. Otherwise its progress is returned too.
    pub(super) fn open(path: &Path, must_rewind: bool) -> io::Result<(Self, Option<Progress>)> {
        let mut stream: Box<dyn Read + Send> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            if file.metadata()?.is_file() {
                return Ok((
                    Self(Arc::new(Mutex::new(Content::File(Arc::new(file))))),
                    None,
                ));
            }
            Box::new(file)
        };
        if must_rewind {
            let mut copy = spool();
            io::copy(&mut stream, &mut copy)?;
            return Ok((Self::of(copy), None));
        }
        let progress = Progress::default();
        Ok((
            Self(Arc::new(Mutex::new(Content::Stream(
                stream,
                progress.clone(),
            )))),
            Some(progress),
        ))
    }

    pub(super) fn of(copy: SpooledTempFile) -> Self {
        Self(Arc::new(Mutex::new(Content::Copy(copy))))
    }

    pub(super) fn reader(&self) -> io::Result<Self> {
        match &mut *locked(&self.0) {
            Content::File(file) => file.rewind()?,
            Content::Copy(copy) => copy.rewind()?,
            Content::Stream(..) => {}
        }
        Ok(self.clone())
    }

    /// The source, if it is a regular file.
    pub(super) fn file(&self) -> Option<Arc<File>> {
        match &*locked(&self.0) {
            Content::File(file) => Some(file.clone()),
            _ => None,
        }
    }

    /// The hash of the first `size` bytes, or of all if there are fewer.
    pub(super) fn hash(&self, size: u64) -> io::Result<String> {
        let mut hasher = blake3::Hasher::new();
        Ok(hasher
            .update_reader(self.reader()?.take(size))?
            .finalize()
            .to_string())
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut *locked(&self.0) {
            Content::File(file) => file.read(buffer),
            Content::Copy(copy) => copy.read(buffer),
            Content::Stream(stream, progress) => {
                let count = stream.read(buffer)?;
                locked(&progress.0).update(&buffer[..count]);
                Ok(count)
            }
        }
    }
}

fn locked<Value>(mutex: &Mutex<Value>) -> MutexGuard<'_, Value> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
