//! The `cargo haliotis` command. With a bundle attached, the same binary is a runner.

use std::fs::File;
use std::os::unix::fs::FileExt;

use haliotis_batch::RUNNER_FAILED;

/// One thread makes the jobs and others free them, which glibc's allocator does under a lock.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A thread may still be starting a GPU that was not needed after all, so the driver's exit
/// handlers must not run.
fn main() {
    // The bundle is mapped into memory, and reading beyond the file's end would raise SIGBUS.
    if let Some((size, whole)) = sizes().filter(|(size, whole)| size < whole) {
        eprintln!(
            "error: this executable was cut short, and has {size} of its {whole} bytes; copy or build it again"
        );
        signal_hook::low_level::exit(RUNNER_FAILED.into());
    }
    let status = cargo_haliotis::run();
    let _ = std::io::Write::flush(&mut std::io::stdout());
    signal_hook::low_level::exit(status.into());
}

/// The size of this executable, and the end of its ELF section table, which comes last in the file.
fn sizes() -> Option<(u64, u64)> {
    let file = File::open("/proc/self/exe").ok()?;
    let field = |offset, size| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes[..size], offset).ok()?;
        Some(u64::from_le_bytes(bytes))
    };
    let (table, entry_size, entries) = (field(0x28, 8)?, field(0x3a, 2)?, field(0x3c, 2)?);
    Some((
        file.metadata().ok()?.len(),
        table.saturating_add(entry_size * entries),
    ))
}
