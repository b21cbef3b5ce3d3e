//! A semaphore that serves its waiters in order, so that an endless job starves no other.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(super) struct Semaphore {
    tickets: Mutex<Tickets>,
    released: Condvar,
}

struct Tickets {
    issued: u64,
    /// The tickets below this number have had their permit.
    served: u64,
}

pub(super) struct Permit<'a>(&'a Semaphore);

impl Semaphore {
    pub(super) fn new(permits: usize) -> Self {
        Self {
            tickets: Mutex::new(Tickets {
                issued: 0,
                served: permits as u64,
            }),
            released: Condvar::new(),
        }
    }

    pub(super) fn acquire(&self) -> Permit<'_> {
        let mut tickets = self.lock();
        let ticket = tickets.issued;
        tickets.issued += 1;
        drop(
            self.released
                .wait_while(tickets, |tickets| ticket >= tickets.served),
        );
        Permit(self)
    }

    fn lock(&self) -> MutexGuard<'_, Tickets> {
        self.tickets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut tickets = self.0.lock();
        if tickets.issued > tickets.served {
            self.0.released.notify_all();
        }
        tickets.served += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    #[test]
    fn no_more_threads_hold_a_permit_than_there_are_permits() {
        let (semaphore, holders) = (Semaphore::new(2), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| {
                    for _ in 0..50 {
                        let _permit = semaphore.acquire();
                        assert!(holders.fetch_add(1, SeqCst) < 2);
                        std::thread::yield_now();
                        holders.fetch_sub(1, SeqCst);
                    }
                });
            }
        });
    }
}
