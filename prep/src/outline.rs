//! Tells which names some C text may define, without parsing it. This is far quicker than a scan,
//! and works on text that does not compile.

use std::collections::HashMap;

use crate::tokens::{is_word, tokens};

/// Whether the C text seems to define a function or a variable of this name.
pub fn may_define(text: &[u8], name: &str) -> bool {
    outline(text).contains_key(name.as_bytes())
}

/// Every name that the C text may refer to, but not those that it only declares.
pub fn may_use(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let inside = words(text).filter(|&(_, is_outside)| !is_outside);
    inside
        .map(|(word, _)| word)
        .chain(outline(text).into_keys())
}

/// The words and strings outside all braces, less the names that are only declared. They include
/// the name of each definition, and its attributes.
pub type Outline<'a> = HashMap<&'a [u8], Occurrence>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Occurrence {
    /// The word is only in `inline` or `static` definitions, which a header may give to every file.
    PerFile,
    Other,
}

pub fn outline(text: &[u8]) -> Outline<'_> {
    let words = words(text).filter_map(|(word, is_outside)| is_outside.then_some(word));
    let words: Vec<&[u8]> = words.collect();

    let mut names = Outline::new();
    let mut occurrence = Occurrence::Other;
    let (mut is_extern, mut parentheses) = (false, 0_usize);
    for (index, &word) in words.iter().enumerate() {
        let mut add = |name| {
            let known = names.entry(name).or_insert(occurrence);
            *known = occurrence.max(*known);
        };
        match word {
            b"extern" => is_extern = true,
            b"static" | b"inline" | b"__inline" | b"__inline__" if parentheses == 0 => {
                occurrence = Occurrence::PerFile;
            }
            b";" | b"{" => (is_extern, parentheses, occurrence) = (false, 0, Occurrence::Other),
            b"(" => parentheses += 1,
            b")" => parentheses = parentheses.saturating_sub(1),
            [b'"', label @ .., b'"'] => add(label),
            _ if is_word(word[0]) => {
                let rest = &words[index + 1..];
                let is_declared = parentheses == 0
                    && (is_extern || matches!(rest, [b"(", ..]))
                    && matches!(after_brackets(rest), Some(b";" | b","));
                if !is_declared {
                    add(word);
                }
            }
            _ => {}
        }
    }
    names
}

/// Each token, and whether it starts outside all braces.
fn words(text: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let mut braces = 0_usize;
    tokens(text, 0).map(move |token| {
        let (word, was_outside) = (token.of(text), braces == 0);
        match word {
            b"{" => braces += 1,
            b"}" => braces = braces.saturating_sub(1),
            _ => {}
        }
        (word, was_outside)
    })
}

/// The first word that is not in a leading `(...)` or `[...]`.
fn after_brackets<'a>(words: &[&'a [u8]]) -> Option<&'a [u8]> {
    let mut depth = 0_usize;
    words.iter().copied().find(|&word| {
        let was_outside = depth == 0;
        match word {
            b"(" | b"[" => depth += 1,
            b")" | b"]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_definition_is_seen_and_declarations_and_uses_are_not() {
        let definitions = [
            "int x(void) { return 1; }",
            "extern x(a, f) int (*f)(); { }",
            "int a, x;",
            "int x[2][3], b;",
            "extern char x[] = \"a\";",
            "extern int a; int x;",
            "struct s { int a; } x;",
            "int (*x)(int);",
            "int (*x(int a))(int) { }",
            "int x(void) __attribute__((alias(\"y\")));",
            "int y(void) __asm__(\"x\"); int y(void) { }",
        ];
        for text in definitions {
            assert!(may_define(text.as_bytes(), "x"), "{text}");
        }
        let others = [
            "int x(int (*f)(int)), y;",
            "extern int x[4];",
            "int y(void) { if (x) { } return x(); }",
            "struct s { int x; };",
            "/* x */ int y;",
        ];
        for text in others {
            assert!(!may_define(text.as_bytes(), "x"), "{text}");
        }
    }
}
