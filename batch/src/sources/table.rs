//! Reads a table as spreadsheets save it, and refuses one that might be misread.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Read};

use anyhow::{Result, bail, ensure};
use csv::{ByteRecord, ReaderBuilder};

use super::odd_rows::OddRows;
use super::stored::Stored;
use super::{SourceEntry, text};

const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];

/// This is appended to the table. If it does not come out as a row of its own, a quote was left open.
const END: &[u8] = b"\n\0";

pub(super) struct Table {
    stored: Stored,
    delimiter: u8,
    /// Whether the first line is Excel's `sep=;`.
    has_preamble: bool,
    pub columns: Vec<String>,
    pub length: u64,
}

impl Table {
    /// Checks every row.
    pub(super) fn open(stored: Stored, delimiter: Option<u8>) -> Result<Self> {
        let start = text::open(&stored)?;
        let start = start.buffer();
        ensure!(
            !start.starts_with(b"PK\x03\x04") && !start.starts_with(b"\xd0\xcf\x11\xe0"),
            "it is a workbook; export the sheet as CSV"
        );
        let declared = match start {
            [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => Some(*delimiter),
            _ => None,
        };
        let mut table = Self {
            delimiter: delimiter
                .or(declared)
                .unwrap_or_else(|| likeliest_delimiter(start)),
            has_preamble: declared.is_some(),
            stored,
            columns: Vec::new(),
            length: 0,
        };
        table.check()?;
        Ok(table)
    }

    pub(super) fn entries(
        &self,
    ) -> io::Result<impl Iterator<Item = io::Result<SourceEntry>> + use<>> {
        let (mut reader, mut record) = (self.reader()?, ByteRecord::new());
        next_row(&mut reader, &mut record)?;
        let width = self.columns.len();
        Ok((0..self.length).map(move |_| {
            next_row(&mut reader, &mut record)?;
            let cells: Vec<_> = record.iter().take(width).collect();
            Ok(SourceEntry {
                label: cells.join(&b','),
                row: cells.join(&0),
                ..SourceEntry::default()
            })
        }))
    }

    fn reader(&self) -> io::Result<csv::Reader<impl Read + use<>>> {
        let mut text = text::open(&self.stored)?;
        text.consume(if self.has_preamble { b"sep=;".len() } else { 0 });
        Ok(reader(text.chain(END), self.delimiter))
    }

    fn check(&mut self) -> Result<()> {
        let (mut reader, mut record) = (self.reader()?, ByteRecord::new());
        let (mut doubts, mut odd_rows) = (BTreeSet::new(), OddRows::default());
        let mut row = 0;
        while next_row(&mut reader, &mut record)? && &record[0] != b"\0" {
            row += 1;
            let sample = || {
                String::from_utf8_lossy(&record.iter().collect::<Vec<_>>().join(&self.delimiter))
                    .chars()
                    .take(60)
                    .collect::<String>()
            };
            let place = || match row {
                1 => format!("the header ({:?})", sample()),
                _ => format!("row {} ({:?})", row - 1, sample()),
            };
            let bytes = record.as_slice();
            if let Some(nul) = memchr::memchr(0, bytes) {
                ensure!(
                    !bytes[..=nul].ends_with(END),
                    "{} opens a quote that is never closed; close it",
                    place()
                );
                bail!(
                    "{} holds a NUL, as UTF-16 does; save the table as CSV in UTF-8",
                    place()
                );
            }
            ensure!(
                str::from_utf8(bytes).is_ok(),
                "{} is not in UTF-8; save the table as CSV in UTF-8",
                place()
            );
            let cells = record.iter().map(String::from_utf8_lossy);
            if row == 1 {
                self.columns = cells.map(|name| name.trim().to_owned()).collect();
                while self.columns.pop_if(|name| name.is_empty()).is_some() {}
                self.check_header()?;
                continue;
            }
            let width = self.columns.len();
            let is_padded = || record.iter().skip(width).all(<[u8]>::is_empty);
            if record.len() < width || !is_padded() {
                let hint = match (row, self.delimiter) {
                    (2, _) => {
                        "if a title stands above the header, remove it; otherwise fix the row, or choose another `--delimiter`"
                    }
                    (_, b',') => "fix the row, and quote any cell that holds a comma",
                    _ => "fix the row",
                };
                bail!(
                    "{} has {} cells, but the header {:?} has {width}; {hint}",
                    place(),
                    record.len(),
                    self.columns
                );
            }
            if record
                .iter()
                .map(<[u8]>::trim_ascii)
                .take(width)
                .eq(self.columns.iter().map(String::as_bytes))
                && doubts.insert((0, "header"))
            {
                say!(
                    "warning: {} repeats the header, and runs as a job; remove it if it is not one",
                    place()
                );
            }
            odd_rows.add(cells.clone().take(width));
            for (column, cell) in cells.take(width).enumerate() {
                if let Some(doubt) =
                    doubt_about(&cell).filter(|&doubt| doubts.insert((column, doubt)))
                {
                    say!(
                        "warning: in row {}, column {:?} holds {cell:?}, {doubt}",
                        row - 1,
                        self.columns[column]
                    );
                }
            }
            self.length += 1;
        }
        let units = odd_rows.starts_with_units().then_some((1, "units"));
        for (row, what) in units
            .into_iter()
            .chain(odd_rows.row_of_totals().map(|row| (row, "totals")))
        {
            say!(
                "warning: row {row} of {} looks like a row of {what}, and runs as a job; remove it if it is not one",
                self.length
            );
        }
        Ok(())
    }

    fn check_header(&self) -> Result<()> {
        let columns = &self.columns;
        for (index, name) in columns.iter().enumerate() {
            // R and pandas leave their first column without a name.
            ensure!(
                index == 0 || !name.is_empty(),
                "column {} of the header {columns:?} has no name; name it, or remove any title above the header",
                index + 1
            );
            ensure!(
                !columns[..index].contains(name),
                "two columns are called {name:?}; rename one, or add a header if there is none"
            );
        }
        if columns
            .iter()
            .any(|name| name.parse::<f64>().is_ok_and(f64::is_finite))
        {
            say!(
                "warning: the table's first row, {columns:?}, is taken as its header and does not run; add a header if there is none"
            );
        }
        Ok(())
    }
}

fn reader<Text: Read>(text: Text, delimiter: u8) -> csv::Reader<Text> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text)
}

