//! gcc's builtins that clang lacks, or lacks for this target.

use crate::findings::{Finding, Findings};
use crate::libc_names::stand_in;
use crate::link::{Linked, Place, Target};
use crate::report::ObstacleKind;

pub fn repair(linked: &Linked, findings: &mut Findings) {
    for (unit, scanned) in linked.linked_units() {
        for found in &scanned.facts.uses {
            let Target::Builtin(name) = linked.target(unit, found.symbol) else {
                continue;
            };
            let patch = &mut findings.patches[unit];
            if let Some(stand_in) = stand_in(name) {
                patch.replace(found.name, stand_in);
            } else if name == "__builtin_return_address" {
                // gcc too gives a null pointer for a frame that it cannot find.
                patch.prepend("static void *__hal_no_address(unsigned level) { return 0; }".into());
                patch.replace(found.name, "__hal_no_address");
                let message = "a job's calls have no return addresses, so this is a null pointer";
                let finding = Finding::at(
                    Place {
                        unit,
                        span: found.name,
                    },
                    message,
                )
                .about(name);
                findings.warn(
                    ObstacleKind::UnsupportedBuiltin,
                    finding,
                    "to identify a caller, pass it `__func__` or `__LINE__`",
                );
            }
        }
    }
}
