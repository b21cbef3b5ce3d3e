//! The passes of the engine that runs a program as plain *calls*.
//!
//! Each function of the program becomes a C function, so a compiler sees the program as it was
//! written. The CPU always runs this form. A GPU cannot suspend it, and relies on its hardware to
//! keep the lanes of a warp together.

pub(crate) mod cpu;
pub(crate) mod gpu;
pub(crate) mod graph;
pub(crate) mod indirect;
pub(crate) mod suitability;
mod units;
mod unwinding;

use super::shared::SharedProgram;
use crate::Point;
use crate::analysis::liveness::Liveness;
use crate::ir::{
    BlockId, Expression, Function, FunctionId, IdSet, Operation, PointId, SLOT_SIZE, Statement,
    Terminator, VariableId,
};
use cpu::guards::{self, Guard};
use gpu::read_only::Source;
use graph::Graph;
use index_vec::{IndexVec, index_vec};
use std::borrow::Cow;
use std::collections::HashMap;

/// A program that is ready to be printed as plain calls.
pub(crate) struct CallProgram<'a> {
    pub shared: Cow<'a, SharedProgram>,
    /// The functions of each translation unit.
    pub units: Vec<Vec<FunctionId>>,
    pub is_for_gpu: bool,
    /// The plan of each function that can run.
    pub plans: HashMap<FunctionId, Plan>,
    /// The signatures of the program's indirect calls.
    pub signatures: Vec<indirect::Signature>,
    /// The calls and the tests of fuel, by which a backtrace is read. Point 0 is unused.
    pub points: IndexVec<PointId, Point>,
}

/// What the emitter needs to know of one function, beyond its IR.
#[derive(Default)]
pub(crate) struct Plan {
    pub frame_cost: u32,
    /// Whether another unit calls it.
    pub is_exported: bool,
    pub is_leaf: bool,
    /// A CPU gets such a function twice: with and without its own instruction for that.
    pub has_fused_multiply_add: bool,
    /// The point of the call that ends a block.
    pub calls: HashMap<BlockId, PointId>,
    /// The point of the test that follows a block's charge of fuel.
    pub fuel_tests: HashMap<BlockId, PointId>,
    /// The blocks whose calls can end in a longjmp.
    pub unwinding_calls: Vec<BlockId>,
    /// For the landing of each setjmp, the variables that get back the values they had there.
    pub snapshots: Vec<(BlockId, Vec<VariableId>)>,
    /// The most variables that are live at once.
    pub most_live: usize,
    /// On the CPU, the check before a block's statement of that index.
    pub guards: HashMap<(BlockId, usize), Guard>,
    /// On a GPU, the headers of the loops where warps wait for each other.
    pub gatherings: Vec<BlockId>,
    /// On a GPU, the bases of the groups that do not only read the job's own memory.
    pub sources: HashMap<VariableId, Source>,
}

type FrameCosts = IndexVec<FunctionId, u32>;

impl<'a> CallProgram<'a> {
    pub(crate) fn for_cpu(shared: &'a SharedProgram, frame_costs: &FrameCosts) -> Self {
        let mut program = Self::new(Cow::Borrowed(shared), frame_costs);
        for (&id, plan) in &mut program.plans {
            let function = &shared.ir.functions[id];
            plan.guards = guards::place(function, &shared.image);
            plan.has_fused_multiply_add = function.blocks.iter().any(|block| {
                let operands = block.statements.iter().flat_map(Statement::operands);
                let mut operands = operands.chain(block.terminator.operands());
                operands.any(has_fused_multiply_add)
            });
        }
        program
    }

    pub(crate) fn for_gpu(shared: &SharedProgram, frame_costs: &FrameCosts) -> Self {
        let (ir, order) = (&shared.ir, &shared.order);
        let signatures = indirect::signatures(ir, order);
        let graph = Graph::new(ir, order, &signatures);
        let [low, high] = [4.0, 16.0].map(|trips| gpu::costs::Costs::new(&graph, trips));
        let (mut own, mut sources) = (shared.clone(), Vec::new());
        for &id in order {
            let function = &mut own.ir.functions[id];
            sources.push(gpu::read_only::find_sources(function, &shared.image));
            for nest in gpu::flattening::choose(function, id, &low, &high) {
                nest.flatten(function);
            }
        }
        let mut program = Self::new(Cow::Owned(own), frame_costs);
        let brief = gpu::fuel_tests::brief_functions(&graph);
        for (id, sources) in order.iter().zip(sources) {
            let plan = program.plans.get_mut(id).expect("it can run");
            plan.sources = sources;
            plan.gatherings = gpu::gathering::large_loops(&graph, *id);
            if brief.contains(*id) {
                plan.fuel_tests.remove(&BlockId::ENTRY);
            }
        }
        program.is_for_gpu = true;
        program
    }

    fn new(shared: Cow<'a, SharedProgram>, frame_costs: &FrameCosts) -> Self {
        let (ir, order) = (&shared.ir, &shared.order);
        let units = units::cut(ir, order);
        let exported = units::exported(ir, &units);
        let unwinding = unwinding::functions(ir, order);
        let mut points = index_vec![Point::default()];
        let mut plan = |&id: &FunctionId| {
            let function = &ir.functions[id];
            let mut plan = Plan::of(function, frame_costs[id], &mut points);
            plan.is_exported = exported.contains(id);
            plan.unwinding_calls = unwinding::calls(ir, function, &unwinding).collect();
            (id, plan)
        };
        Self {
            plans: order.iter().map(&mut plan).collect(),
            signatures: indirect::signatures(ir, order),
            shared,
            units,
            is_for_gpu: false,
            points,
        }
    }

    /// How many bytes of the control stack a function may touch before its depth is checked.
    pub(crate) fn frame_reach(&self) -> u32 {
        let costs = self.plans.values().map(|plan| plan.frame_cost);
        costs.max().unwrap_or(0) + SLOT_SIZE
    }
}

impl Plan {
    fn of(function: &Function, frame_cost: u32, points: &mut IndexVec<PointId, Point>) -> Self {
        let liveness = Liveness::of(function);
        let live = |set: &IdSet<VariableId>| set.iter().collect::<Vec<_>>();
        let mut plan = Self {
            frame_cost,
            snapshots: function
                .setjmp_records()
                .map(|(_, landing)| (landing, live(&liveness.live_in[landing])))
                .collect(),
            most_live: liveness
                .live_in
                .iter()
                .map(|set| set.iter().count())
                .fold(0, usize::max),
            ..Self::default()
        };
        for (id, block) in function.blocks.iter_enumerated() {
            if let Terminator::Call { next, .. } = block.terminator {
                let point = Point {
                    site: function.blocks[next].site.raw(),
                    caller_frame: frame_cost,
                };
                plan.calls.insert(id, points.push(point));
            }
        }
        plan.is_leaf = plan.calls.is_empty();
        // Every loop and every chain of calls passes a charge, so testing there bounds them all.
        for (id, block) in function.blocks.iter_enumerated() {
            let is_charge = |statement| matches!(statement, &Statement::Charge(_));
            if block.statements.iter().any(is_charge) && !(plan.is_leaf && id == BlockId::ENTRY) {
                let point = Point {
                    site: block.site.raw(),
                    caller_frame: 0,
                };
                plan.fuel_tests.insert(id, points.push(point));
            }
        }
        plan
    }
}

fn has_fused_multiply_add(expression: &Expression) -> bool {
    match expression {
        Expression::Apply(Operation::F32Fma | Operation::F64Fma, _) => true,
        Expression::Apply(_, operands) => operands.iter().any(has_fused_multiply_add),
        _ => false,
    }
}
