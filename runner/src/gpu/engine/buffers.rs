//! The allocations that a GPU keeps from one batch to the next, since making them takes milliseconds.

use crate::bundle::Bundle;
use crate::gpu::arena::ArenaMemory;
use crate::gpu::device::{Buffer, GpuDevice, Result, Staging};
use crate::gpu::window::LOG_LIMIT;

/// The room for one launch's counters and reports.
pub(super) const OUTBOX_SIZE: usize = 2 * LOG_LIMIT;

pub(in crate::gpu) struct Buffers {
    /// The interpreter's has a header before the image, and the bytecode after it.
    pub(super) image: Buffer,
    /// It held the last batch's shared files.
    pub(super) shared: Option<Buffer>,
    pub(super) outboxes: Vec<Buffer>,
    pub(super) inbox: Box<dyn Staging>,
    pub(super) arenas: [ArenaMemory; 2],
    /// The device memory that was free before any shared files, windows or inputs were allocated.
    pub(super) free_memory: usize,
}

impl Buffers {
    pub(super) fn new(device: &dyn GpuDevice, bundle: &Bundle) -> Result<Self> {
        let image = match device.interpreted() {
            Some(interpreted) => interpreted.device_words(bundle),
            None => bytemuck::pod_collect_to_vec(&bundle.image),
        };
        Ok(Self {
            image: device.upload(&image)?,
            shared: None,
            outboxes: vec![device.reserve(OUTBOX_SIZE)?, device.reserve(OUTBOX_SIZE)?],
            inbox: device.staging(),
            arenas: [ArenaMemory::new(device)?, ArenaMemory::new(device)?],
            free_memory: device.free_memory()?,
        })
    }

    /// Copies a batch's shared files to the device, into the last batch's buffer if that has their
    /// size.
    pub(super) fn upload_shared(
        &mut self,
        device: &dyn GpuDevice,
        words: &[u64],
    ) -> Result<Buffer> {
        if let Some(mut buffer) = self
            .shared
            .take()
            .filter(|old| old.size == size_of_val(words))
        {
            device.write(&mut buffer, 0, bytemuck::cast_slice(words))?;
            return Ok(buffer);
        }
        // Other files leave another amount of memory for the windows.
        self.arenas.iter_mut().for_each(|arena| arena.slab = None);
        device.upload(words)
    }
}
