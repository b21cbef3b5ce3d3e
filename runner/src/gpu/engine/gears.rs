//! Carries out what the governor decides for one GPU: its gear, and how much it may work.

use super::{Engine, MAIN};
use crate::batch::Batch;
use crate::governor::saved_gears::{self, Remembered};
use crate::governor::{Conditions, Duty, Gear, Throttle, Tuner};
use crate::gpu::device::{GpuDevice, Result};
use crate::gpu::kernel::Kernel;
use crate::gpu::window::Part;
use crate::{Processor, Scheduler};
use std::path::PathBuf;
use std::time::Instant;

pub(super) struct Gears {
    pub tuner: Tuner,
    /// The gear that the main arena is arranged for.
    pub engaged: Gear,
    /// The kernel of each scheduler that the tuner may choose.
    kernels: Vec<Kernel>,
    saved: Option<(PathBuf, Remembered)>,
    pub duty: Duty,
    last_asked: Instant,
    /// Which part of each arena ran last, while the throttle cuts the number of contexts.
    pub turns: [usize; 2],
}

impl Gears {
    pub(super) fn new(batch: &Batch, device: &dyn GpuDevice, name: &str) -> Result<Self> {
        let settings = &batch.settings;
        // If plain calls were asked for, they could not be had.
        let gear = settings
            .gear
            .filter(|gear| gear.scheduler != Scheduler::Calls);
        let scheduler = match settings.scheduler {
            Scheduler::Calls => Scheduler::Auto,
            named => named,
        };
        let is_free =
            gear.is_none() && scheduler == Scheduler::Auto && device.has_scheduler(Scheduler::Pool);
        let folder = settings.gear_memory.as_ref().filter(|_| is_free);
        let saved = folder.map(|folder| {
            let file = saved_gears::file(folder, &batch.bundle.origin.fingerprint, name);
            let remembered = saved_gears::load(&file);
            (file, remembered)
        });
        let tuner = match (gear, scheduler) {
            (Some(gear), _) => Tuner::fixed(gear),
            _ if is_free => Tuner::free(
                saved
                    .as_ref()
                    .map(|(_, known)| known.choices)
                    .unwrap_or_default(),
            ),
            (_, named) => Tuner::within(named),
        };
        let engaged = tuner.gear();
        let schedulers = [Some(engaged.scheduler), is_free.then_some(Scheduler::Pool)];
        let kernels = schedulers
            .into_iter()
            .flatten()
            .map(|scheduler| device.kernel(scheduler));
        Ok(Self {
            tuner,
            engaged,
            kernels: kernels.collect::<Result<_>>()?,
            saved,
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
        self.saved.as_ref()?.1.needs
    }

    /// The GPU's throttle, unless it has to rest for now.
    pub(super) fn permission(&mut self, batch: &Batch, processor: Processor) -> Option<Throttle> {
        let throttle = batch.dashboard.update_gpu(processor, |gpu| gpu.throttle);
        let passed = std::mem::replace(&mut self.last_asked, Instant::now()).elapsed();
        self.duty.allows(passed, throttle.share).then_some(throttle)
    }
}

impl Engine<'_> {
    /// Whether most of the main arena's contexts have a job.
    pub(super) fn is_loaded(&self) -> bool {
        2 * self.arenas[MAIN].held > self.arenas[MAIN].context_count
    }

    /// Puts the main arena in the gear of its next launch. Returns false if it was emptied for that.
    pub(super) fn change_gear(&mut self, throttle: Throttle) -> Result<bool> {
        // After a restart, the gear has been chosen already.
        if self.arenas[MAIN].is_fresh {
            return Ok(true);
        }
        let (main, backlog) = (&self.arenas[MAIN], self.batch.queue.backlog());
        let tight = self
            .bounds
            .cost(self.tight_needs())
            .next_multiple_of(1 << 10);
        let to_come = main.waiting() + backlog.fresh;
        let conditions = Conditions {
            is_loaded: self.is_loaded() && throttle.level == 0,
            may_restart: backlog.full || to_come > main.context_count,
            most_groups: main.kernel.most_groups(main.held).min(Gear::MOST_GROUPS),
            small_window: Some(tight).filter(|&tight| 2 * tight <= self.bounds.cost(main.window)),
        };
        let gear = self.gears.tuner.choose(conditions);
        let before = std::mem::replace(&mut self.gears.engaged, gear);
        let (kernel, main) = (self.gears.kernel(), &mut self.arenas[MAIN]);
        let is_other = kernel.scheduler != main.kernel.scheduler;
        if gear.window != before.window || (is_other && main.context_count > kernel.capacity) {
            self.restart_main()?;
            return Ok(false);
        }
        if is_other {
            main.rearrange(self.device, kernel)?;
        }
        // During its trial a scheduler gets no more contexts, which the other could not take back.
        if self.gears.tuner.gear().scheduler == gear.scheduler {
            main.grow(self.device)?;
        }
        Ok(true)
    }

    pub(super) fn remember(&self) {
        let Some((file, before)) = &self.gears.saved else {
            return;
        };
        let needs = Some(self.common_needs).filter(|&needs| needs != self.bounds.smallest());
        let now = Remembered {
            choices: self.gears.tuner.choices(),
            needs: needs.map(|needs| Part::ALL.map(|part| needs[part])),
        };
        if now != *before {
            let _ = saved_gears::save(file, now);
        }
    }
}
