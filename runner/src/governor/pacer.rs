//! Applies the [`RateController`] to a batch: holds results back, and permits jobs to start.

use super::Dashboard;
use super::rate_controller::{JobCounts, RateController};
use crate::job::{Finished, Results};
use crate::queue::Queue;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Results that would make the reserve larger than this are not held back, but still count.
const BYTE_LIMIT: usize = 256 << 20;

pub(crate) struct Pacer<'a> {
    queue: &'a Queue,
    dashboard: &'a Dashboard,
    controller: Option<RateController>,
    last_step: Instant,
    reserve: VecDeque<Finished>,
    bytes: usize,
    /// How many results have left before their time.
    early: u64,
    has_complained: bool,
}

impl<'a> Pacer<'a> {
    /// How often [`Self::pace`] should be called under a rate.
    pub(crate) const TICK: Duration = Duration::from_millis(10);

    pub(crate) fn new(queue: &'a Queue, dashboard: &'a Dashboard) -> Self {
        Self {
            queue,
            dashboard,
            controller: None,
            last_step: Instant::now(),
            reserve: VecDeque::new(),
            bytes: 0,
            early: 0,
            has_complained: false,
        }
    }

    pub(crate) fn is_engaged(&self) -> bool {
        self.controller.is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.reserve.is_empty()
    }

    /// Takes new results, and returns those that are due. The devices have finished `ran` jobs.
    pub(crate) fn pace(&mut self, results: Vec<Results>, ran: u64) -> Vec<Results> {
        self.follow_dashboard();
        if self.controller.is_none() && self.is_empty() {
            return results;
        }
        let results = Results::unpack(results);
        self.bytes += results
            .iter()
            .map(|(_, result)| result.footprint())
            .sum::<usize>();
        self.reserve.extend(results);
        let due = self.step(ran);
        let made_up = due.min(self.early);
        self.early -= made_up;
        let mut leaving = Vec::new();
        while ((leaving.len() as u64) < due - made_up || self.bytes > BYTE_LIMIT)
            && let Some(finished) = self.reserve.pop_front()
        {
            self.bytes -= finished.1.footprint();
            leaving.push(finished);
        }
        self.early += (leaving.len() as u64).saturating_sub(due - made_up);
        vec![leaving.into_iter().collect()]
    }

    /// All that is held back.
    pub(crate) fn stop(self) -> Vec<Results> {
        vec![self.reserve.into_iter().collect()]
    }

    fn follow_dashboard(&mut self) {
        let rate = self.dashboard.rate();
        if rate == self.controller.as_ref().map(|controller| controller.rate) {
            return;
        }
        self.queue.meter(rate.is_some());
        self.controller = rate.map(|rate| RateController::new(rate, self.reserve.len() as u64));
        (self.last_step, self.early, self.has_complained) = (Instant::now(), 0, false);
        self.dashboard
            .update(|counters| counters.is_out_of_reach = false);
    }

    /// Lets more jobs start, and returns how many results are due.
    fn step(&mut self, ran: u64) -> u64 {
        let Some(controller) = &mut self.controller else {
            return u64::MAX;
        };
        let (now, queue, dashboard) = (Instant::now(), self.queue, self.dashboard);
        let elapsed = now - self.last_step;
        // Permits in smaller portions would wake a worker for each job.
        if elapsed < Self::TICK / 2 {
            return 0;
        }
        self.last_step = now;
        let backlog = queue.backlog();
        let counts = JobCounts {
            permits: backlog.permits.unwrap_or(0),
            in_flight: backlog.taken - ran,
            reserve: self.reserve.len() as u64 + self.early,
            is_ending: backlog.source_ended && backlog.fresh == 0,
        };
        let decision = controller.step(elapsed.as_secs_f64(), counts);
        queue.permit(decision.permits);
        dashboard.update(|counters| counters.is_out_of_reach = controller.shortfall.is_some());
        if let Some(reached) = controller.shortfall
            && !std::mem::replace(&mut self.has_complained, true)
        {
            let decimals = if reached < 100.0 { 2 } else { 0 };
            dashboard.notify(format!(
                "a rate of {} jobs per second is out of reach; the batch goes on as fast as it can, at about {reached:.decimals$}",
                controller.rate
            ));
        }
        decision.results
    }
}
