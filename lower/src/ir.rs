//! The typed control-flow graph that every pass works on.
//!
//! Blocks stand in code order: block 0 is the entry and has no predecessor, and only the back edge
//! of a loop leads to an earlier block or to its own. `segments` is the last pass to rely on that.

use crate::operations::Operation;

/// How many arguments travel in registers. It equals `HAL_REGISTERS` in `haliotis/context.h`.
pub(crate) const REGISTERS: usize = 6;

/// How many control slots a setjmp record takes.
pub(crate) const RECORD_SLOTS: u32 = 3;

/// The address of the top of the stack and the start of static data: `HAL_STACK_TOP`.
pub(crate) const STACK_TOP: u64 = 1 << 30;

pub(crate) type BlockId = usize;
pub(crate) type FunctionId = usize;
pub(crate) type SiteId = u32;
pub(crate) type Variable = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    I32,
    I64,
    F32,
    F64,
}

#[derive(Debug)]
pub(crate) struct Program {
    pub functions: Vec<Function>,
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
    pub variables: Vec<Type>,
    pub blocks: Vec<Block>,
    /// The control slots that stay in use during a call. Slot 0 is for the return point.
    pub frame_slots: u32,
    /// The control slots that the function touches at all.
    pub reach_slots: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub statements: Vec<Statement>,
    pub terminator: Terminator,
    /// Set on the blocks that the scheduler enters, which are the yield points.
    pub entry: Option<Entry>,
    /// Where the block starts in the source.
    pub site: SiteId,
    /// How often it ran in training, if it was counted.
    pub runs: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    /// Whether a call returns here, with its frame still pushed.
    pub after_call: bool,
    /// The block whose place in code order decides this point's priority.
    pub rank: BlockId,
}

/// A value without effects.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expression {
    Variable(Variable),
    Constant(Type, u64),
    Apply(Operation, Vec<Expression>),
    /// An argument register, as the previous segment left it.
    Register(usize),
    /// The register that holds the return point when a function is entered.
    Link,
    /// A slot of the control frame.
    Slot(u32),
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Assign(Variable, Expression),
    /// Reads an unsigned integer.
    Load(Variable, Access),
    /// Writes the low bytes of an integer.
    Store(Access, Expression),
    Primitive {
        primitive: Primitive,
        result: Option<Variable>,
        arguments: Vec<Expression>,
        site: SiteId,
    },
    Charge(u32),
    /// Writes 64 bits to a slot of the control frame.
    Save(u32, Expression),
    /// Hands 64 bits to the next segment, in a register or else in the callee's frame.
    Pass(usize, Expression),
}

#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub address: Expression,
    pub offset: i64,
    pub size: u8,
    /// The alignment that the compiler announced. After `checks` it is that of the address without
    /// the offset, or 0 if the access itself may be misaligned.
    pub alignment: u8,
    /// Whether the access is known to be valid and aligned. Its address is then a multiple of 8.
    pub proven: bool,
    pub site: SiteId,
}

/// A piece of trusted code. Each has a macro `hal_<name>` in `runtime-cu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    InputSize,
    InputWord,
    SharedWord,
    Output,
    Grow,
    Fuel,
    Unwind,
    /// Checks a group of accesses, from its address, span and alignment, and gives their base.
    Admit,
    GetStack,
    SetStack,
    /// Sets the stack pointer to a value that is known to be valid.
    RestoreStack,
    /// Ends the job with `divide-by-zero` if its argument is true.
    GuardDivision,
    /// Turns a function pointer into a point, or traps.
    FindFunction,
    ArmRecord,
    SelectRecord,
    UnlinkRecord,
    /// Adds one to a counter of the profile. Only a CPU has this.
    Count,
}

