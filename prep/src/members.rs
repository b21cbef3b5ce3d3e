//! Decides which units belong to the program.
//!
//! If the user specified the file where it starts, the files that were only found are a library, and
//! link as from an archive. Otherwise they are all the program's, apart from those that do not
//! compile and that nothing needs.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use crate::entry::Start;
use crate::facts::{Scanned, Strength, Symbol};
use crate::findings::{Finding, Findings};
use crate::link::{Place, SymbolId};
use crate::obstacles::is_broken;
use crate::report::ObstacleKind;
use crate::{Origin, Program};

pub struct Members {
    /// The indices of the units that are linked, in order.
    pub linked: Vec<usize>,
    /// One for each unit, linked or not.
    pub priorities: Vec<Priority>,
}

/// Which unit's definition counts when several are equally strong, lowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It has a `main` or a harness that is not this program's.
    OtherProgram,
    /// It does not compile.
    Broken,
    Library,
    Found,
    Named,
}

/// How good a definition is. Any of the program's own is better than another program's.
type Rank = (bool, Strength, Priority);

impl Members {
    pub fn choose(units: &[Scanned], start: &Start, program: &Program) -> Self {
        let listed = 0..program.units.len();
        let priority = |unit: usize| {
            let is_named = program.units.get(unit).is_none_or(|unit| unit.is_named());
            if program.main == Some(unit) {
                Priority::Named
            } else if start.others.contains(&unit) {
                Priority::OtherProgram
            } else if is_named {
                Priority::Named
            } else if is_broken(&units[unit]) {
                Priority::Broken
            } else if program.units[unit].origin == Origin::Library {
                Priority::Library
            } else {
                Priority::Found
            }
        };
        let priorities: Vec<Priority> = (0..units.len()).map(priority).collect();

        // A constructor runs although nothing refers to it.
        let has_kept_symbol = |unit: usize| {
            let mut symbols = units[unit].facts.symbols.iter();
            symbols.any(|symbol| symbol.is_kept && symbol.definition.is_some())
        };
        let is_root = |&unit: &usize| match (program.main, priorities[unit]) {
            (Some(chosen), _) => unit == chosen,
            (None, Priority::Named) => true,
            (None, Priority::Found) if has_kept_symbol(unit) => true,
            _ => start.candidates.is_empty() || start.candidates.iter().any(|id| id.unit == unit),
        };
        let roots = listed.clone().filter(is_root);
        let roots = roots.chain(start.driver.map(|id| id.unit)).collect();
        let mut linked = with_what_they_need(roots, units, &priorities, program);
        if !start.is_named && program.main.is_none() {
            linked.extend(listed.filter(|&unit| priorities[unit] == Priority::Found));
        }
        linked.sort_unstable();
        linked.dedup();
        Self { linked, priorities }
    }

    /// Warns where a definition was taken from one file, and another file's was just as good.
    pub fn warn_of_choices(&self, units: &[Scanned], program: &Program, findings: &mut Findings) {
        let mut definitions: HashMap<&str, Vec<SymbolId>> = HashMap::new();
        for unit in 0..program.units.len() {
            for (id, symbol) in externals(units, unit) {
                if strength(symbol) == Some(Strength::Strong) {
                    definitions.entry(&symbol.link_name).or_default().push(id);
                }
            }
        }
        let is_linked = |id: &SymbolId| self.linked.binary_search(&id.unit).is_ok();
        // A file that does not compile may well be the one that was meant.
        let claim = |id: &SymbolId| match self.priorities[id.unit] {
            Priority::Broken => Priority::Found,
            priority => priority,
        };
        let path = |id: &SymbolId| &program.units[id.unit].path;

        let mut seen = HashSet::new();
        let mut by_files: BTreeMap<Vec<usize>, Vec<Vec<SymbolId>>> = BTreeMap::new();
        for (_, symbol) in self.linked.iter().flat_map(|&unit| externals(units, unit)) {
            let name = symbol.link_name.as_str();
            if symbol.definition.is_none()
                && seen.insert(name)
                && let Some(all) = definitions.get(name)
                && let Some(taken) = all
                    .iter()
                    .filter(|id| is_linked(id))
                    .max_by_key(|id| claim(id))
                && program.main != Some(taken.unit)
            {
                let is_as_good = |id: &&SymbolId| !is_linked(id) && claim(id) >= claim(taken);
                let choice = [taken].into_iter().chain(all.iter().filter(is_as_good));
                let choice: Vec<SymbolId> = choice.copied().collect();
                if choice.len() > 1 {
                    let files = choice.iter().map(|id| id.unit).collect();
                    by_files.entry(files).or_default().push(choice);
                }
            }
        }
        for choices in by_files.values() {
            let (taken, others) = (&choices[0][0], &choices[0][1..]);
            let name = units[taken.unit].facts.symbols[taken.index].display_name();
            let subject = match choices.len() - 1 {
                0 => format!("`{name}` is"),
                more => format!("`{name}` and {more} more are"),
            };
            let others_files = others.iter().map(|id| path(id).display().to_string());
            let message = format!(
                "{subject} taken from {}, but also defined in {}",
                path(taken).display(),
                others_files.collect::<Vec<_>>().join(", ")
            );
            let place = |&id: &SymbolId| Place::of_definition(units, id);
            let finding = Finding::at(place(taken), message)
                .about(name)
                .see(others.iter().map(place), "this one is not used");
            let hint = "specify the file that is meant among the sources, \
                        or leave the others out with --exclude";
            findings.warn(ObstacleKind::DuplicateSymbol, finding, hint);
        }
    }
}

