//! One way for a GPU to run its jobs. No gear changes a result.

use crate::abi;
use crate::bundle::Engine;
use std::fmt;
use std::str::FromStr;

const WARP: u32 = abi::HAL_WARP_SIZE;

/// How a GPU fills its warps. It never changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheduler {
    /// Plain calls if the build prefers them, or else lockstep or the interpreter, whichever is
    /// faster as the batch goes on.
    Auto,
    /// Runs as `Lockstep`, which has replaced it.
    Single,
    /// The jobs of a warp wait for each other. Best when they take similar paths.
    Lockstep,
    /// Jobs move between warps, to join others that are at the same place. The program must have been
    /// built with this engine.
    Pool,
    /// Each job runs to its end as ordinary calls, and the hardware keeps a warp's jobs together.
    /// Best for simulations. The program must have been built with this engine.
    Calls,
    /// Every lane interprets its own job's bytecode. Best for large programs on unrelated inputs.
    Interpreter,
}

impl Scheduler {
    pub const ALL: &[Self] = &[
        Self::Auto,
        Self::Single,
        Self::Lockstep,
        Self::Pool,
        Self::Calls,
        Self::Interpreter,
    ];

    /// The form of the program that it runs, unless that is left open.
    pub(crate) fn engine(self) -> Option<Engine> {
        match self {
            Self::Auto => None,
            Self::Single | Self::Lockstep | Self::Pool => Some(Engine::Segments),
            Self::Calls => Some(Engine::Calls),
            Self::Interpreter => Some(Engine::Interpreter),
        }
    }
}

impl fmt::Display for Scheduler {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Auto => "auto",
            Self::Single => "single",
            Self::Lockstep => "lockstep",
            Self::Pool => "pool",
            Self::Calls => "calls",
            Self::Interpreter => "interpreter",
        })
    }
}

/// A scheduler with its parameters.
///
/// It is written as the scheduler and what differs from the default:
/// `lockstep,contexts=50%,window=96K`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gear {
    pub(crate) scheduler: Scheduler,
    /// The contexts are split into this many groups, which run one after another. Fewer contexts at
    /// once hide less latency, but their memory fits the cache better.
    pub(crate) groups: usize,
    /// How many lanes of a warp work at once, where each keeps its context.
    pub(crate) lanes: u32,
    /// Whether lockstep keeps all the warps of a multiprocessor together, which then share the
    /// fetching of code.
    pub(crate) syncs_block: bool,
    /// The bytes that a context gets, unless its jobs have asked for more.
    pub(crate) window: usize,
}

impl Gear {
    pub(crate) const MOST_GROUPS: usize = 4;
    pub(crate) const DEFAULT_WINDOW: usize = 384 << 10;

    pub(crate) fn of(scheduler: Scheduler) -> Self {
        Self {
            scheduler: match scheduler {
                Scheduler::Auto => Scheduler::Lockstep,
                named => named,
            },
            groups: 1,
            lanes: WARP,
            syncs_block: false,
            window: Self::DEFAULT_WINDOW,
        }
    }

    /// The scheduler, which is never `Auto`.
    pub fn scheduler(self) -> Scheduler {
        self.scheduler
    }

    /// The lanes that rest, for each turn that a warp's lanes take.
    pub(crate) fn resting_lanes(self) -> impl Iterator<Item = u32> + Clone {
        let working = u32::MAX >> (WARP - self.lanes);
        (0..WARP / self.lanes).map(move |turn| !(working << (turn * self.lanes)))
    }
}

impl fmt::Display for Gear {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.scheduler)?;
        if self.syncs_block {
            write!(formatter, ",sync=block")?;
        }
        if self.groups != 1 {
            write!(formatter, ",contexts={}%", 100 / self.groups)?;
        }
        if self.lanes != WARP {
            write!(formatter, ",lanes={}", self.lanes)?;
        }
        if self.window != Self::DEFAULT_WINDOW {
            write!(formatter, ",window={}K", self.window >> 10)?;
        }
        Ok(())
    }
}

impl FromStr for Gear {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.split(',');
        let name = parts.next().unwrap_or_default();
        let mut named = Scheduler::ALL
            .iter()
            .filter(|&&known| known != Scheduler::Auto);
        let scheduler = named.find(|known| known.to_string() == name);
        let mut gear =
            Self::of(*scheduler.ok_or("a gear starts with calls, interpreter, lockstep or pool")?);
        for part in parts {
            match part.split_once('=').unwrap_or_default() {
                ("contexts" | "lanes", _) if gear.scheduler == Scheduler::Calls => {
                    return Err("the gear `calls` takes only a window");
                }
                ("contexts", "100%") => gear.groups = 1,
                ("contexts", "50%") => gear.groups = 2,
                ("contexts", "25%") => gear.groups = 4,
                ("contexts", _) => return Err("the contexts are 100%, 50% or 25%"),
                ("lanes", "32") => gear.lanes = 32,
                ("lanes", _) if gear.scheduler == Scheduler::Pool => {
                    return Err("the pool fills all the lanes that it can; leave `lanes` out");
                }
                ("lanes", "16") => gear.lanes = 16,
                ("lanes", _) => return Err("the lanes are 32 or 16"),
                ("sync", _) if gear.scheduler != Scheduler::Lockstep => {
                    return Err("only `lockstep` takes `sync`");
                }
                ("sync", "warp") => gear.syncs_block = false,
                ("sync", "block") => gear.syncs_block = true,
                ("sync", _) => return Err("`sync` is warp or block"),
                ("window", size) => {
                    let kilobytes = size.strip_suffix('K').and_then(|size| size.parse().ok());
                    let kilobytes = kilobytes.filter(|size: &usize| (1..=1 << 20).contains(size));
                    gear.window = kilobytes.ok_or("a window is between 1K and 1048576K")? << 10;
                }
                _ => {
                    return Err(
                        "write a gear as in lockstep,sync=block,contexts=50%,lanes=16,window=96K",
                    );
                }
            }
        }
        Ok(gear)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gear_reads_as_it_is_written() {
        for text in [
            "pool",
            "single,lanes=16",
            "lockstep,contexts=25%,lanes=16,window=96K",
        ] {
            assert_eq!(text.parse::<Gear>().unwrap().to_string(), text);
        }
        for text in [
            "",
            "auto",
            "pool,lanes=16",
            "pool,",
            "single,window=0K",
            "single,contexts=3",
        ] {
            assert!(text.parse::<Gear>().is_err(), "{text}");
        }
    }

    #[test]
    fn every_lane_gets_one_turn() {
        let turns = |text: &str| Vec::from_iter(text.parse::<Gear>().unwrap().resting_lanes());
        assert_eq!(turns("lockstep"), [0]);
        assert_eq!(turns("lockstep,lanes=16"), [0xffff_0000, 0xffff]);
    }
}
