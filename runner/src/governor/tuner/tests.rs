//! The tuner on simulated devices.

use super::*;
use crate::governor::Noise;

const RIVAL: Scheduler = Scheduler::Interpreter;
const SLICE: f64 = 0.05;
const CONDITIONS: Conditions = Conditions {
    is_loaded: true,
    may_restart: true,
    may_sync_block: true,
    most_groups: 4,
    small_window: Some(96 << 10),
};

/// How fast some jobs run in each gear.
#[derive(Clone, Copy, Debug)]
struct Jobs {
    lockstep: f64,
    rival: f64,
    lanes: f64,
    /// The factors for one, two and four groups, for half the lanes, and for a tight window.
    groups: [f64; 3],
    half_lanes: f64,
    tight: f64,
    /// The factor for a whole block in lockstep.
    block: f64,
    block_lanes: f64,
    /// The seconds that a job takes at a speed of 1.
    length: f64,
    spread: f64,
    /// Whether the launch is the first after the engine has started all jobs again.
    is_fresh: bool,
}

const SWEEP: Jobs = Jobs {
    lockstep: 3.0,
    rival: 0.8,
    lanes: 25.0,
    groups: [1.0, 0.8, 0.5],
    half_lanes: 0.55,
    tight: 1.0,
    block: 0.85,
    block_lanes: 11.0,
    length: 1.5,
    spread: 0.1,
    is_fresh: false,
};
const MIXED: Jobs = Jobs {
    lockstep: 0.3,
    rival: 1.0,
    lanes: 2.0,
    block: 0.3,
    block_lanes: 1.5,
    length: 0.5,
    spread: 0.8,
    ..SWEEP
};
/// The lanes are poor, and yet the rival is slower.
const SCATTERED: Jobs = Jobs {
    lockstep: 0.2,
    rival: 0.14,
    ..MIXED
};
const CRAMPED: Jobs = Jobs {
    groups: [1.0, 1.25, 0.9],
    ..SWEEP
};

impl Jobs {
    fn speed(self, gear: Gear) -> f64 {
        let pick = |condition, factor| if condition { factor } else { 1.0 };
        let is_rival = gear.scheduler == RIVAL;
        pick(is_rival, self.rival)
            * pick(!is_rival, self.lockstep)
            * self.groups[gear.groups.ilog2() as usize]
            * pick(gear.lanes < WARP, self.half_lanes)
            * pick(gear.window < Gear::DEFAULT_WINDOW, self.tight)
            * pick(gear.syncs_block, self.block)
    }

    fn best(self) -> f64 {
        let groups = self.groups.into_iter().fold(0.0, f64::max);
        self.lockstep.max(self.rival)
            * groups
            * self.half_lanes.max(1.0)
            * self.tight.max(1.0)
            * self.block.max(1.0)
    }
}

/// The work that gets done, as a share of the best gear's. One launch is always queued behind
/// another, a new engine takes time, and a restart loses what the running jobs have done.
fn drive(tuner: &mut Tuner, seconds: f64, seed: u64, jobs: impl Fn(f64) -> Jobs) -> f64 {
    let mut noise = Noise::new(seed);
    let (mut now, mut useful, mut since_restart) = (0.0, 0.0, 0.0);
    let mut running = tuner.choose(CONDITIONS);
    while now < seconds {
        let (queued, jobs) = (tuner.choose(CONDITIONS), jobs(now));
        let speed = jobs.speed(running);
        let sample = Sample {
            gear: running,
            seconds: SLICE,
            fuel: SLICE * speed * noise.factor(0.05),
            lanes: match running.syncs_block {
                true => jobs.block_lanes,
                false => jobs.lanes * f64::from(running.lanes) / 32.0,
            },
            turnover: SLICE * speed / jobs.length,
            job_fuel: jobs.length,
            job_fuel_squared: jobs.length.powi(2) * (1.0 + jobs.spread.powi(2)),
            is_fresh: jobs.is_fresh,
        };
        tuner.note(sample, true);
        now += SLICE;
        useful += SLICE * speed / jobs.best();
        since_restart += SLICE * speed;
        let is_other = queued.scheduler != running.scheduler;
        let joins_warps = queued.syncs_block && !running.syncs_block;
        if queued.window != running.window || is_other || joins_warps {
            useful -= f64::min(std::mem::take(&mut since_restart), jobs.length / 2.0) / jobs.best();
        }
        now += if is_other { 0.02 } else { 0.0 };
        running = queued;
    }
    useful / now
}

