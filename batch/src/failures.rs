//! Sorts the jobs that failed into groups, each of which is probably one bug.

use std::collections::{BTreeMap, BTreeSet};

use haliotis_runner::{Frame, MemoryError, Outcome};

use super::outputs::Brief;

/// How many of a stack's innermost frames decide its group.
const FRAMES_COMPARED: usize = 8;

/// How many characters of a name or of a message are kept.
const WIDTH: usize = 100;

#[derive(Default)]
pub(crate) struct Failures {
    /// The key is what went wrong, and the stack.
    by_stack: BTreeMap<(String, Vec<Frame>), Group>,
    /// A loop or a recursion can reach a limit at any of its frames. So jobs with the same outcome
    /// are one group here if they have any frame of it in common.
    by_cycle: Vec<(String, BTreeSet<Frame>, Group)>,
}

#[derive(Clone)]
pub(crate) struct Group {
    pub count: u64,
    /// This and the following fields describe the job with the smallest input.
    input_size: u64,
    pub job: u64,
    pub input: String,
    /// What went wrong, and where.
    pub title: String,
    /// The rest of the stack that the jobs have in common.
    pub callers: Vec<Frame>,
    /// The first difference, or the last line of standard error.
    pub remark: Option<String>,
    pub backtrace: Vec<Frame>,
    pub error: Option<Box<MemoryError>>,
    /// The option that sets the limit which ended the jobs.
    pub limit: Option<&'static str>,
}

impl Failures {
    /// `what` went wrong with the job.
    pub(crate) fn insert(&mut self, what: String, brief: &Brief, remark: Option<&str>) {
        let is = |outcome: Outcome| brief.outcome == outcome.name();
        let frames = brief.frames();
        let whole_function = |frame: &Frame| {
            let mut frame = frame.clone();
            frame.line = 0;
            frame
        };
        let (site, cycle): (_, BTreeSet<_>) = if !brief.loop_frames.is_empty() {
            (
                brief.loop_frames.first(),
                brief.loop_frames.iter().cloned().collect(),
            )
        } else if is(Outcome::StackOverflow) {
            let is_repeated = |frame: &&Frame| {
                frames
                    .iter()
                    .filter(|other| same_function(frame, other))
                    .count()
                    > 1
            };
            let mut repeated = frames.iter().filter(is_repeated).peekable();
            (
                repeated.peek().copied(),
                repeated.map(whole_function).collect(),
            )
        } else if is(Outcome::OutputLimit) || is(Outcome::OutOfFuel) {
            (
                frames.first(),
                frames.iter().take(1).map(whole_function).collect(),
            )
        } else {
            (None, BTreeSet::new())
        };
        let stack = if cycle.is_empty() {
            before_recursion(frames)
        } else {
            &[]
        };
        let group = Group {
            count: 1,
            input_size: brief.input_size,
            job: brief.job,
            input: shortened(&brief.input),
            title: match site.or(frames.first()) {
                Some(site) => format!("{what} in {site}"),
                None => what.clone(),
            },
            callers: stack.iter().skip(1).cloned().collect(),
            remark: remark.map(str::to_owned),
            backtrace: frames.to_vec(),
            error: brief.error.clone(),
            limit: brief.limit(),
        };
        match cycle.is_empty() {
            true => self.add_stack((what, stack.to_vec()), group),
            false => self.add_cycle(what, cycle, group),
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        for (key, group) in other.by_stack {
            self.add_stack(key, group);
        }
        for (what, cycle, group) in other.by_cycle {
            self.add_cycle(what, cycle, group);
        }
    }

    /// The largest comes first.
    pub(crate) fn groups(&self) -> Vec<Group> {
        let mut stacks: Vec<(&str, &[Frame], Group)> = Vec::new();
        for ((what, stack), group) in &self.by_stack {
            match stacks.last_mut() {
                // A stack that was cut at a recursion also stands for the jobs that had not recursed yet.
                Some((before, start, shorter))
                    if before == what && !start.is_empty() && stack.starts_with(start) =>
                {
                    let callers = std::mem::take(&mut shorter.callers);
                    shorter.add(group.clone());
                    shorter.callers = callers;
                }
                _ => stacks.push((what, stack, group.clone())),
            }
        }
        let cycles = self.by_cycle.iter().map(|(.., group)| group.clone());
        let mut groups: Vec<_> = stacks
            .into_iter()
            .map(|(.., group)| group)
            .chain(cycles)
            .collect();
        groups.sort_by(|left, right| {
            (right.count, &left.title, left.job).cmp(&(left.count, &right.title, right.job))
        });
        groups
    }

    fn add_stack(&mut self, key: (String, Vec<Frame>), group: Group) {
        match self.by_stack.get_mut(&key) {
            Some(known) => known.add(group),
            None => drop(self.by_stack.insert(key, group)),
        }
    }

    fn add_cycle(&mut self, what: String, mut cycle: BTreeSet<Frame>, mut group: Group) {
        while let Some(index) = self
            .by_cycle
            .iter()
            .position(|known| known.0 == what && !known.1.is_disjoint(&cycle))
        {
            let (_, mut frames, known) = self.by_cycle.swap_remove(index);
            cycle.append(&mut frames);
            group.add(known);
        }
        self.by_cycle.push((what, cycle, group));
    }
}

impl Group {
    fn add(&mut self, other: Self) {
        let count = self.count + other.count;
        if (other.input_size, other.job) < (self.input_size, self.job) {
            *self = other;
        }
        self.count = count;
    }
}

/// The innermost frames, up to the first function that comes again. How deep a recursion went does
/// not make another bug.
fn before_recursion(frames: &[Frame]) -> &[Frame] {
    let frames = &frames[..frames.len().min(FRAMES_COMPARED)];
    let repeats = |&index: &usize| {
        frames[..index]
            .iter()
            .any(|inner| same_function(inner, &frames[index]))
    };
    &frames[..(0..frames.len()).find(repeats).unwrap_or(frames.len())]
}

fn same_function(left: &Frame, right: &Frame) -> bool {
    left.function == right.function && left.file == right.file
}

/// Text from a job must not send commands to the user's terminal.
pub(crate) fn shortened(text: &str) -> String {
    text.chars()
        .take(WIDTH)
        .map(|letter| if letter.is_control() { '?' } else { letter })
        .collect()
}