/// Passes over empty rows.
fn next_row(reader: &mut csv::Reader<impl Read>, record: &mut ByteRecord) -> io::Result<bool> {
    while reader.read_byte_record(record)? {
        if !record.as_slice().trim_ascii().is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The delimiter that splits the first row, and most others as it does. If none splits the first,
/// one that splits all the rest shows that row to be a title.
fn likeliest_delimiter(start: &[u8]) -> u8 {
    let fit = |&delimiter: &u8| {
        let (mut reader, mut record) = (reader(start, delimiter), ByteRecord::new());
        let widths = std::iter::from_fn(|| {
            next_row(&mut reader, &mut record)
                .ok()?
                .then(|| record.len())
        });
        match widths.take(20).collect::<Vec<_>>().split_first() {
            Some((&first, rest)) if first > 1 => {
                (2, rest.iter().filter(|&&width| width == first).count())
            }
            Some((_, rest)) if rest.last().is_some_and(|&last| last > 1) && delimiter != b'|' => {
                let split = rest.iter().filter(|&&width| width > 1).count();
                if 2 * split > rest.len() {
                    (1, split)
                } else {
                    (0, 0)
                }
            }
            _ => (0, 0),
        }
    };
    DELIMITERS.into_iter().max_by_key(fit).unwrap_or(b',')
}

/// Cells go to the program as they are, so this warns of those that C would misread.
fn doubt_about(cell: &str) -> Option<&'static str> {
    if cell.trim() != cell {
        return Some("with spaces around it; the program gets those too");
    }
    if cell.contains(|letter| ('\u{ff10}'..='\u{ff19}').contains(&letter))
        && !cell.contains(char::is_alphabetic)
    {
        return Some("in full-width digits, which C does not read; type it in ASCII");
    }
    if !cell.contains(|letter: char| letter.is_ascii_digit()) || cell.parse::<f64>().is_ok() {
        return None;
    }
    let plain: String = cell
        .replace('\u{2212}', "-")
        .chars()
        .filter(|letter| !",. '\u{2019}\u{a0}\u{202f}%$€£".contains(*letter))
        .collect();
    let doubt = match cell.contains(',') {
        true => {
            "with a decimal comma or thousands separator, where C stops reading; export plain numbers with decimal points"
        }
        false
            if cell
                .bytes()
                .all(|byte| byte == b'.' || byte.is_ascii_digit())
                && !cell.split('.').skip(1).all(|part| part.len() == 3) =>
        {
            return None;
        }
        false => "which C does not read as one number; if it is one, export it without formatting",
    };
    plain.parse::<f64>().is_ok().then_some(doubt)
}
