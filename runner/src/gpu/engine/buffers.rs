//! The allocations that a GPU keeps from one batch to the next, since making them takes milliseconds.

use crate::abi;
use crate::bundle::Bundle;
use crate::gpu::arena::ArenaMemory;
use crate::gpu::device::{Buffer, GpuDevice, Result, Staging};
use crate::gpu::window::LOG_LIMIT;

/// The room for one launch's counters and reports. Their index follows.
pub(super) const INDEX_OFFSET: usize = 2 * LOG_LIMIT;
const OUTBOX_SIZE: usize =
    INDEX_OFFSET + INDEX_OFFSET / size_of::<abi::hal_report>() * size_of::<abi::hal_index_entry>();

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

    /// Copies a batch's shared files and its snapshot to the device, into the last batch's buffer if
    /// that has their size.
    pub(super) fn upload_shared(
        &mut self,
        device: &dyn GpuDevice,
        [files, snapshot]: [&[u64]; 2],
    ) -> Result<Buffer> {
        let size = size_of_val(files) + size_of_val(snapshot);
        let mut buffer = match self.shared.take().filter(|old| old.size == size) {
            Some(buffer) => buffer,
            None => {
                // Another size leaves another amount of memory for the windows.
                self.arenas.iter_mut().for_each(|arena| arena.slabs.clear());
                device.reserve(size)?
            }
        };
        device.write(&mut buffer, 0, bytemuck::cast_slice(files))?;
        if !snapshot.is_empty() {
            device.write(
                &mut buffer,
                size_of_val(files),
                bytemuck::cast_slice(snapshot),
            )?;
        }
        Ok(buffer)
    }
}
