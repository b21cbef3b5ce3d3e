//! Moves the structures of the C headers to and from bytes.

use crate::abi;

/// # Safety
///
/// The type must be made of integers alone, with no padding between or after them.
pub(crate) unsafe trait Wire: Copy {
    fn as_bytes(&self) -> &[u8] {
        // SAFETY: Without padding, every byte of the value is initialised.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), size_of::<Self>()) }
    }

    /// Reads a value from the start of `bytes`, which must be long enough.
    fn read(bytes: &[u8]) -> Self {
        // SAFETY: The slice has the value's size, and any bits are valid integers.
        unsafe {
            bytes[..size_of::<Self>()]
                .as_ptr()
                .cast::<Self>()
                .read_unaligned()
        }
    }
}

// SAFETY: It is one integer.
unsafe impl Wire for u64 {}

macro_rules! on_the_wire {
    ($($name:ident: $wide:literal and $narrow:literal,)*) => {$(
        const _: () = assert!(size_of::<abi::$name>() == 8 * $wide + 4 * $narrow);
        // SAFETY: The structure has that many 64-bit and 32-bit integers, and they fill its size.
        unsafe impl Wire for abi::$name {}
    )*};
}

on_the_wire! {
    hal_job_header: 3 and 4,
    hal_file: 3 and 2,
    hal_queued_job: 2 and 0,
    hal_report: 2 and 6,
    hal_counters: 3 and 6,
    hal_shape: 0 and 6,
    hal_migrant: 8 and 8,
    hal_launch: 18 and 18,
    hal_move: 4 and 2,
}
