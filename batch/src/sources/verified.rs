//! A large file that must read the same every time, whatever is done to it meanwhile.
//!
//! It is hashed in pieces when it is opened, and a piece is handed out only if it still has its
//! hash. So no job is ever made from bytes that the file did not hold at the start.

use std::fs::File;
use std::io;

use rayon::prelude::*;
use rustix::buffer::spare_capacity;
use rustix::io::{pread, retry_on_intr};
use twox_hash::XxHash3_128;

pub(super) const PIECE_SIZE: usize = 1 << 20;

pub(super) struct VerifiedFile {
    file: File,
    /// The offset of the first piece.
    start: u64,
    /// The last piece is not a full one, so its hash changes if the file grows.
    hashes: Vec<u128>,
}

impl VerifiedFile {
    pub(super) fn new(file: File, start: u64) -> io::Result<Self> {
        let count = file.metadata()?.len().saturating_sub(start) as usize / PIECE_SIZE + 1;
        let mut verified = Self {
            file,
            start,
            hashes: Vec::new(),
        };
        verified.hashes = (0..count)
            .into_par_iter()
            .map(|index| Ok(XxHash3_128::oneshot(&verified.read(index)?)))
            .collect::<io::Result<_>>()?;
        Ok(verified)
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
        if XxHash3_128::oneshot(&piece) != *expected {
            return Err(io::Error::other(
                "it changed during the run. The results so far are from the file as it was; put that \
                 back and add `--resume`, or start again",
            ));
        }
        Ok(piece)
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
            let verified = VerifiedFile::new(file.try_clone().unwrap(), 0).unwrap();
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
}
