//! Cuts a source into blocks of whole lines, fast enough to keep a GPU busy.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use haliotis_runner::INPUT_LIMIT;
use rayon::prelude::*;

const PIPE_PIECE_SIZE: usize = 64 << 10;
const FILE_PIECE_SIZE: usize = 1 << 20;
/// How many pieces of a file are read side by side.
const PIECES_AT_ONCE: u64 = 16;

/// Some whole lines, which are taken apart only when they are iterated, without their LF or CRLF.
#[derive(Default)]
pub(super) struct Block {
    /// The first line, which may have begun in an earlier piece.
    first: Option<Vec<u8>>,
    bytes: Vec<u8>,
    unread: Range<usize>,
    pub line_count: u64,
}

impl Iterator for Block {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        if let Some(mut line) = self.first.take() {
            line.pop_if(|last| *last == b'\r');
            return Some(line);
        }
        let rest = self.bytes.get(self.unread.clone());
        let rest = rest.filter(|rest| !rest.is_empty())?;
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        self.unread.start += line.len() + 1;
        Some(line.strip_suffix(b"\r").unwrap_or(line).to_vec())
    }
}

/// What one read gave, and how many line feeds it holds.
struct Piece(Vec<u8>, u64);

impl Piece {
    fn read(size: usize, mut read: impl FnMut(&mut [u8]) -> io::Result<usize>) -> io::Result<Self> {
        let mut bytes = vec![0; size];
        let count = loop {
            match read(&mut bytes) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => break other?,
            }
        };
        bytes.truncate(count);
        let line_feeds = memchr::memchr_iter(b'\n', &bytes).count();
        Ok(Self(bytes, line_feeds as u64))
    }
}

pub(super) type Blocks = Box<dyn Iterator<Item = io::Result<Block>> + Send>;

/// A block holds what has arrived, so that no line of a pipe waits for the next.
pub(super) fn of_reader(mut reader: impl Read + Send + 'static) -> Blocks {
    blocks(move || {
        Ok(vec![Piece::read(PIPE_PIECE_SIZE, |room| {
            reader.read(room)
        })?])
    })
}

pub(super) fn of_file(file: Arc<File>, mut offset: u64) -> Blocks {
    const SIZE: u64 = FILE_PIECE_SIZE as u64;
    blocks(move || {
        // A small file starts no threads.
        let count = (offset / SIZE).clamp(1, PIECES_AT_ONCE);
        let read = |index| {
            Piece::read(FILE_PIECE_SIZE, |room| {
                file.read_at(room, offset + index * SIZE)
            })
        };
        let mut pieces: Vec<_> = match count {
            1 => vec![read(0)?],
            _ => (0..count)
                .into_par_iter()
                .map(read)
                .collect::<Result<_, _>>()?,
        };
        // The file may have grown after a short read.
        let short = pieces
            .iter()
            .position(|piece| piece.0.len() < FILE_PIECE_SIZE);
        pieces.truncate(short.map_or(usize::MAX, |short| short + 1));
        offset += pieces.iter().map(|piece| piece.0.len() as u64).sum::<u64>();
        Ok(pieces)
    })
}

/// `read` gives the next pieces. An empty one is the end.
fn blocks(mut read: impl FnMut() -> io::Result<Vec<Piece>> + Send + 'static) -> Blocks {
    let (mut open_line, mut has_ended) = (Vec::new(), false);
    let mut cut = move || {
        let mut blocks = Vec::new();
        while blocks.is_empty() && !has_ended {
            for Piece(bytes, line_feeds) in read()? {
                let first = memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len());
                if (open_line.len() + first) as u64 >= INPUT_LIMIT {
                    return Err(super::text::too_long());
                }
                open_line.extend_from_slice(&bytes[..first]);
                has_ended = bytes.is_empty();
                if let Some(last) = memchr::memrchr(b'\n', &bytes) {
                    blocks.push(Block {
                        first: Some(std::mem::replace(
                            &mut open_line,
                            bytes[last + 1..].to_vec(),
                        )),
                        bytes,
                        unread: first + 1..last + 1,
                        line_count: line_feeds,
                    });
                } else if has_ended && !open_line.is_empty() {
                    blocks.push(Block {
                        first: Some(std::mem::take(&mut open_line)),
                        line_count: 1,
                        ..Block::default()
                    });
                }
            }
        }
        Ok(blocks)
    };
    let mut ready = Vec::new().into_iter();
    Box::new(std::iter::from_fn(move || {
        if ready.len() == 0 {
            ready = match cut() {
                Ok(blocks) => blocks.into_iter(),
                Err(error) => return Some(Err(error)),
            };
        }
        ready.next().map(Ok)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    fn lines(blocks: Blocks) -> Vec<Vec<u8>> {
        let checked = |block: io::Result<Block>| {
            let block = block.unwrap();
            let (count, lines) = (block.line_count, block.collect::<Vec<_>>());
            assert_eq!(count, lines.len() as u64);
            lines
        };
        blocks.flat_map(checked).collect()
    }

    /// The lines are empty, short, and longer than several pieces.
    #[test]
    fn pieces_cut_no_line() {
        let sizes = (0..4000_usize).map(|index| match index % 1000 {
            0 => FILE_PIECE_SIZE * (index / 1000) + FILE_PIECE_SIZE - 1,
            _ => index * index % 701 / 2,
        });
        let line = |(index, size)| vec![b'a' + (index % 26) as u8; size];
        let expected: Vec<_> = sizes.enumerate().map(line).collect();
        for (separator, end) in [("\n", "\n"), ("\r\n", "\r\n"), ("\n", "")] {
            let text = [&expected.join(separator.as_bytes()), end.as_bytes()].concat();
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&text).unwrap();
            assert!(lines(of_file(Arc::new(file), 0)) == expected);
            assert!(lines(of_reader(io::Cursor::new(text))) == expected);
        }
    }
}
