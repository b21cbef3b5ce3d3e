//! Finds the fastest gear by trying its neighbours, and keeps the cost of trying small.
//!
//! Speed is measured as fuel per second of a launch, so it is known long before any job ends. A
//! *move* changes one parameter of the gear, and a *trial* runs some launches after a move. Trials
//! lose time, so each move may only use a small share of the batch's time. That share is larger
//! when a gain is likely: when many lanes are idle, or when the jobs have changed.
//!
//! Lockstep suits jobs that are like each other. Its *rival* is the engine for those that are not:
//! the interpreter, or the pool if the program was built with it.

mod moves;
#[cfg(test)]
mod tests;
mod trial;

use super::{Gear, MovingAverage};
use crate::{Scheduler, abi};
use moves::Move;
use std::ops::Range;
use trial::{Price, Totals, Trial};

const WARP: u32 = abi::HAL_WARP_SIZE;

/// The shares of the time that the trials of one move may lose. The first always applies. The second
/// applies if the other gear was once faster than this one is now. The third applies when the jobs
/// have changed, and is halved after each such trial that loses.
const ROUTINE_SHARE: f64 = 0.003;
const RETRY_SHARE: f64 = 0.03;
const CHANGED_SHARE: f64 = 0.5;
/// A trial of one launch comes again after this many seconds at first, and then twice as many.
const FIRST_PAUSE: f64 = 0.4;

/// Jobs are unlike each other if lockstep mostly has fewer lanes than this, over about this time.
const POOR_LANES: f64 = 10.0;
const LANES_MEMORY: f64 = 0.25;
/// With fewer lanes than the first of these, a block's warps wait for each other more than they gain
/// by sharing code. With fewer than the second they may, and only a trial can tell.
const POOR_BLOCK_LANES: f64 = 7.0;
const DOUBTFUL_BLOCK_LANES: f64 = 13.0;

/// An epoch lasts until every context has finished a job on average, and at least this long.
const EPOCH: f64 = 0.5;
/// The jobs have changed if an epoch's speed or fuel per job, divided by the first one's, leaves
/// these ranges. Jobs take the same path at their start, which makes the first epoch look fast, so
/// a rise in speed counts for more than a fall.
const UNCHANGED: [Range<f64>; 2] = [0.625..1.3, 0.5..2.0];
/// They have also changed if the spread of their fuel falls to this share, as when a sweep begins.
const NARROWED: f64 = 1.0 / 3.0;
/// The interpreter's jobs end at unrelated times, so this much of an epoch shows their spread.
const GLIMPSE: f64 = 0.2;

/// What one launch did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub gear: Gear,
    pub seconds: f64,
    pub fuel: f64,
    pub lanes: f64,
    /// The jobs that ended, as a share of the contexts, and the mean of their fuel and of its square.
    pub turnover: f64,
    pub job_fuel: f64,
    pub job_fuel_squared: f64,
    /// Whether all its jobs had just started. They then take the same path, up to ten times faster.
    pub is_fresh: bool,
}

/// What the batch and the device allow just now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conditions {
    /// Whether most contexts have a job. Otherwise launches say nothing about gears.
    pub is_loaded: bool,
    /// Whether so many jobs are to come that the running ones could start again.
    pub may_restart: bool,
    pub may_sync_block: bool,
    pub most_groups: usize,
    /// A much smaller window that would hold the jobs so far.
    pub small_window: Option<usize>,
}

/// The best gears for jobs that are like each other, and for those that are not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Choices(pub [Option<Gear>; 2]);

/// What is known of a move from the current gear.
#[derive(Clone, Copy)]
struct Attempt {
    /// When it was last tried, if ever, and how often it has lost since the gear was chosen.
    at: Option<f64>,
    losses: i32,
    /// The speed that it led to. It is forgotten when the jobs change.
    speed: Option<f64>,
    /// When a trial that had changed jobs for its reason last lost, and the share left for such.
    lost_after_change_at: f64,
    changed_share: f64,
}

pub(crate) struct Tuner {
    gear: Gear,
    moves: &'static [Move],
    rival: Option<Scheduler>,
    choices: Choices,
    attempts: [Attempt; Move::ALL.len()],
    trial: Option<(Move, Trial)>,
    /// The seconds of all launches so far.
    clock: f64,
    /// The launches in this gear since the last trial, and their speed of late.
    steady: u32,
    recent: MovingAverage,
    poor: MovingAverage,
    block_lanes: MovingAverage,
    /// Whether the GPU is running out of jobs, and blocks have few active lanes left.
    blocks_are_draining: bool,
    /// The seconds of all launches with poor lanes.
    poor_seconds: f64,
    jobs_are_unlike: bool,
    epoch: Totals,
    glimpse: Totals,
    /// The first and the last whole epoch since the gear or the jobs changed.
    epochs: Option<[Totals; 2]>,
    pub trials: u64,
    pub gear_changes: u64,
}

