//! Training: counts how often calls and loops run, and uses those counts to inline the hot calls.
//!
//! This runs after the fuel charges are fixed, so a trained program uses as much fuel as an
//! untrained one.

use super::inlining;
use crate::Error;
use crate::analysis::call_graph::callees_first;
use crate::analysis::loops::Loops;
use crate::ir::{BlockId, Callee, Expression, Function, FunctionId, Primitive, Program};
use crate::ir::{Statement, Terminator};
use crate::sites::Sites;

/// A call is hot if it is at least one in this many.
const HOT_SHARE: u64 = 400;
/// The heaviest function that is copied to a hot call, and the heaviest caller that may result. One
/// with a loop stays a call, so that the lanes of all its callers run that loop together.
const CALLEE_WEIGHT: usize = 300;
const CALLER_WEIGHT: usize = 5000;
/// How much weight all the copies may add. Hot code that outgrows a GPU's instruction cache loses
/// more than it gains.
const GROWTH_LIMIT: usize = 3000;

/// The blocks that get a counter: the entry, the heads of loops, and the calls.
fn counted(function: &Function) -> Vec<BlockId> {
    let loops = Loops::of(function);
    let blocks = function.blocks.iter_enumerated();
    let counts = |&(index, block): &(BlockId, &crate::ir::Block)| {
        index == BlockId::ENTRY || loops.headed_by(index).is_some() || block.terminator.yields()
    };
    blocks.filter(counts).map(|(index, _)| index).collect()
}

/// Returns how many counters there are.
pub(crate) fn add_counters(program: &mut Program, order: &[FunctionId]) -> usize {
    let mut count = 0;
    for &index in order {
        let function = &mut program.functions[index];
        for block in counted(function) {
            let block = &mut function.blocks[block];
            block.statements.push(Statement::Primitive {
                primitive: Primitive::Count,
                result: None,
                arguments: vec![Expression::i32(count)],
                site: block.site,
            });
            count += 1;
        }
    }
    count as usize
}

/// Gives the blocks the counts of a run, and inlines the hot calls.
pub(crate) fn apply(
    program: &mut Program,
    order: &[FunctionId],
    counts: &[u64],
    sites: &mut Sites,
) -> Result<(), Error> {
    let places = order.iter().flat_map(|&index| {
        let blocks = counted(&program.functions[index]);
        blocks.into_iter().map(move |block| (index, block))
    });
    let places: Vec<_> = places.collect();
    if places.len() != counts.len() {
        return Err(Error::ForeignProfile);
    }
    for ((function, block), &count) in places.into_iter().zip(counts) {
        program.functions[function].blocks[block].runs = Some(count);
    }
    inline_hot_calls(program, sites);
    Ok(())
}

fn inline_hot_calls(program: &mut Program, sites: &mut Sites) {
    let order = callees_first(program);
    let calls: u64 = order
        .iter()
        .map(|&index| program.functions[index].training_calls())
        .sum();
    let mut room = GROWTH_LIMIT;
    for index in order {
        let mut caller = std::mem::take(&mut program.functions[index]);
        let mut block_order = Vec::new();
        for block in caller.blocks.indices() {
            block_order.push(block);
            let runs = caller.blocks[block].runs.unwrap_or(0);
            let Terminator::Call {
                callee: Callee::Direct(target),
                ..
            } = caller.blocks[block].terminator
            else {
                continue;
            };
            let callee = &mut program.functions[target];
            let weight = callee.weight();
            let is_hot = runs > calls / HOT_SHARE && target != index;
            if !is_hot
                || weight > CALLEE_WEIGHT.min(room)
                || weight + caller.weight() > CALLER_WEIGHT
                || !Loops::of(callee).loops.is_empty()
                || !inlining::can_be_inlined(callee, target)
            {
                continue;
            }
            room -= weight;
            let (first, entries) = (caller.blocks.len(), callee.training_calls().max(runs));
            inlining::expand(&mut caller, block, callee, sites);
            block_order.extend(caller.blocks.indices().skip(first));
            // The copy takes its share of the callee's runs.
            caller.blocks[block]
                .runs
                .take_if(|_| block != BlockId::ENTRY);
            for (copy, original) in caller.blocks.raw[first..]
                .iter_mut()
                .zip(&mut callee.blocks)
            {
                if let Some(all) = &mut original.runs {
                    let share = (u128::from(*all) * u128::from(runs) / u128::from(entries)) as u64;
                    (copy.runs, *all) = (Some(share), *all - share);
                }
            }
        }
        caller.reorder(&block_order);
        program.functions[index] = caller;
    }
}
