//! Chooses a few small inputs that have all the features of a corpus, as `afl-cmin` does.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use haliotis_bundle::coverage::{Feature, features};
use haliotis_runner::JobResult;
use indicatif::HumanCount;

use crate::sources::files;

/// Only the smallest input of each feature is kept in memory.
#[derive(Default)]
pub(super) struct Minimizer {
    /// For each feature, how many inputs have it, and the smallest.
    smallest: HashMap<Feature, (u64, Arc<Input>)>,
    inputs: u64,
}

struct Input {
    /// Its size, and then its job.
    rank: (u64, u64),
    name: Vec<u8>,
    features: Vec<Feature>,
}

impl Minimizer {
    /// A job that has crashed has no features.
    pub(super) fn add(&mut self, result: &JobResult) {
        self.inputs += 1;
        let input = Arc::new(Input {
            rank: (result.input_size, result.number),
            name: result.label.clone(),
            features: features(&result.coverage).collect(),
        });
        for &feature in &input.features {
            let (count, smallest) = self
                .smallest
                .entry(feature)
                .or_insert_with(|| (0, input.clone()));
            *count += 1;
            if input.rank < smallest.rank {
                *smallest = input.clone();
            }
        }
    }

    /// Takes the smallest input of each feature that is still missing, the rarest first. Returns a summary.
    pub(super) fn copy_to(self, folder: &Path) -> Result<String> {
        let mut by_rarity: Vec<_> = self.smallest.into_iter().collect();
        by_rarity.sort_unstable_by_key(|&(feature, (count, _))| (count, feature));
        let (mut covered, mut kept) = (HashSet::<Feature>::new(), 0);
        for (feature, (_, input)) in by_rarity {
            if covered.contains(&feature) {
                continue;
            }
            covered.extend(&input.features);
            kept += 1;
            let path = files::path(&input.name);
            let mut name = OsString::from(path.file_name().unwrap_or_default());
            while folder.join(&name).exists() {
                name.push(format!("-{}", input.rank.1));
            }
            let copied = fs::copy(path, folder.join(name));
            copied.with_context(|| {
                format!("cannot copy {} to {}", path.display(), folder.display())
            })?;
        }
        let edges: HashSet<_> = covered.iter().map(|feature| feature / 8).collect();
        let [kept, inputs, edges] = [kept, self.inputs, edges.len() as u64].map(HumanCount);
        Ok(format!("{kept} of {inputs} inputs keep all {edges} edges"))
    }
}
