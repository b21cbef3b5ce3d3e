//! Finds the variables whose values are still needed at the start of each block.

use crate::ir::{Block, BlockId, Function, IdSet, VariableId};
use index_vec::IndexVec;

pub(crate) type VariableSet = IdSet<VariableId>;

pub(crate) struct Liveness {
    pub live_in: IndexVec<BlockId, VariableSet>,
    /// What each block reads before it assigns it.
    pub read: IndexVec<BlockId, VariableSet>,
    pub assigned: IndexVec<BlockId, VariableSet>,
}

impl Liveness {
    pub(crate) fn of(function: &Function) -> Self {
        let count = function.variables.len();
        let (read, assigned): (IndexVec<BlockId, _>, IndexVec<BlockId, _>) = function
            .blocks
            .iter()
            .map(|block| effects(block, count))
            .unzip();
        let successors: IndexVec<BlockId, _> = function
            .blocks
            .iter()
            .map(|block| block.terminator.successors())
            .collect();
        let mut live_in = read.clone();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in function.blocks.indices().rev() {
                let mut live = VariableSet::with_capacity(count);
                for &successor in &successors[block] {
                    live.union_with(&live_in[successor]);
                }
                live.difference_with(&assigned[block]);
                live.union_with(&read[block]);
                changed |= live != live_in[block];
                live_in[block] = live;
            }
        }
        Self {
            live_in,
            read,
            assigned,
        }
    }
}

fn effects(block: &Block, count: usize) -> (VariableSet, VariableSet) {
    let mut read = VariableSet::with_capacity(count);
    let mut assigned = read.clone();
    let steps = block
        .statements
        .iter()
        .map(|statement| (statement.operands(), statement.result()));
    for (operands, result) in
        steps.chain([(block.terminator.operands(), block.terminator.result())])
    {
        for operand in operands {
            operand.each_variable(&mut |variable| {
                if !assigned.contains(variable) {
                    read.insert(variable);
                }
            });
        }
        assigned.extend(result);
    }
    (read, assigned)
}