#[derive(Clone, Debug)]
pub(crate) enum Terminator {
    Jump(BlockId),
    Branch {
        condition: Expression,
        taken: BlockId,
        otherwise: BlockId,
    },
    Switch {
        index: Expression,
        targets: Vec<BlockId>,
        default: BlockId,
    },
    /// `next` has no other predecessor. The same holds for `Yield` and both targets of `SetJump`.
    Call {
        callee: Callee,
        arguments: Vec<Expression>,
        result: Option<Variable>,
        next: BlockId,
        site: SiteId,
    },
    Yield {
        next: BlockId,
    },
    /// Goes on to `first`. A later longjmp enters `landing`.
    SetJump {
        record: u32,
        first: BlockId,
        landing: BlockId,
    },
    Return(Option<Expression>),
    /// What `Return` becomes once the result is in its register: a transfer to a computed point.
    ReturnTo(Expression),
    End {
        outcome: Expression,
        status: Expression,
        site: SiteId,
    },
    Trap(SiteId),
}

#[derive(Clone, Debug)]
pub(crate) enum Callee {
    Direct(FunctionId),
    /// A computed point.
    Indirect(Expression),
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
    pub(crate) fn add_variable(&mut self, ty: Type) -> Variable {
        self.variables.push(ty);
        self.variables.len() - 1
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
            entry: None,
            site,
            runs: None,
        });
        self.blocks.len() - 1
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

    pub(crate) fn weight(&self) -> usize {
        self.blocks.iter().map(Block::weight).sum()
    }

    /// How often the function was called in training.
    pub(crate) fn entries(&self) -> u64 {
        self.blocks[0].runs.unwrap_or(0)
    }

    pub(crate) fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            for successor in block.terminator.successors() {
                predecessors[successor].push(index);
            }
        }
        predecessors
    }

    /// Puts the blocks in the given order, and drops those that cannot be reached.
    pub(crate) fn reorder(&mut self, order: &[BlockId]) {
        let mut reached = vec![false; self.blocks.len()];
        let mut pending = vec![order[0]];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                pending.extend(self.blocks[block].terminator.successors());
            }
        }
        let mut old: Vec<_> = self.blocks.drain(..).map(Some).collect();
        let mut renamed = vec![0; old.len()];
        for &block in order.iter().filter(|&&block| reached[block]) {
            renamed[block] = self.blocks.len();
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

impl Expression {
    pub(crate) fn i32(value: u32) -> Self {
        Self::Constant(Type::I32, value.into())
    }

    pub(crate) fn i64(value: u64) -> Self {
        Self::Constant(Type::I64, value)
    }

    pub(crate) fn apply(self, operation: Operation) -> Self {
        match self {
            Self::Apply(inner, mut operands) if operation.undoes() == Some(inner) => {
                operands.remove(0)
            }
            operand => Self::Apply(operation, vec![operand]),
        }
    }

    pub(crate) fn combine(self, operation: Operation, right: Self) -> Self {
        Self::Apply(operation, vec![self, right])
    }

    pub(crate) fn displaced(self, offset: i64) -> Self {
        if offset == 0 {
            self
        } else {
            self.combine(Operation::I64Add, Self::i64(offset as u64))
        }
    }

    /// The value as the 64 bits that a register or a slot holds.
    pub(crate) fn packed(self, ty: Type) -> Self {
        match ty {
            Type::I32 => self.apply(Operation::I64ExtendI32U),
            Type::I64 => self,
            // A job may move to another device with these bits, so they count as observed.
            Type::F32 => self
                .apply(Operation::F32Observed)
                .apply(Operation::I32ReinterpretF32)
                .packed(Type::I32),
            Type::F64 => self
                .apply(Operation::F64Observed)
                .apply(Operation::I64ReinterpretF64),
        }
    }

    pub(crate) fn unpacked(self, ty: Type) -> Self {
        match ty {
            Type::I32 => self.apply(Operation::I32WrapI64),
            Type::I64 => self,
            Type::F32 => self.unpacked(Type::I32).apply(Operation::F32ReinterpretI32),
            Type::F64 => self.apply(Operation::F64ReinterpretI64),
        }
    }

    pub(crate) fn weight(&self) -> usize {
        match self {
            Self::Apply(_, operands) => 1 + operands.iter().map(Self::weight).sum::<usize>(),
            _ => 0,
        }
    }

    pub(crate) fn each_variable(&self, visit: &mut impl FnMut(Variable)) {
        match self {
            Self::Variable(variable) => visit(*variable),
            Self::Apply(_, operands) => operands
                .iter()
                .for_each(|operand| operand.each_variable(visit)),
            _ => {}
        }
    }
}

impl Statement {
    pub(crate) fn operands(&self) -> Vec<&Expression> {
        match self {
            Self::Assign(_, value) | Self::Save(_, value) | Self::Pass(_, value) => vec![value],
            Self::Load(_, access) => vec![&access.address],
            Self::Store(access, value) => vec![&access.address, value],
            Self::Primitive { arguments, .. } => arguments.iter().collect(),
            Self::Charge(_) => Vec::new(),
        }
    }

    pub(crate) fn result(&self) -> Option<Variable> {
        match self {
            Self::Assign(result, _) | Self::Load(result, _) => Some(*result),
            Self::Primitive { result, .. } => *result,
            _ => None,
        }
    }
}

impl Terminator {
    pub(crate) fn operands(&self) -> Vec<&Expression> {
        match self {
            Self::Branch {
                condition: value, ..
            }
            | Self::Switch { index: value, .. }
            | Self::Return(Some(value))
            | Self::ReturnTo(value) => vec![value],
            Self::Call {
                callee: Callee::Indirect(point),
                arguments,
                ..
            } => arguments.iter().chain([point]).collect(),
            Self::Call { arguments, .. } => arguments.iter().collect(),
            Self::End {
                outcome, status, ..
            } => vec![outcome, status],
            _ => Vec::new(),
        }
    }

    pub(crate) fn result(&self) -> Option<Variable> {
        match self {
            Self::Call { result, .. } => *result,
            _ => None,
        }
    }

    /// Whether the scheduler can come between this block and a successor.
    pub(crate) fn yields(&self) -> bool {
        matches!(
            self,
            Self::Call { .. } | Self::Yield { .. } | Self::SetJump { .. }
        )
    }

    /// The successors that are reached without the scheduler.
    pub(crate) fn jumps(&self) -> Vec<BlockId> {
        match self {
            Self::Call { .. } | Self::Yield { .. } => Vec::new(),
            Self::SetJump { first, .. } => vec![*first],
            _ => self.successors(),
        }
    }

    /// The distinct successors, in code order.
    pub(crate) fn successors(&self) -> Vec<BlockId> {
        let mut successors = match self {
            Self::Jump(next) | Self::Call { next, .. } | Self::Yield { next } => vec![*next],
            Self::Branch {
                taken, otherwise, ..
            } => vec![*taken, *otherwise],
            Self::SetJump { first, landing, .. } => vec![*first, *landing],
            Self::Switch {
                targets, default, ..
            } => targets.iter().chain([default]).copied().collect(),
            Self::Return(_) | Self::ReturnTo(_) | Self::End { .. } | Self::Trap(_) => Vec::new(),
        };
        successors.sort_unstable();
        successors.dedup();
        successors
    }

    pub(crate) fn retarget(&mut self, mut rename: impl FnMut(BlockId) -> BlockId) {
        let targets = match self {
            Self::Jump(next) | Self::Call { next, .. } | Self::Yield { next } => vec![next],
            Self::Branch {
                taken, otherwise, ..
            } => vec![taken, otherwise],
            Self::SetJump { first, landing, .. } => vec![first, landing],
            Self::Switch {
                targets, default, ..
            } => targets.iter_mut().chain([default]).collect(),
            Self::Return(_) | Self::ReturnTo(_) | Self::End { .. } | Self::Trap(_) => Vec::new(),
        };
        for target in targets {
            *target = rename(*target);
        }
    }
}