fn fresh() -> Tuner {
    Tuner::free(RIVAL, Choices::default()).with_blocks()
}

#[test]
fn a_short_first_run_is_within_fifteen_percent_of_the_best_gear() {
    for jobs in [SWEEP, MIXED, SCATTERED, CRAMPED] {
        for seed in 0..20 {
            let share = drive(&mut fresh(), 5.0, seed, |_| jobs);
            assert!(share > 0.85, "{share} with {jobs:?}");
        }
    }
}

#[test]
fn trials_cost_a_long_run_under_two_percent() {
    for jobs in [SWEEP, MIXED, SCATTERED, CRAMPED] {
        for (seed, seconds) in [(1, 60.0), (2, 300.0), (3, 3000.0)] {
            let share = drive(&mut fresh(), seconds, seed, |_| jobs);
            assert!(share > 0.98, "{share} in {seconds} s with {jobs:?}");
        }
    }
}

#[test]
fn it_finds_lanes_and_windows_too() {
    let jobs = Jobs {
        half_lanes: 1.2,
        tight: 1.3,
        ..CRAMPED
    };
    let mut tuner = fresh();
    drive(&mut tuner, 600.0, 1, |_| jobs);
    assert_eq!(
        tuner.gear().to_string(),
        "lockstep,contexts=50%,lanes=16,window=96K"
    );
}

#[test]
fn it_keeps_whole_blocks_together_only_where_that_is_faster() {
    let large_code = Jobs {
        block: 2.5,
        block_lanes: 18.0,
        ..SWEEP
    };
    let waits_much = Jobs {
        block: 0.6,
        ..large_code
    };
    for seed in 0..20 {
        assert!(drive(&mut fresh(), 5.0, seed, |_| large_code) > 0.99);
        assert!(drive(&mut fresh(), 300.0, seed, |_| waits_much) > 0.94);
        let mut tuner = fresh();
        drive(&mut tuner, 5.0, seed, |now| {
            if now < 3.0 { MIXED } else { large_code }
        });
        assert_eq!(tuner.gear().to_string(), "lockstep,sync=block");
    }
}

/// A sweep of Lua scripts has these lanes, as its jobs pass together through their phases.
#[test]
fn a_fast_block_is_kept_though_its_lanes_dip() {
    for (dip, least) in [(11.0, 0.99), (5.0, 0.9)] {
        let jobs = |now: f64| Jobs {
            block: 2.5,
            block_lanes: if now % 0.2 < 0.1 { 17.0 } else { dip },
            ..SWEEP
        };
        let mut tuner = fresh();
        drive(&mut tuner, 3.0, 1, |_| MIXED);
        drive(&mut tuner, 3.0, 1, jobs);
        assert!(drive(&mut tuner, 5.0, 1, jobs) > least);
        assert!(drive(&mut fresh(), 5.0, 1, jobs) > least);
        let remembered = tuner.choices().0.map(|gear| gear.unwrap().to_string());
        assert_eq!(remembered, ["lockstep,sync=block", "interpreter"]);
    }
}

#[test]
fn it_follows_a_batch_whose_inputs_change() {
    let phases = [SWEEP, MIXED, CRAMPED, MIXED, SWEEP];
    let share = drive(&mut fresh(), 100.0, 1, |now| phases[(now / 20.0) as usize]);
    assert!(share > 0.9, "{share}");
}

