//! Translates calls, and expands the imports: the runtime's primitives and setjmp.

use super::Builder;
use crate::Error;
use crate::ir::Operation;
use crate::ir::{
    Callee, Expression, FunctionId, Primitive, RECORD_SLOTS, SlotId, Statement, Terminator, Type,
};
use crate::wasm::{Signature, unsupported};
use wasmparser::Operator;

impl Builder<'_> {
    pub(super) fn call(&mut self, operator: &Operator) -> Result<bool, Error> {
        let module = self.module;
        match *operator {
            Operator::Call { function_index } => {
                let index = module.callee(function_index as usize);
                let callee = &module.functions[index];
                let signature = &module.signatures[callee.signature];
                if callee.body.is_some() {
                    self.transfer(Callee::Direct(FunctionId::new(index)), signature);
                } else {
                    self.import(&callee.name, signature)?;
                }
            }
            Operator::CallIndirect { type_index, .. } => {
                let pointer = self.pop();
                self.primitive(Primitive::FindFunction, vec![pointer]);
                let point = self.pop();
                self.transfer(
                    Callee::Indirect(point),
                    &module.signatures[type_index as usize],
                );
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn transfer(&mut self, callee: Callee, signature: &Signature) {
        let arguments = self.pop_several(signature.parameters.len());
        let result = signature.result.map(|ty| self.function.add_variable(ty));
        let next = self.new_block();
        self.finish(Terminator::Call {
            callee,
            arguments,
            result,
            next,
            site: self.site,
        });
        self.start(next);
        self.stack.extend(result.map(Expression::Variable));
    }

    fn import(&mut self, name: &str, signature: &Signature) -> Result<(), Error> {
        use Type::{F32, F64, I32, I64};
        let mut arguments = self.pop_several(signature.parameters.len());
        let result = signature.result;
        if let Some(primitive) = Primitive::imported(name, &signature.parameters, result) {
            self.primitive(primitive, arguments);
            return Ok(());
        }
        // The other imports become operations and terminators.
        match (name, signature.parameters.as_slice(), result) {
            ("fma", [F64, F64, F64], Some(F64)) => {
                self.push(Expression::Apply(Operation::F64Fma, arguments))
            }
            ("fmaf", [F32, F32, F32], Some(F32)) => {
                self.push(Expression::Apply(Operation::F32Fma, arguments))
            }
            ("end", [I32, I32], None) => {
                let (outcome, status) = (arguments.remove(0), arguments.remove(0));
                self.finish(Terminator::End {
                    outcome,
                    status,
                    site: self.site,
                });
            }
            ("yield", [], None) => {
                let next = self.new_block();
                self.finish(Terminator::Yield { next });
                self.start(next);
            }
            ("setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp", [I64, ..], Some(I32)) => {
                self.set_jump(arguments.remove(0));
            }
            _ => return Err(unsupported(format!("the undefined function `{name}`"))),
        }
        Ok(())
    }

    fn set_jump(&mut self, buffer: Expression) {
        let record = self.function.frame_slots;
        self.function.frame_slots += RECORD_SLOTS;
        let result = self.function.add_variable(Type::I32);
        let (first, landing, next) = (self.new_block(), self.new_block(), self.new_block());
        self.finish(Terminator::SetJump {
            record: SlotId::from_raw(record),
            first,
            landing,
        });

        self.start(first);
        self.primitive(Primitive::ArmRecord, vec![Expression::i32(record)]);
        let serial = self.pop();
        self.append(Statement::Store(self.access(buffer, 0, 8, 8), serial));
        self.append(Statement::Assign(result, Expression::i32(0)));
        self.finish(Terminator::Jump(next));

        self.start(landing);
        self.append(Statement::Assign(
            result,
            Expression::Register(0).unpacked(Type::I32),
        ));
        self.finish(Terminator::Jump(next));

        self.start(next);
        self.push(Expression::Variable(result));
    }
}
