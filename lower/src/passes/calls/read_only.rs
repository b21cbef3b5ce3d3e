//! Finds the loads of read-only data.
//!
//! On a GPU every job has its own copy of that data, and the copies together do not fit any cache.
//! So a load from a known address becomes a constant, and one from a table reads a shared copy.

use crate::Image;
use crate::ir::{
    Access, Expression, Function, IdSet, Operation, Primitive, STACK_TOP, Statement, Type,
    VariableId,
};

/// The bits that a load always gives, if they are known.
pub(crate) fn constant(access: &Access, image: &Image) -> Option<u64> {
    let (true, Expression::Constant(_, STACK_TOP)) = (access.proven, &access.address) else {
        return None;
    };
    let start = usize::try_from(access.offset).ok()?;
    let bytes = image.bytes.get(..image.read_only_size as usize)?;
    let bytes = bytes.get(start..start + usize::from(access.size))?;
    let add_byte = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    Some(bytes.iter().rev().fold(0, add_byte))
}

/// The variables that probably point into read-only data. A wrong guess only costs time.
pub(super) fn table_pointers(function: &Function, image: &Image) -> IdSet<VariableId> {
    let mut pointers = IdSet::with_capacity(function.variables.len());
    for statement in function.blocks.iter().flat_map(|block| &block.statements) {
        let (result, address) = match statement {
            Statement::Assign(result, address) => (result, address),
            Statement::Primitive {
                primitive: Primitive::CheckRange,
                result: Some(result),
                arguments,
                ..
            } => (result, &arguments[0]),
            _ => continue,
        };
        if points_to_table(address, &pointers, image) {
            pointers.insert(*result);
        }
    }
    pointers
}

fn points_to_table(address: &Expression, pointers: &IdSet<VariableId>, image: &Image) -> bool {
    match address {
        Expression::Variable(variable) => pointers.contains(*variable),
        Expression::Constant(Type::I64, address) => {
            address.wrapping_sub(STACK_TOP) < image.read_only_size.into()
        }
        Expression::Apply(Operation::I64Add, operands) => operands
            .iter()
            .any(|operand| points_to_table(operand, pointers, image)),
        _ => false,
    }
}
