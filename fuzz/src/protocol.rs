//! What the fuzzer gives its jobs. `libc/guest/sanitizer/fuzzing.c` is the other side, and
//! stored bundles hold that code, so a change here must keep serving it.

use haliotis_runner::{File, Job};

/// A job takes the first of the shared files, which are sorted by name.
const FILE_NAME: &[u8] = b"\x01corpus";
const HEADER_WORDS: usize = 5;

/// All that decides a mutant, within a generation.
#[derive(Clone, Copy)]
pub(crate) struct Mutant {
    pub parent: u32,
    pub seed: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Task<'a> {
    /// If it finds a new feature, it writes its input as standard output, and its counters.
    Mutate(Mutant),
    /// It writes the input, and does not run it.
    Show(Mutant),
    /// As `Mutate`, for an input as it stands.
    Try(&'a [u8]),
}

impl Task<'_> {
    /// Every job has the number 1, and so the clocks and entropy of a runner's lone job.
    pub(crate) fn write(self, job: &mut Job) {
        let (code, Mutant { parent, seed }, input) = match self {
            Self::Mutate(mutant) => (0, mutant, &[][..]),
            Self::Show(mutant) => (1, mutant, &[][..]),
            Self::Try(input) => (2, Mutant { parent: 0, seed: 0 }, input),
        };
        job.number = 1;
        job.stdin.clear();
        job.stdin.extend(
            [code | u64::from(parent) << 8, seed]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        job.stdin.extend_from_slice(input);
    }
}

/// What the corpus has done with one edge.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seen {
    /// A bit for each bucket of counts.
    pub buckets: u8,
    /// The number of bits in the size of the shortest input.
    pub size_bits: u8,
}

pub(crate) fn shared_file(
    inputs: &[&[u8]],
    tokens: &[&[u8]],
    largest_size: usize,
    seen: &[Seen],
) -> File {
    let seen_offset = 8 * (HEADER_WORDS + inputs.len() + tokens.len());
    let header = [
        inputs.len(),
        tokens.len(),
        largest_size,
        seen_offset,
        seen.len(),
    ];
    let mut words = header.map(|word| word as u64).to_vec();
    let mut content = vec![0; seen_offset];
    content.extend(seen.iter().flat_map(|edge| [edge.buckets, edge.size_bits]));
    for item in inputs.iter().chain(tokens) {
        content.resize(content.len().next_multiple_of(8), 0);
        words.push((content.len() as u64) << 32 | item.len() as u64);
        content.extend_from_slice(item);
    }
    for (place, word) in content.as_chunks_mut().0.iter_mut().zip(words) {
        *place = word.to_le_bytes();
    }
    File::new(FILE_NAME, content)
}
