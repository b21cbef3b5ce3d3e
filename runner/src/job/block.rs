//! Consecutive jobs with their inputs laid out for the guest, in a few allocations for all of them.

use super::input::Job;
use super::region::{Region, find_file, read_prefix};
use crate::abi::hal_job_header;
use bytemuck::bytes_of;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct JobBlock {
    /// The jobs' input regions, one after another, as a GPU gets them.
    inputs: Region,
    /// Their labels and notes.
    texts: Vec<u8>,
    entries: Vec<Entry>,
}

struct Entry {
    number: u64,
    /// In words, and in bytes.
    input_start: usize,
    input_size: u32,
    /// A line is both the label and the standard input. It is kept once, so far into the input.
    label_in_input: Option<u32>,
    text_start: usize,
    label_size: usize,
    note_size: usize,
}

/// One job of a block.
#[derive(Clone, Copy)]
pub(crate) struct JobView<'a> {
    pub number: u64,
    pub label: &'a [u8],
    pub note: &'a [u8],
    /// The last word is padded with zeros.
    pub input: &'a [u64],
    pub input_size: usize,
}

impl JobBlock {
    /// An empty block with room for as much as this one holds, up to a limit in bytes.
    pub(crate) fn alike(&self, limit: usize) -> Self {
        let mut block = Self::default();
        let room = |used: usize, unit: usize| (used + used / 16).min(limit / unit);
        block.inputs.words.reserve(room(self.inputs.words.len(), 8));
        block.texts.reserve(room(self.texts.len(), 1));
        block.entries.reserve(self.entries.len());
        block
    }

    /// Gives back the room that it has if that is far too much.
    pub(crate) fn fitted(mut self) -> Self {
        self.inputs.words.shrink_to(2 * self.inputs.words.len());
        self.texts.shrink_to(2 * self.texts.len());
        self.entries.shrink_to(2 * self.entries.len());
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn push(&mut self, job: &Job, argv0: &[u8], seed: u64) {
        let input = &mut self.inputs;
        let input_start = input.begin_next();
        input.append(bytes_of(&hal_job_header::default()));
        let others = job.arguments.iter().chain(&job.environment);
        for string in [argv0].into_iter().chain(others.map(Vec::as_slice)) {
            // A C string ends at its first NUL, and what follows must not become the next string.
            input.append(string.split(|&byte| byte == 0).next().unwrap_or_default());
            input.append(&[0]);
        }
        let strings_size = input.align() as usize - size_of::<hal_job_header>();
        let file_count = input.append_files(&job.files);
        let header = hal_job_header {
            number: job.number,
            seed,
            argument_count: 1 + job.arguments.len() as u32,
            environment_count: job.environment.len() as u32,
            strings_size: strings_size as u32,
            file_count: file_count as u32,
            stdin_offset: input.size as u64,
        };
        input.overwrite(0, bytes_of(&header));
        input.append(&job.stdin);
        let label_in_input =
            (job.stdin.starts_with(&job.label)).then_some(header.stdin_offset as u32);
        self.add_entry(
            job.number,
            input_start,
            label_in_input,
            [&job.label, &job.note],
        );
    }

    /// A block of one job.
    pub(crate) fn copy_of(job: JobView) -> Self {
        let mut block = Self::default();
        block.push_copy(job);
        block
    }

    pub(super) fn push_copy(&mut self, job: JobView) {
        let input_start = self.inputs.begin_next();
        self.inputs.append(job.input_bytes());
        self.add_entry(job.number, input_start, None, [job.label, job.note]);
    }

    fn add_entry(
        &mut self,
        number: u64,
        input_start: usize,
        label_in_input: Option<u32>,
        [label, note]: [&[u8]; 2],
    ) {
        self.entries.push(Entry {
            number,
            input_start,
            input_size: self.inputs.size as u32,
            label_in_input,
            text_start: self.texts.len(),
            label_size: label.len(),
            note_size: note.len(),
        });
        self.texts.extend_from_slice(note);
        if label_in_input.is_none() {
            self.texts.extend_from_slice(label);
        }
    }

    pub(crate) fn get(&self, index: usize) -> JobView<'_> {
        let entry = &self.entries[index];
        let input_size = entry.input_size as usize;
        let input = &self.inputs.words[entry.input_start..][..input_size.div_ceil(8)];
        let (note, rest) = self.texts[entry.text_start..].split_at(entry.note_size);
        let label = match entry.label_in_input {
            Some(offset) => &bytemuck::cast_slice(input)[offset as usize..],
            None => rest,
        };
        JobView {
            number: entry.number,
            label: &label[..entry.label_size],
            note,
            input,
            input_size,
        }
    }

