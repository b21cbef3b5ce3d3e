//! The threads that pack a GPU's inputs and unpack its reports.
//!
//! Rayon's global threads never end, so a session has rayon threads of its own.

use crate::Error;
use crate::threads::NAME;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::io;
use std::thread::{self, JoinHandle};

pub(super) struct Parallel {
    /// Dropping this tells the threads to end, so it must come before their handles.
    rayon: ThreadPool,
    handles: JoinedOnDrop,
}

struct JoinedOnDrop(Vec<JoinHandle<()>>);

impl Parallel {
    pub(super) fn new(count: usize) -> Result<Self, Error> {
        let mut handles = JoinedOnDrop(Vec::new());
        let builder = ThreadPoolBuilder::new()
            .num_threads(count)
            .spawn_handler(|worker| {
                let builder = thread::Builder::new().name(NAME.to_owned());
                handles.0.push(builder.spawn(|| worker.run())?);
                Ok(())
            });
        let built = builder.build().map_err(io::Error::other);
        let rayon = built.map_err(Error::while_trying_to("start threads"))?;
        Ok(Self { rayon, handles })
    }

    pub(super) fn thread_count(&self) -> usize {
        self.handles.0.len()
    }

    /// Runs work whose parallel iterators use these threads.
    pub(super) fn run<Value: Send>(&self, work: impl FnOnce() -> Value + Send) -> Value {
        self.rayon.install(work)
    }

    /// Runs `elsewhere` on these threads, and meanwhile `here` on the caller's.
    pub(super) fn beside<First: Send, Second>(
        &self,
        elsewhere: impl FnOnce() -> First + Send,
        here: impl FnOnce() -> Second,
    ) -> (First, Second) {
        let mut first = None;
        let second = self.rayon.in_place_scope(|scope| {
            scope.spawn(|_| first = Some(elsewhere()));
            here()
        });
        (first.expect("the scope has waited for it"), second)
    }
}

impl Drop for JoinedOnDrop {
    fn drop(&mut self) {
        for handle in self.0.drain(..) {
            let _ = handle.join();
        }
    }
}
