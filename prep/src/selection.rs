//! Scans the units that the program may need. In a library's tree that is a small part of them.

use crate::clang::Library;
use crate::entry::Start;
use crate::facts::{Scanned, Strength};
use crate::members::{Members, externals};
use crate::outline::{Occurrence, Outline, outline};
use crate::{Error, HARNESS, Program, Unit, scan};

/// The attributes that give a definition an effect although nothing refers to it.
const KEEPING_ATTRIBUTES: &str =
    "constructor __constructor__ destructor __destructor__ used __used__";

/// The program's units and then the harness's driver, of which those not scanned are empty.
pub fn select<'a>(
    library: &Library,
    program: &Program<'a>,
) -> Result<(Vec<Scanned<'a>>, Start, Members), Error> {
    let inputs: Vec<&Unit> = program.units.iter().chain(program.harness_driver).collect();
    let mut units: Vec<Scanned> = inputs.iter().map(|_| Scanned::empty()).collect();
    let mut outlines: Vec<Option<Outline>> = vec![None; inputs.len()];
    let is_first = |&unit: &usize| {
        inputs[unit].is_named() || program.main == Some(unit) || unit >= program.units.len()
    };
    let (mut next, mut waiting): (Vec<usize>, Vec<usize>) = (0..inputs.len()).partition(is_first);
    loop {
        let batch: Vec<&Unit> = next.iter().map(|&unit| inputs[unit]).collect();
        let begun = inputs.len() - waiting.len();
        let on_scanned = || (program.on_scanned)(begun);
        let scanned = scan::scan_all(library, &batch, program.clang_flags, &on_scanned)?;
        for (&unit, scanned) in next.iter().zip(scanned) {
            units[unit] = scanned;
        }
        let start = Start::choose(&units, program);
        let members = Members::choose(&units, &start, program);

        let wanted = wanted(&units, &start, &members, program);
        (next, waiting) = waiting.into_iter().partition(|&unit| {
            !start.is_named || {
                let outline = outlines[unit].get_or_insert_with(|| outline(&inputs[unit].text));
                let mut wanted = wanted.iter();
                wanted.any(|(name, least)| outline.get(name).is_some_and(|found| found >= least))
            }
        });
        if next.is_empty() {
            return Ok((units, start, members));
        }
    }
}

/// The words that make a unit worth scanning, each with the least occurrence that counts.
fn wanted<'a>(
    units: &'a [Scanned],
    start: &Start,
    members: &Members,
    program: &Program,
) -> Vec<(&'a [u8], Occurrence)> {
    let symbols = members
        .linked
        .iter()
        .flat_map(|&unit| externals(units, unit));
    let symbols = symbols.filter_map(|(_, symbol)| {
        let name = symbol.link_name.as_str();
        let least = match symbol.definition.as_ref().map(|found| found.strength) {
            // The start is known, so other programs' do not matter.
            _ if name == "main" || name == HARNESS && start.driver.is_some() => return None,
            Some(Strength::Strong) => return None,
            Some(_) => Occurrence::Other,
            None => Occurrence::PerFile,
        };
        Some((name.as_bytes(), least))
    });
    let attributes = KEEPING_ATTRIBUTES
        .split(' ')
        .filter(|_| program.main.is_none());
    let attributes = attributes.map(|name| (name.as_bytes(), Occurrence::PerFile));
    let mut wanted: Vec<_> = symbols.chain(attributes).collect();
    wanted.sort_unstable();
    wanted.dedup();
    wanted
}
