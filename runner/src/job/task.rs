//! A job whose input has been laid out for the guest, as the queue and the devices hold it.

use super::input::Job;
use super::region::{Region, read_prefix};
use crate::abi::hal_job_header;
use crate::batch::Reason;
use bytemuck::bytes_of;

/// A job on its way through the runner.
#[derive(Clone)]
pub(crate) struct Task {
    /// Its place in the batch, from 0.
    pub sequence: u64,
    pub number: u64,
    pub label: Vec<u8>,
    pub note: Vec<u8>,
    pub input: Region,
    /// Why a GPU gave it to the CPU, if one did.
    pub left_gpu: Option<Reason>,
}

impl Task {
    pub(crate) fn new(sequence: u64, job: Job, argv0: &[u8], seed: u64) -> Self {
        let others = job
            .arguments
            .iter()
            .chain(&job.environment)
            .map(Vec::as_slice);
        // A C string ends at its first NUL, and what follows must not become the next string.
        let strings = [argv0]
            .into_iter()
            .chain(others)
            .map(|string| string.split(|&byte| byte == 0).next().unwrap_or_default());
        let strings_size: usize = strings.clone().map(|string| string.len() + 1).sum();
        let mut input = Region::default();
        input
            .words
            .reserve_exact((size_of::<hal_job_header>() + strings_size + job.stdin.len()) / 8 + 2);
        input.append(bytes_of(&hal_job_header::default()));
        for string in strings {
            input.append(string);
            input.append(&[0]);
        }
        input.align();
        let file_count = input.append_files(&job.files);
        let header = hal_job_header {
            number: job.number,
            seed,
            argument_count: 1 + job.arguments.len() as u32,
            environment_count: job.environment.len() as u32,
            strings_size: strings_size.next_multiple_of(8) as u32,
            file_count: file_count as u32,
            stdin_offset: input.size as u64,
        };
        input.overwrite(0, bytes_of(&header));
        input.append(&job.stdin);
        Self {
            sequence,
            number: job.number,
            label: job.label,
            note: job.note,
            input,
            left_gpu: None,
        }
    }

    pub(crate) fn leaving_gpu(self, reason: Reason) -> Self {
        Self {
            left_gpu: Some(reason),
            ..self
        }
    }

    /// Roughly the bytes that the task keeps in memory, beside its own size.
    pub(crate) fn footprint(&self) -> usize {
        self.input.size + self.label.len() + self.note.len()
    }

    /// What a file held before the job ran.
    pub(crate) fn original_file<'a>(&'a self, shared: &'a Region, name: &[u8]) -> Option<&'a [u8]> {
        let header = read_prefix::<hal_job_header>(self.input.bytes());
        let table = size_of::<hal_job_header>() + header.strings_size as usize;
        let own = self
            .input
            .find_file(table, header.file_count as usize, name);
        own.or_else(|| shared.find_file(8, shared.words[0] as usize, name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::File;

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
        let task = Task::new(0, job, b"program", 0);
        assert_eq!(task.original_file(&shared, b"a"), Some(&b"shared a"[..]));
        assert_eq!(task.original_file(&shared, b"b"), Some(&b"own b"[..]));
        assert_eq!(task.original_file(&shared, b"c"), None);
    }

    #[test]
    fn a_nul_does_not_split_an_argument() {
        let job = Job {
            arguments: vec![b"a\0b".to_vec(), b"c".to_vec()],
            ..Job::new(1)
        };
        let task = Task::new(0, job, b"p", 0);
        assert_eq!(
            &task.input.bytes()[size_of::<hal_job_header>()..],
            b"p\0a\0c\0\0\0"
        );
    }
}
