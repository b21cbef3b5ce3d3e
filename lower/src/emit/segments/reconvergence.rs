//! Prints a function's reconvergence points and the edges into them. Only a GPU compiles these.

use super::block_label;
use crate::ir::{BlockId, FunctionId, ReconvergenceId, VariableId};
use crate::passes::segments::reconvergence::{Onward, Plan, Target};

pub(super) struct PlanPrinter<'a> {
    pub function: FunctionId,
    pub plan: &'a Plan,
}

impl PlanPrinter<'_> {
    pub(super) fn print(&self, text: &mut String) {
        if self.plan.points.is_empty() {
            return;
        }
        line!(text, "#if HAL_RECONVERGES");
        for (&(id, target), zeroed) in &self.plan.arrivals {
            let set = target.map_or_else(String::new, |block| format!("hal_set_target({block}); "));
            let (label, jump) = (self.arrival_label(id, target), self.jump(id, zeroed));
            line!(text, "{label}: {set}{jump}");
        }
        for (id, point) in self.plan.points.iter_enumerated() {
            let (block, label) = (point.block, block_label(self.function, point.block));
            line!(text, "{}: hal_reconverge();", self.point_label(id));
            if point.others.is_empty() {
                line!(text, "    goto {label};");
                continue;
            }
            let onward = match point.onward {
                Onward::Point(next) => self.jump(next, &point.zeroed),
                Onward::Target(Some(next)) => format!("goto {};", block_label(self.function, next)),
                Onward::Target(None) => "goto yield;".to_owned(),
            };
            line!(
                text,
                "    if (hal_has_target({block})) goto {label}; {onward}"
            );
        }
        line!(text, "#endif");
    }

    /// The label that a jump from `block` to `target` names.
    pub(super) fn edge(&self, block: BlockId, target: BlockId) -> String {
        let direct = block_label(self.function, target);
        match self.redirection(block, Some(target)) {
            Some(redirection) => format!("hal_via({redirection}, {direct})"),
            None => direct,
        }
    }

    /// The label that a GPU goes to in place of the target, if the edge is redirected.
    pub(super) fn redirection(&self, block: BlockId, target: Target) -> Option<String> {
        let id = self.plan.redirected.get(&(block, target))?;
        Some(self.arrival_label(*id, target))
    }

    fn jump(&self, id: ReconvergenceId, zeroed: &[VariableId]) -> String {
        let zeroing: String = zeroed
            .iter()
            .map(|variable| format!("hal_forget(v{variable}); "))
            .collect();
        format!("{zeroing}goto {};", self.point_label(id))
    }

    fn point_label(&self, id: ReconvergenceId) -> String {
        format!("f{}_reconverge{id}", self.function)
    }

    fn arrival_label(&self, id: ReconvergenceId, target: Target) -> String {
        let target = target.map_or_else(|| "exit".to_owned(), |block| block.to_string());
        format!("{}_for_{target}", self.point_label(id))
    }
}
