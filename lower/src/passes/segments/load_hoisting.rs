//! Load hoisting: lets a GPU start a load before the stores in front of it.
//!
//! The GPU's compiler cannot tell that two guest addresses differ, because the interleaving of memory
//! is only known at run time. It keeps every load behind every store, so `p->x += a; p->y += b;`
//! would wait for memory twice.

use crate::ir::{Access, Expression, Function, Primitive, Statement};

/// How many temporaries there are for hoisted loads. Each takes registers while it is in use.
pub(crate) const TEMPORARIES: usize = 6;

/// How many statements a load may pass.
const DISTANCE: usize = 48;

pub(crate) fn hoist(function: &mut Function) {
    for block in &mut function.blocks {
        let mut starts = split_loads(&mut block.statements);
        // Loads that start at the same place keep their order.
        starts.sort_by_key(|&(before, _)| before);
        for (before, start) in starts.into_iter().rev() {
            block.statements.insert(before, start);
        }
    }
}

/// Turns each load that can pass a store into a `FinishLoad`. Returns their `StartLoad`s, each with
/// the index of the statement that it must precede.
fn split_loads(statements: &mut [Statement]) -> Vec<(usize, Statement)> {
    let mut free_from = [0; TEMPORARIES];
    let mut starts = Vec::new();
    for load in 0..statements.len() {
        let Statement::Load(result, access) = &statements[load] else {
            continue;
        };
        let temporary = starts.len() % TEMPORARIES;
        let passed = (free_from[temporary].max(load.saturating_sub(DISTANCE))..load)
            .rev()
            .take_while(|&index| may_pass(access, &statements[index]));
        let stores = passed.filter(|&index| matches!(statements[index], Statement::Store(..)));
        if let Some(before) = stores.last() {
            free_from[temporary] = load + 1;
            starts.push((before, Statement::StartLoad(temporary, access.clone())));
            statements[load] = Statement::FinishLoad(*result, temporary, access.clone());
        }
    }
    starts
}

fn may_pass(load: &Access, statement: &Statement) -> bool {
    let mut sets_address = false;
    load.address
        .each_variable(&mut |variable| sets_address |= statement.result() == Some(variable));
    match statement {
        _ if sets_address => false,
        Statement::Store(store, _) => are_apart(load, store),
        Statement::Primitive { primitive, .. } => *primitive == Primitive::CheckRange,
        _ => true,
    }
}

/// Whether two accesses cannot overlap. A proven access is to static data if its address is a
/// constant, and otherwise to the stack.
fn are_apart(one: &Access, other: &Access) -> bool {
    let is_static = |access: &Access| matches!(access.address, Expression::Constant(..));
    let is_below = |low: &Access, high: &Access| low.offset + i64::from(low.size) <= high.offset;
    if one.address == other.address {
        is_below(one, other) || is_below(other, one)
    } else {
        one.proven && other.proven && is_static(one) != is_static(other)
    }
}