impl Tuner {
    /// Stays in one gear.
    pub(crate) fn fixed(gear: Gear) -> Self {
        let untried = Attempt {
            at: None,
            losses: 0,
            speed: None,
            lost_after_change_at: 0.0,
            changed_share: CHANGED_SHARE,
        };
        Self {
            gear,
            moves: &[],
            rival: None,
            poor_seconds: 0.0,
            choices: Choices::default(),
            attempts: [untried; Move::ALL.len()],
            trial: None,
            clock: 0.0,
            steady: 0,
            recent: MovingAverage::default(),
            poor: MovingAverage::default(),
            block_lanes: MovingAverage::default(),
            blocks_are_draining: false,
            jobs_are_unlike: false,
            epoch: Totals::default(),
            glimpse: Totals::default(),
            epochs: None,
            trials: 0,
            gear_changes: 0,
        }
    }

    /// Tunes all but the scheduler.
    pub(crate) fn within(scheduler: Scheduler) -> Self {
        Self {
            moves: &Move::ALL[1..],
            ..Self::fixed(Gear::of(scheduler))
        }
    }

    /// Opens under lockstep even if the last batch ended under its rival, since only its lanes show
    /// which kind of batch this one is.
    pub(crate) fn free(rival: Scheduler, mut choices: Choices) -> Self {
        choices.0[1].take_if(|gear| ![Scheduler::Lockstep, rival].contains(&gear.scheduler));
        let alike = choices.0[0].filter(|gear| gear.scheduler == Scheduler::Lockstep);
        let window = choices.0.iter().flatten().map(|gear| gear.window).max();
        let gear = Gear {
            window: window.unwrap_or(Gear::DEFAULT_WINDOW),
            ..alike.unwrap_or(Gear::of(Scheduler::Lockstep))
        };
        let mut tuner = Self {
            moves: Move::ALL,
            rival: Some(rival),
            choices,
            ..Self::fixed(gear)
        };
        // An earlier batch has chosen between blocks and warps.
        let sync = &mut tuner.attempts[Move::Sync as usize];
        (sync.at, sync.speed) = alike.map(|_| (0.0, 0.0)).unzip();
        tuner
    }

    /// Opens with whole blocks in lockstep, unless an earlier batch has shown better. Leaving that gear
    /// is free, whereas entering it is a restart.
    pub(crate) fn with_blocks(mut self) -> Self {
        let is_new = self.choices == Choices::default() && self.moves.contains(&Move::Sync);
        self.gear.syncs_block |= is_new && self.gear.scheduler == Scheduler::Lockstep;
        self
    }

    /// The gear that it has settled in.
    pub(crate) fn gear(&self) -> Gear {
        self.gear
    }

    pub(crate) fn choices(&self) -> Choices {
        let window = self.gear.window;
        Choices(self.choices.0.map(|gear| Some(Gear { window, ..gear? })))
    }

    /// The gear of the next launch. Another may be running, whose sample is yet to come.
    pub(crate) fn choose(&mut self, conditions: Conditions) -> Gear {
        if self.trial.is_none() && conditions.is_loaded && self.steady >= 2 {
            self.follow_lanes(conditions);
            self.trial = self
                .moves
                .iter()
                .find_map(|&step| self.propose(step, conditions));
            self.trials += u64::from(self.trial.is_some());
        }
        let gear = self.trial.as_mut().and_then(|(_, trial)| trial.next_gear());
        let gear = gear.unwrap_or(self.gear);
        Gear {
            groups: gear.groups.min(conditions.most_groups),
            syncs_block: gear.syncs_block && !self.blocks_are_draining,
            ..gear
        }
    }

    /// Takes each launch in order.
    pub(crate) fn note(&mut self, sample: Sample, is_loaded: bool) {
        self.clock += sample.seconds;
        let are_idle =
            sample.gear.syncs_block && sample.lanes < POOR_BLOCK_LANES / 2.0 && sample.fuel > 0.0;
        self.blocks_are_draining = !is_loaded
            && (self.blocks_are_draining || are_idle && self.moves.contains(&Move::Sync));
        if is_loaded && sample.gear.syncs_block {
            self.note_block(sample);
        } else if is_loaded && sample.gear.scheduler == Scheduler::Lockstep {
            let is_poor = sample.lanes * f64::from(WARP / sample.gear.lanes) < POOR_LANES;
            self.poor.add(is_poor.into(), sample.seconds, LANES_MEMORY);
            self.poor_seconds += f64::from(is_poor) * sample.seconds;
        }
        if let Some((step, trial)) = &mut self.trial {
            if let Some(has_won) = trial.note(sample, is_loaded) {
                let (step, trial) = (*step, *trial);
                self.conclude(step, trial, has_won);
            }
        } else if is_loaded
            && (sample.gear.scheduler, sample.gear.syncs_block)
                == (self.gear.scheduler, self.gear.syncs_block)
        {
            self.steady = if sample.is_fresh { 1 } else { self.steady + 1 };
            self.recent
                .add(sample.fuel / sample.seconds, sample.seconds, sample.seconds);
            self.extend_epoch(sample);
        }
    }

