//! The operations of the interpreter's machine, before they are packed into steps.
//!
//! `runtime-cu/interpreter/step.h` says what the machine does. Every register has 64 bits. A value
//! of 32 bits, be it an integer or a float, has zeros above it.

use crate::ir::{BlockId, FunctionId, Operation, Primitive};
use index_vec::IndexVec;
use std::ops::RangeInclusive;

/// Until registers are allocated this numbers a value, and a function can have any number of them.
pub(crate) type Register = usize;

pub(crate) const REGISTER_COUNT: usize = 16;
/// It reads as zero, and what is written to it is lost.
pub(crate) const ZERO: Register = 0;
/// The guest's stack pointer. The first part of a step checks it when it sets it, but only against
/// its lowest value so far.
pub(crate) const STACK: Register = 1;
/// Values are numbered from here, and get the registers from here on.
pub(crate) const FIRST_VALUE: Register = 2;
/// The arguments of a call are in the registers from this one on, and its result is in this one.
pub(crate) const FIRST_ARGUMENT: Register = FIRST_VALUE;
/// An indirect call has its target here.
pub(crate) const CALL_TARGET: Register = FIRST_ARGUMENT + crate::ir::REGISTERS;

/// The numbers that a step has room for. An offset counts in units of its access's size.
pub(crate) const NUMBERS: RangeInclusive<i64> = -(1 << 23)..=(1 << 23) - 1;
pub(crate) const ADDENDS: RangeInclusive<i64> = -(1 << 19)..=(1 << 19) - 1;
pub(crate) const OFFSETS: RangeInclusive<i64> = -(1 << 11)..=(1 << 11) - 1;
pub(crate) const COMPARED: RangeInclusive<i64> = -1..=254;
pub(crate) const MOST_FUEL: u32 = 63;
pub(crate) const MOST_STEPS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Instruction {
    Compute(Compute),
    /// Anything that the machine does not do in every step.
    Special {
        result: Register,
        special: Special,
        operands: [Register; 3],
    },
    Load {
        result: Register,
        place: Place,
        size: u8,
        is_signed: bool,
    },
    Store {
        value: Register,
        place: Place,
        size: u8,
    },
    /// `result = condition ? chosen + addend : otherwise`. The machine can only leave a register as it
    /// is, so allocation makes `result` and `otherwise` the same.
    Select {
        result: Register,
        condition: Condition,
        chosen: Register,
        addend: i32,
        otherwise: Register,
    },
    /// Gives the job to the CPU, which finds its fault.
    HaltIf(Condition),
    Charge(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Compute {
    pub result: Register,
    pub arithmetic: Arithmetic,
    pub left: Shifted,
    pub right: Operand,
    /// Whether only the low 32 bits of the result are kept.
    pub is_narrow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    Add,
    /// The right operand less the left one.
    SubtractFrom,
    Multiply,
    /// The right operand takes the place of the left one's amount.
    Shift,
    And,
    Xor,
    Or,
}

/// A register that is first extended and then shifted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shifted {
    pub register: Register,
    pub extension: Extension,
    pub direction: Direction,
    pub amount: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Extension {
    #[default]
    None,
    Zero32,
    Sign32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    #[default]
    Left,
    Right,
    SignedRight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operand {
    Register(Register),
    Number(i32),
    /// An address, by its distance from the top of the stack.
    Address(i32),
    /// The number of a block's first step.
    Label(BlockId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Special {
    Operation(Operation),
    Primitive(Primitive),
    /// Takes the first slot of a setjmp record, and the label of its landing.
    LinkRecord,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    /// The guest's memory, at a register plus an offset in bytes.
    Guest(Register, i32),
    /// The program's tables: its constants lie below 0, and the targets of its jumps above.
    Table(Register, i32),
    Frame(Slot),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Slot {
    Fixed(u32),
    /// Where this value is saved. `slots` turns these two into fixed ones.
    Home(Register),
    /// A fixed slot of the callee's frame.
    Outgoing(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Condition {
    pub relation: Relation,
    pub left: Register,
    /// A register, or one of the numbers in `COMPARED`.
    pub right: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Relation {
    /// Those of `LESS`, `EQUAL` and `GREATER` for which it holds.
    pub orders: u8,
    pub is_signed: bool,
    pub is_narrow: bool,
}

pub(crate) const LESS: u8 = 1;
pub(crate) const EQUAL: u8 = 2;
pub(crate) const GREATER: u8 = 4;

/// How a block ends.
#[derive(Clone, Debug)]
pub(crate) enum Exit {
    Jump(BlockId),
    Branch {
        condition: Condition,
        taken: BlockId,
        otherwise: BlockId,
    },
    /// `target` has been loaded from the table of `targets`, which starts at `first_entry`.
    Switch {
        target: Register,
        first_entry: usize,
        targets: Vec<BlockId>,
    },
    /// Without a `callee`, the target is in `CALL_TARGET`. Allocation turns `passed` into moves.
    Call {
        callee: Option<FunctionId>,
        passed: Vec<(Register, Operand)>,
        next: BlockId,
    },
    Return {
        passed: Vec<(Register, Operand)>,
    },
    Halt,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// The machine's registers that a call or a longjmp has filled, with their values.
    pub arrivals: Vec<(Register, Register)>,
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
}

pub(crate) type Blocks = IndexVec<BlockId, Block>;

impl Instruction {
    pub(crate) fn copy(result: Register, source: Operand) -> Self {
        let (left, right) = match source {
            Operand::Register(register) => (register, Operand::Number(0)),
            constant => (ZERO, constant),
        };
        Self::compute(result, Arithmetic::Add, left, right)
    }

    pub(crate) fn compute(
        result: Register,
        arithmetic: Arithmetic,
        left: Register,
        right: Operand,
    ) -> Self {
        Self::Compute(Compute {
            result,
            arithmetic,
            left: Shifted::plain(left),
            right,
            is_narrow: false,
        })
    }

    pub(crate) fn save(slot: Slot, value: Register) -> Self {
        Self::Store {
            value,
            place: Place::Frame(slot),
            size: 8,
        }
    }

    pub(crate) fn restore(result: Register, slot: Slot) -> Self {
        Self::Load {
            result,
            place: Place::Frame(slot),
            size: 8,
            is_signed: false,
        }
    }

    /// The register that it copies, if that is all it does.
    pub(crate) fn copied(&self) -> Option<Register> {
        match self {
            Self::Compute(compute) if !compute.is_narrow && compute.addend() == Some(0) => {
                Some(compute.left.register)
            }
            _ => None,
        }
    }

    /// Whether it does nothing but set its result.
    pub(crate) fn is_pure(&self) -> bool {
        match self {
            Self::Compute(compute) => compute.result != STACK,
            Self::Special { special, .. } => matches!(special, Special::Operation(_)),
            Self::Load { place, .. } => !matches!(place, Place::Guest(..)),
            Self::Select { .. } => true,
            Self::Store { .. } | Self::HaltIf(_) | Self::Charge(_) => false,
        }
    }

    pub(crate) fn result_mut(&mut self) -> Option<&mut Register> {
        match self {
            Self::Compute(Compute { result, .. })
            | Self::Special { result, .. }
            | Self::Load { result, .. }
            | Self::Select { result, .. } => Some(result),
            Self::Store { .. } | Self::HaltIf(_) | Self::Charge(_) => None,
        }
    }

    pub(crate) fn result(mut self) -> Option<Register> {
        self.result_mut()
            .map(|result| *result)
            .filter(|&result| result >= FIRST_VALUE)
    }

    /// The operands that are values.
    pub(crate) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Register> {
        self.sources_mut()
            .filter(|register| **register >= FIRST_VALUE)
    }

    /// All the registers that it reads.
    pub(crate) fn sources_mut(&mut self) -> impl Iterator<Item = &mut Register> {
        let operands = match self {
            Self::Compute(Compute { left, right, .. }) => {
                [Some(&mut left.register), right.register_mut(), None, None]
            }
            Self::Special {
                operands: [first, second, third],
                ..
            } => [Some(first), Some(second), Some(third), None],
            Self::Load { place, .. } => [place.base_mut(), None, None, None],
            Self::Store { value, place, .. } => [Some(value), place.base_mut(), None, None],
            Self::Select {
                condition: Condition { left, right, .. },
                chosen,
                otherwise,
                ..
            } => [
                Some(left),
                right.register_mut(),
                Some(chosen),
                Some(otherwise),
            ],
            Self::HaltIf(Condition { left, right, .. }) => {
                [Some(left), right.register_mut(), None, None]
            }
            Self::Charge(_) => [None, None, None, None],
        };
        operands.into_iter().flatten()
    }

    pub(crate) fn operands(mut self) -> Vec<Register> {
        self.operands_mut().map(|register| *register).collect()
    }

    pub(crate) fn slot_mut(&mut self) -> Option<&mut Slot> {
        match self {
            Self::Load {
                place: Place::Frame(slot),
                ..
            }
            | Self::Store {
                place: Place::Frame(slot),
                ..
            } => Some(slot),
            _ => None,
        }
    }
}

impl Compute {
    /// The number that it adds to a register, if the last part of a step could do that too.
    pub(crate) fn addend(&self) -> Option<i32> {
        let is_sum =
            self.arithmetic == Arithmetic::Add && self.left == Shifted::plain(self.left.register);
        match self.right {
            Operand::Number(number)
                if is_sum && !self.deepens_stack() && ADDENDS.contains(&number.into()) =>
            {
                Some(number)
            }
            _ => None,
        }
    }

    pub(crate) fn deepens_stack(&self) -> bool {
        self.result == STACK && matches!(self.right, Operand::Number(..0))
    }
}

impl Shifted {
    pub(crate) fn plain(register: Register) -> Self {
        Self {
            register,
            ..Self::default()
        }
    }
}

impl Operand {
    pub(crate) fn register_mut(&mut self) -> Option<&mut Register> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }
}

impl Place {
    fn base_mut(&mut self) -> Option<&mut Register> {
        match self {
            Self::Guest(base, _) | Self::Table(base, _) => Some(base),
            Self::Frame(_) => None,
        }
    }
}

impl Relation {
    pub(crate) fn negated(self) -> Self {
        Self {
            orders: self.orders ^ (LESS | EQUAL | GREATER),
            ..self
        }
    }

    /// The relation that holds once the operands have changed places.
    pub(crate) fn mirrored(self) -> Self {
        Self {
            orders: self.orders.reverse_bits() >> 5,
            ..self
        }
    }
}

impl Condition {
    pub(crate) const ALWAYS: Self = Self {
        relation: Relation {
            orders: LESS | EQUAL | GREATER,
            is_signed: false,
            is_narrow: false,
        },
        left: ZERO,
        right: Operand::Register(ZERO),
    };

    pub(crate) fn negated(self) -> Self {
        Self {
            relation: self.relation.negated(),
            ..self
        }
    }
}

impl Exit {
    pub(crate) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Register> {
        let operands: Vec<_> = match self {
            Self::Branch {
                condition: Condition { left, right, .. },
                ..
            } => [left].into_iter().chain(right.register_mut()).collect(),
            Self::Switch { target, .. } => vec![target],
            Self::Call { passed, .. } | Self::Return { passed } => passed
                .iter_mut()
                .filter_map(|(_, value)| value.register_mut())
                .collect(),
            Self::Jump(_) | Self::Halt => Vec::new(),
        };
        operands.into_iter().filter(|register| **register != ZERO)
    }

    pub(crate) fn operands(&self) -> Vec<Register> {
        self.clone()
            .operands_mut()
            .map(|register| *register)
            .collect()
    }

    pub(crate) fn targets_mut(&mut self) -> Vec<&mut BlockId> {
        match self {
            Self::Jump(next) | Self::Call { next, .. } => vec![next],
            Self::Branch {
                taken, otherwise, ..
            } => vec![taken, otherwise],
            Self::Switch { targets, .. } => targets.iter_mut().collect(),
            Self::Return { .. } | Self::Halt => Vec::new(),
        }
    }

    /// The distinct successors, in code order.
    pub(crate) fn successors(&self) -> Vec<BlockId> {
        let mut successors: Vec<_> = self
            .clone()
            .targets_mut()
            .into_iter()
            .map(|target| *target)
            .collect();
        successors.sort_unstable();
        successors.dedup();
        successors
    }
}

impl Block {
    pub(crate) fn new(instructions: Vec<Instruction>, exit: Exit) -> Self {
        Self {
            arrivals: Vec::new(),
            instructions,
            exit,
        }
    }
}
