//! Check elision: finds the memory accesses that are always valid, and flags them as `proven`.
//!
//! There are two kinds: a constant address in static data, and a slot of a stack frame. A frame is
//! the bytes between a value of the stack pointer and a lower value that was checked when it was
//! set. A frame stays valid for the rest of the job, because the valid part of the stack never
//! shrinks. The guest cannot corrupt a pointer to it, because variables are not in its memory.

use crate::Image;
use crate::analysis::frame_pointers;
use crate::ir::Operation;
use crate::ir::{
    Access, BlockId, Expression, Function, Primitive, STACK_ALIGNMENT, STACK_TOP, Statement, Type,
    VariableId,
};
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeMap;

pub(crate) fn elide(function: &mut Function, image: &Image, careful: bool) {
    let mut facts_in: IndexVec<BlockId, Option<Facts>> = index_vec![None; function.blocks.len()];
    facts_in[BlockId::ENTRY] = Some(Facts::default());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in function.blocks.iter_enumerated() {
            let Some(mut facts) = facts_in[index].clone() else {
                continue;
            };
            for (position, statement) in block.statements.iter().enumerate() {
                facts.step(statement, (index, position));
            }
            for successor in block.terminator.successors() {
                let known = facts_in[successor].get_or_insert_with(|| facts.clone());
                let before = known.0.len();
                known
                    .0
                    .retain(|variable, pointer| facts.0.get(variable) == Some(pointer));
                changed |= known.0.len() != before;
            }
        }
    }
    let widened = |variable: VariableId| match function.variables[variable] {
        Type::I32 => Expression::Variable(variable).apply(Operation::I64ExtendI32U),
        _ => Expression::Variable(variable),
    };
    for ((index, block), facts) in function.blocks.iter_mut_enumerated().zip(facts_in) {
        let mut facts = facts.unwrap_or_default();
        for (position, statement) in block.statements.iter_mut().enumerate() {
            match statement {
                Statement::Load(_, access) => {
                    elide_check(access, &facts, 0, image, careful, widened)
                }
                Statement::Store(access, _) => elide_check(
                    access,
                    &facts,
                    image.read_only_size,
                    image,
                    careful,
                    widened,
                ),
                Statement::Primitive {
                    primitive: primitive @ Primitive::SetStack,
                    arguments,
                    ..
                } => {
                    let is_valid =
                        |to: FramePointer| to.covers(0, 0) && to.offset % STACK_ALIGNMENT == 0;
                    if facts.of(&arguments[0]).is_some_and(is_valid) {
                        *primitive = Primitive::RestoreStack;
                    }
                }
                _ => {}
            }
            facts.step(statement, (index, position));
        }
    }
}

/// A value that lies at a known distance from one that the stack pointer had.
#[derive(Clone, Copy, PartialEq)]
struct FramePointer {
    /// The statement that read the stack pointer.
    origin: (BlockId, usize),
    offset: i64,
    /// The offsets from this one up to 0 are valid.
    floor: i64,
}

impl FramePointer {
    fn covers(self, offset: i64, size: i64) -> bool {
        let start = self.offset.saturating_add(offset);
        self.floor <= start && start <= -size
    }
}

/// The variables that are known to point into a frame. The result of a call is never one of them:
/// it is a temporary that nothing else assigns.
#[derive(Clone, Default)]
struct Facts(BTreeMap<VariableId, FramePointer>);

impl Facts {
    fn step(&mut self, statement: &Statement, place: (BlockId, usize)) {
        let pointer = match statement {
            Statement::Assign(_, value) => self.of(value),
            Statement::Primitive {
                primitive: Primitive::GetStack,
                ..
            } => Some(FramePointer {
                origin: place,
                offset: 0,
                floor: 0,
            }),
            Statement::Primitive {
                primitive: Primitive::SetStack,
                arguments,
                ..
            } => {
                if let Some(checked) = self.of(&arguments[0]) {
                    for pointer in self
                        .0
                        .values_mut()
                        .filter(|pointer| pointer.origin == checked.origin)
                    {
                        pointer.floor = pointer.floor.min(checked.offset);
                    }
                }
                None
            }
            _ => None,
        };
        match (statement.result(), pointer) {
            (Some(result), Some(pointer)) => drop(self.0.insert(result, pointer)),
            (Some(result), None) => drop(self.0.remove(&result)),
            (None, _) => {}
        }
    }

    fn of(&self, value: &Expression) -> Option<FramePointer> {
        let (variable, offset) = self.split(value)?;
        let pointer = self.0[&variable];
        Some(FramePointer {
            offset: pointer.offset + offset,
            ..pointer
        })
    }

    fn split(&self, value: &Expression) -> Option<(VariableId, i64)> {
        frame_pointers::split(value, &|variable| Some(self.0.get(&variable)?.offset))
    }
}

/// Flags the access as proven if it can, and lowers its alignment if that is not to be trusted.
/// `static_start` is where the static data that this access may touch begins.
fn elide_check(
    access: &mut Access,
    facts: &Facts,
    static_start: u32,
    image: &Image,
    careful: bool,
    widened: impl Fn(VariableId) -> Expression,
) {
    let size = i64::from(access.size);
    if let Expression::Constant(_, address) = access.address {
        let offset = address
            .wrapping_add(access.offset as u64)
            .wrapping_sub(STACK_TOP) as i64;
        if (i64::from(static_start)..=i64::from(image.static_size) - size).contains(&offset) {
            if offset % size == 0 {
                *access = Access {
                    address: Expression::i64(STACK_TOP),
                    offset,
                    proven: true,
                    ..*access
                };
                return;
            }
            access.alignment = 1;
        }
    } else if let Some((variable, offset)) = facts.split(&access.address) {
        let pointer = facts.0[&variable];
        let offset = offset.saturating_add(access.offset);
        if pointer.covers(offset, size) {
            if (pointer.offset + offset) % size == 0 {
                let excess = pointer.offset.rem_euclid(8);
                let address = widened(variable).displaced(-excess);
                *access = Access {
                    address,
                    offset: offset + excess,
                    proven: true,
                    ..*access
                };
                return;
            }
            access.alignment = 1;
        }
    }
    if careful {
        access.alignment = 1;
    }
}
