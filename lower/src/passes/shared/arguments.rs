//! Makes the program copy each argument from the job's input only when it first needs it.
//!
//! A snapshot ends where jobs first read something that differs between them. If `_start` copied all
//! the arguments, that would often be at once. So it copies only the program's name, and this pass
//! follows `argv` through `main`: it asks for the first N + 1 arguments before `argv[N]` is loaded,
//! and for all of them before any other use.

use crate::analysis::call_graph::use_counts;
use crate::analysis::liveness::{Liveness, VariableSet};
use crate::analysis::loops::Loops;
use crate::ir::{
    Access, BlockId, Callee, Expression, Function, FunctionId, Operation, Program, Statement,
    Terminator, VariableId,
};
use index_vec::{IndexVec, index_vec};

/// The function that `libc/guest/start/start.c` gives `argv` to, and the one that copies arguments.
const MAIN: &str = "__hal_main";
const COPIER: &str = "__hal_need_arguments";
const ALL: u32 = u32::MAX;

/// What is known at some place in a function.
#[derive(Clone)]
struct State {
    /// The variables that may hold `argv`.
    holders: VariableSet,
    /// How many arguments have been copied for certain.
    copied: u32,
}

/// Where in a block more arguments are needed.
#[derive(Clone, Copy)]
enum Place {
    BeforeLoop,
    /// The index after the last statement stands for the terminator.
    BeforeStatement(usize),
}

pub(crate) fn copy_late(program: &mut Program) {
    let named = |name: &str| program.functions.position(|function| function.name == name);
    let Some((main, copier)) = named(MAIN).zip(named(COPIER)) else {
        return;
    };
    let uses = use_counts(program);
    let can_follow: IndexVec<FunctionId, _> = (program.functions.iter_enumerated())
        .map(|(id, function)| uses[id] == 1 && !function.blocks.is_empty() && id != main)
        .collect();
    let mut pending = vec![(main, vec![VariableId::new(1)])];
    while let Some((id, parameters)) = pending.pop() {
        let function = &mut program.functions[id];
        let needs = find_needs(function, parameters, &can_follow, &mut pending);
        insert_calls(function, needs, copier);
    }
}

/// Each block's needs, in order. A function that is called from here alone is added to `followed`,
/// with the parameters that get `argv`.
fn find_needs(
    function: &Function,
    parameters: Vec<VariableId>,
    can_follow: &IndexVec<FunctionId, bool>,
    followed: &mut Vec<(FunctionId, Vec<VariableId>)>,
) -> IndexVec<BlockId, Vec<(Place, u32)>> {
    let (liveness, loops) = (Liveness::of(function), Loops::of(function));
    let mut holders = VariableSet::with_capacity(function.variables.len());
    holders.extend(parameters);
    let mut starts: IndexVec<BlockId, Option<State>> = index_vec![None; function.blocks.len()];
    starts[BlockId::ENTRY] = Some(State { holders, copied: 1 });
    let mut needs: IndexVec<BlockId, _> = index_vec![Vec::new(); function.blocks.len()];
    for (id, block) in function.blocks.iter_enumerated() {
        let Some(mut state) = starts[id].take() else {
            continue;
        };
        let mut need = |state: &mut State, place, count| {
            if count > state.copied {
                state.copied = count;
                needs[id].push((place, count));
            }
        };
        state.holders.intersect_with(&liveness.live_in[id]);
        // A loop gets all that it may need beforehand, so back edges bring nothing new.
        if let Some(found) = loops.headed_by(id) {
            let reads_argv = |inner: BlockId| {
                state
                    .holders
                    .iter()
                    .any(|it| liveness.read[inner].contains(it))
            };
            if loops.loops[found].body.iter().any(reads_argv) {
                need(&mut state, Place::BeforeLoop, ALL);
            }
        }
        for (index, statement) in block.statements.iter().enumerate() {
            let is_copy = matches!(statement, Statement::Assign(_, value) if state.is_argv(value));
            let count = match statement {
                _ if is_copy || !state.is_in_any(statement.operands()) => 0,
                Statement::Load(_, access) => state.arguments_for(access).unwrap_or(ALL),
                _ => ALL,
            };
            need(&mut state, Place::BeforeStatement(index), count);
            state.assign(statement.result(), is_copy);
        }
        let mut operands = block.terminator.operands();
        if let Terminator::Call {
            callee: Callee::Direct(callee),
            arguments,
            ..
        } = &block.terminator
            && can_follow[*callee]
            && state.copied != ALL
        {
            let passed = (0..arguments.len()).filter(|&index| state.is_argv(&arguments[index]));
            let passed: Vec<_> = passed.map(VariableId::new).collect();
            followed.extend((!passed.is_empty()).then_some((*callee, passed)));
            operands.retain(|operand| !state.is_argv(operand));
        }
        if state.is_in_any(operands) {
            need(
                &mut state,
                Place::BeforeStatement(block.statements.len()),
                ALL,
            );
        }
        state.assign(block.terminator.result(), false);
        for next in block.terminator.successors() {
            let start = starts[next].get_or_insert_with(|| state.clone());
            start.holders.union_with(&state.holders);
            start.copied = start.copied.min(state.copied);
        }
    }
    needs
}

