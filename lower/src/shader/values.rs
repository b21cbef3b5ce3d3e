//! Translates the instructions of one basic block.

use super::writer::{Type, Value, Writer};
use super::{Result, unsupported};
use rspirv::dr::Operand;
use rspirv::spirv::{GlslStd450Op as Glsl, Op};
use wasmparser::{MemArg, Operator};

pub(super) struct Values<'a, 'kernel> {
    writer: &'a mut Writer<'kernel>,
    locals: &'a [Value],
    /// WebAssembly's operand stack. A comparison's result stays a Boolean until it is used as a number.
    stack: Vec<Value>,
}

impl<'a, 'kernel> Values<'a, 'kernel> {
    pub(super) fn new(writer: &'a mut Writer<'kernel>, locals: &'a [Value]) -> Self {
        Self {
            writer,
            locals,
            stack: Vec::new(),
        }
    }

    /// A branch's condition, or the function's result.
    pub(super) fn into_last(mut self) -> Option<Value> {
        self.stack.pop()
    }

    pub(super) fn translate(&mut self, operator: &Operator) -> Result<()> {
        let value = self.value_of(operator)?;
        self.stack.extend((value.of != Type::Void).then_some(value));
        Ok(())
    }

    fn value_of(&mut self, operator: &Operator) -> Result<Value> {
        use Operator::*;
        use Type::{Bool, Int, Long};
        let nothing = Value::default();
        match *operator {
            Drop => self.pop().map(|_| nothing),
            LocalGet { local_index } => self.writer.get(self.locals[local_index as usize]),
            LocalSet { local_index } | LocalTee { local_index } => {
                let value = self.pop()?;
                self.writer.set(self.locals[local_index as usize], value)?;
                Ok(if matches!(operator, LocalTee { .. }) {
                    value
                } else {
                    nothing
                })
            }
            Call { function_index } => self.call(function_index),
            Select => {
                let condition = self.pop_as(Bool)?;
                let [yes, no] = self.pop_pair()?;
                self.writer.apply(Op::Select, yes.of, &[condition, yes, no])
            }

            I32Const { value } => Ok(self.writer.constant(Int, (value as u32).into())),
            I64Const { value } => Ok(self.writer.constant(Long, value as u64)),
            F32Const { value } => Ok(self.writer.constant(Int, value.bits().into())),
            F64Const { value } => Ok(self.writer.constant(Long, value.bits())),

            I32Load { memarg } | F32Load { memarg } => self.load(memarg, Int, false),
            I64Load { memarg } | F64Load { memarg } => self.load(memarg, Long, false),
            I32Load8U { memarg } | I32Load16U { memarg } => self.load(memarg, Int, false),
            I32Load8S { memarg } | I32Load16S { memarg } => self.load(memarg, Int, true),
            I64Load8U { memarg } | I64Load16U { memarg } | I64Load32U { memarg } => {
                self.load(memarg, Long, false)
            }
            I64Load8S { memarg } | I64Load16S { memarg } | I64Load32S { memarg } => {
                self.load(memarg, Long, true)
            }
            I32Store { memarg }
            | I32Store8 { memarg }
            | I32Store16 { memarg }
            | I64Store { memarg }
            | I64Store8 { memarg }
            | I64Store16 { memarg }
            | I64Store32 { memarg }
            | F32Store { memarg }
            | F64Store { memarg } => {
                let [base, value] = self.pop_pair()?;
                self.writer.store(base, memarg, value).map(|()| nothing)
            }

            I32Eqz | I64Eqz => {
                let holds = self.pop_as(Bool)?;
                self.writer.apply(Op::LogicalNot, Bool, &[holds])
            }
            I32Eq | I64Eq => self.compare(Op::IEqual),
            I32Ne | I64Ne => self.compare(Op::INotEqual),
            I32LtS | I64LtS => self.compare(Op::SLessThan),
            I32LtU | I64LtU => self.compare(Op::ULessThan),
            I32GtS | I64GtS => self.compare(Op::SGreaterThan),
            I32GtU | I64GtU => self.compare(Op::UGreaterThan),
            I32LeS | I64LeS => self.compare(Op::SLessThanEqual),
            I32LeU | I64LeU => self.compare(Op::ULessThanEqual),
            I32GeS | I64GeS => self.compare(Op::SGreaterThanEqual),
            I32GeU | I64GeU => self.compare(Op::UGreaterThanEqual),

            I32Add | I64Add => self.binary(Op::IAdd),
            I32Sub | I64Sub => self.binary(Op::ISub),
            I32Mul | I64Mul => self.binary(Op::IMul),
            I32DivS | I64DivS => self.binary(Op::SDiv),
            I32DivU | I64DivU => self.binary(Op::UDiv),
            I32RemU | I64RemU => self.binary(Op::UMod),
            I32RemS | I64RemS => self.signed_remainder(),
            I32And | I64And => self.bitwise(Op::BitwiseAnd, Op::LogicalAnd),
            I32Or | I64Or => self.bitwise(Op::BitwiseOr, Op::LogicalOr),
            I32Xor | I64Xor => self.bitwise(Op::BitwiseXor, Op::LogicalNotEqual),
            I32Shl | I64Shl => self.shift(Op::ShiftLeftLogical),
            I32ShrU | I64ShrU => self.shift(Op::ShiftRightLogical),
            I32ShrS | I64ShrS => self.shift(Op::ShiftRightArithmetic),
            I32Rotl | I64Rotl => self.rotate(Op::ShiftLeftLogical, Op::ShiftRightLogical),
            I32Rotr | I64Rotr => self.rotate(Op::ShiftRightLogical, Op::ShiftLeftLogical),
            I32Clz | I64Clz => self.count(Count::LeadingZeros),
            I32Ctz | I64Ctz => self.count(Count::TrailingZeros),
            I32Popcnt | I64Popcnt => self.count(Count::Ones),

            I32WrapI64 | I32ReinterpretF32 | F32ReinterpretI32 => self.pop_as(Int),
            I64ExtendI32U | I64ReinterpretF64 | F64ReinterpretI64 => self.pop_as(Long),
            I32Extend8S | I64Extend8S => self.extend_sign(8),
            I32Extend16S | I64Extend16S => self.extend_sign(16),
            I64ExtendI32S | I64Extend32S => {
                let low = self.pop_as(Int)?;
                self.writer.apply(Op::SConvert, Long, &[low])
            }

            GlobalGet { .. } => Err(unsupported("a stack")),
            _ => self.call(self.writer.kernel.export(&format!("{operator:?}"))?),
        }
    }

