//! Changes to a unit's text. They can nest and move text about, and they keep its line numbers.

use crate::lines::LineMap;
use crate::tokens::Span;

#[derive(Default)]
pub struct Patch {
    edits: Vec<Edit>,
    prologue: Vec<String>,
    epilogue: Vec<(usize, String)>,
    /// See [`crate::Annotated::flags`].
    pub flags: Vec<String>,
    /// See [`crate::Annotated::overridden`].
    pub overridden: Vec<String>,
}

/// Part of what replaces a span.
pub enum Piece {
    Text(String),
    /// Part of the span itself, with the edits that lie inside it.
    Source(Span),
}

struct Edit {
    span: Span,
    pieces: Vec<Piece>,
}

impl From<&str> for Piece {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Patch {
    /// Replaces a span. Spans must nest. Of two edits with one span, the later wraps the earlier.
    pub fn rewrite(&mut self, span: Span, pieces: Vec<Piece>) {
        self.edits.push(Edit { span, pieces });
    }

    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.rewrite(span, vec![Piece::Text(text.into())]);
    }

    pub fn wrap(&mut self, span: Span, before: &str, after: &str) {
        self.rewrite(span, vec![before.into(), Piece::Source(span), after.into()]);
    }

    /// Adds a line before all else, unless it is there already.
    pub fn prepend(&mut self, line: String) {
        if !self.prologue.contains(&line) {
            self.prologue.push(line);
        }
    }

    /// The same, after all else. A debugger will place it on the line of `offset`.
    pub fn append(&mut self, offset: usize, line: String) {
        if self.epilogue.iter().all(|(_, known)| *known != line) {
            self.epilogue.push((offset, line));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
            && self.prologue.is_empty()
            && self.epilogue.is_empty()
            && self.flags.is_empty()
    }

    pub fn apply(mut self, text: &[u8], lines: &LineMap) -> Vec<u8> {
        self.edits.reverse();
        self.edits
            .sort_by_key(|edit| (edit.span.start, std::cmp::Reverse(edit.span.end)));
        let mut writer = Writer {
            text,
            lines,
            edits: &self.edits,
            output: Vec::new(),
        };
        if !self.prologue.is_empty() {
            // clang takes the unit's name from the first marker, so a copy of that stays first.
            let first_line = lines.origin(0).text.of(text);
            if first_line.starts_with(b"# ") {
                writer.output.extend(first_line);
            }
            writer
                .output
                .extend((self.prologue.join("\n") + "\n# 1\n").bytes());
        }
        writer.write(Span::new(0, text.len()), 0);
        for (offset, line) in &self.epilogue {
            writer.output.extend(lines.marker(text, *offset));
            writer.output.extend(line.bytes().chain([b'\n']));
        }
        writer.output
    }
}

struct Writer<'a> {
    text: &'a [u8],
    lines: &'a LineMap,
    /// In order of their starts, the outer ones first.
    edits: &'a [Edit],
    output: Vec<u8>,
}

impl Writer<'_> {
    /// Writes a span, with those edits from index `first` on that lie inside it.
    fn write(&mut self, span: Span, first: usize) {
        let mut position = span.start;
        let mut index = first;
        loop {
            index = index.max(
                self.edits
                    .partition_point(|edit| edit.span.start < position),
            );
            let Some(edit) = self
                .edits
                .get(index)
                .filter(|edit| edit.span.start < span.end)
            else {
                break;
            };
            index += 1;
            if edit.span.end <= span.end {
                self.output.extend(&self.text[position..edit.span.start]);
                self.write_edit(edit, index);
                position = edit.span.end;
            }
        }
        self.output.extend(&self.text[position..span.end]);
    }

    fn write_edit(&mut self, edit: &Edit, first_inner: usize) {
        let is_on_one_line = !edit.span.of(self.text).contains(&b'\n');
        let mark = |output: &mut Vec<u8>, offset| {
            if !is_on_one_line {
                output.extend(self.lines.marker(self.text, offset));
            }
        };
        for piece in &edit.pieces {
            match piece {
                Piece::Text(text) => self.output.extend(text.bytes()),
                Piece::Source(span) => {
                    mark(&mut self.output, span.start);
                    self.write(*span, first_inner);
                }
            }
        }
        mark(&mut self.output, edit.span.end);
    }
}
