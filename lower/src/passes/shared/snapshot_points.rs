//! Lets a job start in the middle of the program, from a *snapshot* that another job has left.
//!
//! A *snapshot point* lies before a call or a loop that may read the job's input. Only functions that
//! run at most once have such points, and only outside their loops. At each one the CPU can write the
//! function's live values into a *record*, in which every such function has its own part.
//!
//! A function's entry first looks at its part. If that names a point, it loads the values and jumps
//! there. Where the point is a call of another such function, that does the same. So the calls are
//! really made, every engine builds its own frames, and one snapshot serves them all. Nothing on this
//! path uses fuel.

use crate::analysis::call_graph::use_counts;
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::Loops;
use crate::analysis::stack::Distances;
use crate::ir::{
    Block, BlockId, Callee, Expression, Function, FunctionId, IdSet, Operation, Primitive, Program,
    Statement, Terminator, Type, VariableId,
};
use index_vec::IndexVec;
use std::collections::HashMap;

/// These bound the code that is added. The first points of a function are the likeliest to be used.
const MOST_POINTS: usize = 24;
const MOST_VALUES: usize = 48;
const MOST_FUNCTIONS: usize = 12;

/// What the CPU writes into the record at a point, from `offset` on: the number, the stack pointer,
/// and the values.
#[derive(Clone)]
pub(crate) struct SnapshotPoint {
    pub offset: usize,
    pub number: usize,
    pub values: Vec<Expression>,
}

pub(crate) type SnapshotPoints = HashMap<(FunctionId, BlockId), SnapshotPoint>;

const PART_SIZE: usize = 2 + MOST_VALUES;

pub(crate) fn insert(program: &mut Program, order: &[FunctionId]) -> SnapshotPoints {
    let (readers, uses) = (Readers::find(program, order), use_counts(program));
    let (mut points, mut parts) = (SnapshotPoints::new(), 0);
    // A function's part comes after those of all functions that were entered before it.
    let mut pending = Vec::from_iter((uses[program.entry] == 0).then_some(program.entry));
    while let Some(id) = pending.pop().filter(|_| parts < MOST_FUNCTIONS) {
        let function = &mut program.functions[id];
        let blocks = choose(function, &readers);
        let called = |&block: &BlockId| match function.blocks[block].terminator {
            Terminator::Call {
                callee: Callee::Direct(callee),
                ..
            } if function.blocks[block].statements.is_empty() => Some(callee),
            _ => None,
        };
        let called: Vec<_> = blocks.iter().rev().filter_map(called).collect();
        let own = add_points(function, &blocks, parts * PART_SIZE);
        parts += usize::from(!own.is_empty());
        points.extend(own.into_iter().map(|(block, point)| ((id, block), point)));
        // The C library does little before it reads, apart from starting the program.
        let is_worth_it = |callee: &FunctionId| {
            uses[*callee] == 1 && (id == program.entry || !program.functions[*callee].in_libc)
        };
        pending.extend(called.into_iter().filter(is_worth_it));
    }
    points
}

/// A guess at the functions that may read the job's input. A wrong one only costs time.
struct Readers {
    functions: IdSet<FunctionId>,
    /// The numbers of parameters of those that are called through pointers.
    arities: Vec<usize>,
}

impl Readers {
    fn find(program: &Program, order: &[FunctionId]) -> Self {
        let mut readers = Self {
            functions: IdSet::with_capacity(program.functions.len()),
            arities: Vec::new(),
        };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &id in order {
                let function = &program.functions[id];
                let reads = |block: &Block| reads_itself(block) || readers.are_called_by(block);
                if !readers.functions.contains(id) && function.blocks.iter().any(reads) {
                    has_changed = readers.functions.insert(id);
                    let is_pointed_to = program.table.contains(&Some(id));
                    (readers.arities).extend(is_pointed_to.then_some(function.parameter_count));
                }
            }
        }
        readers
    }

    fn are_called_by(&self, block: &Block) -> bool {
        match &block.terminator {
            Terminator::Call {
                callee: Callee::Direct(callee),
                ..
            } => self.functions.contains(*callee),
            Terminator::Call { arguments, .. } => self.arities.contains(&arguments.len()),
            _ => false,
        }
    }
}

fn reads_itself(block: &Block) -> bool {
    use Primitive::{InputBits, InputSize, InputWord};
    block.statements.iter().any(|statement| {
        matches!(
            statement,
            Statement::Primitive {
                primitive: InputBits | InputSize | InputWord,
                ..
            }
        )
    })
}

/// A statement's result, if each engine has its own form of that.
fn differs_by_engine(statement: &Statement) -> Option<VariableId> {
    match statement {
        Statement::Primitive {
            primitive: Primitive::CheckRange | Primitive::FindFunction,
            result,
            ..
        } => *result,
        _ => None,
    }
}

