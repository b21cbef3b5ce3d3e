//! The intermediate representation (IR): a typed control-flow graph that every pass works on.
//!
//! Variables can be assigned many times. Blocks are kept in *code order*: the entry comes first and
//! has no predecessor, and only the back edge of a loop leads to an earlier block or to its own.
//! That holds until an engine's own passes begin. `verify` checks these rules, and `print` shows
//! the IR as text.
//!
//! A job has two stacks. The guest's stack is ordinary memory, which its compiler manages. The
//! *control stack* is out of the guest's reach, and has a *control frame* for each call in progress.

mod abi;
mod expression;
mod ids;
mod operations;
mod primitives;
pub(crate) mod print;
mod statement;
mod terminator;
pub(crate) mod verify;

pub(crate) use abi::*;
pub(crate) use expression::{Expression, Type};
pub(crate) use ids::*;
pub(crate) use operations::Operation;
pub(crate) use primitives::Primitive;
pub(crate) use statement::{Access, Statement};
pub(crate) use terminator::{Callee, Terminator};

use index_vec::{IndexVec, index_vec};

#[derive(Clone, Debug)]
pub(crate) struct Program {
    /// An import, or a function that was replaced, has no blocks.
    pub functions: IndexVec<FunctionId, Function>,
    pub entry: FunctionId,
    /// What each function pointer points to.
    pub table: Vec<Option<FunctionId>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub name: String,
    pub in_libc: bool,
    /// The first variables are the parameters.
    pub parameter_count: usize,
    pub result: Option<Type>,
    pub variables: IndexVec<VariableId, Type>,
    pub blocks: IndexVec<BlockId, Block>,
    /// How many control slots stay in use during a call. Until the function is split into
    /// segments, this counts only the return point, the parameters beyond the registers and the
    /// setjmp records, so it is not the function's frame cost: see `passes::frame_costs`.
    pub frame_slots: u32,
    /// How many control slots the function touches at all, once it is split into segments.
    pub reach_slots: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub statements: Vec<Statement>,
    pub terminator: Terminator,
    /// Whether fuel is tested before the statements run. See `passes::shared::fuel`.
    pub tests_fuel: bool,
    /// Set on the blocks where a segment starts, once the function is split into segments.
    pub yield_point: Option<YieldPoint>,
    /// Where the block starts in the source.
    pub site: SiteId,
    /// How often it ran in training, if it was counted.
    pub runs: Option<u64>,
}

/// A place where a job can wait for the scheduler, and from which it can go on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct YieldPoint {
    /// Whether a call returns here, with its frame still pushed.
    pub after_call: bool,
    /// The block whose place in code order decides this point's priority.
    pub rank: BlockId,
}

impl Program {
    /// How many arguments an indirect call passes, so that a miscast callee finds zeros.
    pub(crate) fn indirect_arity(&self) -> usize {
        let targets = self.table.iter().flatten();
        targets
            .map(|&target| self.functions[target].parameter_count)
            .max()
            .unwrap_or(0)
    }
}

impl Function {
    pub(crate) fn uses(&self, wanted: Primitive) -> bool {
        let mut statements = self.blocks.iter().flat_map(|block| &block.statements);
        statements.any(
            |each| matches!(each, Statement::Primitive { primitive, .. } if *primitive == wanted),
        )
    }

    pub(crate) fn add_variable(&mut self, ty: Type) -> VariableId {
        self.variables.push(ty)
    }

    pub(crate) fn add_block(
        &mut self,
        statements: Vec<Statement>,
        terminator: Terminator,
        site: SiteId,
    ) -> BlockId {
        self.blocks.push(Block {
            statements,
            terminator,
            tests_fuel: false,
            yield_point: None,
            site,
            runs: None,
        })
    }

