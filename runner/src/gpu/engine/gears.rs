//! Carries out what the governor decides for one GPU: its gear, and how much it may work.

use super::{Engine, MAIN};
use crate::batch::Batch;
use crate::governor::memory::{self, Remembered};
use crate::governor::{Duty, Gear, Gearbox, Restraint, Room};
use crate::gpu::card::{Card, Result};
use crate::gpu::kernel::Kernel;
use crate::gpu::window::Part;
use crate::{Processor, Scheduler};
use std::path::PathBuf;
use std::time::Instant;

pub(super) struct Gears {
    pub gearbox: Gearbox,
    /// The gear that the main pool is arranged for.
    pub engaged: Gear,
    /// The kernel of each scheduler that the gearbox may choose.
    kernels: Vec<Kernel>,
    memory: Option<(PathBuf, Remembered)>,
    pub duty: Duty,
    last_asked: Instant,
    /// Which part of each pool ran last, when the GPU has shifted down.
    pub turns: [usize; 2],
}

impl Gears {
    pub(super) fn new(batch: &Batch, card: &dyn Card, name: &str) -> Result<Self> {
        let settings = batch.settings;
        let is_free = settings.gear.is_none()
            && settings.scheduler == Scheduler::Auto
            && card.has_scheduler(Scheduler::Pool);
        let folder = settings.gear_memory.as_ref().filter(|_| is_free);
        let memory = folder.map(|folder| {
            let file = memory::file(folder, &batch.program.bundle.origin.fingerprint, name);
            let remembered = memory::load(&file);
            (file, remembered)
        });
        let gearbox = match (settings.gear, settings.scheduler) {
            (Some(gear), _) => Gearbox::fixed(gear),
            _ if is_free => Gearbox::free(
                memory
                    .as_ref()
                    .map(|(_, known)| known.choices)
                    .unwrap_or_default(),
            ),
            (_, named) => Gearbox::within(named),
        };
        let engaged = gearbox.gear();
        let schedulers = [Some(engaged.scheduler), is_free.then_some(Scheduler::Pool)];
        let kernels = schedulers
            .into_iter()
            .flatten()
            .map(|scheduler| card.kernel(scheduler));
        Ok(Self {
            gearbox,
            engaged,
            kernels: kernels.collect::<Result<_>>()?,
            memory,
            duty: Duty::default(),
            last_asked: Instant::now(),
            turns: [0; 2],
        })
    }

    pub(super) fn kernel(&self) -> &Kernel {
        let engaged = |kernel: &&Kernel| kernel.scheduler == self.engaged.scheduler;
        self.kernels
            .iter()
            .find(engaged)
            .unwrap_or(&self.kernels[0])
    }

    /// The most contexts that any gear runs at once.
    pub(super) fn capacity(&self) -> usize {
        self.kernels
            .iter()
            .map(|kernel| kernel.capacity)
            .fold(0, usize::max)
    }

    pub(super) fn remembered_needs(&self) -> Option<[usize; 4]> {
        self.memory.as_ref()?.1.needs
    }

    /// The GPU's restraint, unless it has to rest for now.
    pub(super) fn permission(&mut self, batch: &Batch, device: Processor) -> Option<Restraint> {
        let restraint = batch.dashboard.update_gpu(device, |gpu| gpu.restraint);
        let passed = std::mem::replace(&mut self.last_asked, Instant::now()).elapsed();
        self.duty
            .allows(passed, restraint.throttle)
            .then_some(restraint)
    }
}

impl Engine<'_> {
    /// Whether most of the main pool's contexts have a job.
    pub(super) fn is_loaded(&self) -> bool {
        2 * self.pools[MAIN].held > self.pools[MAIN].context_count
    }

    /// Puts the main pool in the gear of its next launch. Returns false if it has to be fed first.
    pub(super) fn shift(&mut self, restraint: Restraint) -> Result<bool> {
        // After a restart, the gear has been chosen already.
        if self.pools[MAIN].is_fresh {
            return Ok(true);
        }
        let (main, backlog) = (&self.pools[MAIN], self.batch.queue.backlog());
        let snug = self
            .bounds
            .cost(self.snug_needs())
            .next_multiple_of(1 << 10);
        let to_come = main.waiting() + backlog.fresh;
        let room = Room {
            is_loaded: self.is_loaded() && restraint.notch == 0,
            may_restart: backlog.full || to_come > main.context_count,
            most_shifts: main.kernel.most_shifts(main.held).min(Gear::MOST_SHIFTS),
            snug_window: Some(snug).filter(|&snug| 2 * snug <= self.bounds.cost(main.window)),
        };
        let gear = self.gears.gearbox.choose(room);
        let before = std::mem::replace(&mut self.gears.engaged, gear);
        let (kernel, main) = (self.gears.kernel(), &mut self.pools[MAIN]);
        let is_other = kernel.scheduler != main.kernel.scheduler;
        if gear.window != before.window || (is_other && main.context_count > kernel.capacity) {
            self.restart_main()?;
            return Ok(false);
        }
        if is_other {
            main.rearrange(self.card, kernel)?;
        }
        // During its trial a scheduler gets no more contexts, which the other could not take back.
        if self.gears.gearbox.gear().scheduler == gear.scheduler {
            main.grow(self.card)?;
        }
        Ok(true)
    }

    pub(super) fn remember(&self) {
        let Some((file, before)) = &self.gears.memory else {
            return;
        };
        let needs = Some(self.common_needs).filter(|&needs| needs != self.bounds.smallest());
        let now = Remembered {
            choices: self.gears.gearbox.choices(),
            needs: needs.map(|needs| Part::ALL.map(|part| needs[part])),
        };
        if now != *before {
            let _ = memory::save(file, now);
        }
    }
}
