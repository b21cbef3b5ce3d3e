//! Divides a job's output log into its streams.

use crate::abi;

/// A stream of this size gets room for much more at once. Pages that are never touched cost
/// nothing, whereas each doubling holds two copies.
const LONG_STREAM: usize = 4 << 20;
/// One below this size is copied, since its room may be that of an earlier and longer one.
const SHORT_STREAM: usize = 64 << 10;

/// Takes a stream, without the room that a long one did not need.
pub(super) fn fitted(stream: &mut Vec<u8>) -> Vec<u8> {
    if stream.len() < SHORT_STREAM {
        return stream.clone();
    }
    let mut stream = std::mem::take(stream);
    if stream.len() >= LONG_STREAM / 2 {
        stream.shrink_to_fit();
    }
    stream
}

/// A job's streams, as far as its log has been read.
#[derive(Default)]
pub(crate) struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub(super) journal: Vec<u8>,
    pub(super) unsupported: Vec<u8>,
    pub memory_error: Vec<u8>,
    pub(super) coverage: Vec<u8>,
    size: u64,
    pub(super) limit: u64,
}

impl Output {
    pub(crate) fn new(limit: u64) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    /// Makes it ready for another job.
    pub(crate) fn clear(&mut self) {
        for stream in [
            &mut self.stdout,
            &mut self.stderr,
            &mut self.journal,
            &mut self.unsupported,
            &mut self.memory_error,
            &mut self.coverage,
        ] {
            stream.clear();
            stream.shrink_to(2 * SHORT_STREAM);
        }
        self.size = 0;
    }

    pub(super) fn only_prints(&self) -> bool {
        self.journal.is_empty() && self.unsupported.is_empty() && self.coverage.is_empty()
    }

    /// Splits a log into runs of entries for one stream.
    pub(crate) fn runs(log: &[u64]) -> impl Iterator<Item = &[u64]> {
        log.chunk_by(|left, right| {
            left >> abi::HAL_ENTRY_STREAM_SHIFT == right >> abi::HAL_ENTRY_STREAM_SHIFT
        })
    }

    /// Takes in one run. The entry that crosses the limit is cut there.
    pub(crate) fn absorb(&mut self, run: &[u64]) {
        let stream = match (run[0] >> abi::HAL_ENTRY_STREAM_SHIFT) as u32 {
            abi::HAL_STREAM_STDOUT => &mut self.stdout,
            abi::HAL_STREAM_STDERR => &mut self.stderr,
            abi::HAL_STREAM_FILES => &mut self.journal,
            abi::HAL_STREAM_UNSUPPORTED => &mut self.unsupported,
            abi::HAL_STREAM_MEMORY_ERROR => &mut self.memory_error,
            abi::HAL_STREAM_COVERAGE => &mut self.coverage,
            _ => return,
        };
        let needed = run.len() * abi::HAL_ENTRY_BYTES as usize + 1;
        if stream.len() >= LONG_STREAM && stream.len() + needed > stream.capacity() {
            let allowed = (self.limit - self.size).min(16 * stream.len() as u64);
            stream.reserve_exact(needed + allowed as usize);
        }
        stream.reserve(needed);
        for entry in run {
            let count = (entry >> abi::HAL_ENTRY_COUNT_SHIFT & u64::from(abi::HAL_ENTRY_BYTES))
                .min(self.limit - self.size);
            let end = stream.len() + count as usize;
            stream.extend(entry.to_le_bytes());
            stream.truncate(end);
            self.size += count;
        }
    }
}
