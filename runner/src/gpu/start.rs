//! What all jobs on a GPU read: the shared files, and after them the batch's snapshot.

use super::window::{Bounds, Window};
use crate::abi;
use crate::batch::Batch;
use crate::snapshot::Snapshot;
use std::sync::Arc;

/// There may be no snapshot, and then this is all zeros.
#[derive(Default)]
pub(super) struct Start {
    snapshot: Option<Arc<Snapshot>>,
    pub description: abi::hal_snapshot,
    /// The least window that holds it.
    pub needs: Window,
}

impl Start {
    /// Also returns the words that follow the shared region on the device.
    pub(super) fn new(batch: &Batch, bounds: &Bounds) -> (Self, Vec<u64>) {
        let (bundle, Some(snapshot)) = (&batch.bundle, batch.snapshot.get()) else {
            return Default::default();
        };
        let Snapshot {
            record,
            stack,
            data,
            job,
            ..
        } = &**snapshot;
        let stack_size = stack.len() + abi::HAL_STACK_STEP as usize;
        let heap_size = ((job.heap_end - bundle.static_size) as usize).next_multiple_of(256);
        let Some(needs) = bounds.window([stack_size, 0, heap_size, 0]) else {
            return Default::default();
        };
        let read_only = &bundle.image[bundle.shared_size as usize..bundle.read_only_size as usize];
        let record_offset = size_of_val(&batch.shared.words[..]) as u64;
        let record_size = size_of_val(&record[..]) as u64;
        let description = abi::hal_snapshot {
            record_offset,
            record_size,
            top_offset: record_offset + record_size + stack.len() as u64,
            fuel: job.fuel,
            last_serial: job.last_serial,
            stack_low: snapshot.stack_low(),
            data_end: (read_only.len() + data.len()) as i32,
            heap_end: job.heap_end - bundle.shared_size,
            out_of_memory: job.out_of_memory,
            output_size: job.output_size,
        };
        let bytes = [bytemuck::cast_slice(record), &stack[..], read_only, data].concat();
        let start = Self {
            snapshot: Some(snapshot.clone()),
            description,
            needs,
        };
        (start, bytemuck::pod_collect_to_vec(&bytes))
    }

    /// The snapshot, if jobs can start from it in such windows.
    pub(super) fn within(&self, window: Window) -> Option<Arc<Snapshot>> {
        self.snapshot.clone().filter(|_| window.holds(self.needs))
    }

    /// Turns a straggler's threshold into the fuel that a device counts, which includes what is skipped.
    pub(super) fn with_skipped(&self, (fuel, quota): (u64, u32)) -> (u64, u32) {
        match fuel {
            0 => (0, quota),
            _ => (fuel.saturating_add(self.description.fuel), quota),
        }
    }
}
