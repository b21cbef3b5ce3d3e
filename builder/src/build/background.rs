//! Compiles the slower engines while a batch runs on the interpreter.

use std::fs;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{BUNDLE, compile};
use crate::backend::Request;
use crate::context::Context;

/// How long a cancelled build may take to remove its files. It may be waiting for another build.
const TIDYING_TIME: Duration = Duration::from_secs(2);

/// A build that starts when it is first asked for.
pub struct Background {
    module: Vec<u8>,
    request: Request<'static>,
    context: Context,
    /// The bundle that is running, which a program too large for a compiler would get again.
    running: Vec<u8>,
    thread: OnceLock<JoinHandle<()>>,
    outcome: Mutex<Option<Result<Vec<u8>>>>,
}

impl Background {
    pub(super) fn new(
        module: &[u8],
        request: Request<'static>,
        running: &[u8],
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            module: module.to_vec(),
            request,
            context: Context::in_background()?,
            running: running.to_vec(),
            thread: OnceLock::new(),
            outcome: Mutex::new(None),
        }))
    }

    /// The bundle with every engine, once. It does not wait.
    pub fn poll(self: &Arc<Self>) -> Option<Vec<u8>> {
        self.thread.get_or_init(|| {
            let this = self.clone();
            thread::spawn(move || {
                let folder = compile(&this.module, &this.request, &this.context);
                let bundle = folder.and_then(|folder| Ok(fs::read(folder.join(BUNDLE))?));
                if let Ok(mut outcome) = this.outcome.lock() {
                    *outcome = Some(bundle);
                }
            })
        });
        let bundle = self
            .outcome
            .lock()
            .ok()?
            .take_if(|outcome| outcome.is_ok())?;
        bundle.ok().filter(|bundle| *bundle != self.running)
    }

    /// Ends the build, and returns what the user should know of it.
    pub fn stop(&self) -> Option<String> {
        let thread = self.thread.get()?;
        if thread.is_finished() {
            let error = self.outcome.lock().ok()?.take()?.err()?;
            return Some(format!(
                "warning: the GPU only interpreted the program, since it could not be compiled: {error:#}"
            ));
        }
        self.context.cancel();
        let cancelled = Instant::now();
        while !thread.is_finished() && cancelled.elapsed() < TIDYING_TIME {
            thread::sleep(Duration::from_millis(10));
        }
        Some("note: the GPU only interpreted the program; `cargo haliotis build` compiles it, which may make later runs faster".to_owned())
    }
}
