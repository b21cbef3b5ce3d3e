//! How much room a context gets on a GPU, and how that grows when a job needs more.

use crate::batch::Batch;
use crate::bundle::Bundle;
use crate::job::{Task, Tasks};
use crate::{Limits, abi};
use std::sync::atomic::{AtomicU32, Ordering};

/// The largest output that a GPU reports. A job with more runs on the CPU.
pub(super) const LOG_LIMIT: usize = 32 << 20;

/// A GPU keeps addresses in signed 32-bit integers.
const DATA_LIMIT: usize = (2 << 30) - (1 << 20);

/// The sizes, in bytes, of the four parts of a context that a job can outgrow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Window([usize; 4]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Stack,
    Control,
    Heap,
    Log,
}

/// A job, and the least window that it is known to need.
pub(super) struct GpuTask {
    pub task: Task,
    pub needs: Window,
}

/// The same for jobs that follow each other.
pub(super) struct GpuTasks {
    pub tasks: Tasks,
    pub needs: Window,
}

/// What bounds the windows of one batch.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    stacks: usize,
    heap: usize,
    /// A window's own static data. The addresses in a GPU's reports leave out the shared part too.
    pub static_size: usize,
    pub frame_reach: usize,
}

impl GpuTask {
    /// Subtracts the job's input from the room for inputs, and returns whether there was any left.
    pub(super) fn take_room(&self, room: &mut usize) -> bool {
        let had_room = *room > 0;
        *room = room.saturating_sub(self.task.job().input_size);
        had_room
    }
}

impl GpuTasks {
    pub(super) fn task(&self, index: usize) -> GpuTask {
        GpuTask {
            task: self.tasks.task(index),
            needs: self.needs,
        }
    }

    /// Joins the jobs that follow each other and have the same needs.
    pub(super) fn joined(jobs: impl IntoIterator<Item = GpuTask>) -> Vec<Self> {
        let mut runs: Vec<Self> = Vec::new();
        for GpuTask { task, needs } in jobs {
            let apart = match runs.last_mut().filter(|last| last.needs == needs) {
                Some(last) => last.tasks.append(task).err(),
                None => Some(task),
            };
            runs.extend(apart.map(|task| Self {
                tasks: task.into(),
                needs,
            }));
        }
        runs
    }

    /// Jobs from the queue, apart from those with larger inputs, which are returned one by one.
    pub(super) fn fresh(
        taken: Vec<Tasks>,
        needs: Window,
        largest_input: usize,
    ) -> (Vec<Self>, Vec<Task>) {
        let (mut runs, mut too_large) = (Vec::new(), Vec::new());
        for tasks in taken {
            let run = Self { tasks, needs };
            if run.tasks.footprint() <= largest_input {
                runs.push(run);
                continue;
            }
            let mut jobs: Vec<_> = (0..run.tasks.len()).map(|index| run.task(index)).collect();
            let large = jobs.extract_if(.., |job| job.task.job().input_size > largest_input);
            too_large.extend(large.map(|job| job.task));
            runs.extend(Self::joined(jobs));
        }
        (runs, too_large)
    }
}

impl Part {
    pub(super) const ALL: [Self; 4] = [Self::Stack, Self::Control, Self::Heap, Self::Log];

    /// The part that a report asks for more of.
    pub(super) fn wanted_by(report: &abi::hal_report) -> Option<Self> {
        match report.outcome {
            abi::HAL_HANDBACK_NEEDS_STACK => Some(Self::Stack),
            abi::HAL_HANDBACK_NEEDS_CONTROL => Some(Self::Control),
            abi::HAL_HANDBACK_NEEDS_HEAP => Some(Self::Heap),
            abi::HAL_HANDBACK_NEEDS_LOG => Some(Self::Log),
            _ => None,
        }
    }
}

impl std::ops::Index<Part> for Window {
    type Output = usize;

    fn index(&self, part: Part) -> &usize {
        &self.0[part as usize]
    }
}

