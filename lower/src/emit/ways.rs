//! Prints a function's meetings and the ways to them, which only a GPU compiles.

use super::FunctionPrinter;
use crate::ir::BlockId;
use crate::liveness::{Liveness, VariableSet};
use crate::meetings::{Goal, Meetings, Onward};
use std::collections::BTreeSet;
use std::fmt::Write;

impl FunctionPrinter<'_> {
    /// On the way to a meeting, a lane forgets the variables that only others need there. A compiler
    /// would otherwise keep their old values alive through all the code before it.
    pub(super) fn print_meetings(&mut self, liveness: &Liveness) {
        let Meetings { meetings, detours } = &self.meetings;
        let needed = |goals: &mut dyn Iterator<Item = Goal>| {
            let mut all = VariableSet::new();
            goals
                .flatten()
                .for_each(|goal| all.union_with(&liveness.live_in[goal]));
            all
        };
        let way_to = |index: usize, kept: VariableSet| {
            let meeting = &meetings[index];
            let mut goals = meeting.others.iter().copied().chain([Some(meeting.block)]);
            let forgotten = needed(&mut goals);
            let forgotten = forgotten.difference(&kept);
            let text: String = forgotten
                .map(|variable| format!("hal_forget(v{variable}); "))
                .collect();
            format!("{text}goto f{}_meeting{index};", self.function)
        };
        let mut text = String::from("#if HAL_LANES_MEET\n");
        let ways: BTreeSet<_> = detours
            .iter()
            .map(|(&(_, goal), &index)| (index, goal))
            .collect();
        for (index, goal) in ways {
            let aim = goal.map_or_else(String::new, |goal| format!("hal_aim({goal}); "));
            let way = way_to(index, needed(&mut [goal].into_iter()));
            line!(text, "{}: {aim}{way}", self.way(index, goal));
        }
        for (index, meeting) in meetings.iter().enumerate() {
            let (block, label) = (meeting.block, self.label(meeting.block));
            line!(text, "f{}_meeting{index}: hal_meet();", self.function);
            let onward = match meeting.onward {
                _ if meeting.others.is_empty() => {
                    line!(text, "    goto {label};");
                    continue;
                }
                Onward::Meeting(next) => way_to(next, needed(&mut meeting.others.iter().copied())),
                Onward::Goal(Some(goal)) => format!("goto {};", self.label(goal)),
                Onward::Goal(None) => "goto yield;".to_owned(),
            };
            line!(text, "    if (hal_aims_at({block})) goto {label}; {onward}");
        }
        line!(self.text, "{text}#endif");
    }

    fn way(&self, meeting: usize, goal: Goal) -> String {
        let goal = goal.map_or_else(|| "out".to_owned(), |goal| goal.to_string());
        format!("f{}_meeting{meeting}_for_{goal}", self.function)
    }

    pub(super) fn detour(&self, block: BlockId, goal: Goal) -> Option<String> {
        let meeting = self.meetings.detours.get(&(block, goal))?;
        Some(self.way(*meeting, goal))
    }

    /// The label that a jump goes to.
    pub(super) fn edge(&self, block: BlockId, target: BlockId) -> String {
        match self.detour(block, Some(target)) {
            Some(detour) => format!("hal_via({detour}, {})", self.label(target)),
            None => self.label(target),
        }
    }
}
