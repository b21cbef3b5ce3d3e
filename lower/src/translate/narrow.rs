//! Translates what only modules with 32-bit addresses have, which Rust's compiler makes.

use super::Builder;
use crate::Error;
use crate::ir::Operation;
use crate::ir::{Callee, Expression, FunctionId, OUTCOME_ABORT, Primitive, Terminator, Type};
use crate::wasm::Declaration;
use wasmparser::Operator;

/// How far below the stack pointer a function that calls nothing may keep its frame.
const RED_ZONE: i64 = 128;

/// A constant below this is added after an address is widened, so that neighbouring accesses can
/// share a check. The sum could only differ at the two ends of the address space, where no job has
/// memory.
const NEAR: u32 = 1 << 16;

impl Builder<'_> {
    pub(super) fn narrow(&mut self, operator: &Operator) -> Result<bool, Error> {
        use Operation::{F64PromoteF32, I32ClampF64S, I32ClampF64U, I64ClampF64S, I64ClampF64U};
        use Operator::*;
        let module = self.module;
        let conversion = match operator {
            _ if module.has_wide_addresses => return Ok(false),
            MemoryCopy { .. } => return self.stand_in("memory.copy"),
            MemoryFill { .. } => return self.stand_in("memory.fill"),
            I32TruncSatF32S | I32TruncSatF64S => I32ClampF64S,
            I32TruncSatF32U | I32TruncSatF64U => I32ClampF64U,
            I64TruncSatF32S | I64TruncSatF64S => I64ClampF64S,
            I64TruncSatF32U | I64TruncSatF64U => I64ClampF64U,
            _ => return Ok(false),
        };
        if self.stack.last().map(|value| self.function.type_of(value)) == Some(Type::F32) {
            self.operation(F64PromoteF32);
        }
        self.operation(conversion);
        Ok(true)
    }

    /// Pops an address of either size, as 64 bits.
    pub(super) fn pop_address(&mut self) -> Expression {
        let address = self.pop();
        match self.module.has_wide_addresses {
            true => address,
            false => widened(address),
        }
    }

    /// Makes the red zone valid memory, in a function that uses it.
    pub(super) fn claim_red_zone(&mut self, function: &Declaration) -> Result<(), Error> {
        if self.module.has_wide_addresses {
            return Ok(());
        }
        let stack = self.module.stack_use(function)?;
        if stack.reads && !stack.writes {
            self.primitive(Primitive::GetStack, Vec::new());
            let pointer = self.pop();
            for value in [pointer.clone().displaced(-RED_ZONE), pointer] {
                self.primitive(Primitive::SetStack, vec![value]);
            }
        }
        Ok(())
    }

    pub(super) fn abort(&mut self) {
        self.finish(Terminator::End {
            outcome: Expression::i32(OUTCOME_ABORT),
            status: Expression::i32(0),
            site: self.site,
        });
    }

    fn stand_in(&mut self, instruction: &str) -> Result<bool, Error> {
        let (module, function) = (self.module, self.module.stand_in(instruction)?);
        let signature = &module.signatures[module.functions[function].signature];
        self.transfer(Callee::Direct(FunctionId::new(function)), signature);
        Ok(true)
    }
}

fn widened(address: Expression) -> Expression {
    if let Expression::Apply(Operation::I32Add, operands) = &address
        && let [base, Expression::Constant(_, offset)] = &operands[..]
        && (*offset as i32).unsigned_abs() < NEAR
    {
        return widened(base.clone()).displaced((*offset as i32).into());
    }
    match address {
        Expression::Constant(_, address) => Expression::i64(address),
        other => other.apply(Operation::I64ExtendI32U),
    }
}
