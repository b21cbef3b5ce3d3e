//! Sums the counters of lines, and writes them in lcov's format.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use anyhow::{Context as _, Result};
use haliotis_bundle::Bundle;
use haliotis_bundle::coverage::{LINES_SECTION, UnitLines, line_counts};
use wasmparser::{Parser, Payload};

pub(super) struct Lines {
    units: Vec<UnitLines>,
    sums: Vec<u64>,
}

#[derive(Default)]
struct File<'a> {
    /// By name, each with its line.
    functions: BTreeMap<&'a str, (u32, u64)>,
    lines: BTreeMap<u32, u64>,
}

impl Lines {
    /// There are none if the program was built without `--coverage`.
    pub(super) fn of(bundle: &[u8]) -> Result<Option<Self>> {
        let module = Bundle::from_bytes(bundle)?.origin.module;
        let section = Parser::new(0)
            .parse_all(&module)
            .find_map(|payload| match payload {
                Ok(Payload::CustomSection(section)) if section.name() == LINES_SECTION => {
                    Some(section.data())
                }
                _ => None,
            });
        let Some(section) = section else {
            return Ok(None);
        };
        let units = serde_json::Deserializer::from_slice(section).into_iter();
        let units: Vec<UnitLines> = units
            .collect::<Result<_, _>>()
            .context("the program's table of lines is damaged")?;
        let sums = vec![0; units.iter().map(|unit| unit.counters.len()).sum()];
        Ok(Some(Self { units, sums }))
    }

    pub(super) fn add(&mut self, stream: &[u8]) {
        for (index, count) in line_counts(stream) {
            if let Some(sum) = self.sums.get_mut(index) {
                *sum += u64::from(count);
            }
        }
    }

    /// The file's text, and a summary.
    pub(super) fn report(&self) -> (String, String) {
        let (mut text, mut totals) = (String::new(), [0; 4]);
        for (name, File { functions, lines }) in self.files() {
            let _ = writeln!(text, "TN:\nSF:{}", name.replace(['\n', '\r'], "?"));
            for (name, (line, count)) in &functions {
                let _ = writeln!(text, "FN:{line},{name}\nFNDA:{count},{name}");
            }
            let called = functions.values().filter(|(_, count)| *count > 0).count();
            let _ = writeln!(text, "FNF:{}\nFNH:{called}", functions.len());
            for (line, count) in &lines {
                let _ = writeln!(text, "DA:{line},{count}");
            }
            let reached = lines.values().filter(|count| **count > 0).count();
            let _ = writeln!(text, "LF:{}\nLH:{reached}\nend_of_record", lines.len());
            let counts = [reached, lines.len(), called, functions.len()];
            totals = std::array::from_fn(|index| totals[index] + counts[index]);
        }
        let [reached, lines, called, functions] = totals;
        (
            text,
            format!("{reached} of {lines} lines, {called} of {functions} functions"),
        )
    }

    /// A line has the highest count of its unit's counters. A header's adds up over the units.
    fn files(&self) -> BTreeMap<&str, File<'_>> {
        let (mut files, mut sums) = (BTreeMap::<_, File>::new(), self.sums.iter());
        for unit in &self.units {
            let name = |file: usize| unit.files.get(file).map_or("?", String::as_str);
            let mut highest = BTreeMap::new();
            for (counter, &sum) in unit.counters.iter().zip(&mut sums) {
                for &line in &counter.lines {
                    let count = highest.entry(line).or_insert(0);
                    *count = sum.max(*count);
                }
                if let Some((function, (file, line))) = &counter.function {
                    let functions = &mut files.entry(name(*file)).or_default().functions;
                    functions.entry(function).or_insert((*line, 0)).1 += sum;
                }
            }
            for ((file, line), count) in highest {
                *files
                    .entry(name(file))
                    .or_default()
                    .lines
                    .entry(line)
                    .or_default() += count;
            }
        }
        files
    }
}
