//! What every build step needs: the tools, the cache, and a way to show progress.

mod cache;
mod children;
mod nvcc;
mod progress;
mod rust;
mod toolchain;

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, OnceLock};
use std::thread;

use anyhow::{Context as _, Result, bail};

pub use cache::{Cache, Key};
pub use nvcc::{Nvcc, install_nvcc_hint};
pub use progress::Progress;
pub use rust::{RUST_TARGET, RustToolchain};
pub use toolchain::{Tool, Toolchain, find_clang, find_libclang, find_wasm_ld};

pub struct Context {
    pub cache: Cache,
    pub progress: Progress,
    toolchain: OnceLock<Toolchain>,
    /// However deeply parallel steps nest, only one tool runs for each core.
    idle_cores: Mutex<usize>,
    core_freed: Condvar,
    /// Only a build in the background has these. Ctrl-C reaches the tools of any other by itself.
    children: Option<children::Children>,
}

impl Context {
    pub fn new(quiet: bool, verbose: bool) -> Result<Self> {
        Ok(Self {
            cache: Cache::open()?,
            progress: Progress::new(quiet, verbose),
            toolchain: OnceLock::new(),
            idle_cores: Mutex::new(cores()),
            core_freed: Condvar::new(),
            children: None,
        })
    }

    /// For a build that prints nothing, and that [`Self::cancel`] can end.
    pub fn in_background() -> Result<Self> {
        Ok(Self {
            children: Some(children::Children::new()),
            ..Self::new(true, false)?
        })
    }

    /// Ends the tools of a build in the background, and lets no more start.
    pub fn cancel(&self) {
        self.children.iter().for_each(children::Children::cancel);
    }

    /// Clang and its companions. They are looked for on first use, since not every command
    /// needs them.
    pub fn toolchain(&self) -> Result<&Toolchain> {
        if let Some(toolchain) = self.toolchain.get() {
            return Ok(toolchain);
        }
        let found = Toolchain::discover(&self.cache)?;
        Ok(self.toolchain.get_or_init(|| found))
    }

    /// Returns the cache folder of `key`. If there is none yet, `make` fills an empty folder
    /// while `label` (such as "compiling device code") is shown. That folder is then renamed, so
    /// its files must not mention its path.
    pub fn step(
        &self,
        key: &Key,
        label: &str,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        self.cache.folder(key, |folder| {
            let _task = self.progress.task(label);
            make(folder)
        })
    }

    /// Runs a tool to its end. If it fails, the error holds what it printed.
    pub fn run(&self, command: &mut Command) -> Result<Output> {
        let output = self.capture(command)?;
        if !output.status.success() {
            bail!(
                "{} failed ({})\n{}{}",
                command.get_program().display(),
                output.status,
                String::from_utf8_lossy(&output.stdout),
                String::from_utf8_lossy(&output.stderr).trim_end(),
            );
        }
        Ok(output)
    }

    /// Runs a tool to its end, and leaves its exit status to the caller.
    pub fn capture(&self, command: &mut Command) -> Result<Output> {
        const UNPOISONED: &str = "no thread panics with the lock";
        let idle = || self.idle_cores.lock().expect(UNPOISONED);
        *self
            .core_freed
            .wait_while(idle(), |idle| *idle == 0)
            .expect(UNPOISONED) -= 1;
        self.progress.command(command);
        command.stdin(Stdio::null());
        let output = match &self.children {
            Some(children) => children.output(command),
            None => command.output(),
        };
        *idle() += 1;
        self.core_freed.notify_one();
        output.with_context(|| {
            let program = command.get_program().display();
            format!("cannot start {program}; run `cargo haliotis doctor`")
        })
    }

    /// Applies `work` to the items on all cores, with a bar, and returns the results in order.
    /// `work` may call [`Context::step`].
    pub fn parallel<Item: Sync, Made: Send>(
        &self,
        label: &str,
        items: &[Item],
        work: impl Fn(&Item) -> Result<Made> + Sync,
    ) -> Result<Vec<Made>> {
        let bar = self.progress.bar(label, items.len());
        // Steps hold cache locks, so these are plain threads that take the items in order. A worker
        // of a pool starts other items while it waits, and one of them may need its own lock.
        let next = AtomicUsize::new(0);
        let take_items = || {
            let mut made = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else {
                    return made;
                };
                let result = work(item).inspect(|_| bar.inc(1));
                if result.is_err() {
                    next.store(items.len(), Ordering::Relaxed);
                }
                made.push((index, result));
            }
        };
        let mut made: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..cores().min(items.len()))
                .map(|_| scope.spawn(take_items))
                .collect();
            let joined = workers.into_iter().map(|worker| worker.join());
            joined
                .flat_map(|made| made.unwrap_or_else(|panic| resume_unwind(panic)))
                .collect()
        });
        made.sort_by_key(|(index, _)| *index);
        made.into_iter().map(|(_, result)| result).collect()
    }
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}