    /// Lets each warp go its own way if a block's lanes are mostly idle. That costs nothing, and only
    /// then do the lanes tell whether the jobs are unlike each other.
    fn note_block(&mut self, sample: Sample) {
        if sample.is_fresh && sample.lanes >= POOR_BLOCK_LANES {
            return;
        }
        self.block_lanes
            .add(sample.lanes, sample.seconds, LANES_MEMORY / 2.0);
        if self.block_lanes.mean() >= POOR_BLOCK_LANES || !self.moves.contains(&Move::Sync) {
            self.poor = MovingAverage::default();
            return;
        }
        if let Some((_, trial)) = &mut self.trial {
            trial.gear.syncs_block = false;
        } else if self.gear.syncs_block {
            let syncs_block = false;
            self.change_gear(
                Move::Sync,
                Gear {
                    syncs_block,
                    ..self.gear
                },
            );
            self.attempts[Move::Sync as usize].speed = Some(sample.fuel / sample.seconds);
        }
        self.block_lanes = MovingAverage::default();
    }

    fn propose(&self, step: Move, conditions: Conditions) -> Option<(Move, Trial)> {
        let (gear, price) = step
            .make(self.gear, self.rival, conditions)
            .filter(|_| self.steady > 0)?;
        if price == Price::ToRival && !self.may_leave_lockstep(conditions) {
            return None;
        }
        let (speed, cost) = match price {
            Price::Launch => (self.recent.mean(), 0.02),
            Price::ToRival => {
                // The rival soon redoes what the running jobs lose, if it is as fast as it may be.
                let turnover = self
                    .epochs
                    .map_or(self.epoch.seconds, |[_, last]| last.seconds / last.turnover);
                (self.recent.mean(), 0.2 + turnover / 4.0)
            }
            Price::Restart => {
                // Half a turnover is lost on the way in, and only a window costs that again on the
                // way out. The trial itself is cut short unless it is nearly as fast.
                let last = self.epochs?[1];
                let turnovers = if step == Move::Window { 1.5 } else { 0.75 };
                (last.speed(), 0.3 + turnovers * last.seconds / last.turnover)
            }
        };
        let attempt = self.attempts[step as usize];
        let waited = self.clock - attempt.at.unwrap_or(0.0);
        let allowance = match attempt.speed {
            None => (self.clock - attempt.lost_after_change_at) * attempt.changed_share,
            // The rival has lost to a passing burst of speed, and lockstep now wastes most of the
            // time.
            Some(other) if price == Price::ToRival && other > 2.0 * speed => {
                waited * CHANGED_SHARE / 2_f64.powi(attempt.losses - 1)
            }
            // The gear that was left, or that lost, may be better now that this one is slow.
            Some(other) if other > 1.25 * speed => waited * RETRY_SHARE,
            Some(_) => 0.0,
        };
        let is_due = match (step, price) {
            (Move::FewerContexts | Move::MoreContexts, _) => {
                attempt.at.is_none() || waited >= FIRST_PAUSE * 2_f64.powi(attempt.losses - 1)
            }
            (_, Price::ToRival) if !self.jobs_are_unlike => false,
            // A block only stays together if its warps do.
            (Move::Sync, _) if self.jobs_are_unlike => false,
            // Well-filled blocks are seldom slower than warps, so that is checked in no hurry.
            (Move::Sync, _) if self.gear.syncs_block => {
                let is_doubtful = self.epochs?[1].lanes() < DOUBTFUL_BLOCK_LANES;
                is_doubtful && attempt.speed.is_none()
                    || attempt.at.is_none() && waited * RETRY_SHARE >= cost
            }
            (Move::Scheduler | Move::Sync, _) => attempt.at.is_none() || allowance >= cost,
            _ => false,
        };
        (is_due || waited * ROUTINE_SHARE >= cost).then(|| (step, Trial::new(gear, price, speed)))
    }

