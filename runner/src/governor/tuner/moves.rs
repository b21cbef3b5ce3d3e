//! The moves from one gear to its neighbours, and what it takes to make each.

use super::trial::Price;
use super::{Conditions, WARP};
use crate::Scheduler;
use crate::governor::Gear;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    Sync,
    Scheduler,
    FewerContexts,
    MoreContexts,
    Lanes,
    Window,
}

impl Move {
    pub(super) const ALL: &[Self] = &[
        Self::Scheduler,
        Self::Sync,
        Self::FewerContexts,
        Self::MoreContexts,
        Self::Lanes,
        Self::Window,
    ];

    pub(super) fn reverse(self) -> Self {
        match self {
            Self::FewerContexts => Self::MoreContexts,
            Self::MoreContexts => Self::FewerContexts,
            other => other,
        }
    }

    /// Where the move leads from a gear, if it can be made.
    pub(super) fn make(
        self,
        mut gear: Gear,
        rival: Option<Scheduler>,
        conditions: Conditions,
    ) -> Option<(Gear, Price)> {
        let mut price = Price::Launch;
        match self {
            Self::Scheduler => {
                (gear.scheduler, price) = match gear.scheduler {
                    Scheduler::Lockstep => (rival?, Price::ToRival),
                    _ => (Scheduler::Lockstep, Price::Restart),
                };
                (gear.groups, gear.lanes) = (1, WARP);
                gear.syncs_block = price == Price::Restart && conditions.may_sync_block;
            }
            // Leaving costs nothing, but coming back after a lost trial is a restart.
            Self::Sync if gear.scheduler == Scheduler::Lockstep && conditions.may_sync_block => {
                (gear.groups, gear.lanes, gear.syncs_block) = (1, WARP, !gear.syncs_block);
                price = Price::Restart;
            }
            // These would split a block, whose parts would then drift apart.
            Self::FewerContexts | Self::MoreContexts | Self::Lanes if gear.syncs_block => {
                return None;
            }
            Self::FewerContexts if 2 * gear.groups <= conditions.most_groups => gear.groups *= 2,
            Self::MoreContexts if gear.groups > 1 => gear.groups /= 2,
            Self::Lanes if gear.scheduler == Scheduler::Lockstep => {
                gear.lanes = WARP + WARP / 2 - gear.lanes;
            }
            Self::Window => {
                price = Price::Restart;
                gear.window = match gear.window {
                    Gear::DEFAULT_WINDOW => conditions.small_window?,
                    _ => Gear::DEFAULT_WINDOW,
                };
            }
            _ => return None,
        }
        (price != Price::Restart || conditions.may_restart).then_some((gear, price))
    }
}
