//! The tools that a build in the background is running, so that it can be cancelled.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, kill_process_group};

/// Each tool leads a process group, since nvcc starts others. There is no list once it is cancelled.
pub(super) struct Children(Mutex<Option<Vec<Pid>>>);

impl Children {
    pub(super) fn new() -> Self {
        Self(Mutex::new(Some(Vec::new())))
    }

    /// As [`Command::output`].
    pub(super) fn output(&self, command: &mut Command) -> io::Result<Output> {
        let mut running = self.running();
        let groups = running.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        command
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command.spawn()?;
        let group = Pid::from_child(&child);
        groups.push(group);
        drop(running);
        let output = child.wait_with_output();
        self.running()
            .iter_mut()
            .for_each(|groups| groups.retain(|&other| other != group));
        output
    }

    pub(super) fn cancel(&self) {
        for group in self.running().take().unwrap_or_default() {
            // It may just have ended by itself.
            let _ = kill_process_group(group, Signal::TERM);
        }
    }

    fn running(&self) -> MutexGuard<'_, Option<Vec<Pid>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
