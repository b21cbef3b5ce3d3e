//! The functions whose results can differ from glibc's, as `differences.txt` lists them.

/// How a function of the library differs from glibc's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    pub kind: DifferenceKind,
    /// What differs: one lower-case sentence with no full stop, which does not name the function.
    pub what: &'static str,
    /// What the user can do about it, in the same style.
    pub hint: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    /// The function behaves differently, which is always worth a warning.
    Behaviour,
    /// The last bits of a maths result can differ, which matters to few programs.
    LastBit,
}

/// Each function that differs from glibc's, with its difference. No name comes twice.
pub fn differences() -> impl Iterator<Item = (&'static str, Difference)> {
    let paragraphs = include_str!("../differences.txt").split("\n\n");
    let entries = paragraphs.filter(|paragraph| !paragraph.starts_with('#'));
    entries.flat_map(|entry| {
        let (names, difference) = parse(entry).expect("differences.txt follows its own format");
        names.split_whitespace().map(move |name| (name, difference))
    })
}

fn parse(entry: &'static str) -> Option<(&'static str, Difference)> {
    let (kind, rest) = entry.split_once(": ")?;
    let (names, rest) = rest.split_once("\nwhat: ")?;
    let (what, hint) = rest.trim_end().split_once("\nhint: ")?;
    let kind = match kind {
        "behaviour" => DifferenceKind::Behaviour,
        "last bit" => DifferenceKind::LastBit,
        _ => return None,
    };
    Some((names, Difference { kind, what, hint }))
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::{Provider, provider};

    #[test]
    fn lists_only_working_functions_and_each_once() {
        let mut kinds = HashMap::new();
        for (name, Difference { kind, what, hint }) in differences() {
            let works = matches!(provider(name), Some(Provider::Musl | Provider::Haliotis));
            assert!(works, "the library has no working {name}");
            assert!(!what.contains('\n') && !hint.contains('\n'), "{name}");
            assert_eq!(kinds.insert(name, kind), None, "{name} comes twice");
        }
        assert_eq!(kinds["sin"], DifferenceKind::LastBit);
        assert_eq!(kinds["fesetround"], DifferenceKind::Behaviour);
        assert!(!kinds.contains_key("exp"));
    }
}
