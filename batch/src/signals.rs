//! Turns Ctrl-C and SIGTERM into an orderly end of the batch.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

/// The last signal that came. The key that quits counts as Ctrl-C.
pub(crate) struct Caught(Arc<AtomicUsize>);

pub(crate) fn catch(interrupt: &Arc<AtomicBool>) -> io::Result<Caught> {
    let signal = Arc::new(AtomicUsize::new(SIGINT as usize));
    // A second Ctrl-C does not wait for the finished jobs to be saved. SIGTERM comes twice from
    // `timeout` and from schedulers, so there a second one changes nothing.
    flag::register_conditional_default(SIGINT, interrupt.clone())?;
    for number in [SIGINT, SIGTERM] {
        flag::register_usize(number, signal.clone(), number as usize)?;
        flag::register(number, interrupt.clone())?;
    }
    // With a handler, a file that outgrows `ulimit -f` is an error like a full disk.
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(Caught(signal))
}

impl Caught {
    /// The exit status of a runner that was interrupted.
    pub(crate) fn status(&self) -> u8 {
        128 + self.0.load(Ordering::Relaxed) as u8
    }
}
