//! Tells whether two bundles hold the same program, as `--resume` and `--merge` must.

use crate::Bundle;

/// The hashes by which resume records know a program.
#[derive(Clone, Debug)]
pub struct Identity {
    /// A hash of all that can change a result: the module, the semantics, and the name, which is
    /// the default `argv[0]`. Machine code, a profile and `--careful` cannot, so they are left out.
    pub hash: String,
    /// The hashes that earlier releases gave the same program.
    pub aliases: Vec<String>,
}

impl Bundle {
    pub fn identity(&self) -> Identity {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.origin.semantics.to_le_bytes());
        hasher.update(blake3::hash(self.name.as_bytes()).as_bytes());
        hasher.update(&self.origin.module);
        Identity {
            hash: hasher.finalize().to_string(),
            aliases: self.aliases.clone(),
        }
    }
}

impl Identity {
    pub fn is_same_program(&self, other: &Self) -> bool {
        self.hashes()
            .any(|ours| other.hashes().any(|theirs| ours == theirs))
    }

    fn hashes(&self) -> impl Iterator<Item = &String> {
        self.aliases.iter().chain([&self.hash])
    }
}
