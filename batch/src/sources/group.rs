//! Entries of a source that follow each other and are all at hand, for one thread to make jobs of.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::lines::Block;
use super::swept::Swept;
use super::{Given, SourceEntry};
use crate::selection::Only;

/// A group whose entries are made from their numbers has so many.
const GROUP_NUMBERS: u64 = 4096;

pub(crate) enum Group {
    Numbers(RangeInclusive<u64>),
    Given(RangeInclusive<u64>, Arc<Given>),
    /// `next` is the number of the block's next line.
    Lines {
        block: Block,
        next: u64,
        only: Arc<Only>,
    },
    Listed(std::vec::IntoIter<SourceEntry>),
    Swept(Box<Swept>),
}

/// The numbers that `only` holds of a source of this length, a group at a time.
pub(super) fn ranges(
    only: &Only,
    length: u64,
) -> impl Iterator<Item = RangeInclusive<u64>> + use<> {
    only.ranges_within(length).flat_map(|range| {
        let (last, firsts) = (*range.end(), range.step_by(GROUP_NUMBERS as usize));
        firsts.map(move |first| first..=last.min(first.saturating_add(GROUP_NUMBERS - 1)))
    })
}

impl Group {
    /// Writes the next entry whose number is wanted over the last, unless there is none.
    pub(crate) fn next_into(
        &mut self,
        entry: &mut SourceEntry,
        is_wanted: &dyn Fn(u64) -> bool,
    ) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.find(|&it| is_wanted(it)).is_some_and(|number| {
                entry.number = number;
                entry.label_by_number();
                true
            }),
            Self::Given(numbers, given) => {
                numbers.find(|&it| is_wanted(it)).is_some_and(|number| {
                    given.write(number, entry);
                    true
                })
            }
            Self::Lines { block, next, only } => {
                while block.next_into(&mut entry.label) {
                    entry.number = std::mem::replace(next, *next + 1);
                    if only.holds(entry.number) && is_wanted(entry.number) {
                        return true;
                    }
                }
                false
            }
            Self::Listed(entries) => {
                let next = entries.find(|next| is_wanted(next.number));
                next.map(|next| *entry = next).is_some()
            }
            Self::Swept(swept) => swept.next_into(entry, is_wanted),
        }
    }
}

impl Iterator for Group {
    type Item = SourceEntry;

    fn next(&mut self) -> Option<SourceEntry> {
        let mut entry = SourceEntry::default();
        self.next_into(&mut entry, &|_| true).then_some(entry)
    }
}
