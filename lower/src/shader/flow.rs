//! Finds a function's basic blocks, and decides where in the nested form each belongs.
//!
//! A block that only one edge leads to is written in place of that edge. Any other *follows* the
//! block that dominates it, or the loop that it leaves. So lanes that part at a branch meet again as
//! early as they can.

use super::{Result, unsupported};
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use std::collections::BTreeSet;
use wasmparser::{FunctionBody, Operator};

pub(super) const ENTRY: usize = 0;
/// The block that every return leads to. It is empty.
pub(super) const EXIT: usize = 1;

#[derive(Default)]
pub(super) struct Block<'a> {
    pub operators: Vec<Operator<'a>>,
    /// With two, the last value chooses the first unless it is 0.
    pub targets: Vec<usize>,
    pub is_in_place: bool,
    pub followers: Vec<usize>,
    /// If it is the head of a loop, the blocks that follow the loop.
    pub after_loop: Option<Vec<usize>>,
}

pub(super) fn blocks<'a>(body: &FunctionBody<'a>) -> Result<Vec<Block<'a>>> {
    let mut blocks = split(body)?;
    place(&mut blocks);
    Ok(blocks)
}

fn split<'a>(body: &FunctionBody<'a>) -> Result<Vec<Block<'a>>> {
    let mut blocks = vec![Block::default(), Block::default()];
    // What a branch to each open construct leads to, and whether that is a loop.
    let mut labels = vec![(EXIT, false)];
    let mut current = ENTRY;
    for operator in body.get_operators_reader()? {
        let fresh = blocks.len();
        let label = |depth: u32| labels[labels.len() - 1 - depth as usize].0;
        let (targets, next) = match operator? {
            Operator::Block { .. } => {
                labels.push((fresh, false));
                blocks.push(Block::default());
                continue;
            }
            Operator::Loop { .. } => {
                labels.push((fresh, true));
                (vec![fresh], fresh)
            }
            Operator::End => match labels.pop() {
                Some((end, false)) => (vec![end], end),
                _ => continue,
            },
            Operator::Br { relative_depth } => (vec![label(relative_depth)], fresh),
            Operator::BrIf { relative_depth } => (vec![label(relative_depth), fresh], fresh),
            Operator::Return | Operator::Unreachable => (vec![EXIT], fresh),
            Operator::If { .. } | Operator::BrTable { .. } => {
                return Err(unsupported("a jump table or an `if`"));
            }
            other => {
                blocks[current].operators.push(other);
                continue;
            }
        };
        blocks.extend((next == fresh).then(Block::default));
        blocks[current].targets = targets;
        current = next;
    }
    Ok(blocks)
}

fn place(blocks: &mut [Block]) {
    let edges = blocks
        .iter()
        .enumerate()
        .flat_map(|(from, block)| (block.targets.iter()).map(move |&to| (from as u32, to as u32)));
    let (graph, entry) = (DiGraph::<(), ()>::from_edges(edges), NodeIndex::new(ENTRY));
    let dominators = dominators::simple_fast(&graph, entry);
    let finished = DfsPostOrder::new(&graph, entry).iter(&graph);
    let mut order: Vec<_> = finished.map(NodeIndex::index).collect();
    order.reverse();

    // WebAssembly enters a loop only at its head, so the edges against this order are those that repeat one.
    let (mut forward, mut back) = (vec![vec![]; blocks.len()], vec![vec![]; blocks.len()]);
    let mut is_earlier = vec![false; blocks.len()];
    for &from in &order {
        is_earlier[from] = true;
        for &to in &blocks[from].targets {
            let sources = if is_earlier[to] {
                &mut back
            } else {
                &mut forward
            };
            sources[to].push(from);
        }
    }
    // An outer loop comes before those within it.
    let heads = order.iter().filter(|&&head| !back[head].is_empty());
    let with_members = |&head: &usize| {
        let (mut members, mut open) = (BTreeSet::from([head]), back[head].clone());
        while let Some(block) = open.pop() {
            if members.insert(block) {
                open.extend(forward[block].iter().chain(&back[block]));
            }
        }
        (head, members)
    };
    let loops: Vec<_> = heads.map(with_members).collect();
    for (head, _) in &loops {
        blocks[*head].after_loop = Some(Vec::new());
    }

    for block in order.into_iter().filter(|&block| block != EXIT) {
        let Some(parent) = dominators.immediate_dominator(NodeIndex::new(block)) else {
            continue;
        };
        let parent = parent.index();
        let left = (loops.iter()).find(|(_, all)| all.contains(&parent) && !all.contains(&block));
        match left {
            Some(&(head, _)) => blocks[head].after_loop.get_or_insert_default().push(block),
            None if forward[block].len() == 1 => blocks[block].is_in_place = true,
            None => blocks[parent].followers.push(block),
        }
    }
}