impl State {
    fn is_argv(&self, value: &Expression) -> bool {
        matches!(value, Expression::Variable(variable) if self.holders.contains(*variable))
    }

    fn is_in_any(&self, values: Vec<&Expression>) -> bool {
        let mut is_found = false;
        for value in values {
            value.each_variable(&mut |variable| is_found |= self.holders.contains(variable));
        }
        is_found
    }

    /// How many arguments a load from `argv` needs, if its index is a constant.
    fn arguments_for(&self, access: &Access) -> Option<u32> {
        let added = match &access.address {
            address if self.is_argv(address) => 0,
            Expression::Apply(Operation::I64Add, operands) => match operands[..] {
                [ref base, Expression::Constant(_, added)] if self.is_argv(base) => added as i64,
                _ => return None,
            },
            _ => return None,
        };
        let start = u32::try_from(access.offset.checked_add(added)?).ok()?;
        Some(start.checked_add(access.size.into())?.div_ceil(8))
    }

    fn assign(&mut self, result: Option<VariableId>, is_argv: bool) {
        match result {
            Some(result) if is_argv => _ = self.holders.insert(result),
            Some(result) => self.holders.remove(result),
            None => {}
        }
    }
}

fn insert_calls(
    function: &mut Function,
    needs: IndexVec<BlockId, Vec<(Place, u32)>>,
    copier: FunctionId,
) {
    let mut order: IndexVec<BlockId, _> = needs.indices().map(|id| vec![id]).collect();
    let mut calls = Vec::new();
    // Blocks that come before a loop are found by their numbers, so they are made first.
    for (id, needs) in needs.iter_enumerated() {
        if let Some(&(Place::BeforeLoop, count)) = needs.first() {
            let before = function.insert_before(id);
            let after = function.split_block(before, 0);
            order[id].splice(0..0, [before, after]);
            calls.push((before, after, count));
        }
    }
    for (id, needs) in needs.iter_enumerated() {
        let (mut rest, mut done) = (id, 0);
        for &(place, count) in needs {
            if let Place::BeforeStatement(index) = place {
                let after = function.split_block(rest, index - done);
                order[id].push(after);
                calls.push((rest, after, count));
                (rest, done) = (after, index);
            }
        }
    }
    for (block, next, count) in calls {
        function.blocks[block].terminator = Terminator::Call {
            callee: Callee::Direct(copier),
            arguments: vec![Expression::i32(count)],
            result: None,
            next,
            site: function.blocks[block].site,
        };
    }
    function.reorder(&order.raw.concat());
}
