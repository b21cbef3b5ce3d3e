//! A source that another program holds in memory.

use std::fmt;

use super::SourceEntry;

/// Appends the entry of an index, from 0.
type Append = dyn Fn(usize, &mut Vec<u8>) + Send + Sync;

pub struct Given {
    /// Without columns, an entry is a job's standard input. With them it is a row, with a NUL between
    /// each two cells.
    pub columns: Vec<String>,
    pub length: u64,
    pub append: Box<Append>,
}

impl Given {
    pub(super) fn write(&self, number: u64, entry: &mut SourceEntry) {
        entry.number = number;
        entry.label.clear();
        entry.row.clear();
        if self.columns.is_empty() {
            return (self.append)(number as usize - 1, &mut entry.label);
        }
        (self.append)(number as usize - 1, &mut entry.row);
        entry.label_by_row();
    }
}

impl fmt::Debug for Given {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} entries of {:?}", self.length, self.columns)
    }
}
