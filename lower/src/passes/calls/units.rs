//! Divides the functions into translation units, which compile in parallel.

use crate::analysis::call_graph::callees;
use crate::ir::{FunctionId, IdSet, Program};

/// The weight at which a unit is full. A compiler inlines only within a unit.
const UNIT_WEIGHT: usize = 12_000;

/// The program's own functions are at the end of `order`, so the cutting starts there.
pub(super) fn cut(program: &Program, order: &[FunctionId]) -> Vec<Vec<FunctionId>> {
    let (mut units, mut weight) = (vec![Vec::new()], 0);
    for &id in order.iter().rev() {
        let own = program.functions[id].weight();
        if weight > 0 && weight + own > UNIT_WEIGHT {
            units.push(Vec::new());
            weight = 0;
        }
        weight += own;
        units.last_mut().expect("there is a unit").push(id);
    }
    units
}

/// The functions that are called from outside their units: by another unit, by the runtime, or
/// through a pointer.
pub(super) fn exported(program: &Program, units: &[Vec<FunctionId>]) -> IdSet<FunctionId> {
    let mut exported = IdSet::with_capacity(program.functions.len());
    exported.extend(
        program
            .table
            .iter()
            .flatten()
            .copied()
            .chain([program.entry]),
    );
    for unit in units {
        let mut members = IdSet::with_capacity(program.functions.len());
        members.extend(unit.iter().copied());
        let called = unit.iter().flat_map(|&id| callees(&program.functions[id]));
        exported.extend(called.filter(|&callee| !members.contains(callee)));
    }
    exported
}
