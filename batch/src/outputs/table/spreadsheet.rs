//! Keeps a spreadsheet from taking a cell's text for a formula, by an apostrophe before it.
//!
//! A spreadsheet may split a file at other characters than its delimiter, so each part between those
//! is guarded by itself. A part that already looks guarded gets one more apostrophe, so that the text
//! can always be recovered.

use std::borrow::Cow;

const SEPARATORS: [char; 5] = [',', ';', '\t', '\r', '\n'];
const FORMULA_SIGNS: [char; 4] = ['=', '+', '-', '@'];

pub(super) fn guarded(cell: &str) -> Cow<'_, str> {
    map_formulas(cell, |part| ["'", part])
}

pub(super) fn unguarded(cell: &str) -> Cow<'_, str> {
    if !cell.contains('\'') {
        return cell.into();
    }
    map_formulas(cell, |part| ["", part.strip_prefix('\'').unwrap_or(part)])
}

fn map_formulas(cell: &str, change: fn(&str) -> [&str; 2]) -> Cow<'_, str> {
    let parts = cell.split_inclusive(SEPARATORS);
    if !parts.clone().any(is_formula) {
        return cell.into();
    }
    let changed = parts.flat_map(|part| {
        if is_formula(part) {
            change(part)
        } else {
            ["", part]
        }
    });
    changed.collect::<String>().into()
}

fn is_formula(part: &str) -> bool {
    let part = part.trim_start_matches(['\'', '"', ' ']);
    part.starts_with(FORMULA_SIGNS)
        && part
            .trim_end_matches(SEPARATORS)
            .trim()
            .parse::<f64>()
            .is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_numbers_are_not() {
        for (cell, expected) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("-2+3", "'-2+3"),
            ("a;=B1\n+c", "a;'=B1\n'+c"),
            ("'=1", "''=1"),
            ("-1.5e-3,+2;-inf", "-1.5e-3,+2;-inf"),
            ("it's a=b", "it's a=b"),
        ] {
            assert_eq!(guarded(cell), expected);
        }
    }

    #[test]
    fn every_short_text_is_recovered() {
        let letters = ["", "'", "=", "-", "1", ";", " ", "\""];
        for code in 0..1 << 15 {
            let cell: String = (0..5)
                .map(|place| letters[code >> (3 * place) & 7])
                .collect();
            assert_eq!(unguarded(&guarded(&cell)), cell);
        }
    }
}
