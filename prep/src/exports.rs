//! Lists what each unit of a library defines and needs, as the index of an archive does.

use crate::clang::Library;
use crate::facts::{Strength, Symbol};
use crate::{Error, Unit, obstacles, scan};

/// The names are the linker's.
#[derive(Debug)]
pub struct Exports {
    pub defined: Vec<String>,
    pub needed: Vec<String>,
    /// The first error, if the unit does not compile.
    pub error: Option<String>,
}

pub fn list(
    library: &Library,
    units: &[&Unit],
    flags: &[String],
    on_scanned: &(dyn Fn() + Sync),
) -> Result<Vec<Exports>, Error> {
    let scanned = scan::scan_all(library, units, flags, on_scanned)?;
    let exports = (0..scanned.len()).map(|unit| {
        let external = scanned[unit]
            .facts
            .symbols
            .iter()
            .filter(|symbol| symbol.is_external);
        let is_defined = |symbol: &&Symbol| {
            (symbol.definition.as_ref()).is_some_and(|found| found.strength >= Strength::Weak)
        };
        let (defined, needed): (Vec<_>, Vec<_>) = external.partition(is_defined);
        let names = |symbols: Vec<&Symbol>| symbols.iter().map(|it| it.link_name.clone()).collect();
        let error = obstacles::first_errors(std::iter::once(unit), &scanned, &|_| None).pop();
        Exports {
            defined: names(defined),
            needed: names(needed),
            error: error.map(|(_, error)| error.message),
        }
    });
    Ok(exports.collect())
}
