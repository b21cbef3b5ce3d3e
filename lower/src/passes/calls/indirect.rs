//! Sorts indirect calls by their signatures.
//!
//! Lowered code holds no function pointers. An indirect call goes to a *dispatcher* for its
//! signature, which is a `switch` over the functions that have that signature.

use crate::ir::{Callee, Function, FunctionId, Program, Terminator, Type};

#[derive(Clone, PartialEq)]
pub(crate) struct Signature {
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
}

impl Signature {
    pub(crate) fn of_function(function: &Function) -> Self {
        Self {
            parameters: function
                .parameters()
                .map(|id| function.variables[id])
                .collect(),
            result: function.result,
        }
    }

    /// The signature of an indirect call, if that is what the terminator is.
    pub(crate) fn of_call(caller: &Function, terminator: &Terminator) -> Option<Self> {
        let Terminator::Call {
            callee: Callee::Indirect(_),
            arguments,
            result,
            ..
        } = terminator
        else {
            return None;
        };
        Some(Self {
            parameters: arguments
                .iter()
                .map(|value| caller.type_of(value))
                .collect(),
            result: result.map(|result| caller.variables[result]),
        })
    }
}

pub(super) fn signatures(program: &Program, order: &[FunctionId]) -> Vec<Signature> {
    let mut signatures = Vec::new();
    for function in order.iter().map(|&id| &program.functions[id]) {
        for block in &function.blocks {
            let signature = Signature::of_call(function, &block.terminator);
            signatures.extend(signature.filter(|found| !signatures.contains(found)));
        }
    }
    signatures
}
