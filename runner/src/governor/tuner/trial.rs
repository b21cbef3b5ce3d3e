//! The trial of one gear: how long it lasts, and whether it has won.

use super::{EPOCH, Sample};
use crate::governor::Gear;

/// A trial must be faster by this factor. One that is costly to undo needs a larger margin.
const MARGIN: f64 = 1.04;
const COSTLY_MARGIN: f64 = 1.08;
/// Restarted jobs look fast at first, so a restart that is this slow already is given up early.
const HOPELESS: f64 = 0.75;

/// What it takes to get into a gear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Price {
    /// Only other parameters for a launch.
    Launch,
    /// The running jobs start again under lockstep's rival, whose speed shows at once.
    ToRival,
    /// They start again, in a gear whose speed only shows once they have drifted apart.
    Restart,
}

/// The sums of some samples.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub seconds: f64,
    pub turnover: f64,
    fuel: f64,
    lane_seconds: f64,
    job_fuel: f64,
    job_fuel_squared: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub gear: Gear,
    price: Price,
    /// The speed to beat.
    before: f64,
    issued: u32,
    seen: u32,
    totals: Totals,
}

impl Totals {
    pub(super) fn add(&mut self, sample: Sample) {
        self.seconds += sample.seconds;
        self.turnover += sample.turnover;
        self.fuel += sample.fuel;
        self.lane_seconds += sample.lanes * sample.seconds;
        self.job_fuel += sample.job_fuel * sample.turnover;
        self.job_fuel_squared += sample.job_fuel_squared * sample.turnover;
    }

    /// Whether they make up this share of an epoch.
    pub(super) fn spans(self, share: f64) -> bool {
        self.seconds >= share * EPOCH && self.turnover >= share
    }

    pub(super) fn speed(self) -> f64 {
        self.fuel / self.seconds.max(f64::MIN_POSITIVE)
    }

    pub(super) fn lanes(self) -> f64 {
        self.lane_seconds / self.seconds
    }

    pub(super) fn job_fuel(self) -> f64 {
        self.job_fuel / self.turnover
    }

    /// The standard deviation of the jobs' fuel as a share of its mean. A few percent count as none.
    pub(super) fn spread(self) -> f64 {
        let variance = self.job_fuel_squared / self.turnover / self.job_fuel().powi(2) - 1.0;
        variance.max(0.001).sqrt()
    }
}

impl Trial {
    pub(super) fn new(gear: Gear, price: Price, before: f64) -> Self {
        Self {
            gear,
            price,
            before,
            issued: 0,
            seen: 0,
            totals: Totals::default(),
        }
    }

    pub(super) fn speed(&self) -> f64 {
        self.totals.speed()
    }

    /// The gear, unless the trial only waits for its result.
    pub(super) fn next_gear(&mut self) -> Option<Gear> {
        self.issued += 1;
        (self.price != Price::Launch || self.issued == 1).then_some(self.gear)
    }

    /// Returns whether the trial has won, once that is decided.
    pub(super) fn note(&mut self, sample: Sample, is_loaded: bool) -> Option<bool> {
        let speed = sample.fuel / sample.seconds;
        if !is_loaded && (self.price == Price::Launch || sample.gear != self.gear) {
            return Some(false);
        }
        if sample.is_fresh && self.price == Price::Launch {
            return Some(false);
        }
        if sample.gear != self.gear && self.seen == 0 {
            if self.price != Price::Restart && !sample.is_fresh {
                self.before = speed;
            }
            // One launch was ahead of the trial, at most. More mean that the gear was not to be had.
            return (self.issued > 3).then_some(false);
        }
        self.seen += 1;
        match self.price {
            // Jobs that start together change pace together, so one side alone would mislead.
            Price::Launch if self.seen > 1 => {
                return Some(self.speed() > MARGIN * self.before.max(speed));
            }
            Price::ToRival if self.seen == 1 || sample.is_fresh => return None,
            _ => self.totals.add(sample),
        }
        let has_won = self.speed() > COSTLY_MARGIN * self.before;
        let is_decided = match self.price {
            Price::Launch => false,
            Price::ToRival => self.seen >= 3,
            Price::Restart => {
                let is_hopeless = self.speed() < HOPELESS * self.before;
                self.seen >= 4 && (self.totals.turnover >= 1.0 || is_hopeless || !is_loaded)
            }
        };
        is_decided.then_some(has_won)
    }
}
