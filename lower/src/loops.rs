//! Finds a function's natural loops. Structured code has no other cycles.

use crate::ir::{BlockId, Function};
use fixedbitset::FixedBitSet;

pub(crate) struct Loops {
    /// In the order of their headers, so a loop comes before those inside it.
    pub loops: Vec<Loop>,
    /// For each block, the innermost loop that holds it.
    pub innermost: Vec<Option<usize>>,
}

pub(crate) struct Loop {
    pub header: BlockId,
    /// The header and every block that leads back to it, those of inner loops too.
    pub body: FixedBitSet,
    pub parent: Option<usize>,
}

impl Loops {
    pub(crate) fn of(function: &Function) -> Self {
        Self::from_predecessors(&function.predecessors())
    }

    /// Only a back edge may come from a block that is not earlier.
    pub(crate) fn from_predecessors(predecessors: &[Vec<BlockId>]) -> Self {
        let mut loops = Vec::new();
        let mut innermost = vec![None; predecessors.len()];
        for (header, sources) in predecessors.iter().enumerate() {
            let mut pending: Vec<_> = sources
                .iter()
                .copied()
                .filter(|&source| source >= header)
                .collect();
            if pending.is_empty() {
                continue;
            }
            let mut body = FixedBitSet::with_capacity(predecessors.len());
            body.insert(header);
            while let Some(block) = pending.pop() {
                if !body.put(block) {
                    pending.extend(&predecessors[block]);
                }
            }
            let parent = innermost[header];
            for block in body.ones() {
                innermost[block] = Some(loops.len());
            }
            loops.push(Loop {
                header,
                body,
                parent,
            });
        }
        Self { loops, innermost }
    }

    /// The loop that starts at this block.
    pub(crate) fn headed_by(&self, block: BlockId) -> Option<usize> {
        self.innermost[block].filter(|&index| self.loops[index].header == block)
    }
}

impl Loop {
    /// The blocks of the loop after which the scheduler can take over.
    pub(crate) fn yielding_blocks(&self, function: &Function) -> Vec<BlockId> {
        self.body
            .ones()
            .filter(|&block| function.blocks[block].terminator.yields())
            .collect()
    }
}