    /// The inputs of some jobs.
    pub(crate) fn inputs(&self, jobs: Range<usize>) -> &[u64] {
        &self.inputs.words[self.starts(jobs.start).0..self.starts(jobs.end).0]
    }

    /// Roughly the bytes that some jobs keep in memory.
    pub(crate) fn footprint(&self, jobs: Range<usize>) -> usize {
        let [start, end] = [jobs.start, jobs.end].map(|index| self.starts(index));
        8 * (end.0 - start.0) + end.1 - start.1
    }

    /// Where a job's input and its texts start, or those of the next job would.
    fn starts(&self, index: usize) -> (usize, usize) {
        let ends = (self.inputs.words.len(), self.texts.len());
        (self.entries.get(index)).map_or(ends, |entry| (entry.input_start, entry.text_start))
    }
}

impl<'a> JobView<'a> {
    pub(crate) fn input_bytes(self) -> &'a [u8] {
        &bytemuck::cast_slice(self.input)[..self.input_size]
    }

    pub(crate) fn header(self) -> hal_job_header {
        read_prefix(self.input_bytes())
    }

    /// What a file held before the job ran.
    pub(crate) fn original_file(self, shared: &'a Region, name: &[u8]) -> Option<&'a [u8]> {
        let header = self.header();
        let table = size_of::<hal_job_header>() + header.strings_size as usize;
        let own = find_file(self.input_bytes(), table, header.file_count as usize, name);
        own.or_else(|| find_file(shared.bytes(), 8, shared.words[0] as usize, name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::File;
    use proptest::prelude::*;

    fn block_of(jobs: &[Job]) -> JobBlock {
        let mut block = JobBlock::default();
        jobs.iter().for_each(|job| block.push(job, b"p", 0));
        block
    }

    #[test]
    fn a_jobs_own_file_hides_a_shared_one() {
        let shared = Region::shared(&[
            File::new("b", "shared b"),
            File::new("./x//../a", "shared a"),
        ]);
        let job = Job {
            files: vec![File::new("b", "old"), File::new("b", "own b")],
            ..Job::new(1)
        };
        let block = block_of(&[Job::new(1), job]);
        let file = |name| block.get(1).original_file(&shared, name);
        assert_eq!(file(b"a"), Some(&b"shared a"[..]));
        assert_eq!(file(b"b"), Some(&b"own b"[..]));
        assert_eq!(file(b"c"), None);
    }

    #[test]
    fn a_nul_does_not_split_an_argument() {
        let block = block_of(&[Job {
            arguments: vec![b"a\0b".to_vec(), b"c".to_vec()],
            ..Job::new(1)
        }]);
        let strings = &block.get(0).input_bytes()[size_of::<hal_job_header>()..];
        assert_eq!(strings, b"p\0a\0c\0\0\0");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_job_reads_the_same_in_any_block(texts in prop::collection::vec(["[ab]{0,3}"; 4], 1..9)) {
            let job = |[label, note, stdin, file]: &[String; 4]| Job {
                label: label.clone().into(),
                note: note.clone().into(),
                stdin: stdin.repeat(5).into(),
                files: vec![File::new(file.clone(), stdin.clone())],
                ..Job::new(1)
            };
            let jobs: Vec<_> = texts.iter().map(job).collect();
            let block = block_of(&jobs);
            for (index, job) in jobs.iter().enumerate() {
                let (alone, copy) = (block_of(&jobs[index..=index]), JobBlock::copy_of(block.get(index)));
                for view in [block.get(index), copy.get(0)] {
                    assert_eq!([view.label, view.note], [&job.label[..], &job.note]);
                    assert_eq!(view.input, alone.inputs(0..1));
                    assert!(view.input_bytes().ends_with(&job.stdin));
                }
            }
        }
    }
}
