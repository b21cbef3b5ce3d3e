//! Runs jobs on GPUs. This file keeps a session's GPUs open, and gives each its share of a batch.
//!
//! `choice` picks the GPUs, `cuda`, `opencl` and `vulkan` implement the interface in `device`, and `engine`
//! and `calls` each keep one device busy through that interface, in time slices or with plain calls.

mod arena;
mod calls;
mod candidate;
mod choice;
mod cuda;
mod device;
mod engine;
mod experience;
mod kernel;
mod ledger;
mod opencl;
mod packing;
mod parallel;
mod reports;
mod share;
mod slow_call;
mod start;
mod stragglers;
mod tick_rate;
mod vulkan;
mod window;

pub use cuda::{Gpu, gpus};
pub use opencl::{OpenclDevice, Warps, opencl_devices};
pub use vulkan::{VulkanDevice, vulkan_devices};

use crate::batch::{Batch, Event};
use crate::cpu::Workers;
use crate::governor::SensorValues;
use crate::governor::sensors::{Sensors, Watch};
use crate::threads::{Completion, Threads, lock};
use crate::{DeviceStatistics, Error, Processor};
use candidate::Candidate;
use choice::Inventory;
use device::Failure;
use experience::Experience;
use parallel::Parallel;
use share::{OpenGpu, Share, Slot, sample_jobs};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The host keeps each job's input until it is reported, in case it has to run again.
const HELD_BYTES_LIMIT: usize = 3 << 29;
/// A GPU waits while its results take more than this, with their inputs, before they are delivered.
const UNDELIVERED_BYTES: usize = 512 << 20;

/// What a session keeps of its GPUs from one batch to the next.
pub(crate) struct Gpus {
    threads: Threads,
    inventory: Arc<Inventory>,
    slots: Mutex<BTreeMap<Processor, Slot>>,
    experience: Mutex<Experience>,
    sensors: Mutex<Sensors>,
    parallel: Mutex<Option<Arc<Parallel>>>,
}

impl Gpus {
    pub(crate) fn new(threads: Threads) -> Self {
        Self {
            threads,
            inventory: Arc::default(),
            slots: Mutex::default(),
            experience: Mutex::default(),
            sensors: Mutex::default(),
            parallel: Mutex::default(),
        }
    }

    /// The GPUs that the settings ask for by name. It is an error if none can run the program.
    pub(crate) fn named(&self, batch: &Batch) -> Result<Vec<Candidate>, Error> {
        self.inventory.named(batch)
    }

    /// Watches the CPU work, and starts every usable GPU once enough is left to pay for that.
    pub(crate) fn join_if_worthwhile(self: &Arc<Self>, batch: &Arc<Batch>) -> Result<(), Error> {
        let runs_calls = choice::prefers_calls(&batch.bundle);
        let is_any_open = lock(&self.slots).values().any(is_open);
        let costs = lock(&self.experience).costs(is_any_open, runs_calls);
        if !choice::await_need_for_gpu(batch, costs) {
            lock(&self.experience).note_cores(batch.started.elapsed(), runs_calls);
            return Ok(());
        }
        let start = |gpu: Result<Candidate, Error>| {
            let (gpus, batch) = (self.clone(), batch.clone());
            self.threads.spawn(move || {
                batch.report_failure_of(|| {
                    match gpu.and_then(|gpu| gpus.work(&batch, gpu, None)) {
                        Err(error) if batch.settings.handover => {
                            batch.dashboard.notify(error.to_string());
                            Ok(())
                        }
                        other => other,
                    }
                });
            })
        };
        let usable = self.inventory.usable(batch, &self.threads);
        let started: Vec<_> = usable.into_iter().map(start).collect();
        started.into_iter().for_each(Completion::wait);
        Ok(())
    }

