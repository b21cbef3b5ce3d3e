//! Carries from block to block how large variables can be, which spares masks and tests of indices.

use crate::ir::{BlockId, VariableId};
use std::collections::{BTreeMap, HashMap};

/// The largest value of each variable that is known to stay below the largest of its type.
pub(super) type Known = BTreeMap<VariableId, u64>;

/// What holds on all the edges so far into each block.
#[derive(Default)]
pub(super) struct Bounds(HashMap<BlockId, Known>);

impl Bounds {
    pub(super) fn add_edge(&mut self, to: BlockId, known: Known) {
        let merge = |all: &mut Known| {
            all.retain(|variable, _| known.contains_key(variable));
            all.iter_mut()
                .for_each(|(variable, most)| *most = known[variable].max(*most));
        };
        self.0.entry(to).and_modify(merge).or_insert(known);
    }

    /// Blocks are read in order, so nothing is known at the head of a loop.
    pub(super) fn take(&mut self, id: BlockId, predecessors: &[BlockId]) -> Known {
        let is_complete = predecessors.iter().all(|&from| from < id);
        self.0
            .remove(&id)
            .filter(|_| is_complete)
            .unwrap_or_default()
    }
}
