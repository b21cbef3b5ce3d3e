//! Drops the checks for NaN on values that are only moved.
//!
//! Devices disagree on the bits of a NaN that an operation makes, so the translator marks each float
//! whose bits are about to matter as `Observed`, and a GPU gives such a job to the CPU. A value that
//! comes unchanged from a constant or from memory has the same bits everywhere. Programs use NaNs
//! of that kind for missing values, and keeping them on the GPU matters.

use crate::ir::{
    BlockId, Callee, Expression, Function, FunctionId, IdSet, Operation, Program, Statement,
    Terminator, VariableId,
};
use index_vec::{IndexVec, index_vec};

/// The variables that may hold the result of an operation.
type Computed = IdSet<VariableId>;

/// What may be computed where it passes from one function to another.
struct Interfaces {
    parameters: IndexVec<FunctionId, Computed>,
    results: IdSet<FunctionId>,
    changed: bool,
}

pub(crate) fn drop_needless(program: &mut Program, order: &[FunctionId]) {
    let none = |function: &Function| Computed::with_capacity(function.variables.len());
    let mut interfaces = Interfaces {
        parameters: program.functions.iter().map(none).collect(),
        results: IdSet::with_capacity(program.functions.len()),
        changed: true,
    };
    for &id in program.table.iter().flatten() {
        interfaces.parameters[id].extend(program.functions[id].parameters());
    }
    let mut at_starts = Vec::new();
    while std::mem::take(&mut interfaces.changed) {
        let analyse = |&id| interfaces.analyse(id, &program.functions[id]);
        at_starts = order.iter().map(analyse).collect();
    }
    for (&id, at_starts) in order.iter().zip(at_starts) {
        for (block, mut computed) in program.functions[id].blocks.iter_mut().zip(at_starts) {
            for statement in &mut block.statements {
                if let Statement::Assign(_, value) | Statement::Store(_, value) = statement {
                    unmark(value, &computed);
                }
                step(statement, &mut computed);
            }
        }
    }
}

impl Interfaces {
    /// Returns what is computed at the start of each block, and notes what the function passes on.
    fn analyse(&mut self, id: FunctionId, function: &Function) -> IndexVec<BlockId, Computed> {
        let none = Computed::with_capacity(function.variables.len());
        let mut at_starts = index_vec![none; function.blocks.len()];
        at_starts[BlockId::ENTRY] = self.parameters[id].clone();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, block) in function.blocks.iter_enumerated() {
                let mut computed = at_starts[index].clone();
                for statement in &block.statements {
                    step(statement, &mut computed);
                }
                self.leave(id, &block.terminator, &mut computed);
                for successor in block.terminator.successors() {
                    let is_news = computed.difference(&at_starts[successor]).next().is_some();
                    changed |= is_news && successor <= index;
                    at_starts[successor].union_with(&computed);
                }
            }
        }
        at_starts
    }

    fn leave(&mut self, id: FunctionId, terminator: &Terminator, computed: &mut Computed) {
        match terminator {
            Terminator::Call {
                callee: Callee::Direct(callee),
                arguments,
                result,
                ..
            } => {
                for (index, argument) in arguments.iter().enumerate() {
                    if is_computed(argument, computed) {
                        self.changed |= self.parameters[*callee].insert(VariableId::new(index));
                    }
                }
                if let Some(result) = *result {
                    set(computed, result, self.results.contains(*callee));
                }
            }
            Terminator::Call { result, .. } => computed.extend(*result),
            Terminator::Return(Some(value)) if is_computed(value, computed) => {
                self.changed |= self.results.insert(id);
            }
            _ => {}
        }
    }
}

fn step(statement: &Statement, computed: &mut Computed) {
    if let Statement::Assign(result, value) = statement {
        set(computed, *result, is_computed(value, computed));
    }
}

fn set(computed: &mut Computed, variable: VariableId, is_computed: bool) {
    if is_computed {
        computed.insert(variable);
    } else {
        computed.remove(variable);
    }
}

fn is_computed(value: &Expression, computed: &Computed) -> bool {
    use crate::ir::Type::{F32, F64};
    use Operation::{F32ReinterpretI32, F32Select, F64ReinterpretI64, F64Select};
    match value {
        Expression::Variable(variable) => computed.contains(*variable),
        Expression::Apply(F32ReinterpretI32 | F64ReinterpretI64, _) => false,
        Expression::Apply(F32Select | F64Select, operands) => operands[..2]
            .iter()
            .any(|operand| is_computed(operand, computed)),
        Expression::Apply(operation, _) => matches!(operation.result(), F32 | F64),
        _ => false,
    }
}

fn unmark(value: &mut Expression, computed: &Computed) {
    if let Expression::Apply(operation, operands) = value {
        operands
            .iter_mut()
            .for_each(|operand| unmark(operand, computed));
        let is_mark = matches!(operation, Operation::F32Observed | Operation::F64Observed);
        if is_mark && !is_computed(&operands[0], computed) {
            *value = operands.remove(0);
        }
    }
}