    /// Moves a block's statements from an index on, and its terminator, to a new block that it jumps
    /// to. Like the next method, it leaves the new block for `reorder` to place.
    pub(crate) fn split_block(&mut self, block: BlockId, index: usize) -> BlockId {
        let jump = Terminator::Jump(self.blocks.next_idx());
        let old = &mut self.blocks[block];
        let (statements, site, runs) = (old.statements.split_off(index), old.site, old.runs);
        let terminator = std::mem::replace(&mut old.terminator, jump);
        let rest = self.add_block(statements, terminator, site);
        self.blocks[rest].runs = runs;
        rest
    }

    /// Leads the edges into a block through a new, empty one. Those from later blocks stay.
    pub(crate) fn insert_before(&mut self, block: BlockId) -> BlockId {
        let new = self.add_block(Vec::new(), Terminator::Jump(block), self.blocks[block].site);
        for earlier in &mut self.blocks[..block] {
            (earlier.terminator).retarget(|target| if target == block { new } else { target });
        }
        new
    }

    /// The variables that receive the arguments.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.parameter_count).map(VariableId::new)
    }

    /// For each setjmp, the first slot of its record and the block where a longjmp lands.
    pub(crate) fn setjmp_records(&self) -> impl Iterator<Item = (SlotId, BlockId)> {
        self.blocks
            .iter()
            .filter_map(|block| match block.terminator {
                Terminator::SetJump {
                    record, landing, ..
                } => Some((record, landing)),
                _ => None,
            })
    }

    pub(crate) fn type_of(&self, expression: &Expression) -> Type {
        match expression {
            Expression::Variable(variable) => self.variables[*variable],
            Expression::Constant(ty, _) => *ty,
            Expression::Apply(operation, _) => operation.result(),
            Expression::Register(_) | Expression::Slot(_) => Type::I64,
            Expression::Link => Type::I32,
        }
    }

    /// Roughly how many machine operations the function has.
    pub(crate) fn weight(&self) -> usize {
        self.blocks.iter().map(Block::weight).sum()
    }

    /// How often the function was called in training.
    pub(crate) fn training_calls(&self) -> u64 {
        self.blocks[BlockId::ENTRY].runs.unwrap_or(0)
    }

    pub(crate) fn predecessors(&self) -> IndexVec<BlockId, Vec<BlockId>> {
        let mut predecessors = index_vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter_enumerated() {
            for successor in block.terminator.successors() {
                predecessors[successor].push(index);
            }
        }
        predecessors
    }

    /// Puts the blocks in the given order, and drops those that cannot be reached.
    pub(crate) fn reorder(&mut self, order: &[BlockId]) {
        let mut reached = IdSet::with_capacity(self.blocks.len());
        let mut pending = vec![order[0]];
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(self.blocks[block].terminator.successors());
            }
        }
        let mut old: IndexVec<BlockId, _> = self.blocks.drain(..).map(Some).collect();
        let mut renamed: IndexVec<BlockId, _> = index_vec![BlockId::ENTRY; old.len()];
        for &block in order.iter().filter(|&&block| reached.contains(block)) {
            renamed[block] = self.blocks.next_idx();
            self.blocks.extend(old[block].take());
        }
        for block in &mut self.blocks {
            block.terminator.retarget(|target| renamed[target]);
        }
    }
}

impl Block {
    /// Whether a segment can end in this block on a GPU.
    pub(crate) fn may_leave(&self) -> bool {
        use Primitive::{FindFunction, Grow, GuardDivision, Output, SetStack, Unwind};
        let leaves = |statement: &Statement| {
            matches!(
                statement,
                Statement::Primitive {
                    primitive: Output | Grow | Unwind | SetStack | GuardDivision | FindFunction,
                    ..
                }
            )
        };
        self.terminator.jumps().is_empty() || self.statements.iter().any(leaves)
    }

    /// Roughly how many machine operations the block stands for.
    pub(crate) fn weight(&self) -> usize {
        let operands = self.statements.iter().flat_map(Statement::operands);
        let operations: usize = operands
            .chain(self.terminator.operands())
            .map(Expression::weight)
            .sum();
        let effects = self
            .statements
            .iter()
            .filter(|statement| !matches!(statement, Statement::Assign(..)));
        operations + effects.count() + usize::from(!matches!(self.terminator, Terminator::Jump(_)))
    }
}
