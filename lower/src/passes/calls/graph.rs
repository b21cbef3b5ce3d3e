//! The graph of calls in which each signature's dispatcher is a function too.

use super::indirect::Signature;
use crate::ir::{BlockId, Callee, FunctionId, Program, Terminator};
use petgraph::graphmap::DiGraphMap;

/// Something that is printed as a C function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Routine {
    Function(FunctionId),
    /// That of the signature with this index.
    Dispatcher(usize),
}

pub(crate) struct Graph<'a> {
    pub program: &'a Program,
    signatures: &'a [Signature],
    /// The routines that are in no cycle, each after those that it calls.
    pub acyclic: Vec<Routine>,
}

impl Routine {
    /// What a terminator calls, if anything.
    pub(crate) fn called_by(
        program: &Program,
        signatures: &[Signature],
        (function, block): (FunctionId, BlockId),
    ) -> Option<Self> {
        let function = &program.functions[function];
        match &function.blocks[block].terminator {
            Terminator::Call {
                callee: Callee::Direct(callee),
                ..
            } => Some(Self::Function(*callee)),
            other => {
                let signature = Signature::of_call(function, other)?;
                let index = signatures.iter().position(|known| *known == signature);
                Some(Self::Dispatcher(index?))
            }
        }
    }
}

impl<'a> Graph<'a> {
    /// The calls through a pointer of the wrong type are left out.
    pub(crate) fn new(
        program: &'a Program,
        order: &[FunctionId],
        signatures: &'a [Signature],
    ) -> Self {
        let mut graph = Self {
            program,
            signatures,
            acyclic: Vec::new(),
        };
        let mut edges = DiGraphMap::<Routine, ()>::new();
        let functions = order.iter().map(|&id| Routine::Function(id));
        for routine in functions.chain((0..signatures.len()).map(Routine::Dispatcher)) {
            edges.add_node(routine);
            for callee in graph.calls(routine) {
                edges.add_edge(routine, callee, ());
            }
        }
        for component in petgraph::algo::kosaraju_scc(&edges) {
            if let [only] = component[..]
                && !edges.contains_edge(only, only)
            {
                graph.acyclic.push(only);
            }
        }
        graph
    }

    /// What the call that ends a block calls.
    pub(crate) fn callee(&self, id: FunctionId, block: BlockId) -> Option<Routine> {
        Routine::called_by(self.program, self.signatures, (id, block))
    }

    /// The target of each call that a routine makes.
    pub(crate) fn calls(&self, routine: Routine) -> Vec<Routine> {
        let program = self.program;
        match routine {
            Routine::Function(id) => {
                let blocks = program.functions[id].blocks.indices();
                blocks.filter_map(|block| self.callee(id, block)).collect()
            }
            Routine::Dispatcher(index) => {
                let fits = |id: &&FunctionId| {
                    Signature::of_function(&program.functions[**id]) == self.signatures[index]
                };
                let targets = program.table.iter().flatten().filter(fits);
                targets.map(|&id| Routine::Function(id)).collect()
            }
        }
    }
}