impl Window {
    pub(super) fn holds(self, other: Self) -> bool {
        self.merged(other) == self
    }

    pub(super) fn merged(self, other: Self) -> Self {
        Self(Part::ALL.map(|part| self[part].max(other[part])))
    }

    pub(super) fn with(mut self, part: Part, size: usize) -> Self {
        self.0[part as usize] = size;
        self
    }
}

impl Bounds {
    pub(super) fn new(bundle: &Bundle, limits: &Limits) -> Self {
        let static_size = (bundle.static_size - bundle.shared_size) as usize;
        Self {
            stacks: limits.stack as usize,
            heap: (limits.memory as usize)
                .next_multiple_of(256)
                .min(DATA_LIMIT - bundle.static_size as usize),
            static_size,
            frame_reach: bundle.frame_reach as usize,
        }
    }

    /// The least that any job gets.
    pub(super) fn smallest(&self) -> Window {
        let stack = (self.stacks / 2).min(4 << 10) & !255;
        Window([stack, stack / 2, self.heap.min(32 << 10), 1 << 10])
    }

    /// What the jobs that the CPU has run so far have needed, with a little to spare.
    pub(super) fn seen_on_cpu(&self, batch: &Batch) -> Window {
        let with_spare = |size: &AtomicU32| {
            let size = size.load(Ordering::Relaxed) as usize;
            (size + (size / 4).min(size / 16 + (16 << 10))).next_multiple_of(256)
        };
        let sizes = Window(batch.largest_on_cpu.each_ref().map(with_spare));
        Part::ALL.into_iter().fold(self.smallest(), |window, part| {
            let size = sizes[part].min(self.ceiling(window, part));
            window.with(part, size.max(window[part]))
        })
    }

    /// A window for the first of these needs, which are in order of cost, and for as many of the
    /// others as it can hold at a few times the cost.
    pub(super) fn common(&self, needs: &[Window]) -> Window {
        let typical = self.cost(needs[needs.len() / 2]);
        needs.iter().fold(needs[0], |window, &other| {
            let merged = window.merged(other);
            if self.allow(merged) && self.cost(merged) <= 4 * typical {
                merged
            } else {
                window
            }
        })
    }

    /// What a job needs after this report from `window`, unless a larger window would not help it.
    pub(super) fn needs_after(
        &self,
        report: &abi::hal_report,
        needs: Window,
        window: Window,
    ) -> Option<Window> {
        let part = Part::wanted_by(report)?;
        let below = if part == Part::Heap {
            self.static_size
        } else {
            0
        };
        self.outgrown(
            needs,
            window,
            part,
            (report.status as usize).saturating_sub(below),
        )
    }

    /// The window with parts of these sizes, if jobs may have it.
    pub(super) fn window(&self, sizes: [usize; 4]) -> Option<Window> {
        let window = Window(sizes).merged(self.smallest());
        let is_aligned = |(size, unit): (usize, usize)| size.is_multiple_of(unit);
        let are_aligned = window
            .0
            .into_iter()
            .zip([256, 128, 256, 256])
            .all(is_aligned);
        (are_aligned && self.allow(window)).then_some(window)
    }

    /// The device memory that one context takes.
    pub(super) fn cost(&self, window: Window) -> usize {
        let fixed = (abi::HAL_CONTEXT_SIZE + abi::HAL_WINDOW_SLACK) as usize;
        window.0.iter().sum::<usize>() + self.static_size + self.frame_reach + fixed
    }

    /// Whether a job that fits the window is within its limits. The GPU relies on that for the
    /// stacks: it never adds their depths.
    pub(super) fn allow(&self, window: Window) -> bool {
        Part::ALL
            .iter()
            .all(|&part| window[part] <= self.ceiling(window, part))
    }

