//! Fixes the legacy code that clang refuses to parse, guided by its errors.

use super::no_builtin;
use crate::clang::Diagnostic;
use crate::facts::{ODD_MAIN, Remark};
use crate::lines::LineMap;
use crate::patch::Patch;
use crate::tokens::{Span, token_at, tokens, words};

/// gcc's own `setjmp` and `longjmp`, and the libc's that stand in. Those fit the same small buffer.
const JUMPS: [(&str, &str, &str); 2] = [
    (
        "__builtin_setjmp",
        "__hal_setjmp",
        r#"int __hal_setjmp(void *) __asm__("_setjmp") __attribute__((__returns_twice__));"#,
    ),
    (
        "__builtin_longjmp",
        "__hal_longjmp",
        r#"_Noreturn void __hal_longjmp(void *, int) __asm__("_longjmp");"#,
    ),
];

/// A rescue to report. It names a line, since the offsets change with the text.
pub struct Rescued {
    remark: Remark,
    name: Vec<u8>,
    file: Vec<u8>,
    line: usize,
}

impl Rescued {
    pub fn locate(self, text: &[u8], lines: &LineMap) -> Option<(Span, Remark)> {
        let start = memchr::memmem::rfind_iter(text, &self.name).find(|&start| {
            let origin = lines.origin(start);
            origin.line == self.line && origin.file.of(text) == self.file
        })?;
        Some((Span::new(start, start + self.name.len()), self.remark))
    }
}

/// The changes that remove those errors that have a known cure.
pub fn rescue(
    text: &[u8],
    lines: &LineMap,
    errors: &[Diagnostic],
    rescued: &mut Vec<Rescued>,
) -> Patch {
    let mut patch = Patch::default();
    let mut renames_main = false;
    let mut hidden = Vec::new();
    for error in errors {
        let Some(offset) = error.offset else { continue };
        let name = token_at(text, offset).of(text);
        renames_main |= name == b"main" && error.message.contains("parameter");
        if let Some(&(_, stand_in, declaration)) =
            JUMPS.iter().find(|jump| jump.0.as_bytes() == name)
        {
            patch.prepend(declaration.into());
            patch.replace(token_at(text, offset), stand_in);
        }
        if let Some(name) = clashing_builtin(text, error) {
            patch.flags.push(no_builtin(name));
            continue;
        }
        let earlier = error
            .notes
            .iter()
            .find(|note| note.message.starts_with("previous"));
        let Some((earlier, Some(earlier_offset))) = earlier.map(|note| (note, note.offset)) else {
            continue;
        };
        let origin = lines.origin(offset);
        if token_at(text, earlier_offset).of(text) != name
            || rescued.iter().any(|done| done.name == name)
        {
            continue;
        }
        let remark = if origin.is_system != lines.origin(earlier_offset).is_system {
            hidden.push(name);
            Remark::HidesHeader
        } else if earlier.message.contains("implicit declaration")
            && let Some(specifiers) = plain_specifiers(text, offset)
        {
            patch.prepend(format!("{specifiers} {}();", String::from_utf8_lossy(name)));
            Remark::DeclaredLate
        } else {
            continue;
        };
        let origin = if origin.is_system {
            lines.origin(earlier_offset)
        } else {
            origin
        };
        let file = origin.file.of(text).into();
        rescued.push(Rescued {
            remark,
            name: name.into(),
            file,
            line: origin.line,
        });
    }

    if renames_main || !hidden.is_empty() {
        for token in tokens(text, 0) {
            let word = token.of(text);
            if renames_main && word == b"main" {
                patch.replace(token, ODD_MAIN);
            } else if hidden.contains(&word) && lines.origin(token.start).is_system {
                patch.wrap(token, "__hal_header_", "");
            }
        }
    }
    patch
}

/// The builtin whose name the program uses for something else, of which gcc only warns.
fn clashing_builtin<'a>(text: &'a [u8], error: &Diagnostic) -> Option<&'a [u8]> {
    let (offset, message) = (error.offset?, &error.message);
    // clang declares a builtin at the very place where the program first declares the name.
    let is_here = |note: &Diagnostic| note.offset == error.offset;
    if message.starts_with("cannot redeclare builtin function")
        || message.ends_with("as different kind of symbol") && error.notes.iter().any(is_here)
    {
        return Some(token_at(text, offset).of(text));
    }
    // After `int isdigit();` it checks calls against the builtin, and has no declaration to show.
    if !message.contains("arguments to function call") || !error.notes.is_empty() {
        return None;
    }
    let (mut callees, mut previous) = (Vec::new(), &text[..0]);
    for word in words(text, Span::new(0, offset)) {
        match word {
            b"(" => callees.push(previous),
            b")" => drop(callees.pop()),
            _ => {}
        }
        previous = word;
    }
    callees
        .pop()
        .filter(|callee| callee.first().is_some_and(u8::is_ascii_alphabetic))
}

/// What stands before the name in a function's declaration, if that is all keywords and stars.
fn plain_specifiers(text: &[u8], name: usize) -> Option<String> {
    const PLAIN: &str =
        "* char const double extern float int long short signed static unsigned void";
    let previous_end = text[..name].iter().rposition(|byte| b";{}".contains(byte));
    let mut specifiers = Vec::new();
    for word in words(text, Span::new(previous_end.map_or(0, |end| end + 1), name)) {
        specifiers.push(PLAIN.split(' ').find(|plain| plain.as_bytes() == word)?);
    }
    Some(specifiers.join(" "))
}
