//! The tables that steps load from: constants, and the targets of switches and indirect calls.

use crate::ir::{FunctionId, Program};
use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) struct Tables {
    /// The first lies just below offset 0, and each later one below that.
    pub constants: Vec<u64>,
    offsets: HashMap<u64, i64>,
    /// Numbers of steps. Step 0 halts, so it stands for a pointer to no function. The first are the
    /// entries of all functions, by which compiled code calls the cold ones.
    pub targets: Vec<u32>,
    /// For each number of arguments that an indirect call passes, the start of a table by pointer.
    pub(super) by_arity: BTreeMap<usize, usize>,
    pointer_count: usize,
    pointed_to: HashSet<FunctionId>,
}

impl Tables {
    pub(super) fn new(program: &Program) -> Self {
        Self {
            constants: Vec::new(),
            offsets: HashMap::new(),
            targets: vec![0; program.functions.len()],
            by_arity: BTreeMap::new(),
            pointer_count: program.table.len(),
            pointed_to: program.table.iter().flatten().copied().collect(),
        }
    }

    pub(super) fn is_pointed_to(&self, id: FunctionId) -> bool {
        self.pointed_to.contains(&id)
    }

    /// The offset of a constant.
    pub(super) fn constant(&mut self, bits: u64) -> i64 {
        *self.offsets.entry(bits).or_insert_with(|| {
            self.constants.push(bits);
            -8 * self.constants.len() as i64
        })
    }

    /// Makes room for so many targets, and returns the index of the first.
    pub(super) fn reserve(&mut self, count: usize) -> usize {
        self.targets.resize(self.targets.len() + count, 0);
        self.targets.len() - count
    }

    pub(super) fn of_functions(&mut self, arity: usize) -> usize {
        if !self.by_arity.contains_key(&arity) {
            let first = self.reserve(self.pointer_count);
            self.by_arity.insert(arity, first);
        }
        self.by_arity[&arity]
    }
}
