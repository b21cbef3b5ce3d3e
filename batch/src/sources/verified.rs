//! A large file that must read the same every time, whatever is done to it meanwhile.
//!
//! It is hashed in pieces, and a piece is handed out only if it still has its hash. A hash is only
//! taken while the file has not been written to. So no job is ever made from bytes that the file did
//! not hold at the start.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, OnceLock};
use std::thread;

use rayon::prelude::*;
use rustix::buffer::spare_capacity;
use rustix::io::{pread, retry_on_intr};
use twox_hash::XxHash3_128;

pub(super) const PIECE_SIZE: usize = 1 << 20;
/// So many pieces are hashed before the batch starts, and the others while it runs.
const FIRST_PIECES: usize = 1 << 10;

pub(super) struct VerifiedFile {
    file: File,
    opened: Metadata,
    /// The offset of the first piece.
    start: u64,
    /// The last piece is not a full one, so its hash changes if the file grows.
    hashes: Vec<OnceLock<u128>>,
}

impl VerifiedFile {
    pub(super) fn open(file: File, start: u64) -> io::Result<Arc<Self>> {
        let verified = Arc::new(Self::unhashed(file, start)?);
        let count = verified.piece_count();
        (0..count.min(FIRST_PIECES))
            .into_par_iter()
            .try_for_each(|index| verified.piece(index).map(drop))?;
        // Rayon's threads are left free to read the pieces that jobs are waiting for.
        let threads = rayon::current_num_threads().div_ceil(2);
        for first in (FIRST_PIECES..count).take(threads) {
            let verified = Arc::downgrade(&verified);
            let hash = move |index| verified.upgrade()?.piece(index).ok().map(drop);
            thread::Builder::new()
                .spawn(move || (first..count).step_by(threads).try_for_each(hash))?;
        }
        Ok(verified)
    }

    fn unhashed(file: File, start: u64) -> io::Result<Self> {
        let opened = file.metadata()?;
        let count = opened.len().saturating_sub(start) as usize / PIECE_SIZE + 1;
        Ok(Self {
            file,
            opened,
            start,
            hashes: vec![OnceLock::new(); count],
        })
    }

    pub(super) fn piece_count(&self) -> usize {
        self.hashes.len()
    }

    /// The pieces after the last are empty.
    pub(super) fn piece(&self, index: usize) -> io::Result<Vec<u8>> {
        let Some(expected) = self.hashes.get(index) else {
            return Ok(Vec::new());
        };
        let piece = self.read(index)?;
        let hash = XxHash3_128::oneshot(&piece);
        if expected.get().is_none() && self.is_unwritten()? {
            expected.get_or_init(|| hash);
        }
        if expected.get() != Some(&hash) {
            return Err(io::Error::other(
                "it changed during the run. The results so far are from the file as it was; put that \
                 back and add `--resume`, or start again",
            ));
        }
        Ok(piece)
    }

    /// Renaming another file over this one also changes its status time, but takes a link from it.
    fn is_unwritten(&self) -> io::Result<bool> {
        let (then, now) = (&self.opened, self.file.metadata()?);
        let written = |file: &Metadata| (file.len(), file.mtime(), file.mtime_nsec());
        let changed = |file: &Metadata| (file.ctime(), file.ctime_nsec());
        Ok(written(then) == written(&now)
            && (changed(then) == changed(&now) || then.nlink() != now.nlink()))
    }

    fn read(&self, index: usize) -> io::Result<Vec<u8>> {
        let mut piece = Vec::with_capacity(PIECE_SIZE);
        while piece.len() < PIECE_SIZE {
            let offset = self.start + (index * PIECE_SIZE + piece.len()) as u64;
            if retry_on_intr(|| pread(&self.file, spare_capacity(&mut piece), offset))? == 0 {
                break;
            }
        }
        piece.truncate(PIECE_SIZE);
        Ok(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::FileExt;

    #[test]
    fn any_change_fails_its_piece_and_no_earlier_one() {
        const SIZE: u64 = PIECE_SIZE as u64;
        let changes: [fn(&File, u64) -> io::Result<()>; 3] = [
            |file, size| file.write_all_at(b"x", size),
            |file, size| file.write_all_at(b"x", size - 1),
            |file, size| file.set_len(size - 1),
        ];
        for (size, change) in [2 * SIZE, SIZE + 9]
            .into_iter()
            .flat_map(|size| changes.map(|change| (size, change)))
        {
            let file = tempfile::tempfile().unwrap();
            file.set_len(size).unwrap();
            let verified = VerifiedFile::open(file.try_clone().unwrap(), 0).unwrap();
            let read = || {
                (0..4)
                    .map(|index| Ok(verified.piece(index)?.len() as u64))
                    .sum::<io::Result<u64>>()
            };
            assert_eq!(read().unwrap(), size);
            change(&file, size).unwrap();
            assert!(read().is_err() && verified.piece(0).is_ok());
        }
    }

    #[test]
    fn a_piece_without_a_hash_is_only_read_from_an_unwritten_file() {
        let named = tempfile::NamedTempFile::new().unwrap();
        let file = named.reopen().unwrap();
        file.set_len(3 * PIECE_SIZE as u64).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        let verified = VerifiedFile::unhashed(file.try_clone().unwrap(), 0).unwrap();
        drop(named);
        assert!(verified.piece(0).is_ok());
        file.write_all_at(b"x", PIECE_SIZE as u64).unwrap();
        assert!(verified.piece(1).is_err() && verified.piece(0).is_ok());
    }
}
