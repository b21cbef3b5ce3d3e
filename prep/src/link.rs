//! Does what a linker would: finds the definition of each symbol.

use std::collections::BTreeMap;

use crate::Libc;
use crate::facts::{Definition, Function, Scanned, Strength, Symbol};
use crate::libc_names::stand_in;
use crate::members::{Members, Priority};
use crate::tokens::Span;

/// The units of a program, with their symbols resolved.
pub struct Linked<'a> {
    pub units: &'a [Scanned<'a>],
    members: Members,
    /// The definitions of each external name, the one that counts first.
    pub definitions: BTreeMap<&'a str, Vec<SymbolId>>,
    pub libc: &'a Libc,
    targets: Vec<Vec<Target<'a>>>,
}

/// A symbol as one unit sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId {
    pub unit: usize,
    pub index: usize,
}

/// A span of one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub unit: usize,
    pub span: Span,
}

impl Place {
    /// The name in a symbol's definition.
    pub fn of_definition(units: &[Scanned], id: SymbolId) -> Self {
        let definition = units[id.unit].facts.symbols[id.index].definition.as_ref();
        Self {
            unit: id.unit,
            span: definition.map(|found| found.name).unwrap_or_default(),
        }
    }
}

/// What a use of a symbol reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target<'a> {
    Program(SymbolId),
    Libc(&'a str),
    /// Something that the compiler or `lower` expands in place.
    Builtin(&'a str),
    Missing,
}

impl<'a> Linked<'a> {
    pub fn new(units: &'a [Scanned<'a>], members: Members, libc: &'a Libc) -> Self {
        let mut linked = Self {
            units,
            members,
            definitions: BTreeMap::new(),
            libc,
            targets: Vec::new(),
        };
        let mut definitions: BTreeMap<&str, Vec<SymbolId>> = BTreeMap::new();
        for (id, symbol) in linked.symbols() {
            if symbol.is_external && symbol.definition.is_some() {
                definitions.entry(&symbol.link_name).or_default().push(id);
            }
        }
        for rivals in definitions.values_mut() {
            let rank = |&id: &SymbolId| {
                let found = linked.definition(id)?;
                // Of tentative definitions the largest counts, wherever it is.
                let priority = (found.strength == Strength::Strong).then(|| linked.priority(id));
                Some((found.strength, priority, found.size))
            };
            rivals.sort_by_key(|id| std::cmp::Reverse(rank(id)));
        }
        linked.definitions = definitions;
        let resolve_unit = |(unit, scanned): (usize, &Scanned)| {
            (0..scanned.facts.symbols.len())
                .map(|index| linked.resolve(SymbolId { unit, index }))
                .collect()
        };
        linked.targets = units.iter().enumerate().map(resolve_unit).collect();
        linked
    }

    pub fn linked_units(&self) -> impl Iterator<Item = (usize, &'a Scanned<'a>)> {
        self.members
            .linked
            .iter()
            .map(|&unit| (unit, &self.units[unit]))
    }

    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &'a Symbol)> {
        self.linked_units().flat_map(|(unit, scanned)| {
            let symbols = scanned.facts.symbols.iter().enumerate();
            symbols.map(move |(index, symbol)| (SymbolId { unit, index }, symbol))
        })
    }

    pub fn symbol(&self, id: SymbolId) -> &'a Symbol {
        &self.units[id.unit].facts.symbols[id.index]
    }

    pub fn definition(&self, id: SymbolId) -> Option<&'a Definition> {
        self.symbol(id).definition.as_ref()
    }

    pub fn body(&self, id: SymbolId) -> Option<&'a Function> {
        Some(&self.units[id.unit].facts.functions[self.definition(id)?.body?])
    }

    /// The name in a symbol's definition.
    pub fn place(&self, id: SymbolId) -> Place {
        Place::of_definition(self.units, id)
    }

    pub fn priority(&self, id: SymbolId) -> Priority {
        self.members.priorities[id.unit]
    }

    pub fn is_in_library(&self, unit: usize) -> bool {
        self.members.priorities[unit] == Priority::Library
    }

    pub fn target(&self, unit: usize, symbol: usize) -> Target<'a> {
        self.targets[unit][symbol]
    }

    pub fn name(&self, target: Target<'a>) -> &'a str {
        match target {
            Target::Program(id) => self.symbol(id).display_name(),
            Target::Libc(name) | Target::Builtin(name) => name,
            Target::Missing => "?",
        }
    }

    fn resolve(&self, id: SymbolId) -> Target<'a> {
        let symbol = self.symbol(id);
        let name = symbol.link_name.as_str();
        let bare = name.strip_prefix("__builtin_").unwrap_or(name);
        let in_libc = self.libc.symbols.contains_key(bare);
        // The libc's headers have inline versions of some functions, under this prefix.
        if let Some(standard) = name.strip_prefix("__hal_")
            && symbol.is_from_header
            && self.libc.symbols.contains_key(standard)
        {
            return Target::Libc(standard);
        }
        if !symbol.is_external {
            return if symbol.definition.is_some() {
                Target::Program(id)
            } else {
                Target::Missing
            };
        }
        let winner = self.definitions.get(name).map(|rivals| rivals[0]);
        let is_emitted = |&id: &SymbolId| {
            self.definition(id)
                .is_some_and(|found| found.strength >= Strength::Weak)
        };
        // One file may have a variable `round`, while another calls the libc's function.
        let is_same_kind = |&id: &SymbolId| self.symbol(id).is_function == symbol.is_function;
        match winner.filter(|winner| is_emitted(winner) && is_same_kind(winner) || !in_libc) {
            Some(winner) => Target::Program(winner),
            None if stand_in(name).is_some() || name.starts_with("__hal_") => Target::Builtin(name),
            None if in_libc || SETJMP.contains(&name) => Target::Libc(bare),
            None if symbol.is_builtin => Target::Builtin(name),
            None => Target::Missing,
        }
    }
}

/// The names of `setjmp`, which `lower` expands in the caller.
pub const SETJMP: &[&str] = &["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"];

/// The external definition of a function in a unit.
pub fn defined_function(units: &[Scanned], unit: usize, name: &str) -> Option<SymbolId> {
    let index = units[unit].facts.symbols.iter().position(|symbol| {
        symbol.link_name == name
            && symbol.is_external
            && symbol.is_function
            && symbol.definition.is_some()
    })?;
    Some(SymbolId { unit, index })
}
