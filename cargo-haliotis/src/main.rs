//! The `cargo haliotis` command. With a bundle attached, the same binary is a runner.

/// One thread makes the jobs and others free them, which glibc's allocator does under a lock.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A thread may still be starting a GPU that was not needed after all, so the driver's exit
/// handlers must not run.
fn main() {
    let status = cargo_haliotis::main();
    let _ = std::io::Write::flush(&mut std::io::stdout());
    let status = (0..=u8::MAX).find(|&code| status == code.into());
    signal_hook::low_level::exit(status.map_or(1, i32::from));
}
