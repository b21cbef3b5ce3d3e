//! Fills `{}` and its relatives into the text that each job gets.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use haliotis_runner::JobResult;

use super::replicates;

/// Text with placeholders in it.
#[derive(Clone, Debug)]
pub(crate) struct Template {
    pub as_typed: Vec<u8>,
    pieces: Vec<Piece>,
}

/// The placeholders that a batch has beside the fixed ones.
#[derive(Clone, Default)]
pub(crate) struct Vocabulary {
    /// Those of the table and of the sweep.
    pub columns: Vec<String>,
    pub shard: u64,
    pub seed: u64,
    pub repeat: Option<u64>,
    /// A lone job has no input, so `{}` can only be meant for the program.
    pub is_lone: bool,
}

/// The values of the placeholders for one job.
#[derive(Clone, Copy, Default)]
pub(crate) struct Values<'a> {
    pub number: u64,
    pub input: &'a [u8],
    /// The cells of a table's row, with a NUL between each two.
    pub row: &'a [u8],
}

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(Vec<u8>),
    Input {
        folder: bool,
        extension: bool,
    },
    Number,
    /// `{#seed}`, with the value of `--seed`.
    Seed(u64),
    /// `{#repeat}`, with the value of `--repeat`.
    Repeat(u64),
    Cell(usize),
}

const WHOLE_INPUT: Piece = Piece::Input {
    folder: true,
    extension: true,
};

impl<'a> Values<'a> {
    pub(crate) fn of(result: &'a JobResult) -> Self {
        Self {
            number: result.number,
            input: &result.label,
            row: &result.note,
        }
    }

    pub(crate) fn cells(self) -> impl Iterator<Item = &'a [u8]> {
        self.row.split(|&byte| byte == 0)
    }
}

impl Vocabulary {
    pub(crate) fn parse(&self, text: &[u8]) -> Result<Template> {
        self.parse_with(text, !self.is_lone)
    }

    /// In a file's content, `@@` is text.
    pub(crate) fn parse_content(&self, text: &[u8]) -> Result<Template> {
        self.parse_with(text, false)
    }

    fn parse_with(&self, mut text: &[u8], at_signs_count: bool) -> Result<Template> {
        let (as_typed, mut pieces) = (text.to_vec(), Vec::new());
        while !text.is_empty() {
            let found = match text {
                [b'{', b'{', ..] => Some((Piece::Text(b"{".to_vec()), 2)),
                [b'@', b'@', ..] if at_signs_count => Some((WHOLE_INPUT, 2)),
                [b'{', rest @ ..] => {
                    match memchr::memchr2(b'{', b'}', rest).filter(|&end| rest[end] == b'}') {
                        Some(end) => self.meaning(&rest[..end])?.map(|piece| (piece, end + 2)),
                        None => None,
                    }
                }
                _ => None,
            };
            let (piece, length) = found.unwrap_or_else(|| (Piece::Text(text[..1].to_vec()), 1));
            match (pieces.last_mut(), piece) {
                (Some(Piece::Text(before)), Piece::Text(more)) => before.extend(more),
                (_, piece) => pieces.push(piece),
            }
            text = &text[length..];
        }
        Ok(Template { as_typed, pieces })
    }

    fn meaning(&self, name: &[u8]) -> Result<Option<Piece>> {
        let input =
            |folder, extension| (!self.is_lone).then_some(Piece::Input { folder, extension });
        let name = String::from_utf8_lossy(name);
        let column = self.columns.iter().position(|column| *column == name);
        Ok(match (&*name, column) {
            ("", _) => input(true, true),
            (".", _) => input(true, false),
            ("/", _) => input(false, true),
            ("/.", _) => input(false, false),
            ("#", _) => Some(Piece::Number),
            (_, Some(column)) => Some(Piece::Cell(column)),
            ("#seed", _) => Some(Piece::Seed(self.seed)),
            ("#repeat", _) => Some(Piece::Repeat(self.repeat.unwrap_or(1))),
            ("shard", _) => Some(Piece::Text(self.shard.to_string().into_bytes())),
            _ if self.columns.is_empty() || !could_name_a_column(&name) => None,
            _ => match name.parse::<usize>() {
                Ok(place) if (1..=self.columns.len()).contains(&place) => {
                    Some(Piece::Cell(place - 1))
                }
                _ => bail!(
                    "the table has no column {{{name}}}, as its header holds {:?}; fix the name, remove any \
                     title above the header, or write `{{{{` for a plain brace",
                    self.columns
                ),
            },
        })
    }
}

