//! The bytes of a source, which may have to be read more than once, and are the same each time.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::SpooledTempFile;

use super::files;
use super::verified::VerifiedFile;

/// A copy of up to this size stays in memory. A larger file is not copied.
const SPOOL_SIZE: usize = 16 << 20;

/// Each reader starts from the beginning, and there is one at a time.
#[derive(Clone)]
pub(super) struct Stored(Arc<Mutex<Content>>);

enum Content {
    /// A large file, with the piece that is being read and the number of the next.
    File(Arc<VerifiedFile>, Cursor<Vec<u8>>, usize),
    Copy(SpooledTempFile),
    /// A pipe, with the size and hash of what has been read from it.
    Stream(File, Progress),
}

/// The hash of what a stream has given so far.
#[derive(Clone, Default)]
pub(crate) struct Progress(Arc<Mutex<blake3::Hasher>>);

impl Progress {
    pub(crate) fn so_far(&self) -> (u64, String) {
        let hasher = locked(&self.0);
        (hasher.count(), hasher.finalize().to_string())
    }
}

pub(crate) fn spool() -> SpooledTempFile {
    SpooledTempFile::new(SPOOL_SIZE)
}

impl Stored {
    /// A pipe is copied first if it `must_rewind`. Otherwise its progress is returned too.
    pub(super) fn open(path: &Path, must_rewind: bool) -> io::Result<(Self, Option<Progress>)> {
        let mut stream = match path == Path::new("-") {
            true => io::stdin().as_fd().try_clone_to_owned()?.into(),
            false => File::open(path)?,
        };
        if stream.metadata()?.is_file() {
            let content = files::while_unchanged(&stream, |mut file| {
                let start = file.stream_position()?;
                if file.metadata()?.len().saturating_sub(start) > SPOOL_SIZE as u64 {
                    let file = VerifiedFile::open(file.try_clone()?, start)?;
                    return Ok(Content::File(file, Cursor::default(), 0));
                }
                let mut copy = spool();
                io::copy(&mut file, &mut copy)?;
                Ok(Content::Copy(copy))
            })?;
            return Ok((Self(Arc::new(Mutex::new(content))), None));
        }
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
            Content::File(_, piece, next) => (*piece, *next) = (Cursor::default(), 0),
            Content::Copy(copy) => copy.rewind()?,
            Content::Stream(..) => {}
        }
        Ok(self.clone())
    }

    /// The source, if it is a large file.
    pub(super) fn file(&self) -> Option<Arc<VerifiedFile>> {
        match &*locked(&self.0) {
            Content::File(file, ..) => Some(file.clone()),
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
            Content::File(file, piece, next) => {
                if piece.position() == piece.get_ref().len() as u64 {
                    *piece = Cursor::new(file.piece(*next)?);
                    *next += 1;
                }
                piece.read(buffer)
            }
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
