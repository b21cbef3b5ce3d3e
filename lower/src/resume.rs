//! Lets a loop without a yield point stop when its time is up, and go on later.
//!
//! Leaving such a loop is cheap, but a jump from the scheduler into the middle of a nest would
//! make it irreducible, and compilers give up on those. So a context resumes through the front
//! door of every loop around the one that it left: a variable names that loop, and each header on
//! the way tests it. The test costs one branch per iteration of an outer loop, and nothing in an
//! innermost one.
//!
//! On a GPU all the loops of a nest share one yield point, so that its lanes go on together. A CPU
//! has one for each, which names the line.

use crate::ir::{BlockId, Entry, Expression, Function, Statement, Terminator, Type, Variable};
use crate::loops::Loops;
use crate::operations::Operation;
use crate::segments::{Frame, Places};

pub(crate) fn add_points(
    function: &mut Function,
    loops: &Loops,
    undisturbed: &[bool],
    places: &[Option<Places>],
    frame: &mut Frame,
) {
    let mut children = vec![Vec::new(); loops.loops.len()];
    let mut roots = Vec::new();
    for (index, found) in loops
        .loops
        .iter()
        .enumerate()
        .filter(|&(index, _)| undisturbed[index])
    {
        match found.parent.filter(|&parent| undisturbed[parent]) {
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
        places,
        frame,
        destination,
        last_number: 0,
    };
    for root in roots {
        if !nests.children[root].is_empty() {
            nests.clear_destination_on_entry(root);
        }
        let door = nests.add_door(root);
        nests.visit(root, root, door);
    }
}

struct Nests<'a> {
    function: &'a mut Function,
    loops: &'a Loops,
    children: Vec<Vec<usize>>,
    places: &'a [Option<Places>],
    frame: &'a mut Frame,
    /// The number of the loop that is being resumed, or 0. Inner loops are numbered in preorder.
    destination: Variable,
    last_number: u32,
}

impl<'a> Nests<'a> {
    fn header(&self, index: usize) -> BlockId {
        self.loops.loops[index].header
    }

    fn places(&self, index: usize) -> &'a Places {
        self.places[self.header(index)]
            .as_ref()
            .expect("every block has been visited")
    }

    fn set_destination(&self, number: u32) -> Statement {
        Statement::Assign(self.destination, Expression::i32(number))
    }

    fn clear_destination_on_entry(&mut self, root: usize) {
        // A back edge finds the destination cleared already, so it may as well clear it again.
        let header = self.header(root);
        let clear = self.set_destination(0);
        for block in &mut self.function.blocks {
            if block.terminator.successors().contains(&header) {
                block.statements.push(clear.clone());
            }
        }
    }

    /// Adds the yield point of a nest.
    fn add_door(&mut self, root: usize) -> BlockId {
        // Each header on the way gets all its variables, though only the last one's matter.
        let destination = (!self.children[root].is_empty()).then_some(self.destination);
        let needed = self.places(root).held.ones().chain(destination);
        let way_in = needed.map(|variable| self.frame.restore(variable));
        let way_in = way_in.collect();
        self.add_point(root, way_in, self.header(root))
    }

    fn add_point(&mut self, index: usize, statements: Vec<Statement>, next: BlockId) -> BlockId {
        let header = self.header(index);
        let site = self.function.blocks[header].site;
        let point = self
            .function
            .add_block(statements, Terminator::Jump(next), site);
        self.function.blocks[point].entry = Some(Entry {
            after_call: false,
            rank: header,
        });
        point
    }

    /// Adds the way out of one loop and the way back in, then does the same for those inside it.
    fn visit(&mut self, index: usize, root: usize, door: BlockId) {
        let (header, places) = (self.header(index), self.places(index));
        let site = self.function.blocks[header].site;
        let (number, point) = if index == root {
            (0, door)
        } else {
            (self.last_number, self.add_point(index, Vec::new(), door))
        };
        let unsaved = places.held.difference(&places.saved);
        let mut way_out: Vec<_> = unsaved.map(|variable| self.frame.save(variable)).collect();
        if !self.children[root].is_empty() {
            way_out.extend([
                self.set_destination(number),
                self.frame.save(self.destination),
            ]);
        }
        let stop = self
            .function
            .add_block(way_out, Terminator::Yield { next: point }, site);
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
            let needed = self.places(child).held.difference(&places.held);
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
            self.visit(child, root, door);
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
        let otherwise = self.function.blocks.len();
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
