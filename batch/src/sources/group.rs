//! Entries of a source that follow each other and are all at hand, for one thread to make jobs of.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::SourceEntry;
use super::lines::Block;
use crate::selection::Only;

pub(crate) enum Group {
    Numbers(RangeInclusive<u64>),
    /// `next` is the number of the block's next line.
    Lines {
        block: Block,
        next: u64,
        only: Arc<Only>,
    },
    Listed(std::vec::IntoIter<SourceEntry>),
}

impl Group {
    /// Writes the next entry over the last, unless there is none.
    pub(crate) fn next_into(&mut self, entry: &mut SourceEntry) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.next().is_some_and(|number| {
                entry.number = number;
                (itoa::Buffer::new().format(number).as_bytes()).clone_into(&mut entry.label);
                true
            }),
            Self::Lines { block, next, only } => {
                while block.next_into(&mut entry.label) {
                    entry.number = std::mem::replace(next, *next + 1);
                    if only.holds(entry.number) {
                        return true;
                    }
                }
                false
            }
            Self::Listed(entries) => entries.next().map(|next| *entry = next).is_some(),
        }
    }
}