    fn pop(&mut self) -> Result<Value> {
        (self.stack.pop()).ok_or_else(|| unsupported("an operand from another block"))
    }

    fn pop_as(&mut self, of: Type) -> Result<Value> {
        let value = self.pop()?;
        self.writer.convert(value, of)
    }

    fn pop_number(&mut self) -> Result<Value> {
        match self.pop()? {
            value if value.of == Type::Bool => self.writer.convert(value, Type::Int),
            value => Ok(value),
        }
    }

    fn pop_pair(&mut self) -> Result<[Value; 2]> {
        let second = self.pop_number()?;
        Ok([self.pop_number()?, second])
    }

    fn call(&mut self, function: u32) -> Result<Value> {
        let kernel = self.writer.kernel;
        let (signature, mut arguments) = (&kernel.signatures[function as usize], Vec::new());
        for _ in signature.params() {
            arguments.insert(0, self.pop_number()?);
        }
        if let Some(name) = kernel.imports.get(function as usize) {
            return self.writer.builtin(name, &arguments);
        }
        let callee = Value::default().with_id(self.writer.function_id(function));
        arguments.insert(0, callee);
        let result = signature.results().first().map_or(Type::Void, Type::of);
        self.writer.apply(Op::FunctionCall, result, &arguments)
    }

    fn load(&mut self, place: MemArg, to: Type, is_signed: bool) -> Result<Value> {
        let base = self.pop()?;
        let value = self.writer.load(base, place, to)?;
        if !is_signed {
            return Ok(value);
        }
        self.stack.push(value);
        self.extend_sign(8 << place.max_align)
    }

    fn extend_sign(&mut self, bits: u32) -> Result<Value> {
        let value = self.pop_number()?;
        let unused = (value.of.bits() - bits).into();
        let raised = (self.writer).with_number(Op::ShiftLeftLogical, value, unused)?;
        (self.writer).with_number(Op::ShiftRightArithmetic, raised, unused)
    }

