//! Reads the job's input region, which starts with a `struct hal_job_header`.

use std::io::{self, BufRead, Read};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The words of the header, and its length.
const NUMBER: u64 = 0;
const COUNTS: u64 = 2;
const STRINGS_SIZE: u64 = 3;
const STDIN_OFFSET: u64 = 4;
const HEADER_WORDS: u64 = 5;

const BUFFER_WORDS: usize = 32;

#[link(wasm_import_module = "haliotis")]
unsafe extern "C" {
    safe fn input_size(position: u64) -> u64;
    safe fn input_word(index: u64) -> u64;
}

/// How much of standard input has been consumed.
static CONSUMED: AtomicUsize = AtomicUsize::new(0);

/// A copy of the part of standard input from `start` to `end`.
#[repr(C, align(8))]
pub(crate) struct Stdin {
    buffer: [[u8; 8]; BUFFER_WORDS],
    start: usize,
    end: usize,
}

pub(crate) fn job_number() -> u64 {
    input_word(NUMBER)
}

pub(crate) fn arguments() -> Vec<Vec<u8>> {
    strings(0, input_word(COUNTS) as u32)
}

pub(crate) fn variable(name: &str) -> Option<Vec<u8>> {
    let counts = input_word(COUNTS);
    let value = |entry: &Vec<u8>| {
        Some(
            entry
                .strip_prefix(name.as_bytes())?
                .strip_prefix(b"=")?
                .to_vec(),
        )
    };
    let entries = strings(counts as u32, (counts >> 32) as u32);
    entries.iter().find_map(value)
}

fn strings(first: u32, count: u32) -> Vec<Vec<u8>> {
    let words = 0..u64::from(input_word(STRINGS_SIZE) as u32).div_ceil(8);
    let words: Vec<_> = words
        .map(|index| input_word(HEADER_WORDS + index).to_le_bytes())
        .collect();
    let all = words.as_flattened().split(|&byte| byte == 0);
    let wanted = all.skip(first as usize).take(count as usize);
    wanted.map(<[u8]>::to_vec).collect()
}

pub(crate) fn stdin() -> Stdin {
    Stdin {
        buffer: [[0; 8]; BUFFER_WORDS],
        start: 0,
        end: 0,
    }
}

impl BufRead for Stdin {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let consumed = CONSUMED.load(Relaxed);
        if consumed >= self.end {
            let offset = input_word(STDIN_OFFSET);
            let size = (input_size(offset + consumed as u64) - offset) as usize;
            self.start = consumed & !7;
            self.end = size.min(self.start + 8 * BUFFER_WORDS);
            let words = &mut self.buffer[..(self.end - self.start).div_ceil(8)];
            for (word, index) in words.iter_mut().zip((offset + self.start as u64) / 8..) {
                *word = input_word(index).to_le_bytes();
            }
        }
        Ok(&self.buffer.as_flattened()[consumed - self.start..self.end - self.start])
    }

    fn consume(&mut self, count: usize) {
        CONSUMED.fetch_add(count, Relaxed);
    }
}

impl Read for Stdin {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(bytes)?;
        self.consume(count);
        Ok(count)
    }
}