/// The blocks before which a point should lie, in code order. Each direct call among them is given a block
/// of its own.
fn choose(function: &mut Function, readers: &Readers) -> Vec<BlockId> {
    let loops = Loops::of(function);
    // A snapshot does not hold setjmp records, and a longjmp could run a point twice.
    let mut follows_setjmp = IdSet::with_capacity(function.blocks.len());
    let mut pending: Vec<_> = (function.blocks.iter())
        .filter(|block| matches!(block.terminator, Terminator::SetJump { .. }))
        .flat_map(|block| block.terminator.successors())
        .collect();
    while let Some(block) = pending.pop() {
        if follows_setjmp.insert(block) {
            pending.extend(function.blocks[block].terminator.successors());
        }
    }
    let (mut order, mut is_chosen) = (Vec::new(), Vec::new());
    for id in function.blocks.indices() {
        let reads = |block: BlockId| {
            reads_itself(&function.blocks[block]) || readers.are_called_by(&function.blocks[block])
        };
        let (is_wanted, has_call) = match loops.innermost[id].map(|inner| &loops.loops[inner]) {
            _ if follows_setjmp.contains(id) => (false, false),
            Some(found) => {
                let starts_nest = found.header == id && found.parent.is_none();
                (starts_nest && found.body.iter().any(reads), false)
            }
            None => {
                let block = &function.blocks[id];
                let calls = readers.are_called_by(block);
                // An indirect call's point lies before its target is looked up.
                let is_direct = matches!(
                    block.terminator,
                    Terminator::Call {
                        callee: Callee::Direct(_),
                        ..
                    }
                );
                let reads_early = reads_itself(block) || calls && !is_direct;
                (id != BlockId::ENTRY && reads_early, calls && is_direct)
            }
        };
        order.push(id);
        is_chosen.push(is_wanted);
        if has_call {
            order.push(function.split_block(id, function.blocks[id].statements.len()));
            is_chosen.push(true);
        }
    }
    function.reorder(&order);
    let liveness = Liveness::of(function);
    let statements = function.blocks.iter().flat_map(|block| &block.statements);
    let differing: Vec<_> = statements.filter_map(differs_by_engine).collect();
    let is_usable = |&id: &BlockId| {
        let live = &liveness.live_in[id];
        is_chosen[id.index()]
            && live.iter().count() <= MOST_VALUES
            && !differing.iter().any(|&variable| live.contains(variable))
    };
    let chosen = function.blocks.indices().filter(is_usable);
    chosen.take(MOST_POINTS).collect()
}

/// Puts a point before each of the blocks, and returns the points by their own blocks.
fn add_points(
    function: &mut Function,
    blocks: &[BlockId],
    offset: usize,
) -> Vec<(BlockId, SnapshotPoint)> {
    if blocks.is_empty() {
        return Vec::new();
    }
    let (liveness, distances) = (Liveness::of(function), Distances::find(function));
    let mut order: IndexVec<BlockId, _> = function.blocks.indices().map(|id| vec![id]).collect();
    // The block that a call returns to can have no other predecessor, so a point is a second one.
    let arrivals: Vec<_> = (blocks.iter().map(|&block| function.insert_before(block))).collect();
    let (mut points, mut restorers) = (Vec::new(), Vec::new());
    for (number, (&block, arrival)) in (1..).zip(blocks.iter().zip(arrivals)) {
        let (point, site) = (
            function.split_block(arrival, 0),
            function.blocks[block].site,
        );
        order[block].splice(0..0, [arrival, point]);
        let live = liveness.live_in[block].iter().collect();
        let (statements, values) = restore(function, live, &distances[block], offset);
        restorers.push(function.add_block(statements, Terminator::Jump(point), site));
        let kept = SnapshotPoint {
            offset,
            number,
            values,
        };
        points.push((point, kept));
    }

    let (number, site) = (
        function.add_variable(Type::I32),
        function.blocks[BlockId::ENTRY].site,
    );
    let switch = Terminator::Switch {
        index: Expression::Variable(number),
        targets: [&[BlockId::ENTRY], &restorers[..]].concat(),
        default: BlockId::ENTRY,
    };
    let look = primitive(
        function,
        Primitive::ResumePoint,
        Some(number),
        index(offset),
    );
    let entry = function.add_block(vec![look], switch, site);
    function.blocks[entry].runs = function.blocks[BlockId::ENTRY].runs;
    let order = [vec![entry], restorers, order.raw.concat()].concat();
    function.reorder(&order);
    let renamed = |block| BlockId::new(order.iter().take_while(|&&old| old != block).count());
    (points
        .into_iter()
        .map(|(block, point)| (renamed(block), point)))
    .collect()
}

/// The statements that restore the live variables, and the values that they expect in the record.
/// Those at a known distance from the stack pointer are computed, so that later passes still know it.
fn restore(
    function: &mut Function,
    live: Vec<VariableId>,
    distances: &Distances,
    offset: usize,
) -> (Vec<Statement>, Vec<Expression>) {
    let [stack, word] = [(); 2].map(|()| function.add_variable(Type::I64));
    let [stack_value, word_value] = [stack, word].map(Expression::Variable);
    let load = |at| {
        primitive(
            function,
            Primitive::SnapshotWord,
            Some(word),
            index(offset + at),
        )
    };
    let mut statements = vec![primitive(
        function,
        Primitive::GetStack,
        Some(stack),
        Vec::new(),
    )];
    let pointer = match distances.of_stack() {
        Some(distance) => stack_value.clone().displaced(distance),
        None => {
            statements.push(load(1));
            word_value.clone()
        }
    };
    statements.push(primitive(
        function,
        Primitive::RestoreStack,
        None,
        vec![pointer],
    ));
    let mut values = Vec::new();
    for variable in live {
        let (ty, value) = (function.variables[variable], Expression::Variable(variable));
        let restored = match distances.of(&value) {
            Some(distance) if ty == Type::I32 => {
                (stack_value.clone().displaced(distance)).apply(Operation::I32WrapI64)
            }
            Some(distance) => stack_value.clone().displaced(distance),
            None => {
                statements.push(load(2 + values.len()));
                values.push(value.packed(ty));
                word_value.clone().unpacked(ty)
            }
        };
        statements.push(Statement::Assign(variable, restored));
    }
    (statements, values)
}

fn index(at: usize) -> Vec<Expression> {
    vec![Expression::i32(at as u32)]
}

fn primitive(
    function: &Function,
    primitive: Primitive,
    result: Option<VariableId>,
    arguments: Vec<Expression>,
) -> Statement {
    Statement::Primitive {
        primitive,
        result,
        arguments,
        site: function.blocks[BlockId::ENTRY].site,
    }
}