    fn compare(&mut self, relation: Op) -> Result<Value> {
        let pair = self.pop_pair()?;
        self.writer.apply(relation, Type::Bool, &pair)
    }

    fn binary(&mut self, operation: Op) -> Result<Value> {
        let pair = self.pop_pair()?;
        self.writer.apply(operation, pair[0].of, &pair)
    }

    fn bitwise(&mut self, on_numbers: Op, on_booleans: Op) -> Result<Value> {
        match self.stack[..] {
            [.., a, b] if [a.of, b.of] == [Type::Bool; 2] => {
                self.stack.truncate(self.stack.len() - 2);
                self.writer.apply(on_booleans, Type::Bool, &[a, b])
            }
            _ => self.binary(on_numbers),
        }
    }

    /// Vulkan leaves its own undefined for negative operands.
    fn signed_remainder(&mut self) -> Result<Value> {
        let [a, b] = self.pop_pair()?;
        let quotient = self.writer.apply(Op::SDiv, a.of, &[a, b])?;
        let product = self.writer.apply(Op::IMul, a.of, &[quotient, b])?;
        self.writer.apply(Op::ISub, a.of, &[a, product])
    }

    /// WebAssembly ignores the distance's higher bits, and SPIR-V does not.
    fn shift(&mut self, direction: Op) -> Result<Value> {
        let distance = self.pop_as(Type::Int)?;
        let value = self.pop_number()?;
        let mask = (value.of.bits() - 1).into();
        let distance = self.writer.with_number(Op::BitwiseAnd, distance, mask)?;
        self.writer.apply(direction, value.of, &[value, distance])
    }

    fn rotate(&mut self, direction: Op, opposite: Op) -> Result<Value> {
        let [value, distance] = self.pop_pair()?;
        let rest = self.writer.apply(Op::SNegate, value.of, &[distance])?;
        self.stack.extend([value, rest, value, distance]);
        let parts = [self.shift(direction)?, self.shift(opposite)?];
        self.writer.apply(Op::BitwiseOr, value.of, &parts)
    }

    /// Vulkan counts only in 32 bits, so a wider number takes two counts.
    fn count(&mut self, what: Count) -> Result<Value> {
        let (value, writer) = (self.pop_number()?, &mut *self.writer);
        let low = what.in_low_half(writer, value)?;
        if value.of == Type::Int {
            return Ok(low);
        }
        let high = writer.with_number(Op::ShiftRightLogical, value, 32)?;
        let high = what.in_low_half(writer, high)?;
        let mut total = writer.apply(Op::IAdd, Type::Int, &[low, high])?;
        if what != Count::Ones {
            let first = if what == Count::LeadingZeros {
                high
            } else {
                low
            };
            let all = writer.constant(Type::Int, 32);
            let goes_on = writer.apply(Op::IEqual, Type::Bool, &[first, all])?;
            total = writer.apply(Op::Select, Type::Int, &[goes_on, total, first])?;
        }
        writer.convert(total, Type::Long)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Count {
    LeadingZeros,
    TrailingZeros,
    Ones,
}

impl Count {
    fn in_low_half(self, writer: &mut Writer, value: Value) -> Result<Value> {
        let value = writer.convert(value, Type::Int)?;
        let [last, all] = [31, 32].map(|number| writer.constant(Type::Int, number));
        let mut glsl = |operation: Glsl, values: &[Value]| {
            let set = Operand::IdRef(writer.globals.glsl);
            let mut operands = vec![set, Operand::LiteralExtInstInteger(operation as u32)];
            operands.extend(values.iter().map(|value| Operand::IdRef(value.id)));
            writer.instruction(Op::ExtInst, Type::Int, operands)
        };
        // Both searches give -1 if they find no bit.
        match self {
            Self::LeadingZeros => {
                let highest = glsl(Glsl::FindUMsb, &[value])?;
                writer.apply(Op::ISub, Type::Int, &[last, highest])
            }
            Self::TrailingZeros => {
                let lowest = glsl(Glsl::FindILsb, &[value])?;
                glsl(Glsl::UMin, &[lowest, all])
            }
            Self::Ones => writer.apply(Op::BitCount, Type::Int, &[value]),
        }
    }
}