    /// What a job needs now that it has outgrown a part of `window`, asking for `wanted` bytes.
    /// There is no answer if the part cannot be larger.
    fn outgrown(&self, needs: Window, window: Window, part: Part, wanted: usize) -> Option<Window> {
        let ceiling = self.ceiling(needs, part);
        let size = (2 * window[part])
            .max(wanted)
            .next_multiple_of(256)
            .min(ceiling);
        (window[part] < ceiling && wanted <= ceiling).then(|| needs.with(part, size))
    }

    /// What most jobs need, now that many have outgrown a part of `window`. The two stacks grow
    /// together, and take their room from a heap that no job has come near filling.
    pub(super) fn reapportioned(
        &self,
        window: Window,
        part: Part,
        heap_used: usize,
    ) -> Option<Window> {
        let heap = (2 * heap_used)
            .next_multiple_of(256)
            .max(self.smallest()[Part::Heap]);
        let (mut needs, growing) = match part {
            Part::Stack | Part::Control => (
                window.with(Part::Heap, heap.min(window[Part::Heap])),
                vec![part, Part::Stack, Part::Control, Part::Stack, Part::Control],
            ),
            _ => (window, vec![part, part]),
        };
        for part in growing {
            let size = (2 * needs[part]).min(4 * window[part]);
            needs = needs.with(part, size.min(self.ceiling(needs, part)));
        }
        (needs[part] > window[part]).then_some(needs)
    }

    /// Spends up to `budget` bytes a context on room to spare, since starting again costs more.
    pub(super) fn widened(&self, mut window: Window, budget: usize) -> Window {
        loop {
            let before = window;
            for part in [Part::Heap, Part::Stack, Part::Control, Part::Log] {
                let wider = window.with(part, (2 * window[part]).min(self.ceiling(window, part)));
                if self.cost(wider) <= budget {
                    window = wider;
                }
            }
            if window == before {
                return window;
            }
        }
    }

    fn ceiling(&self, window: Window, part: Part) -> usize {
        match part {
            Part::Stack => self.stacks.saturating_sub(window[Part::Control]) & !255,
            Part::Control => self.stacks.saturating_sub(window[Part::Stack]) & !127,
            Part::Heap => self.heap,
            Part::Log => LOG_LIMIT,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn deep_recursion_takes_room_from_an_idle_heap() {
        let bounds = Bounds::new(&Bundle::default(), &Limits::default());
        let kilobytes = |sizes: [usize; 4]| Window(sizes.map(|size| size << 10));
        let window = kilobytes([64, 16, 256, 16]);
        let after = |part| bounds.reapportioned(window, part, 20 << 10);
        assert_eq!(after(Part::Control), Some(kilobytes([256, 64, 40, 16])));
        assert_eq!(after(Part::Heap), Some(kilobytes([64, 16, 1024, 16])));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// A job that outgrows every window ends up on the CPU, through windows within its limits.
        #[test]
        fn growth_ends_and_stays_within_the_limits(
            stack in 4096..(256_u64 << 20),
            memory in 0..(2_u64 << 30),
            budget in 0..(1_usize << 30),
            parts in prop::collection::vec(0..4_usize, 1..8),
        ) {
            let bounds = Bounds::new(&Bundle::default(), &Limits { stack, memory, ..Limits::default() });
            let mut needs = Some(bounds.smallest());
            for &part in parts.iter().cycle().take(200) {
                let Some(least) = needs else { break };
                let window = bounds.widened(least, budget);
                prop_assert!(window.holds(least) && bounds.allow(window));
                prop_assert!(window[Part::Stack] + window[Part::Control] <= stack as usize);
                prop_assert!(bounds.cost(window) <= budget.max(bounds.cost(least)));
                prop_assert!(bounds.reapportioned(window, Part::ALL[part], budget).is_none_or(|needs| bounds.allow(needs)));
                needs = bounds.outgrown(least, window, Part::ALL[part], 0);
                prop_assert!(needs.is_none_or(|needs| !window.holds(needs)));
            }
            prop_assert_eq!(needs, None);
        }
    }
}
