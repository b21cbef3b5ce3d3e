//! Finds the rows of a table that are meant for its readers and not as jobs: units and totals.

/// A cell that is one of these words, or starts or ends with one, marks a row of totals.
const TOTALS: [&str; 7] = [
    "total", "totals", "subtotal", "gesamt", "summe", "totale", "totaal",
];

/// These can be a parameter's values too, so they count only where nothing else explains them.
const STATISTICS: [&str; 7] = ["sum", "mean", "average", "avg", "median", "min", "max"];

/// Takes the rows below the header one by one.
#[derive(Default)]
pub(super) struct OddRows {
    columns: Vec<Column>,
    rows: u64,
    /// The first row that is labelled as a total.
    labelled: Option<u64>,
}

#[derive(Default)]
struct Column {
    first: Cell,
    last: Cell,
    numbers: u64,
    texts: u64,
    /// How many of the texts are among [`STATISTICS`].
    statistics: u64,
    sum: f64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Cell {
    #[default]
    Empty,
    Number(f64),
    Statistic,
    Text,
}

impl OddRows {
    pub(super) fn add(&mut self, cells: impl Iterator<Item = impl AsRef<str>>) {
        self.rows += 1;
        for (index, text) in cells.enumerate() {
            let text = text.as_ref().trim();
            let cell = match number(text) {
                Some(number) => Cell::Number(number),
                None if text.is_empty() => Cell::Empty,
                None if is_among(&STATISTICS, text) => Cell::Statistic,
                None => Cell::Text,
            };
            if cell == Cell::Text && is_total(text) {
                self.labelled.get_or_insert(self.rows);
            }
            if index == self.columns.len() {
                self.columns.push(Column {
                    first: cell,
                    ..Column::default()
                });
            }
            let column = &mut self.columns[index];
            column.last = cell;
            column.statistics += u64::from(cell == Cell::Statistic);
            match cell {
                Cell::Empty => {}
                Cell::Number(number) => {
                    (column.numbers, column.sum) = (column.numbers + 1, column.sum + number)
                }
                Cell::Statistic | Cell::Text => column.texts += 1,
            }
        }
    }

    /// Whether the first row has no number, and has text above a column of numbers.
    pub(super) fn starts_with_units(&self) -> bool {
        let is_unit = |column: &Column| {
            matches!(column.first, Cell::Text | Cell::Statistic) && column.numbers >= column.texts
        };
        self.columns.iter().any(is_unit)
            && !self
                .columns
                .iter()
                .any(|column| matches!(column.first, Cell::Number(_)))
    }

    /// A row that is labelled as a total, or a last one that sums up those above it.
    pub(super) fn row_of_totals(&self) -> Option<u64> {
        let last = || self.columns.iter().map(|column| (column, column.last));
        let numbers = last()
            .filter(|(_, cell)| matches!(cell, Cell::Number(_)))
            .count();
        let sums = self
            .columns
            .iter()
            .filter(|column| column.ends_in_its_sum())
            .count();
        let has_gap = last().any(|(column, cell)| {
            cell == Cell::Empty && column.numbers + column.texts + 1 == self.rows
        });
        let has_label =
            last().any(|(column, cell)| cell == Cell::Statistic && column.statistics == 1);
        // In a short table, such as 1, 2, 3, a row can be the sum of the others by chance.
        let is_no_chance = has_gap || self.rows > 3 && self.columns.len() > 1 || self.rows > 5;
        let is_total = sums > 0 && sums == numbers && is_no_chance
            || has_label && numbers > 0 && self.rows > 2;
        self.labelled.or(is_total.then_some(self.rows))
    }
}

impl Column {
    fn ends_in_its_sum(&self) -> bool {
        matches!(self.last, Cell::Number(last)
            if last != 0.0 && self.numbers > 2 && (self.sum - 2.0 * last).abs() <= last.abs() * 1e-3)
    }
}

fn is_total(text: &str) -> bool {
    let first = text.split_once(' ').map_or(text, |(first, _)| first);
    let last = text.rsplit_once(' ').map_or(text, |(_, last)| last);
    is_among(&TOTALS, first) || is_among(&TOTALS, last)
}

fn is_among(words: &[&str], text: &str) -> bool {
    let text = text.strip_suffix(':').unwrap_or(text);
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// A decimal comma is read as a point.
fn number(text: &str) -> Option<f64> {
    let with_point = || {
        text.contains(',')
            .then(|| text.replace(',', ".").parse().ok())?
    };
    text.parse().ok().or_else(with_point)
}
