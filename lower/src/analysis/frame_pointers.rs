//! Recognises the expressions that add a constant to a pointer into the guest's stack.

use crate::ir::{Expression, Operation, STACK_ALIGNMENT, Type, VariableId};

/// Within this distance of the stack pointer, an address fits 32 bits.
const NARROW_REACH: i64 = 1 << 28;

/// Takes such an expression apart into a variable and a constant. `distance_of` says how far a
/// variable lies from a value that the stack pointer had, if that is known.
pub(crate) fn split(
    value: &Expression,
    distance_of: &dyn Fn(VariableId) -> Option<i64>,
) -> Option<(VariableId, i64)> {
    let (operation, operands) = match value {
        Expression::Variable(variable) => return distance_of(*variable).map(|_| (*variable, 0)),
        Expression::Apply(operation, operands) => (operation, operands),
        _ => return None,
    };
    let (left, right) = match operands[..] {
        [ref left] => (left, 0),
        [ref left, Expression::Constant(Type::I32, right)] => (left, right as i32),
        [ref left, Expression::Constant(_, right)] => (left, i32::try_from(right as i64).ok()?),
        _ => return None,
    };
    let ((variable, offset), right) = (split(left, distance_of)?, i64::from(right));
    let distance = distance_of(variable)?;
    let disjoint = (0..STACK_ALIGNMENT).contains(&right) && (distance + offset) & right == 0;
    let offset = match operation {
        Operation::I64Add | Operation::I32Add => offset + right,
        Operation::I64Sub | Operation::I32Sub => offset - right,
        Operation::I64Or | Operation::I32Or if disjoint => offset + right,
        Operation::I32WrapI64 | Operation::I64ExtendI32U => offset,
        _ => return None,
    };
    let is_exact = operation.result() == Type::I64 || (distance + offset).abs() < NARROW_REACH;
    is_exact.then_some((variable, offset))
}
