//! Scans the units that the program may need. In a library's tree that is a small part of them.

use std::collections::HashSet;

use crate::clang::Library;
use crate::entry::Start;
use crate::facts::Scanned;
use crate::members::{Members, externals};
use crate::outline::outline;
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
    let mut outlines: Vec<Option<HashSet<&[u8]>>> = vec![None; inputs.len()];
    let is_first = |&unit: &usize| {
        inputs[unit].is_named || program.main == Some(unit) || unit >= program.units.len()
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

        let symbols = members
            .linked
            .iter()
            .flat_map(|&unit| externals(&units, unit));
        let names = symbols.map(|(_, symbol)| symbol.link_name.as_str());
        // The start is settled, so other programs' do not matter.
        let is_start = |name| name == "main" || name == HARNESS && start.driver.is_some();
        let mut wanted: HashSet<&[u8]> = names
            .filter(|&name| !is_start(name))
            .map(str::as_bytes)
            .collect();
        if program.main.is_none() {
            wanted.extend(KEEPING_ATTRIBUTES.split(' ').map(str::as_bytes));
        }
        (next, waiting) = waiting.into_iter().partition(|&unit| {
            !start.is_named
                || !outlines[unit]
                    .get_or_insert_with(|| outline(&inputs[unit].text))
                    .is_disjoint(&wanted)
        });
        if next.is_empty() {
            return Ok((units, start, members));
        }
    }
}
