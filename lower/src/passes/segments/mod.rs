//! The passes of the engine that runs a program as *segments*.
//!
//! A segment is the code that runs from one yield point until the job next goes back to the
//! scheduler: at a call, a return or a yield, or when a loop finds its time slice over. The program
//! then has no calls of its own, so a job can be suspended, and a scheduler can run together the
//! jobs that wait at one point.

mod cold;
mod frames;
pub(crate) mod layout;
pub(crate) mod load_hoisting;
mod nesting;
pub(crate) mod reconvergence;
mod resume;
mod slots;
mod split;

use super::shared::SharedProgram;
use super::{run, verify_definitions, verify_structure};
use crate::Stage::Segments;
use crate::ir::{FunctionId, Program};
use crate::{Image, Site};
use layout::Layout;
use std::collections::HashMap;

/// A program that is ready to be printed as segments.
pub(crate) struct SegmentProgram {
    pub ir: Program,
    pub layout: Layout,
    /// The plan of each function that can run.
    pub reconvergence: HashMap<FunctionId, reconvergence::Plan>,
    pub image: Image,
    pub sites: Vec<Site>,
    pub counter_count: usize,
}

impl SegmentProgram {
    pub(crate) fn new(shared: SharedProgram) -> Self {
        let SharedProgram {
            mut ir,
            order,
            image,
            sites,
            counter_count,
            ..
        } = shared;
        split_all(&mut ir, &order);
        let layout = Layout::new(&ir, &order);
        let plan = |&id: &FunctionId| (id, reconvergence::Plan::of(&ir.functions[id]));
        let reconvergence = order.iter().map(plan).collect();
        // These two add and remove no block, so the layout and the plans stay valid.
        run(
            "load hoisting",
            Segments,
            &mut ir,
            &order,
            load_hoisting::hoist,
        );
        run("frames", Segments, &mut ir, &order, frames::finish);
        Self {
            ir,
            layout,
            reconvergence,
            image,
            sites,
            counter_count,
        }
    }
}

/// Splits the functions into segments, which fixes the sizes of their control frames.
pub(super) fn split_all(program: &mut Program, functions: &[FunctionId]) {
    let indirect_arity = program.indirect_arity();
    for &id in functions {
        let address_taken = program.table.contains(&Some(id));
        split::split(&mut program.functions[id], indirect_arity, address_taken);
    }
    verify_structure("splitting", Segments, program, functions);
    verify_definitions("splitting", Segments, program, functions);
}
