//! A job as the caller describes it.

use std::ops::RangeInclusive;

/// The most bytes that one job may be given, and the most that all jobs may share.
pub const INPUT_LIMIT: u64 = 1 << 30;

/// One run of the program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    pub number: u64,
    /// Any name for the job. It comes back in the result.
    pub label: Vec<u8>,
    /// Anything else that the caller wants back in the result.
    pub note: Vec<u8>,
    /// The arguments after `argv[0]`.
    pub arguments: Vec<Vec<u8>>,
    /// Strings of the form `NAME=value`.
    pub environment: Vec<Vec<u8>>,
    pub stdin: Vec<u8>,
    /// Files that only this job sees.
    pub files: Vec<File>,
    /// Why the job's input could not be read. Such a job does not run, but gets its result.
    pub unreadable: Option<String>,
}

/// A file or folder in a job's private file system.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct File {
    /// A path, relative to the job's working directory unless it starts with a slash.
    pub name: Vec<u8>,
    pub content: Vec<u8>,
    /// The type and permissions, as in `st_mode`.
    pub mode: u32,
}

/// Jobs that are each written over the last, so that their memory is used again.
pub trait Jobs {
    /// Returns false if there are no more.
    fn next_into(&mut self, job: &mut Job) -> bool;

    /// All the jobs that are left, if they can be told so briefly.
    fn as_counted(&self) -> Option<Counted<'_>> {
        None
    }
}

/// Jobs that differ only in their numbers, which their arguments and environment may spell in decimal.
/// That is also each one's label.
pub struct Counted<'a> {
    pub numbers: RangeInclusive<u64>,
    /// It takes any number.
    pub make: Box<dyn Fn(u64) -> Job + 'a>,
}

/// The jobs of an iterator.
pub(crate) struct Owned<All>(pub All);

impl<All: Iterator<Item = Job>> Jobs for Owned<All> {
    fn next_into(&mut self, job: &mut Job) -> bool {
        // The last one's memory is freed first, since it may be large.
        *job = Job::default();
        self.0.next().map(|next| *job = next).is_some()
    }
}

impl Job {
    pub fn new(number: u64) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }

    /// Why the job cannot run, if it cannot.
    pub(crate) fn refusal(&mut self) -> Option<String> {
        let files = self.files.iter().map(|file| &file.content);
        let parts = files.chain(&self.arguments).chain(&self.environment);
        let size = self.stdin.len() + parts.map(Vec::len).sum::<usize>();
        let too_large = || "the job's input is larger than the limit of 1 GiB".to_owned();
        self.unreadable
            .take()
            .or_else(|| (size as u64 > INPUT_LIMIT).then(too_large))
    }
}

impl File {
    /// A regular file that the job may read and write.
    pub fn new(name: impl Into<Vec<u8>>, content: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            content: content.into(),
            mode: 0o100_644,
        }
    }
}
