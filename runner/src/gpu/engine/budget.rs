//! Divides a GPU's free memory among the two arenas' windows and the jobs' inputs.

/// Bytes of device memory. The arrays have an element for the main arena and one for the large.
pub(super) struct Budget {
    pub windows: [usize; 2],
    /// An arena takes jobs until their inputs reach this size, so its last job may go beyond it.
    pub inputs: [usize; 2],
    /// A job with a larger input runs on the CPU.
    pub largest_input: usize,
}

impl Budget {
    /// A tenth is left to the driver, which needs memory for the kernels' local variables.
    pub(super) fn of(free: usize) -> Self {
        let unit = (free / 40).min(crate::INPUT_LIMIT as usize);
        let inputs = [3 * unit, unit];
        let main = free / 10 * 6;
        let large = free / 10 * 3 - inputs.iter().map(|size| size + unit).sum::<usize>();
        Self {
            windows: [main, large],
            inputs,
            largest_input: unit,
        }
    }
}
