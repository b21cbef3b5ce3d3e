//! `--dump-heap`: shows a job's heap as it ended.

use std::io::{self, BufWriter, Write};

use haliotis_runner::{Heap, JobResult};
use indicatif::HumanCount;
use pretty_hex::{HexConfig, PrettyHex};

/// A heap, with the job that left it.
pub(crate) struct Dump {
    title: String,
    heap: Heap,
}

impl Dump {
    pub(crate) fn take(result: &mut JobResult) -> Option<Self> {
        let (job, outcome, status) = (result.number, result.outcome.name(), result.status);
        Some(Self {
            title: format!("the heap of job {job} at its end ({outcome}, status {status}):"),
            heap: *result.heap.take()?,
        })
    }

    /// Writes to standard error, with up to `shown` bytes of each block.
    pub(crate) fn print(&self, shown: u64) -> io::Result<()> {
        let mut out = BufWriter::new(io::stderr().lock());
        writeln!(out, "{}", self.title)?;
        let (mut count, mut live, mut was_cut) = (0, 0, false);
        for (address, bytes) in self.heap.blocks() {
            let size = bytes.len() as u64;
            (count, live, was_cut) = (count + 1, live + size, was_cut || size > shown);
            writeln!(out, "{address:#x}: {} bytes", HumanCount(size))?;
            let layout = HexConfig {
                title: false,
                group: 8,
                display_offset: address as usize,
                ..HexConfig::default()
            };
            let start = &bytes[..size.min(shown) as usize];
            for line in format!("{:?}", start.hex_conf(layout)).lines() {
                writeln!(out, "    {line}")?;
            }
            if (1..size).contains(&shown) {
                writeln!(out, "    and {} more", HumanCount(size - shown))?;
            }
        }
        let size = self.heap.bytes.len() as u64;
        writeln!(
            out,
            "{} live block{} of {} bytes in all; the heap has {} bytes, of which {} are free or overhead",
            HumanCount(count),
            if count == 1 { "" } else { "s" },
            HumanCount(live),
            HumanCount(size),
            HumanCount(size - live)
        )?;
        if was_cut && shown > 0 {
            writeln!(
                out,
                "hint: `--dump-heap=1M` shows up to that much of each block"
            )?;
        }
        out.flush()
    }
}