    /// The last jobs of a batch only start again if lockstep has suited them badly from early on.
    fn may_leave_lockstep(&self, conditions: Conditions) -> bool {
        conditions.may_restart || 2.0 * self.poor_seconds > self.clock
    }

    fn conclude(&mut self, step: Move, trial: Trial, has_won: bool) {
        let attempt = &mut self.attempts[step as usize];
        let followed_change = attempt.speed.replace(trial.speed()).is_none();
        attempt.at = Some(self.clock);
        (self.trial, self.steady) = (None, 0);
        if has_won {
            self.change_gear(step, trial.gear);
        } else {
            attempt.losses += 1;
            if followed_change {
                (attempt.lost_after_change_at, attempt.changed_share) =
                    (self.clock, attempt.changed_share / 2.0);
            }
        }
        self.jobs_are_unlike = Some(self.gear.scheduler) == self.rival || self.poor.mean() > 0.5;
        // That lockstep is best for unlike jobs is only known once its rival has had its trial.
        if !self.jobs_are_unlike || self.attempts[Move::Scheduler as usize].at.is_some() {
            self.choices.0[usize::from(self.jobs_are_unlike)] = Some(self.gear);
        }
    }

    fn change_gear(&mut self, step: Move, gear: Gear) {
        let left = self.epochs.map_or(self.epoch, |[_, last]| last);
        self.attempts[step as usize].losses = 0;
        self.attempts[step.reverse() as usize] = Attempt {
            at: Some(self.clock),
            losses: 1,
            speed: Some(left.speed()),
            lost_after_change_at: self.clock,
            changed_share: CHANGED_SHARE,
        };
        if step == Move::Scheduler {
            (self.epoch, self.epochs) = (Totals::default(), None);
            self.attempts[Move::FewerContexts as usize].losses = 0;
            self.attempts[Move::Sync as usize].speed = None;
        }
        (self.gear, self.steady, self.recent) = (gear, 0, MovingAverage::default());
        self.gear_changes += 1;
    }

    /// When lockstep's lanes show the other kind of jobs, takes the gear that is known to suit it.
    fn follow_lanes(&mut self, conditions: Conditions) {
        let threshold = if self.jobs_are_unlike { 0.25 } else { 0.75 };
        let are_unlike = self.poor.mean() > threshold;
        let is_lockstep = self.gear.scheduler == Scheduler::Lockstep;
        let may_change = self.rival.is_some() && self.may_leave_lockstep(conditions);
        if !may_change || !is_lockstep || are_unlike == self.jobs_are_unlike {
            return;
        }
        self.jobs_are_unlike = are_unlike;
        let Some(gear) = self.choices().0[usize::from(are_unlike)] else {
            return;
        };
        if gear.scheduler != self.gear.scheduler {
            return self.change_gear(Move::Scheduler, gear);
        }
        self.gear = gear;
        // What an earlier batch found is checked, but in no hurry.
        let rival = &mut self.attempts[Move::Scheduler as usize];
        if are_unlike && rival.at.is_none() {
            (rival.at, rival.lost_after_change_at, rival.changed_share) =
                (Some(self.clock), self.clock, RETRY_SHARE);
        }
    }

    /// The latest launches of the interpreter, if their jobs are as alike as those of a sweep.
    fn narrowed_glimpse(&mut self, sample: Sample) -> Option<Totals> {
        let [first, _] = self
            .epochs
            .filter(|_| self.gear.scheduler == Scheduler::Interpreter)?;
        self.glimpse.add(sample);
        let glimpse = self
            .glimpse
            .spans(GLIMPSE)
            .then(|| std::mem::take(&mut self.glimpse));
        glimpse.filter(|glimpse| glimpse.spread() < NARROWED * first.spread())
    }

    fn extend_epoch(&mut self, sample: Sample) {
        self.epoch.add(sample);
        if let Some(narrowed) = self.narrowed_glimpse(sample) {
            self.epoch = narrowed;
        } else if !self.epoch.spans(1.0) {
            return;
        }
        let last = std::mem::take(&mut self.epoch);
        let [first, _] = self.epochs.unwrap_or([last; 2]);
        let ratios = [
            last.speed() / first.speed(),
            last.job_fuel() / first.job_fuel(),
        ];
        let differs = |(ratio, range): (f64, Range<f64>)| !range.contains(&ratio);
        let have_changed = ratios.into_iter().zip(UNCHANGED).any(differs)
            || last.spread() < NARROWED * first.spread();
        self.epochs = Some([if have_changed { last } else { first }, last]);
        for attempt in self.attempts.iter_mut().filter(|_| have_changed) {
            (attempt.speed, attempt.losses) = (None, 0);
        }
    }
}
