//! Cuts a source into blocks of whole lines, fast enough to keep a GPU busy.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, mpsc};

use haliotis_runner::INPUT_LIMIT;
use rayon::prelude::*;

use super::verified::VerifiedFile;

const PIPE_PIECE_SIZE: usize = 64 << 10;
/// How many pieces of a file are read side by side.
const PIECES_AT_ONCE: usize = 16;

/// Some whole lines, which are taken apart only when they are iterated, without their LF or CRLF.
#[derive(Default)]
pub(crate) struct Block {
    /// The first line, which may have begun in an earlier piece.
    first: Option<Vec<u8>>,
    bytes: Vec<u8>,
    unread: Range<usize>,
    pub line_count: u64,
}

impl Block {
    /// Writes the next line over `line`, unless there is none.
    pub(super) fn next_into(&mut self, line: &mut Vec<u8>) -> bool {
        match (self.first.take(), self.bytes.get(self.unread.clone())) {
            (Some(first), _) => *line = first,
            (None, Some(rest @ [_, ..])) => {
                let size = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                rest[..size].clone_into(line);
                self.unread.start += size + 1;
            }
            _ => return false,
        }
        line.pop_if(|last| *last == b'\r');
        true
    }
}

impl Iterator for Block {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        let mut line = Vec::new();
        self.next_into(&mut line).then_some(line)
    }
}

/// What one read gave, and how many line feeds it holds.
struct Piece(Vec<u8>, u64);

impl Piece {
    fn new(bytes: Vec<u8>) -> Self {
        let line_feeds = memchr::memchr_iter(b'\n', &bytes).count();
        Self(bytes, line_feeds as u64)
    }
}

pub(super) type Blocks = Box<dyn Iterator<Item = io::Result<Block>> + Send>;

/// A block holds what has arrived, so that no line of a pipe waits for the next.
pub(super) fn of_reader(mut reader: impl Read + Send + 'static) -> Blocks {
    blocks(move || {
        let mut bytes = vec![0; PIPE_PIECE_SIZE];
        let count = loop {
            match reader.read(&mut bytes) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => break other?,
            }
        };
        bytes.truncate(count);
        Ok(vec![Piece::new(bytes)])
    })
}

/// Leaves out the first `skipped` bytes. The next pieces are read while these are used.
pub(super) fn of_file(file: Arc<VerifiedFile>, skipped: usize) -> Blocks {
    let mut next = 0;
    let mut start_reading = move || {
        let indices = next..next + next.clamp(1, PIECES_AT_ONCE);
        next = indices.end;
        let (file, (sender, receiver)) = (file.clone(), mpsc::channel());
        let read = move |index| {
            let mut bytes = file.piece(index)?;
            bytes.drain(..if index == 0 { skipped } else { 0 });
            Ok(Piece::new(bytes))
        };
        rayon::spawn(move || drop(sender.send(indices.into_par_iter().map(read).collect())));
        receiver
    };
    let mut reading = start_reading();
    blocks(move || {
        let pieces = std::mem::replace(&mut reading, start_reading()).recv();
        pieces.map_err(io::Error::other)?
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
    use crate::sources::verified::PIECE_SIZE;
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
            0 => PIECE_SIZE * (index / 1000) + PIECE_SIZE - 1,
            _ => index * index % 701 / 2,
        });
        let line = |(index, size)| vec![b'a' + (index % 26) as u8; size];
        let expected: Vec<_> = sizes.enumerate().map(line).collect();
        for (separator, end) in [("\n", "\n"), ("\r\n", "\r\n"), ("\n", "")] {
            let text = [&expected.join(separator.as_bytes()), end.as_bytes()].concat();
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&text).unwrap();
            let file = VerifiedFile::open(file, 0).unwrap();
            assert!(lines(of_file(file, 0)) == expected);
            assert!(lines(of_reader(io::Cursor::new(text))) == expected);
        }
    }
}