/// The symbols of a unit that other units can see.
pub fn externals<'a>(
    units: &'a [Scanned],
    unit: usize,
) -> impl Iterator<Item = (SymbolId, &'a Symbol)> {
    let symbols = units[unit].facts.symbols.iter().enumerate();
    symbols
        .filter(|(_, symbol)| symbol.is_external)
        .map(move |(index, symbol)| (SymbolId { unit, index }, symbol))
}

fn strength(symbol: &Symbol) -> Option<Strength> {
    let definition = symbol.definition.as_ref();
    definition.map(|definition| definition.strength)
}

/// The `roots`, and the units that a linker would take for them from an archive of the rest.
fn with_what_they_need(
    roots: Vec<usize>,
    units: &[Scanned],
    priorities: &[Priority],
    program: &Program,
) -> Vec<usize> {
    let rank = |id: SymbolId, symbol: &Symbol| -> Option<Rank> {
        let priority = priorities[id.unit];
        let strength = strength(symbol).filter(|&found| found >= Strength::Weak)?;
        Some((priority != Priority::OtherProgram, strength, priority))
    };
    let mut providers: HashMap<&str, (Rank, usize)> = HashMap::new();
    for (id, symbol) in (0..program.units.len()).flat_map(|unit| externals(units, unit)) {
        let name = symbol.link_name.as_str();
        // Another program's own `malloc` or `getline` is no part of this one.
        let is_private = priorities[id.unit] == Priority::OtherProgram
            && (symbol.is_weak || program.libc.symbols.contains_key(name));
        if let Some(rank) = rank(id, symbol).filter(|_| !is_private) {
            let best = providers.entry(name).or_insert((rank, id.unit));
            if rank > best.0 {
                *best = (rank, id.unit);
            }
        }
    }

    let mut members = Vec::new();
    let mut defined: HashMap<&str, Option<Rank>> = HashMap::new();
    let mut wanted: VecDeque<&Symbol> = VecDeque::new();
    let mut added = roots;
    while !added.is_empty() {
        for (id, symbol) in added.iter().flat_map(|&unit| externals(units, unit)) {
            let best = defined.entry(&symbol.link_name).or_default();
            *best = rank(id, symbol).max(*best);
            wanted.push_back(symbol);
        }
        members.append(&mut added);
        // As with ld, a tentative definition still pulls in the member that initialises it.
        added.extend(
            std::iter::from_fn(|| wanted.pop_front()).find_map(|symbol| {
                let name = symbol.link_name.as_str();
                let &(offered, unit) = providers.get(name)?;
                let is_weak =
                    symbol.is_weak || matches!(defined[name], Some((_, Strength::Weak, _)));
                // An archive is not searched for a weak symbol, but a folder is an archive only with
                // `--main`.
                let serves_weak = match priorities[unit] {
                    Priority::Named => true,
                    Priority::Found => program.main.is_none(),
                    Priority::Library | Priority::Broken | Priority::OtherProgram => false,
                };
                (defined[name] < Some(offered) && (!is_weak || serves_weak)).then_some(unit)
            }),
        );
    }
    members
}
