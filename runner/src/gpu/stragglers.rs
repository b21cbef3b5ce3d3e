//! Decides which jobs a GPU should pass to the CPU.
//!
//! One job runs hundreds of times slower in a lane than on a core, so the GPU only wins while it is
//! full. It gives up jobs that have run far longer than their peers, and all of the last few. The
//! CPU is never given more than it can start on soon, which bounds the harm of a wrong guess.

/// A GPU with fewer jobs than this for each core is slower than the cores.
pub(super) const JOBS_PER_CORE: usize = 64;

/// A job is a straggler at this multiple of the mean fuel, but never below the floor. Once no job
/// waits, the long ones would keep a nearly empty GPU running, so the multiple is lower.
const MULTIPLE: u64 = 16;
const DRAINED_MULTIPLE: u64 = 2;
const FUEL_FLOOR: u64 = 1 << 20;

/// How many launches the last jobs of a batch get before they all count as stragglers.
const GRACE_LAUNCHES: u32 = 4;

#[derive(Default)]
pub(super) struct Stragglers {
    finished: u64,
    finished_fuel: u128,
    /// How many had finished before the last launch.
    finished_before: u64,
    launches_in_tail: u32,
}

/// The state of a batch before a launch.
#[derive(Clone, Copy)]
pub(super) struct Situation {
    /// The jobs that have started on the GPU and not ended.
    pub running: usize,
    /// Whether no job is waiting to start.
    pub drained: bool,
    /// Whether the CPU shares the batch, and has no jobs of its own left.
    pub cpu_is_spare: bool,
    pub cpu_backlog: usize,
    /// How many jobs the CPU has been finishing in the time of one launch.
    pub cpu_pace: usize,
    pub cores: usize,
}

impl Stragglers {
    pub(super) fn note_finished(&mut self, jobs: u64, fuel: u64) {
        self.finished += jobs;
        self.finished_fuel += u128::from(fuel);
    }

    /// The fuel beyond which the next launch gives jobs back, and how many at most.
    pub(super) fn threshold(&mut self, now: Situation) -> Option<(u64, u32)> {
        let room = JOBS_PER_CORE * now.cores;
        let in_tail = now.drained && now.running <= room;
        self.launches_in_tail = if in_tail {
            self.launches_in_tail + 1
        } else {
            0
        };
        let pace = self.finished - std::mem::replace(&mut self.finished_before, self.finished);
        let ends_soon = pace * u64::from(GRACE_LAUNCHES) >= now.running as u64;
        if now.cpu_is_spare && !ends_soon && self.launches_in_tail <= GRACE_LAUNCHES {
            // Whatever idle cores finish is gained, so they get as much as they keep up with. Their pace
            // so far includes the time for which they have waited.
            let quota = (2 * now.cpu_pace).min(now.running).max(now.cores);
            return Some((0, quota.saturating_sub(now.cpu_backlog) as u32));
        }
        let fuel = if self.launches_in_tail > GRACE_LAUNCHES {
            0
        } else if self.finished > now.running as u64 {
            // Short jobs end first, so the mean says nothing until most have.
            ((self.finished_fuel / u128::from(self.finished)) as u64)
                .saturating_mul(if now.drained {
                    DRAINED_MULTIPLE
                } else {
                    MULTIPLE
                })
                .max(FUEL_FLOOR)
        } else {
            return None;
        };
        Some((fuel, room.saturating_sub(now.cpu_backlog) as u32)).filter(|&(_, quota)| quota > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUSY: Situation = Situation {
        running: 1000,
        drained: false,
        cpu_is_spare: false,
        cpu_backlog: 0,
        cpu_pace: 30,
        cores: 2,
    };

    #[test]
    fn a_few_quick_exits_do_not_make_the_rest_stragglers() {
        let mut stragglers = Stragglers::default();
        (0..10).for_each(|_| stragglers.note_finished(1, 100));
        assert_eq!(stragglers.threshold(BUSY), None);
    }

    #[test]
    fn long_jobs_go_while_the_cpu_has_room() {
        let mut stragglers = Stragglers::default();
        (0..2000).for_each(|_| stragglers.note_finished(1, 1 << 20));
        assert_eq!(
            stragglers.threshold(Situation {
                cpu_backlog: 28,
                ..BUSY
            }),
            Some((16 << 20, 100))
        );
        assert_eq!(
            stragglers.threshold(Situation {
                cpu_backlog: 128,
                ..BUSY
            }),
            None
        );
    }

    #[test]
    fn fewer_long_jobs_stay_once_none_waits() {
        let mut stragglers = Stragglers::default();
        stragglers.note_finished(2000, 2000 << 20);
        let drained = Situation {
            drained: true,
            ..BUSY
        };
        assert_eq!(stragglers.threshold(drained), Some((2 << 20, 128)));
    }

    #[test]
    fn spare_cores_get_what_they_can_finish_in_two_launches() {
        let mut stragglers = Stragglers::default();
        let mut quota = |cpu_backlog| {
            stragglers.threshold(Situation {
                cpu_is_spare: true,
                cpu_backlog,
                ..BUSY
            })
        };
        assert_eq!(
            [0, 0, 6, 50].map(&mut quota),
            [60, 60, 54, 10].map(|jobs| Some((0, jobs)))
        );
    }

    #[test]
    fn the_last_few_jobs_go_even_if_none_has_finished() {
        let mut stragglers = Stragglers::default();
        let tail = Situation {
            running: 3,
            drained: true,
            ..BUSY
        };
        let thresholds: Vec<_> = (0..5).map(|_| stragglers.threshold(tail)).collect();
        assert_eq!(thresholds, [None, None, None, None, Some((0, 128))]);
    }
}
