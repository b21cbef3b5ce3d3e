//! A job's heap as it ended, and its live blocks.
//!
//! The allocators of C and of Rust put one header before a block: the size of both together, and a
//! magic number if it is live. Looking for those numbers needs none of an allocator's own lists,
//! which a job that faults may have ruined.

use serde::{Deserialize, Serialize};

const HEADER: usize = 8;
const GRAIN: usize = 16;
const LIVE: u32 = 0x6c1f_e0a1;

/// A copy of a job's heap as the job ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Heap {
    /// The guest's address of the first byte, which is a multiple of 16.
    pub start: u64,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Heap {
    /// The address and the bytes of each live block, in order.
    pub fn blocks(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let mut next = GRAIN - HEADER;
        std::iter::from_fn(move || {
            loop {
                let [size, state]: [u32; 2] =
                    bytemuck::pod_read_unaligned(self.bytes.get(next..next + HEADER)?);
                // C keeps a flag in the size's lowest bit.
                let (start, size) = (next + HEADER, size as usize & !1);
                let is_live = state == LIVE && size.is_multiple_of(GRAIN);
                if let Some(block) = self.bytes.get(start..next + size).filter(|_| is_live) {
                    next += size;
                    return Some((self.start + start as u64, block));
                }
                next += GRAIN;
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_live_blocks_are_found() {
        let header = |size: u64, state: u32| size | u64::from(state) << 32;
        let words = [
            [0, header(33, LIVE)],
            // What looks like a header inside a block is its contents.
            [7, header(16, LIVE)],
            [0, header(16, LIVE + 1)],
            [0, header(0, LIVE)],
            [0, header(24, LIVE)],
            [0, header(1 << 20, LIVE)],
            [0, header(16, LIVE)],
            [9, 0],
        ];
        let bytes = bytemuck::cast_slice(&words).to_vec();
        let heap = Heap { start: 1600, bytes };
        let blocks = heap.blocks().map(|(at, bytes)| (at, bytes.len(), bytes[0]));
        assert_eq!(Vec::from_iter(blocks), [(1616, 24, 7), (1712, 8, 9)]);
    }
}