pub(crate) fn could_name_a_column(name: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    name.starts_with(is_letter)
        && name.ends_with(is_letter)
        && name
            .chars()
            .all(|letter| is_letter(letter) || " -.".contains(letter))
}

impl Template {
    /// Whether the text holds the input's whole name.
    pub(crate) fn names_input(&self) -> bool {
        self.pieces.contains(&WHOLE_INPUT)
    }

    pub(crate) fn names_cell(&self, column: usize) -> bool {
        self.pieces.contains(&Piece::Cell(column))
    }

    pub(crate) fn uses_seed(&self) -> bool {
        self.pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Seed(_)))
    }

    pub(crate) fn computes_with_number(&self) -> bool {
        (self.pieces.iter()).any(|piece| matches!(piece, Piece::Seed(_) | Piece::Repeat(_)))
    }

    /// Whether the text differs between jobs.
    pub(crate) fn varies(&self) -> bool {
        self.pieces
            .iter()
            .any(|piece| !matches!(piece, Piece::Text(_)))
    }

    /// The deepest folder that all paths of this form lie in.
    pub(crate) fn fixed_folder(&self) -> PathBuf {
        let start = match self.pieces.first() {
            Some(Piece::Text(text)) => text.as_slice(),
            _ => b"",
        };
        let end = memchr::memrchr(b'/', start).map_or(0, |slash| slash + 1);
        OsString::from_vec(start[..end].to_vec()).into()
    }

    pub(crate) fn path(&self, values: Values) -> PathBuf {
        OsString::from_vec(self.fill(values)).into()
    }

    pub(crate) fn fill(&self, values: Values) -> Vec<u8> {
        let mut text = Vec::new();
        self.fill_into(values, &mut text);
        text
    }

    /// Replaces what `text` holds.
    pub(crate) fn fill_into(&self, values: Values, text: &mut Vec<u8>) {
        text.clear();
        for piece in &self.pieces {
            match *piece {
                Piece::Text(ref fixed) => text.extend_from_slice(fixed),
                Piece::Number => {
                    text.extend_from_slice(itoa::Buffer::new().format(values.number).as_bytes())
                }
                Piece::Seed(seed) => {
                    let seed = replicates::seed_of(seed, values.number);
                    text.extend_from_slice(itoa::Buffer::new().format(seed).as_bytes())
                }
                Piece::Repeat(count) => {
                    let repeat = replicates::repeat_of(values.number, count);
                    text.extend_from_slice(itoa::Buffer::new().format(repeat).as_bytes())
                }
                Piece::Cell(column) => {
                    text.extend_from_slice(values.cells().nth(column).unwrap_or_default())
                }
                Piece::Input { folder, extension } => {
                    let input = values.input;
                    let base = memchr::memrchr(b'/', input).map_or(0, |slash| slash + 1);
                    let dot = memchr::memrchr(b'.', &input[base..]).filter(|_| !extension);
                    let start = if folder { 0 } else { base };
                    text.extend_from_slice(
                        &input[start..dot.map_or(input.len(), |dot| base + dot)],
                    );
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(template: &str, input: &str) -> String {
        let template = Vocabulary::default().parse(template.as_bytes()).unwrap();
        String::from_utf8(template.fill(Values {
            number: 7,
            input: input.as_bytes(),
            row: b"",
        }))
        .unwrap()
    }

    #[test]
    fn placeholders_follow_gnu_parallel() {
        assert_eq!(
            fill("{} @@ {.} {/} {/.} {#}", "a.d/b.tar.gz"),
            "a.d/b.tar.gz a.d/b.tar.gz a.d/b.tar b.tar.gz b.tar 7"
        );
        assert_eq!(fill("{.}|{/.}", "a.d/b"), "a.d/b|b");
    }

    #[test]
    fn other_braces_and_the_input_itself_stay_text() {
        assert_eq!(fill("{name: {#}} {a} {{} {", "x"), "{name: 7} {a} {} {");
        assert_eq!(fill("{}", "{#}"), "{#}");
    }
}
