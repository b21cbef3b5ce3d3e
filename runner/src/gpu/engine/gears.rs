//! Carries out what the governor decides for one GPU: its gear, and how much it may work.

use super::{Engine, MAIN};
use crate::batch::Batch;
use crate::governor::saved_gears::{self, Remembered};
use crate::governor::{Conditions, Duty, Gear, Throttle, Tuner};
use crate::gpu::candidate::{NOT_BUILT, asked_scheduler, note_other_engine};
use crate::gpu::device::{GpuDevice, Result};
use crate::gpu::kernel::Kernel;
use crate::gpu::window::Part;
use crate::{DeviceStatistics, Processor, Scheduler};
use std::path::PathBuf;
use std::time::Instant;

pub(super) struct Gears {
    pub tuner: Tuner,
    /// The gear that the main arena is shaped for.
    pub engaged: Gear,
    /// The kernel of each scheduler that the tuner may choose.
    kernels: Vec<Kernel>,
    /// It can take turns with that of lockstep, on the same contexts.
    pub block_kernel: Option<Kernel>,
    saved: Option<(PathBuf, Remembered)>,
    pub duty: Duty,
    last_asked: Instant,
    /// Which part of each arena ran last, while the throttle cuts the number of contexts.
    pub turns: [usize; 2],
}

impl Gears {
    pub(super) fn new(
        batch: &Batch,
        device: &dyn GpuDevice,
        statistics: &DeviceStatistics,
    ) -> Result<Self> {
        let (settings, name) = (&batch.settings, &statistics.name);
        let scheduler = nearest_scheduler(batch, device, statistics.device);
        let gear = settings.gear.filter(|_| scheduler != Scheduler::Auto);
        let block_kernel = match device.block_kernel()? {
            Some(block) if block.capacity >= device.kernel(Scheduler::Lockstep)?.capacity => {
                Some(block)
            }
            _ => None,
        };
        let gear = gear.map(|gear| Gear {
            scheduler,
            syncs_block: gear.syncs_block
                && scheduler == Scheduler::Lockstep
                && block_kernel.is_some(),
            ..gear
        });
        let rival = [Scheduler::Pool, Scheduler::Interpreter]
            .into_iter()
            .find(|&rival| scheduler == Scheduler::Auto && device.has_scheduler(rival));
        let folder = settings.gear_memory.as_ref().filter(|_| rival.is_some());
        let saved = folder.map(|folder| {
            let file = saved_gears::file(folder, &batch.bundle.origin.fingerprint, name);
            let remembered = saved_gears::load(&file);
            (file, remembered)
        });
        let choices = saved.as_ref().map(|(_, known)| known.choices);
        let tuner = match (gear, rival) {
            (Some(gear), _) => Tuner::fixed(gear),
            (_, Some(rival)) => Tuner::free(rival, choices.unwrap_or_default()),
            _ => Tuner::within(scheduler),
        };
        let tuner = if block_kernel.is_some() {
            tuner.with_blocks()
        } else {
            tuner
        };
        let engaged = tuner.gear();
        let schedulers = [Some(engaged.scheduler), rival];
        let kernels = schedulers
            .into_iter()
            .flatten()
            .map(|scheduler| device.kernel(scheduler));
        Ok(Self {
            tuner,
            engaged,
            kernels: kernels.collect::<Result<_>>()?,
            block_kernel,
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

/// The scheduler that the settings ask for, or the nearest that the device has. It is `Auto` if the
/// tuner may choose.
fn nearest_scheduler(batch: &Batch, device: &dyn GpuDevice, processor: Processor) -> Scheduler {
    let asked = asked_scheduler(batch);
    // If there are no segments, what was missing has been said already.
    if !device.has_scheduler(Scheduler::Lockstep) {
        return Scheduler::Interpreter;
    }
    match asked {
        Scheduler::Single => {
            note_other_engine(batch, processor, "`lockstep` has replaced it");
            Scheduler::Lockstep
        }
        Scheduler::Pool if !device.has_scheduler(asked) => {
            let is_cuda = matches!(processor, Processor::Cuda(_));
            note_other_engine(
                batch,
                processor,
                if is_cuda {
                    NOT_BUILT
                } else {
                    "only CUDA has it"
                },
            );
            let has_interpreter = device.has_scheduler(Scheduler::Interpreter);
            if has_interpreter {
                Scheduler::Interpreter
            } else {
                Scheduler::Lockstep
            }
        }
        Scheduler::Lockstep | Scheduler::Pool => asked,
        _ => Scheduler::Auto,
    }
}

impl Engine<'_> {
    /// Whether most of the main arena's contexts have a job.
    pub(super) fn is_loaded(&self) -> bool {
        2 * self.arenas[MAIN].ledger.held > self.arenas[MAIN].context_count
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
            may_sync_block: self.gears.block_kernel.is_some(),
            most_groups: main
                .kernel
                .most_groups(main.ledger.held)
                .min(Gear::MOST_GROUPS),
            small_window: Some(tight).filter(|&tight| 2 * tight <= self.bounds.cost(main.window)),
        };
        let gear = self.gears.tuner.choose(conditions);
        let before = std::mem::replace(&mut self.gears.engaged, gear);
        // Warps that have drifted apart would take turns until their jobs end.
        let restarts = (gear.scheduler, gear.window) != (before.scheduler, before.window)
            || gear.syncs_block && !before.syncs_block;
        if restarts {
            self.restart_main()?;
        }
        Ok(!restarts)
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
