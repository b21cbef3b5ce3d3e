//! Reads text as editors save it.

use std::io::{self, BufRead, BufReader, Read};

use haliotis_runner::INPUT_LIMIT;

use super::lines::{self, Blocks};
use super::stored::Stored;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A reader that stands after any byte order mark.
pub(super) fn open(stored: &Stored) -> io::Result<BufReader<Stored>> {
    let mut reader = BufReader::with_capacity(1 << 16, stored.reader()?);
    let start = reader.fill_buf()?;
    if start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff") {
        return Err(io::Error::other("it is in UTF-16; save it as UTF-8"));
    }
    if start.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    Ok(reader)
}

/// Lines without their LF or CRLF.
pub(super) fn lines(
    stored: &Stored,
) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>> + use<>> {
    Ok(blocks(stored)?.flat_map(|block| {
        let (lines, error) =
            block.map_or_else(|error| (None, Some(error)), |lines| (Some(lines), None));
        lines.into_iter().flatten().map(Ok).chain(error.map(Err))
    }))
}

pub(super) fn blocks(stored: &Stored) -> io::Result<Blocks> {
    let reader = open(stored)?;
    let start = reader.buffer();
    if !start.contains(&b'\n')
        && start
            .split_last()
            .is_some_and(|(_, rest)| rest.contains(&b'\r'))
    {
        return Err(io::Error::other(
            "its lines end in CR alone; save it with LF or CRLF",
        ));
    }
    Ok(match stored.file() {
        // The reader has filled its buffer once, and has passed over nothing but a byte order mark.
        Some(file) => lines::of_file(file, reader.capacity() - start.len()),
        None => lines::of_reader(reader),
    })
}

pub(super) fn too_long() -> io::Error {
    io::Error::other("a line is longer than the limit of 1 GiB")
}

/// Names that each end in a NUL.
pub(super) fn names(
    stored: &Stored,
) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>> + use<>> {
    let mut reader = BufReader::with_capacity(1 << 16, stored.reader()?);
    Ok(std::iter::from_fn(move || name(&mut reader).transpose()))
}

fn name(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut name = Vec::new();
    let size = reader.take(INPUT_LIMIT + 1).read_until(0, &mut name)? as u64;
    if size > INPUT_LIMIT {
        return Err(too_long());
    }
    name.pop_if(|last| *last == 0);
    Ok((size > 0).then_some(name))
}
