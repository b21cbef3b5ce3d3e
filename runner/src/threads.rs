//! The threads of a session. They are started when work needs them, reused, and joined at the end.

use crossbeam_channel::{Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

/// Clones share the same threads.
#[derive(Clone, Default)]
pub(crate) struct Threads(Arc<Mutex<Vec<Thread>>>);

struct Thread {
    handle: JoinHandle<()>,
    inbox: Sender<Work>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    Busy,
    /// It takes no more work, and can be joined without waiting.
    Ending,
}

/// A function to call, and a sender that is dropped when the call has returned.
type Work = (Box<dyn FnOnce() + Send>, Sender<()>);

/// Lets the caller wait for one piece of work. Dropping it leaves the work running.
pub(crate) struct Completion(Receiver<()>);

impl Threads {
    /// Runs `work` at once, on an idle thread or a new one. It should catch its own panics.
    pub(crate) fn spawn(&self, work: impl FnOnce() + Send + 'static) -> Completion {
        let (sender, receiver) = crossbeam_channel::bounded(0);
        let mut threads = lock(&self.0);
        for thread in threads.extract_if(.., |thread| thread.state == State::Ending) {
            let _ = thread.handle.join();
        }
        let idle = threads
            .iter()
            .position(|thread| thread.state == State::Idle);
        let index = idle.unwrap_or_else(|| {
            threads.push(self.start());
            threads.len() - 1
        });
        threads[index].state = State::Busy;
        // A thread listens for as long as it is not ending.
        let _ = threads[index].inbox.send((Box::new(work), sender));
        Completion(receiver)
    }

    /// Waits for all work to return, and joins every thread.
    pub(crate) fn join_all(&self) {
        self.join(|_| true);
    }

    /// Joins the threads that have no work. Each of the others ends when its work returns.
    pub(crate) fn join_idle(&self) {
        self.join(|state| state != State::Busy);
    }

    fn join(&self, waits_for: impl Fn(State) -> bool) {
        let threads = std::mem::take(&mut *lock(&self.0));
        // Dropping their inboxes first lets them all end at the same time.
        let awaited = threads.into_iter().filter(|thread| waits_for(thread.state));
        let handles: Vec<_> = awaited.map(|thread| thread.handle).collect();
        for handle in handles {
            let _ = handle.join();
        }
    }

    fn start(&self) -> Thread {
        let (inbox, received) = crossbeam_channel::unbounded::<Work>();
        let threads = self.clone();
        let serve = move || {
            let usual_priority = priority();
            for (work, _done) in received {
                let returned = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
                // Without privileges a thread cannot raise its priority again, so it ends instead.
                if returned.is_err() || priority() != usual_priority {
                    return threads.set_own_state(State::Ending);
                }
                threads.set_own_state(State::Idle);
            }
        };
        let builder = thread::Builder::new().name(NAME.to_owned());
        Thread {
            handle: builder.spawn(serve).expect("the system can start a thread"),
            inbox,
            state: State::Idle,
        }
    }

    fn set_own_state(&self, state: State) {
        let (id, mut threads) = (thread::current().id(), lock(&self.0));
        if let Some(own) = threads
            .iter_mut()
            .find(|own| own.handle.thread().id() == id)
        {
            own.state = state;
        }
    }
}

impl Completion {
    pub(crate) fn wait(self) {
        let _ = self.0.recv();
    }
}

/// The name under which `top` and debuggers show the library's threads.
pub(crate) const NAME: &str = "haliotis";

/// The calling thread's niceness and scheduling policy. On Linux each thread has its own.
fn priority() -> (Option<i32>, i32) {
    // SAFETY: The call takes no memory.
    let policy = unsafe { libc::sched_getscheduler(0) };
    (rustix::process::getpriority_process(None).ok(), policy)
}

/// Locks a mutex, even if a thread panicked while holding it. That panic reaches the caller anyway.
pub(crate) fn lock<Value>(mutex: &Mutex<Value>) -> MutexGuard<'_, Value> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on<Value: Send + 'static>(threads: &Threads, work: fn() -> Value) -> Value {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        threads.spawn(move || drop(sender.send(work()))).wait();
        receiver.recv().unwrap()
    }

    #[test]
    fn a_thread_is_reused_unless_it_has_lowered_its_priority() {
        let (threads, id) = (Threads::default(), || thread::current().id());
        let first = on(&threads, id);
        assert_eq!(on(&threads, id), first);
        on(&threads, || rustix::process::nice(1)).unwrap();
        assert_eq!(on(&threads, priority), priority());
        assert_eq!(lock(&threads.0).len(), 1);
        threads.join_all();
    }

    #[test]
    fn joining_the_idle_threads_does_not_wait_for_a_blocked_one() {
        let (threads, (release, blocked)) = (Threads::default(), crossbeam_channel::bounded(1));
        let completion = threads.spawn(move || blocked.recv().unwrap());
        threads.spawn(|| ()).wait();
        threads.join_idle();
        release.send(()).unwrap();
        completion.wait();
    }
}