    /// One GPU's share of a batch. If the CPU runs no jobs of its own, its `workers` try a few first.
    pub(crate) fn work(
        &self,
        batch: &Batch,
        mut gpu: Candidate,
        workers: Option<&Workers>,
    ) -> Result<(), Error> {
        let processor = gpu.processor;
        let failed = |error| format!("{processor} failed: {error}");
        self.watch_sensors(batch, &gpu)?;
        batch.gpu_works.store(true, Ordering::Relaxed);
        let parallel = self.parallel(batch.workers)?;
        let mut share = Share {
            statistics: DeviceStatistics::new(processor, gpu.name.clone(), 0),
            unfinished: Vec::new(),
        };
        // A GPU that had to fall back in an earlier batch stays as it is.
        if self.has_fallen_back(processor) {
            gpu = gpu.fallback.take().map_or(gpu, |fallback| *fallback);
        }
        let mut fallback = gpu.fallback.take();
        let is_first_code = Arc::ptr_eq(&gpu.selection.bundle, &batch.bundle);
        let Some(slot) = self.open(batch, gpu, false) else {
            return Ok(());
        };
        let slot = slot.map_err(|error| Error::Device(failed(error)))?;
        if let Some(workers) = workers {
            sample_jobs(batch, workers, &parallel);
        }
        // A lane would take hundreds of times as long to get there.
        while batch.snapshot.is_being_taken() && !batch.queue.is_closed() {
            batch.queue.pause(Duration::from_millis(1));
        }
        let later = batch
            .settings
            .later_code
            .as_deref()
            .filter(|_| is_first_code);
        let mut ended = share.run(batch, &slot, &parallel, fallback.is_some(), later);
        if later.is_some() && ended.is_ok() && !batch.queue.is_closed() {
            let renewed = self.inventory.with_later_code(batch, processor);
            ended = renewed.and_then(|mut gpu| {
                fallback = gpu.fallback.take();
                let slot = self.open(batch, gpu, false);
                slot.map_or(Ok(()), |slot| {
                    share.run(batch, &slot?, &parallel, fallback.is_some(), None)
                })
            });
        }
        let may_go_on =
            matches!(ended, Ok(()) | Err(Failure::OutOfMemory)) && !batch.queue.is_closed();
        if let Some(gpu) = fallback.filter(|_| may_go_on) {
            let slot = self.open(batch, *gpu, true);
            ended = slot.map_or(Ok(()), |slot| {
                share.run(batch, &slot?, &parallel, false, None)
            });
        }
        let [all, on_cpu] =
            [&batch.finished, &batch.finished_on_cpu].map(|it| it.load(Ordering::Relaxed));
        lock(&self.experience).note_gpu(&share.statistics, all.saturating_sub(on_cpu));
        batch.send(Event::GpuStopped(share.statistics));
        match ended {
            Ok(()) => {}
            Err(error) if !batch.settings.handover => return Err(Error::Device(failed(error))),
            Err(error) => {
                let notice = format!("{}; the CPU took over its jobs", failed(error));
                batch.dashboard.notify(notice);
                let tasks = share.unfinished.into_iter().map(|job| job.task);
                batch.queue.give_to_cpu(tasks);
                batch.queue.open_to_cpu();
            }
        }
        Ok(())
    }

    fn has_fallen_back(&self, processor: Processor) -> bool {
        let slots = lock(&self.slots);
        let slot = slots.get(&processor).and_then(|slot| slot.try_lock().ok());
        slot.is_some_and(|slot| slot.as_ref().is_some_and(|open| open.is_fallback))
    }

    /// Closes every GPU. One that is still being opened closes when its driver returns.
    pub(crate) fn close(&self) {
        std::mem::take(&mut *lock(&self.sensors)).close(&self.threads);
        let slots = std::mem::take(&mut *lock(&self.slots));
        if !slots.is_empty() {
            // Closing makes a device's context current, which must not happen to the caller's thread.
            self.threads.spawn(move || drop(slots)).wait();
        }
        *lock(&self.parallel) = None;
    }

    /// The GPU's slot, once it is open. There is none if the batch ends first.
    fn open(
        &self,
        batch: &Batch,
        gpu: Candidate,
        is_fallback: bool,
    ) -> Option<device::Result<Slot>> {
        let processor = gpu.processor;
        let slot = lock(&self.slots).entry(processor).or_default().clone();
        let selection = gpu.selection.clone();
        let suits = move |slot: &Option<OpenGpu>| {
            slot.as_ref()
                .is_some_and(|open| open.selection == selection)
        };
        if slot.try_lock().is_ok_and(|slot| suits(&slot)) {
            return Some(Ok(slot));
        }
        let open = move || {
            // An earlier batch may have begun to open it, and then this waits for that call.
            let mut place = lock(&slot);
            if !suits(&place) {
                *place = None;
                *place = Some(OpenGpu::new((gpu.open)()?, gpu.selection, is_fallback));
            }
            drop(place);
            Ok(slot)
        };
        slow_call::unless_batch_ends(batch, &self.threads, open, || {
            batch.dashboard.notify(format!(
                "{processor} is compiling the program, which can take minutes; later runs reuse the result"
            ));
        })
    }

    /// Has the GPU's sensors read until the batch ends, if a limit or a dashboard needs them.
    fn watch_sensors(&self, batch: &Batch, gpu: &Candidate) -> Result<(), Error> {
        let settings = &batch.settings;
        let (celsius, watts) = (settings.max_temperature, settings.max_power);
        if celsius.or(watts).is_none() && settings.dashboard.is_none() {
            return Ok(());
        }
        let watch = Watch {
            processor: gpu.processor,
            address: gpu.identity.address.clone(),
            limits: SensorValues { celsius, watts },
            dashboard: batch.dashboard.clone(),
            queue: batch.queue.clone(),
        };
        let sensors = lock(&self.sensors).clone();
        sensors.watch(watch, &self.threads)
    }

    fn parallel(&self, count: usize) -> Result<Arc<Parallel>, Error> {
        let mut kept = lock(&self.parallel);
        let parallel = match kept.take().filter(|kept| kept.thread_count() == count) {
            Some(parallel) => parallel,
            None => Arc::new(Parallel::new(count)?),
        };
        Ok(kept.insert(parallel).clone())
    }
}

fn is_open(slot: &Slot) -> bool {
    slot.try_lock().is_ok_and(|gpu| gpu.is_some())
}
