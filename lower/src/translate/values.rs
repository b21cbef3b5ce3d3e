//! Translates the instructions that compute, load and store values.

use super::Builder;
use crate::Error;
use crate::ir::Operation;
use crate::ir::{Access, Expression, Primitive, Statement, Type, VariableId};
use crate::wasm::{Global, unsupported};
use wasmparser::{MemArg, Operator};

/// Whether an instruction can fault or start a block. Finding a site is slow, so the commonest
/// instructions that cannot are left out.
pub(super) fn may_need_site(operator: &Operator) -> bool {
    use Operator::{I32Add, I32Const, I64Add, I64Const, LocalGet, LocalSet, LocalTee};
    !matches!(
        operator,
        LocalGet { .. }
            | LocalSet { .. }
            | LocalTee { .. }
            | I32Const { .. }
            | I64Const { .. }
            | I32Add
            | I64Add
    )
}

impl Builder<'_> {
    pub(super) fn value(&mut self, operator: &Operator) -> Result<bool, Error> {
        use Operation::*;
        use Type::{F32, F64, I32, I64};
        match *operator {
            Operator::I32Const { value } => self.push(Expression::i32(value as u32)),
            Operator::I64Const { value } => self.push(Expression::i64(value as u64)),
            Operator::F32Const { value } => {
                self.push(Expression::Constant(F32, value.bits().into()))
            }
            Operator::F64Const { value } => self.push(Expression::Constant(F64, value.bits())),
            Operator::LocalGet { local_index } => {
                self.push(Expression::Variable(VariableId::from_raw(local_index)))
            }
            Operator::LocalSet { local_index } => self.set_local(VariableId::from_raw(local_index)),
            Operator::LocalTee { local_index } => {
                self.set_local(VariableId::from_raw(local_index));
                self.push(Expression::Variable(VariableId::from_raw(local_index)));
            }
            Operator::GlobalGet { global_index } => {
                match self.module.globals[global_index as usize] {
                    Global::StackPointer => {
                        self.primitive(Primitive::GetStack, Vec::new());
                        if !self.module.has_wide_addresses {
                            self.operation(I32WrapI64);
                        }
                    }
                    Global::Constant(ty, value) => self.push(Expression::Constant(ty, value)),
                }
            }
            Operator::GlobalSet { global_index } => {
                let Global::StackPointer = self.module.globals[global_index as usize] else {
                    return Err(unsupported("a variable outside memory"));
                };
                let value = self.pop_address();
                self.primitive(Primitive::SetStack, vec![value]);
            }
            Operator::Drop => drop(self.pop()),
            Operator::Select | Operator::TypedSelect { .. } => {
                let operands = self.pop_several(3);
                self.push(Expression::Apply(
                    Operation::select(self.function.type_of(&operands[0])),
                    operands,
                ));
            }
            Operator::I32Load { memarg }
            | Operator::I32Load8U { memarg }
            | Operator::I32Load16U { memarg } => {
                self.load(memarg, I32, None);
            }
            Operator::I64Load { memarg }
            | Operator::I64Load8U { memarg }
            | Operator::I64Load16U { memarg }
            | Operator::I64Load32U { memarg } => self.load(memarg, I64, None),
            Operator::I32Load8S { memarg } => self.load(memarg, I32, Some(I32Extend8S)),
            Operator::I32Load16S { memarg } => self.load(memarg, I32, Some(I32Extend16S)),
            Operator::I64Load8S { memarg } => self.load(memarg, I64, Some(I64Extend8S)),
            Operator::I64Load16S { memarg } => self.load(memarg, I64, Some(I64Extend16S)),
            Operator::I64Load32S { memarg } => self.load(memarg, I64, Some(I64Extend32S)),
            Operator::F32Load { memarg } => self.load(memarg, I32, Some(F32ReinterpretI32)),
            Operator::F64Load { memarg } => self.load(memarg, I64, Some(F64ReinterpretI64)),
            Operator::I32Store { memarg }
            | Operator::I32Store8 { memarg }
            | Operator::I32Store16 { memarg }
            | Operator::I64Store { memarg }
            | Operator::I64Store8 { memarg }
            | Operator::I64Store16 { memarg }
            | Operator::I64Store32 { memarg } => self.store(memarg),
            Operator::F32Store { memarg } => {
                self.operation(I32ReinterpretF32);
                self.store(memarg);
            }
            Operator::F64Store { memarg } => {
                self.operation(I64ReinterpretF64);
                self.store(memarg);
            }
            _ => match Operation::of(operator) {
                Some(operation) => self.operation(operation),
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    pub(super) fn access(
        &self,
        address: Expression,
        offset: u64,
        size: u8,
        alignment: u8,
    ) -> Access {
        Access {
            address,
            offset: offset as i64,
            size,
            alignment,
            proven: false,
            site: self.site,
        }
    }

    fn set_local(&mut self, local: VariableId) {
        let value = self.pop();
        self.pin_readers(|variable| variable == local);
        self.append(Statement::Assign(local, value));
    }

    fn pop_access(&mut self, memarg: MemArg) -> Access {
        let address = self.pop_address();
        self.access(
            address,
            memarg.offset,
            1 << memarg.max_align,
            1 << memarg.align,
        )
    }

    fn load(&mut self, memarg: MemArg, ty: Type, conversion: Option<Operation>) {
        let access = self.pop_access(memarg);
        let result = self.function.add_variable(ty);
        self.append(Statement::Load(result, access));
        self.push(
            conversion
                .into_iter()
                .fold(Expression::Variable(result), Expression::apply),
        );
    }

    fn store(&mut self, memarg: MemArg) {
        let value = self.pop();
        let access = self.pop_access(memarg);
        self.append(Statement::Store(access, value));
    }

    pub(super) fn operation(&mut self, operation: Operation) {
        use Operation::*;
        match operation {
            I32ReinterpretF32 | F32Copysign => self.observe(F32Observed),
            I64ReinterpretF64 | F64Copysign => self.observe(F64Observed),
            I32DivU | I32RemU | I64DivU | I64RemU => self.guard_division(operation.result(), false),
            I32DivS | I32RemS | I64DivS | I64RemS => self.guard_division(operation.result(), true),
            _ => {}
        }
        let right = self.pop();
        let value = if operation.operands().len() == 1 {
            right.apply(operation)
        } else {
            self.pop().combine(operation, right)
        };
        self.push(value);
    }

    /// Flags the float on top of the stack as one whose bits matter. Devices disagree on the bits
    /// of a computed NaN, but not on those of a value that only came from an integer.
    fn observe(&mut self, observed: Operation) {
        let value = match self.pop() {
            exact @ (Expression::Constant(..)
            | Expression::Apply(
                Operation::F32ReinterpretI32 | Operation::F64ReinterpretI64,
                _,
            )) => exact,
            computed => computed.apply(observed),
        };
        self.stack.push(value);
    }

    /// Ends the job where x86-64 would: at a zero divisor, and at the one quotient that overflows.
    fn guard_division(&mut self, ty: Type, signed: bool) {
        let (equals, minus_one) = match ty {
            Type::I32 => (Operation::I32Eq, u32::MAX.into()),
            _ => (Operation::I64Eq, u64::MAX),
        };
        if matches!(self.stack.last(), Some(&Expression::Constant(_, value)) if value != 0 && value != minus_one)
        {
            return;
        }
        let (divisor, dividend) = (self.pop(), self.pop());
        let (divisor, dividend) = (self.pinned(divisor), self.pinned(dividend));
        let is = |operand: &Expression, value| {
            operand
                .clone()
                .combine(equals, Expression::Constant(ty, value))
        };
        let mut faults = is(&divisor, 0);
        if signed {
            let overflows = is(&divisor, minus_one)
                .combine(Operation::I32And, is(&dividend, minus_one / 2 + 1));
            faults = faults.combine(Operation::I32Or, overflows);
        }
        self.primitive(Primitive::GuardDivision, vec![faults]);
        self.stack.extend([dividend, divisor]);
    }
}
