//! Lets a yield-free loop be suspended when its time slice is over, and resumed later.
//!
//! Leaving such a loop is cheap. But a jump from the scheduler into the middle of a loop nest would
//! make the nest irreducible, and compilers optimise those badly. So each nest has one *resume entry*,
//! which leads to its outermost header. A variable names the loop that was suspended, and each
//! header tests it to decide whether to go straight on to an inner loop. That costs one branch for
//! each iteration of an outer loop, and nothing in an innermost loop.
//!
//! A job always resumes at that entry, so that the lanes in a nest go on together.

use super::split::{Frame, Locations};
use crate::analysis::loops::Loops;
use crate::ir::Operation;
use crate::ir::{
    BlockId, Expression, Function, LoopId, Statement, Terminator, Type, VariableId, YieldPoint,
};
use index_vec::{IndexVec, index_vec};

pub(crate) fn add_points(
    function: &mut Function,
    loops: &Loops,
    is_yield_free: &IndexVec<LoopId, bool>,
    locations: &IndexVec<BlockId, Option<Locations>>,
    frame: &mut Frame,
) {
    let mut children = index_vec![Vec::new(); loops.loops.len()];
    let mut roots = Vec::new();
    for (index, found) in loops
        .loops
        .iter_enumerated()
        .filter(|&(index, _)| is_yield_free[index])
    {
        match found.parent.filter(|&parent| is_yield_free[parent]) {
            Some(parent) => children[parent].push(index),
            None => roots.push(index),
        }
    }
    let destination = function.add_variable(Type::I32);
    frame.types.push(Type::I32);
    let mut nests = Nests {
        function,
        loops,
        children,
        locations,
        frame,
        destination,
        last_number: 0,
    };
    for root in roots {
        if !nests.children[root].is_empty() {
            nests.clear_destination_on_entry(root);
        }
        let resume_entry = nests.add_resume_entry(root);
        nests.visit(root, root, resume_entry);
    }
}

struct Nests<'a> {
    function: &'a mut Function,
    loops: &'a Loops,
    children: IndexVec<LoopId, Vec<LoopId>>,
    locations: &'a IndexVec<BlockId, Option<Locations>>,
    frame: &'a mut Frame,
    /// The number of the loop that is being resumed, or 0. Inner loops are numbered in preorder.
    destination: VariableId,
    last_number: u32,
}

impl<'a> Nests<'a> {
    fn header(&self, index: LoopId) -> BlockId {
        self.loops.loops[index].header
    }

    fn locations(&self, index: LoopId) -> &'a Locations {
        self.locations[self.header(index)]
            .as_ref()
            .expect("every block has been visited")
    }

    fn set_destination(&self, number: u32) -> Statement {
        Statement::Assign(self.destination, Expression::i32(number))
    }

    fn clear_destination_on_entry(&mut self, root: LoopId) {
        // A back edge finds the destination cleared already, so it may as well clear it again.
        let header = self.header(root);
        let clear = self.set_destination(0);
        for block in &mut self.function.blocks {
            if block.terminator.successors().contains(&header) {
                block.statements.push(clear.clone());
            }
        }
    }

    /// Adds the yield point through which all the loops of a nest are resumed.
    fn add_resume_entry(&mut self, root: LoopId) -> BlockId {
        // Every header down to the suspended loop gets its variables restored, though only the values
        // of that loop are used.
        let destination = (!self.children[root].is_empty()).then_some(self.destination);
        let needed = self.locations(root).held.iter().chain(destination);
        let restores = needed.map(|variable| self.frame.restore(variable));
        let restores = restores.collect();
        self.add_point(root, restores, self.header(root))
    }

    fn add_point(&mut self, index: LoopId, statements: Vec<Statement>, next: BlockId) -> BlockId {
        let header = self.header(index);
        let site = self.function.blocks[header].site;
        let point = self
            .function
            .add_block(statements, Terminator::Jump(next), site);
        self.function.blocks[point].yield_point = Some(YieldPoint {
            after_call: false,
            rank: header,
        });
        point
    }

    /// Adds the code that suspends and resumes one loop, then does the same for those inside it.
    fn visit(&mut self, index: LoopId, root: LoopId, resume_entry: BlockId) {
        let (header, locations) = (self.header(index), self.locations(index));
        let site = self.function.blocks[header].site;
        let (number, point) = if index == root {
            (0, resume_entry)
        } else {
            (
                self.last_number,
                self.add_point(index, Vec::new(), resume_entry),
            )
        };
        let unsaved = locations.held.difference(&locations.saved);
        let mut saves: Vec<_> = unsaved.map(|variable| self.frame.save(variable)).collect();
        if !self.children[root].is_empty() {
            saves.extend([
                self.set_destination(number),
                self.frame.save(self.destination),
            ]);
        }
        let stop = self
            .function
            .add_block(saves, Terminator::Yield { next: point }, site);
        let spent = Expression::Apply(Operation::FuelSpent, Vec::new());
        self.divert(header, spent, stop);

        let mut routes = Vec::new();
        for child in self.children[index].clone() {
            self.last_number += 1;
            let arrived = self.compare(Operation::I32Eq, self.last_number);
            let remaining = vec![
                Expression::i32(0),
                Expression::Variable(self.destination),
                arrived,
            ];
            let needed = self.locations(child).held.difference(&locations.held);
            let mut descent: Vec<_> = needed
                .map(|variable| self.frame.restore(variable))
                .collect();
            descent.push(Statement::Assign(
                self.destination,
                Expression::Apply(Operation::I32Select, remaining),
            ));
            let descent =
                self.function
                    .add_block(descent, Terminator::Jump(self.header(child)), site);
            self.visit(child, root, resume_entry);
            routes.push((descent, self.last_number));
        }
        if let Some((mut route, _)) = routes.pop() {
            for (descent, last_number) in routes.into_iter().rev() {
                let condition = self.compare(Operation::I32LeU, last_number);
                route = self.function.add_block(
                    Vec::new(),
                    Terminator::Branch {
                        condition,
                        taken: descent,
                        otherwise: route,
                    },
                    site,
                );
            }
            self.divert(header, self.compare(Operation::I32Ne, 0), route);
        }
    }

    fn compare(&self, operation: Operation, number: u32) -> Expression {
        Expression::Variable(self.destination).combine(operation, Expression::i32(number))
    }

    /// Makes `block` start with a branch to `taken`.
    fn divert(&mut self, block: BlockId, condition: Expression, taken: BlockId) {
        let otherwise = self.function.blocks.next_idx();
        let block = &mut self.function.blocks[block];
        let statements = std::mem::take(&mut block.statements);
        let terminator = std::mem::replace(
            &mut block.terminator,
            Terminator::Branch {
                condition,
                taken,
                otherwise,
            },
        );
        let site = block.site;
        self.function.add_block(statements, terminator, site);
    }
}
