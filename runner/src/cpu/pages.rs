//! Ranges of the address space that the runner places itself.

use crate::job::PAGE_SIZE;
use rustix::mm::{self, Advice, MapFlags, ProtFlags};
use std::io::{self, Write};
use std::ops::Range;

const ACCESS: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);
const REPLACING: MapFlags = MapFlags::PRIVATE
    .union(MapFlags::FIXED)
    .union(MapFlags::NORESERVE);

/// Whole pages, which are unmapped when this is dropped.
pub(super) struct Pages {
    start: *mut u8,
    size: usize,
}

// SAFETY: The pages belong to this value alone.
unsafe impl Send for Pages {}

/// Bytes that exist once, however many cores map them.
pub(super) struct SharedBytes {
    file: memfd::Memfd,
    pub size: usize,
}

impl SharedBytes {
    pub(super) fn new(bytes: &[u8]) -> io::Result<Self> {
        let file = memfd::MemfdOptions::new().create("haliotis-data");
        let file = file.map_err(io::Error::other)?;
        file.as_file().write_all(bytes)?;
        let size = bytes.len().next_multiple_of(PAGE_SIZE);
        Ok(Self { file, size })
    }
}

impl Pages {
    /// Maps zeros at these offsets from one address, and nothing between them. The ranges are whole
    /// pages, in ascending order. They cost nothing until they are touched.
    pub(super) fn spaced<const N: usize>(ranges: [Range<usize>; N]) -> io::Result<[Self; N]> {
        let (size, flags) = (ranges[N - 1].end, MapFlags::PRIVATE | MapFlags::NORESERVE);
        // SAFETY: The kernel chooses a place that nothing else has.
        let start =
            unsafe { mm::mmap_anonymous(std::ptr::null_mut(), size, ProtFlags::empty(), flags) }?;
        let part = |range: Range<usize>| Self {
            start: start.cast::<u8>().wrapping_add(range.start),
            size: range.len(),
        };
        let mut end = 0;
        let mut parts = ranges.map(|range| {
            drop(part(std::mem::replace(&mut end, range.end)..range.start));
            part(range)
        });
        for part in parts.iter_mut().filter(|part| part.size > 0) {
            let access = mm::MprotectFlags::READ | mm::MprotectFlags::WRITE;
            // SAFETY: The pages are the part's own.
            unsafe { mm::mprotect(part.start.cast(), part.size, access) }?;
        }
        Ok(parts)
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn at(&mut self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: The pages are mapped, and no job runs in them while they are borrowed.
        unsafe { std::slice::from_raw_parts(self.start, self.size) }
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: As in `bytes`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.size) }
    }

    /// Puts the bytes in place of the pages from this offset on. A write changes only this mapping.
    pub(super) fn share(&mut self, offset: usize, shared: &SharedBytes) -> io::Result<()> {
        let place = &mut self.bytes_mut()[offset..][..shared.size];
        // SAFETY: This replaces only pages of this value, which nothing borrows.
        unsafe {
            mm::mmap(
                place.as_mut_ptr().cast(),
                place.len(),
                ACCESS,
                REPLACING,
                shared.file.as_file(),
                0,
            )
        }?;
        Ok(())
    }

    /// Makes a range of whole pages plain zeros again, whatever was shared there.
    pub(super) fn unshare(&mut self, range: Range<usize>) -> io::Result<()> {
        let place = &mut self.bytes_mut()[range];
        if !place.is_empty() {
            // SAFETY: As in `share`.
            unsafe {
                mm::mmap_anonymous(place.as_mut_ptr().cast(), place.len(), ACCESS, REPLACING)
            }?;
        }
        Ok(())
    }

    /// Frees a range of whole pages. They then hold zeros again, or what was shared there.
    pub(super) fn free(&mut self, range: Range<usize>) -> io::Result<()> {
        let place = &mut self.bytes_mut()[range];
        // SAFETY: As in `share`.
        unsafe {
            mm::madvise(
                place.as_mut_ptr().cast(),
                place.len(),
                Advice::LinuxDontNeed,
            )
        }?;
        Ok(())
    }
}

/// How many page faults the calling thread has had.
pub(super) fn faults_so_far() -> u64 {
    // SAFETY: All zeros are a valid structure, and the call only writes to it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage);
        usage.ru_minflt as u64
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: The pages are this value's own. An empty range is refused, and changes nothing.
        let _ = unsafe { mm::munmap(self.start.cast(), self.size) };
    }
}
