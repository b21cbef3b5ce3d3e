//! Compares a job's standard output with the file of `--expect`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::json::readable;
use crate::sources::files;

/// How much of a long line is kept on each side of its first wrong byte.
const CONTEXT: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Comparison {
    pub difference: Option<Difference>,
    /// Why the expected output could not be read.
    pub error: Option<String>,
}

/// The first line that differs. A side that has ended has an empty one.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub line: usize,
    pub expected: String,
    pub found: String,
    /// Whether the two are the same but for white space and a byte order mark.
    pub only_in_space: bool,
}

impl Comparison {
    pub(super) fn new(found: &[u8], expected: &Path) -> Self {
        match files::read(expected, false) {
            Ok(expected) => Self {
                difference: (found != expected).then(|| difference(found, &expected)),
                error: None,
            },
            Err(error) => Self {
                difference: None,
                error: Some(error),
            },
        }
    }

    pub(super) fn passed(&self) -> bool {
        self.difference.is_none() && self.error.is_none()
    }
}

fn difference(found: &[u8], expected: &[u8]) -> Difference {
    let same = found
        .iter()
        .zip(expected)
        .take_while(|(left, right)| left == right)
        .count();
    let start = memchr::memrchr(b'\n', &found[..same])
        .map_or(0, |end| end + 1)
        .max(same.saturating_sub(CONTEXT));
    let line = |text: &[u8]| {
        let end = memchr::memchr(b'\n', &text[same..]).map_or(text.len(), |end| same + end + 1);
        readable(&text[start..end.min(same + CONTEXT)]).into_owned()
    };
    Difference {
        line: 1 + memchr::memchr_iter(b'\n', &found[..same]).count(),
        expected: line(expected),
        found: line(found),
        only_in_space: words(found).eq(words(expected)),
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    text.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}
