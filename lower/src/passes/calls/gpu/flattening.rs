//! Makes one loop of a nest, where the inner one runs for a time that differs from lane to lane.
//!
//! A Monte Carlo simulation follows one particle after another, each until chance ends it. As a nest,
//! a warp waits for its longest life every time, with a quarter of its lanes at work. As one loop, a
//! lane whose particle has ended starts the next, and joins the others for their next *step*: one
//! iteration of the inner loop. An integrator that rejects some of its steps gains likewise.

use super::costs::Costs;
use crate::analysis::loops::{Loop, Loops};
use crate::ir::{
    BlockId, Expression, Function, FunctionId, Operation, Statement, Terminator, Type, VariableId,
};

/// The whole warp may pay for the rest of the nest in every step, so a step must outweigh it this
/// many times.
const LEAST_RATIO: f64 = 2.0;

pub(crate) struct Nest {
    step: Loop,
    /// The loops around it, from the inside out.
    around: Vec<Loop>,
}

/// The nests that are worth it. No two share a block. `low` and `high` guess the trip counts of other
/// loops, and each guess is used where it speaks against flattening.
pub(crate) fn choose(function: &Function, id: FunctionId, low: &Costs, high: &Costs) -> Vec<Nest> {
    if function.setjmp_records().next().is_some() {
        return Vec::new();
    }
    let (loops, mut chosen) = (Loops::of(function), Vec::<Nest>::new());
    for (index, step) in loops.loops.iter_enumerated().rev() {
        // Lanes that are out of phase with each other would wait longer for such an inner loop.
        let mut inner_ones = loops
            .loops
            .iter()
            .filter(|inner| inner.parent == Some(index));
        let holds_another = inner_ones.any(|inner| ends_by_a_float(function, inner));
        if !ends_by_a_float(function, step) || holds_another {
            continue;
        }
        let step_cost = low.of_blocks(id, &loops, step.body.iter(), Some(index));
        let is_cheap = |outer: &&Loop| {
            let rest = high.of_blocks(id, &loops, outer.body.difference(&step.body), Some(index));
            let is_taken = |other: &Nest| outer.body.contains(other.step.header);
            step_cost >= LEAST_RATIO * rest && !chosen.iter().any(is_taken)
        };
        let around = loops.around(step.parent).map(|outer| &loops.loops[outer]);
        let around: Vec<_> = around.take_while(is_cheap).cloned().collect();
        let is_inside = |other: &Nest| other.outermost().body.contains(step.header);
        if !around.is_empty() && !chosen.iter().any(is_inside) {
            let step = step.clone();
            chosen.push(Nest { step, around });
        }
    }
    chosen
}

/// Whether a comparison of floats can end the loop. One that only counts ends in all lanes at once.
fn ends_by_a_float(function: &Function, found: &Loop) -> bool {
    fn compares_floats(value: &Expression) -> bool {
        let Expression::Apply(operation, operands) = value else {
            return false;
        };
        matches!(operation.operands(), [Type::F32 | Type::F64, _])
            || operands.iter().any(compares_floats)
    }
    found.body.iter().any(|block| {
        let terminator = &function.blocks[block].terminator;
        let leaves = |target: &BlockId| !found.body.contains(*target);
        terminator.successors().iter().any(leaves)
            && terminator.operands().into_iter().any(compares_floats)
    })
}

impl Nest {
    fn outermost(&self) -> &Loop {
        self.around.last().expect("a nest has two loops")
    }

    /// Gives the nest this form, in which a variable says where each lane goes next. The blocks are
    /// then no longer in code order.
    ///
    /// ```text
    /// do {
    ///     do { the rest, from the target to a loop's header } while (the target is in the rest);
    ///     if (the target is the step) the step;
    /// } while (the target is in the nest);
    /// ```
    pub(crate) fn flatten(&self, function: &mut Function) {
        let (step, nest) = (&self.step, self.outermost());
        let (site, old_blocks) = (function.blocks[nest.header].site, function.blocks.indices());
        let target = function.add_variable(Type::I32);
        // The lanes rejoin at these. A compiler that knew the variable there would restore the nest.
        let [head, rest, after_rest, gate, after_step, exit] = [(); 6].map(|()| {
            let hidden = Expression::Variable(target).apply(Operation::I32Opaque);
            function.add_block(
                vec![Statement::Assign(target, hidden)],
                Terminator::Trap(site),
                site,
            )
        });
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for block in old_blocks {
            let mut terminator = function.blocks[block].terminator.clone();
            terminator.retarget(|next| {
                let is_header = |found: &Loop| found.header == next;
                let is_header = is_header(step) || self.around.iter().any(is_header);
                let ends_job = matches!(
                    function.blocks[next].terminator,
                    Terminator::End { .. } | Terminator::Trap(_)
                );
                let (own, end) = if step.body.contains(block) {
                    (&step.body, after_step)
                } else if nest.body.contains(block) {
                    (&nest.body, after_rest)
                } else {
                    (&nest.body, head)
                };
                if !is_header && (ends_job || own.contains(next) == own.contains(block)) {
                    return next;
                }
                let number = match nest.body.contains(next) {
                    _ if next == step.header => 0,
                    true => 1 + place_in(&mut inside, next),
                    false => !place_in(&mut outside, next),
                };
                let aim = Statement::Assign(target, Expression::i32(number));
                function.add_block(vec![aim], Terminator::Jump(end), site)
            });
            function.blocks[block].terminator = terminator;
        }
        inside.insert(0, after_rest);
        let leaving = Expression::Variable(target).combine(Operation::I32Xor, Expression::i32(!0));
        // A nest that is never left has no exit to take.
        let last_exit = outside.pop().unwrap_or(head);
        for (block, terminator) in [
            (head, Terminator::Jump(rest)),
            (
                rest,
                switch(Expression::Variable(target), inside, after_rest),
            ),
            (after_rest, branch(target, Operation::I32GtS, rest, gate)),
            (
                gate,
                branch(target, Operation::I32Eq, step.header, after_step),
            ),
            (after_step, branch(target, Operation::I32GeS, head, exit)),
            (exit, switch(leaving, outside, last_exit)),
        ] {
            function.blocks[block].terminator = terminator;
        }
    }
}

/// Adds the block to the list unless it is there, and returns its place.
fn place_in(blocks: &mut Vec<BlockId>, block: BlockId) -> u32 {
    let place = blocks.iter().position(|&known| known == block);
    place.unwrap_or_else(|| {
        blocks.push(block);
        blocks.len() - 1
    }) as u32
}

/// Compares the target with 0, which is the step. Those in the rest are above, and exits below.
fn branch(
    target: VariableId,
    relation: Operation,
    taken: BlockId,
    otherwise: BlockId,
) -> Terminator {
    Terminator::Branch {
        condition: Expression::Variable(target).combine(relation, Expression::i32(0)),
        taken,
        otherwise,
    }
}

fn switch(index: Expression, targets: Vec<BlockId>, default: BlockId) -> Terminator {
    Terminator::Switch {
        index,
        targets,
        default,
    }
}
