//! The inputs that have shown a new feature, and how often each is mutated.

use std::collections::BTreeSet;
use std::sync::Arc;

use haliotis_bundle::coverage::Feature;
use haliotis_runner::File;

use crate::protocol::{self, Seen};

/// So many tokens are learnt from comparisons.
const MOST_LEARNT_TOKENS: usize = 512;
/// The weight of an input falls as more than so many of its mutants have run.
const FRESH_MUTANTS: f64 = 20_000.0;

pub(crate) struct Corpus {
    entries: Vec<Entry>,
    seen: Vec<Seen>,
    /// For each edge, how many entries take it.
    takers: Vec<u32>,
    tokens: BTreeSet<Vec<u8>>,
    token_limit: usize,
    pub largest_size: usize,
    /// The entries before this one have had their comparisons traced.
    traced: usize,
    /// It is forgotten when anything in it changes.
    file: Option<Arc<File>>,
}

struct Entry {
    input: Arc<[u8]>,
    edges: Vec<u32>,
    fuel: u64,
    /// The sum over its edges of 1 divided by their takers.
    rarity: f64,
    mutants: f64,
}

/// What the jobs of one generation are given.
pub(crate) struct Generation {
    pub file: Arc<File>,
    /// The sums of the entries' weights so far, which end in 1.
    pub shares: Arc<[f64]>,
    pub most_fuel: u64,
}

impl Corpus {
    pub(crate) fn new(tokens: Vec<Vec<u8>>, largest_size: usize) -> Self {
        Self {
            entries: Vec::new(),
            seen: Vec::new(),
            takers: Vec::new(),
            token_limit: tokens.len() + MOST_LEARNT_TOKENS,
            tokens: tokens.into_iter().collect(),
            largest_size,
            traced: 0,
            file: None,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.seen.iter().filter(|edge| edge.buckets != 0).count()
    }

    /// Keeps the input if it has a new feature or is much the shortest for an edge, and says so.
    pub(crate) fn add(&mut self, input: &[u8], features: &[Feature], fuel: u64) -> bool {
        let place = |feature: &Feature| (*feature as usize / 8, 1 << (feature % 8));
        let size_bits = (usize::BITS - input.len().leading_zeros()) as u8;
        let is_seen = |(edge, bit): (usize, u8)| {
            let seen = self.seen.get(edge);
            seen.is_some_and(|seen| seen.buckets & bit != 0 && seen.size_bits <= size_bits)
        };
        if features.iter().map(place).all(is_seen) {
            return false;
        }
        for (edge, bit) in features.iter().map(place) {
            if edge >= self.seen.len() {
                self.seen.resize(edge + 1, Seen::default());
                self.takers.resize(edge + 1, 0);
            }
            let seen = &mut self.seen[edge];
            if seen.buckets == 0 || size_bits < seen.size_bits {
                seen.size_bits = size_bits;
            }
            seen.buckets |= bit;
            self.takers[edge] += 1;
        }
        self.entries.push(Entry {
            input: input.into(),
            edges: features.iter().map(|feature| feature / 8).collect(),
            fuel,
            rarity: 0.0,
            mutants: 0.0,
        });
        self.file = None;
        true
    }

    pub(crate) fn learn(&mut self, token: &[u8]) {
        if self.tokens.len() < self.token_limit && !self.tokens.contains(token) {
            self.tokens.insert(token.to_vec());
            self.file = None;
        }
    }

    /// Some of the inputs whose comparisons have not been traced, which then count as traced.
    pub(crate) fn take_untraced(&mut self, most: usize) -> Vec<Arc<[u8]>> {
        let untraced = self.entries[self.traced..].iter().take(most);
        let inputs: Vec<_> = untraced.map(|entry| entry.input.clone()).collect();
        self.traced += inputs.len();
        inputs
    }

    /// Plans so many mutants. An input gets more if its edges are rare, it is quick, and it has had few.
    pub(crate) fn generation(&mut self, mutants: u64) -> Generation {
        let file = self.file.clone().unwrap_or_else(|| {
            for entry in &mut self.entries {
                let takers = entry.edges.iter().map(|&edge| self.takers[edge as usize]);
                entry.rarity = takers.map(|count| f64::from(count).recip()).sum();
            }
            let inputs: Vec<_> = self.entries.iter().map(|entry| &*entry.input).collect();
            let tokens: Vec<_> = self.tokens.iter().map(Vec::as_slice).collect();
            Arc::new(protocol::shared_file(
                &inputs,
                &tokens,
                self.largest_size,
                &self.seen,
            ))
        });
        self.file = Some(file.clone());
        let weight = |entry: &Entry| {
            entry.rarity / entry.fuel as f64 / (FRESH_MUTANTS + entry.mutants).sqrt()
        };
        let (total, mut sum) = (self.entries.iter().map(weight).sum::<f64>(), 0.0);
        let shares = self.entries.iter_mut().map(|entry| {
            let share = weight(entry) / total;
            entry.mutants += share * mutants as f64;
            sum += share;
            sum
        });
        Generation {
            shares: shares.collect(),
            most_fuel: self
                .entries
                .iter()
                .map(|entry| entry.fuel)
                .max()
                .unwrap_or(0),
            file,
        }
    }
}
