//! A GPU that could run the program, before it has been opened.

use super::device::{self, GpuDevice};
use crate::Processor;
use crate::bundle::Engine;

/// A GPU that the program has code for.
pub(crate) struct Candidate {
    pub(super) processor: Processor,
    pub(super) engine: Engine,
    pub(super) name: String,
    /// An NVIDIA GPU's place on the PCI bus. Each of its libraries counts the GPUs in its own order.
    pub(super) address: Option<String>,
    pub(super) open: Box<dyn FnOnce() -> device::Result<Box<dyn GpuDevice>> + Send>,
    /// The same GPU with segments, which take over a batch that plain calls cannot run.
    pub(super) fallback: Option<Box<Candidate>>,
}

pub(super) fn pci_address(domain: u32, bus: u32, slot: u32) -> String {
    format!("{domain:08x}:{bus:02x}:{slot:02x}.0")
}
