//! Decides where the program starts. What the user names comes before what a folder holds.

use crate::facts::Scanned;
use crate::findings::{Finding, Findings};
use crate::link::{Place, SymbolId, defined_function};
use crate::report::{EntryPoint, ObstacleKind};
use crate::{HARNESS, Program};

/// The definitions at which the program may start.
pub struct Start {
    /// A program needs exactly one.
    pub candidates: Vec<SymbolId>,
    /// The `main` of the driver, if the candidates are libFuzzer harnesses.
    pub driver: Option<SymbolId>,
    /// Whether the candidates are in files that the user specified.
    pub is_named: bool,
    /// The units of other programs: they have a start of their own, which was passed over.
    pub others: Vec<usize>,
}

impl Start {
    /// A unit after those of the `program` is the driver for libFuzzer harnesses.
    pub fn choose(units: &[Scanned], program: &Program) -> Self {
        let listed = program.units.len();
        let driver = (listed..units.len()).find_map(|unit| defined_function(units, unit, "main"));
        let mains = definitions(units, program, "main");
        let mut harnesses = definitions(units, program, HARNESS);
        harnesses.retain(|_| driver.is_some());

        let is_named = |id: &SymbolId| match program.main {
            Some(chosen) => id.unit == chosen,
            None => program.units[id.unit].is_named(),
        };
        let has_named = mains.iter().chain(&harnesses).any(is_named);
        let is_eligible = |id: &SymbolId| is_named(id) || !has_named && program.main.is_none();
        let is_harness = !mains.iter().any(is_eligible) && harnesses.iter().any(is_eligible);
        let harnesses = if is_harness { harnesses } else { Vec::new() };
        let (candidates, others): (Vec<_>, Vec<_>) =
            mains.into_iter().chain(harnesses).partition(is_eligible);
        Self {
            candidates,
            driver: driver.filter(|_| is_harness),
            is_named: has_named,
            others: others.iter().map(|id| id.unit).collect(),
        }
    }

    /// Reports the start, or why there is none, and returns the program's `main`.
    pub fn report(
        &self,
        units: &[Scanned],
        members: &[usize],
        program: &Program,
        findings: &mut Findings,
    ) -> Option<SymbolId> {
        let place = |&id: &SymbolId| Place::of_definition(units, id);
        match &self.candidates[..] {
            [start] if self.driver.is_some() => {
                findings.report.entry =
                    Some(EntryPoint::FuzzerHarness(findings.site(place(start))));
                return self.driver;
            }
            [start] => {
                findings.report.entry = Some(EntryPoint::Main(findings.site(place(start))));
                self.warn_of_idle_harness(*start, units, members, program, findings);
                return Some(*start);
            }
            // An error can hide a definition, and is the thing to fix first.
            [] if members.iter().any(|&unit| !units[unit].errors.is_empty()) => {}
            [] => {
                let subject = if program.main.is_some() {
                    "the file given as --main"
                } else {
                    "the program"
                };
                let others = definitions(units, program, "main");
                let finding = Finding::at(None, format!("{subject} has no `main`"))
                    .see(others.iter().map(place), "there is one here");
                let hint = format!(
                    "specify the source that defines `main`, or a libFuzzer harness's `{HARNESS}`"
                );
                findings.error(ObstacleKind::NoMain, finding, hint);
            }
            [first, others @ ..] => {
                let name = self.driver.map_or("main", |_| HARNESS);
                let message = format!("{} sources define `{name}`", self.candidates.len());
                let finding = Finding::at(place(first), message)
                    .about(name)
                    .see(others.iter().map(place), "and here");
                let hint = "choose the program with --main FILE";
                findings.error(ObstacleKind::SeveralMains, finding, hint);
            }
        }
        None
    }

    /// A harness that has the same claim as `main`, and that nothing calls, may be what was meant.
    fn warn_of_idle_harness(
        &self,
        main: SymbolId,
        units: &[Scanned],
        members: &[usize],
        program: &Program,
        findings: &mut Findings,
    ) {
        let is_called = members.iter().any(|&unit| {
            let facts = &units[unit].facts;
            let mut used = facts.uses.iter().map(|found| &facts.symbols[found.symbol]);
            used.any(|symbol| symbol.link_name == HARNESS)
        });
        let mut harnesses = definitions(units, program, HARNESS);
        harnesses.retain(|id| match program.main {
            Some(chosen) => id.unit == chosen,
            None => !self.is_named || program.units[id.unit].is_named(),
        });
        if is_called || harnesses.is_empty() {
            return;
        }
        let message = "the program starts at this `main`, and never calls its libFuzzer harness";
        let places = harnesses.iter().map(|&id| Place::of_definition(units, id));
        let finding = Finding::at(Place::of_definition(units, main), message)
            .about(HARNESS)
            .see(places, "the harness");
        let hint = "to run the harness, give its file to --main; \
                    if that file has a `main` too, rename that with -Dmain=unused_main";
        findings.warn(ObstacleKind::SeveralMains, finding, hint);
    }
}

fn definitions(units: &[Scanned], program: &Program, name: &str) -> Vec<SymbolId> {
    let listed = 0..program.units.len();
    listed
        .filter_map(|unit| defined_function(units, unit, name))
        .collect()
}
