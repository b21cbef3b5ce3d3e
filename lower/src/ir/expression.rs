//! Types, and the expressions that compute values of them.

use super::{Operation, SlotId, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    I32,
    I64,
    F32,
    F64,
}

/// A value without effects.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expression {
    Variable(VariableId),
    /// The bits of a value of that type.
    Constant(Type, u64),
    Apply(Operation, Vec<Expression>),
    /// An argument register, as the previous segment left it. The shared passes have only register
    /// 0, in the block where a longjmp lands: it holds the value that setjmp is to return.
    Register(usize),
    /// The register that holds the return point when a function is entered.
    Link,
    /// A slot of the control frame.
    Slot(SlotId),
}

impl Expression {
    pub(crate) fn i32(value: u32) -> Self {
        Self::Constant(Type::I32, value.into())
    }

    pub(crate) fn i64(value: u64) -> Self {
        Self::Constant(Type::I64, value)
    }

    /// Applies an operation of one operand.
    pub(crate) fn apply(self, operation: Operation) -> Self {
        match self {
            Self::Apply(inner, mut operands) if operation.undoes() == Some(inner) => {
                operands.remove(0)
            }
            operand => Self::Apply(operation, vec![operand]),
        }
    }

    /// Applies an operation of two operands.
    pub(crate) fn combine(self, operation: Operation, right: Self) -> Self {
        Self::Apply(operation, vec![self, right])
    }

    /// This address plus a constant.
    pub(crate) fn displaced(self, offset: i64) -> Self {
        if offset == 0 {
            self
        } else {
            self.combine(Operation::I64Add, Self::i64(offset as u64))
        }
    }

    /// The value as the 64 bits that a register or a slot holds. It is read with the same type.
    pub(crate) fn packed(self, ty: Type) -> Self {
        match ty {
            Type::I32 => self.apply(Operation::I64ExtendI32U),
            Type::I64 => self,
            Type::F32 => self.apply(Operation::I32ReinterpretF32).packed(Type::I32),
            Type::F64 => self.apply(Operation::I64ReinterpretF64),
        }
    }

    /// The same for a value that passes through a function pointer. That may be miscast, and then
    /// the bits of a float matter.
    pub(crate) fn packed_for_any_type(self, ty: Type) -> Self {
        match ty {
            Type::F32 => self.apply(Operation::F32Observed).packed(ty),
            Type::F64 => self.apply(Operation::F64Observed).packed(ty),
            _ => self.packed(ty),
        }
    }

    /// The inverse of `packed`.
    pub(crate) fn unpacked(self, ty: Type) -> Self {
        match ty {
            Type::I32 => self.apply(Operation::I32WrapI64),
            Type::I64 => self,
            Type::F32 => self.unpacked(Type::I32).apply(Operation::F32ReinterpretI32),
            Type::F64 => self.apply(Operation::F64ReinterpretI64),
        }
    }

    /// How many operations the expression has.
    pub(crate) fn weight(&self) -> usize {
        match self {
            Self::Apply(_, operands) => 1 + operands.iter().map(Self::weight).sum::<usize>(),
            _ => 0,
        }
    }

    pub(crate) fn each_variable(&self, visit: &mut impl FnMut(VariableId)) {
        match self {
            Self::Variable(variable) => visit(*variable),
            Self::Apply(_, operands) => operands
                .iter()
                .for_each(|operand| operand.each_variable(visit)),
            _ => {}
        }
    }
}