#[test]
fn it_leaves_the_rival_within_two_turnovers_of_a_sweep_beginning() {
    // The first differs in the length of its jobs, the second in the rival's speed, and the third
    // only in the spread of their lengths.
    let sweeps = [(0.8, 1.5), (1.5, 0.9), (1.0, 0.5)].map(|(rival, length)| Jobs {
        rival,
        length,
        ..SWEEP
    });
    for sweep in sweeps {
        for seed in 0..20 {
            let (mut tuner, change) = (fresh(), 3.0 + 0.05 * seed as f64);
            let end = change + 2.0 * f64::max(sweep.length / sweep.rival, 0.6);
            drive(&mut tuner, end, seed, |now| {
                if now < change { MIXED } else { sweep }
            });
            assert_eq!(tuner.gear().scheduler, Scheduler::Lockstep, "{sweep:?}");
        }
    }
}

#[test]
fn changes_that_leave_the_rival_the_best_cost_little() {
    let longer = Jobs {
        length: 1.5,
        ..MIXED
    };
    for (seconds, least) in [(10.0, 0.78), (200.0, 0.95)] {
        let jobs = |now: f64| if now % 8.0 < 4.0 { MIXED } else { longer };
        let share = drive(&mut fresh(), seconds, 1, jobs);
        assert!(share > least, "{share} in {seconds} s");
    }
}

/// The jobs, with one launch that is several times too fast under either scheduler.
fn with_burst(jobs: Jobs, launch: u32, is_fresh: bool) -> impl Fn(f64) -> Jobs {
    let burst = Jobs {
        lockstep: 9.0 * jobs.lockstep,
        rival: 3.0 * jobs.rival,
        is_fresh,
        ..jobs
    };
    move |now| match (now / SLICE).round() as u32 == launch {
        true => burst,
        false => jobs,
    }
}

#[test]
fn a_restart_decides_no_trial() {
    for (jobs, best) in [(MIXED, "interpreter"), (SCATTERED, "lockstep")] {
        for launch in 0..12 {
            let mut tuner = fresh();
            drive(&mut tuner, 0.9, 1, with_burst(jobs, launch, true));
            assert_eq!(tuner.gear().to_string(), best, "in launch {launch}");
        }
    }
}

#[test]
fn a_rival_that_lost_to_a_burst_soon_gets_another_trial() {
    for launch in 0..12 {
        let mut tuner = fresh();
        drive(&mut tuner, 1.5, 1, with_burst(MIXED, launch, false));
        let scheduler = tuner.gear().scheduler;
        assert_eq!(scheduler, RIVAL, "in launch {launch}");
    }
}

#[test]
fn a_change_of_pace_is_not_taken_for_a_gain() {
    let mut tuner = fresh();
    let rising = |now: f64| Jobs {
        lockstep: 1.3_f64.powf(now / SLICE),
        groups: [1.0, 0.9, 0.9],
        ..SWEEP
    };
    drive(&mut tuner, 5.0, 1, rising);
    assert!(tuner.trials > 0 && tuner.gear().groups == 1);
}

#[test]
fn a_brief_scattering_of_a_sweep_does_not_leave_lockstep() {
    let mut tuner = fresh();
    let printing = |now: f64| if now % 1.2 > 1.05 { MIXED } else { SWEEP };
    drive(&mut tuner, 20.0, 1, printing);
    assert_eq!(tuner.choices().0[1], None);
}

#[test]
fn what_is_remembered_helps_the_same_batch_and_does_not_hurt_another() {
    for jobs in [MIXED, SCATTERED, CRAMPED] {
        let mut first = fresh();
        let share = drive(&mut first, 3.0, 1, |_| jobs);
        let again = |jobs| {
            drive(
                &mut Tuner::free(RIVAL, first.choices()).with_blocks(),
                3.0,
                1,
                |_| jobs,
            )
        };
        assert!(again(jobs) >= share - 0.005, "{jobs:?}");
        // The first sweep pays for a trial of whole blocks.
        assert!(again(SWEEP) > 0.8, "{jobs:?}");
    }
}

#[test]
fn what_is_fixed_stays() {
    let mut named = Tuner::within(Scheduler::Lockstep);
    drive(&mut named, 300.0, 1, |_| MIXED);
    assert_eq!(named.gear().scheduler, Scheduler::Lockstep);
    let mut fixed = Tuner::fixed(Gear::of(Scheduler::Lockstep));
    drive(&mut fixed, 300.0, 1, |_| CRAMPED);
    assert_eq!(fixed.trials, 0);
}
