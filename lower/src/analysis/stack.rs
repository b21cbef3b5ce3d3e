//! Finds the variables that lie at a known distance from the stack pointer, such as the address of a
//! function's frame. They can be computed where they are used, and so need not be saved.

use super::frame_pointers::split;
use crate::ir::{BlockId, Expression, Function, Primitive, Statement, VariableId};
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeMap;

/// Distances from the stack pointer's value at the function's entry. A call leaves it as it was.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Distances {
    stack: Option<i64>,
    variables: BTreeMap<VariableId, i64>,
}

impl Distances {
    /// What is known at the start of each block.
    pub(crate) fn find(function: &Function) -> IndexVec<BlockId, Self> {
        let mut starts: IndexVec<BlockId, Option<Self>> = index_vec![None; function.blocks.len()];
        starts[BlockId::ENTRY] = Some(Self {
            stack: Some(0),
            ..Self::default()
        });
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (id, block) in function.blocks.iter_enumerated() {
                let Some(mut now) = starts[id].clone() else {
                    continue;
                };
                block
                    .statements
                    .iter()
                    .for_each(|statement| now.step(statement));
                now.variables
                    .retain(|&variable, _| block.terminator.result() != Some(variable));
                for next in block.terminator.successors() {
                    let common = Some(starts[next].as_ref().unwrap_or(&now).common(&now));
                    has_changed |= common != starts[next] && next <= id;
                    starts[next] = common;
                }
            }
        }
        starts.into_iter().map(Option::unwrap_or_default).collect()
    }

    pub(crate) fn of_stack(&self) -> Option<i64> {
        self.stack
    }

    /// How far a value lies above the stack pointer as it is now.
    pub(crate) fn above_stack(&self, value: &Expression) -> Option<i64> {
        Some(self.of(value)? - self.stack?)
    }

    pub(crate) fn step(&mut self, statement: &Statement) {
        let distance = match statement {
            Statement::Assign(_, value) => self.of(value),
            Statement::Primitive {
                primitive: Primitive::GetStack,
                ..
            } => self.stack,
            Statement::Primitive {
                primitive: Primitive::SetStack | Primitive::RestoreStack,
                arguments,
                ..
            } => {
                self.stack = self.of(&arguments[0]);
                None
            }
            _ => None,
        };
        if let Some(result) = statement.result() {
            self.variables.remove(&result);
            self.variables
                .extend(distance.map(|distance| (result, distance)));
        }
    }

    pub(crate) fn of(&self, value: &Expression) -> Option<i64> {
        let (variable, offset) = split(value, &|variable| self.variables.get(&variable).copied())?;
        Some(self.variables[&variable] + offset)
    }

    fn common(&self, other: &Self) -> Self {
        let mut variables = self.variables.clone();
        variables.retain(|variable, distance| other.variables.get(variable) == Some(distance));
        Self {
            stack: self.stack.filter(|_| self.stack == other.stack),
            variables,
        }
    }
}
