//! The counters of a program that was built with `--coverage`: what a job writes of them, and the lines
//! that they stand for.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::abi::{HAL_COUNTER_INDEX_BITS, HAL_ENTRY_BYTES, HAL_FIRST_LINE_COUNTER};

/// The custom section of the module that holds a [`UnitLines`] in JSON for each unit, one after another.
pub const LINES_SECTION: &str = "haliotis.lines";

/// A unit's counters of lines follow those of the units before it.
#[derive(Default, Serialize, Deserialize)]
pub struct UnitLines {
    pub files: Vec<String>,
    pub counters: Vec<Counter>,
}

/// The index of a file, and a line's number.
pub type Line = (usize, u32);

#[derive(Serialize, Deserialize)]
pub struct Counter {
    /// The function whose calls it counts, with the line of its name.
    pub function: Option<(String, Line)>,
    pub lines: BTreeSet<Line>,
}

/// An edge with a bucket of counts, as 8 times its index plus the bucket's.
pub type Feature = u32;

/// The features of a job. The buckets are AFL's: 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more.
pub fn features(stream: &[u8]) -> impl Iterator<Item = Feature> {
    let bucket = |count| [2, 3, 4, 8, 16, 32, 128].partition_point(|&least| least <= count) as u32;
    let edges = counters(stream).filter(|&(index, _)| index < HAL_FIRST_LINE_COUNTER);
    edges.map(move |(index, count)| 8 * index + bucket(count))
}

/// The indices and values of a job's counters of lines, but for those that are 0.
pub fn line_counts(stream: &[u8]) -> impl Iterator<Item = (usize, u32)> {
    counters(stream).filter_map(|(index, count)| {
        Some((index.checked_sub(HAL_FIRST_LINE_COUNTER)? as usize, count))
    })
}

fn counters(stream: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    stream.chunks_exact(HAL_ENTRY_BYTES as usize).map(|bytes| {
        let entry = bytes
            .iter()
            .rfold(0, |entry, &byte| entry << 8 | u64::from(byte));
        (
            (entry % (1 << HAL_COUNTER_INDEX_BITS)) as u32,
            (entry >> HAL_COUNTER_INDEX_BITS) as u32,
        )
    })
}
