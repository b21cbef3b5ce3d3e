//! Writes to the job's output log, whose entries hold up to seven bytes of one stream.

use std::io::{self, Write};

const ENTRY_BYTES: usize = 7;
const COUNT_SHIFT: u32 = 56;
const STREAM_SHIFT: u32 = 59;

#[link(wasm_import_module = "haliotis")]
unsafe extern "C" {
    safe fn output(entry: u64);
}

pub(crate) struct Stream(u64);

pub(crate) fn stdout() -> Stream {
    Stream(1)
}

pub(crate) fn stderr() -> Stream {
    Stream(2)
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for part in bytes.chunks(ENTRY_BYTES) {
            let packed = (part.iter().rev()).fold(0, |rest, &byte| rest << 8 | u64::from(byte));
            output(packed | (part.len() as u64) << COUNT_SHIFT | self.0 << STREAM_SHIFT);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
