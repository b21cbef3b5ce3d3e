//! The type of a table's column, which is the narrowest that loses nothing of any cell.

/// An empty cell suits every type.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ColumnType {
    #[default]
    Empty,
    Integer,
    /// Integers of which some are too large for a double.
    LargeInteger,
    Double,
    Text,
}

impl ColumnType {
    /// The type that holds this column and one more cell.
    pub fn with(self, cell: &str) -> Self {
        if self == Self::Text {
            return self;
        }
        match (self, Self::of(cell.trim_ascii())) {
            (one, Self::Empty) | (Self::Empty, one) => one,
            (one, other) if one == other => one,
            (Self::Integer, other) | (other, Self::Integer) => other,
            _ => Self::Text,
        }
    }

    fn of(cell: &str) -> Self {
        let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell);
        if cell.is_empty() {
            return Self::Empty;
        } else if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return cell.parse::<f64>().map_or(Self::Text, |_| Self::Double);
        }
        match cell.parse::<i64>() {
            // Leading zeros mark a name or a code.
            _ if digits.len() > 1 && digits.starts_with('0') => Self::Text,
            Ok(number) if number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Self::Integer,
            Ok(_) => Self::LargeInteger,
            Err(_) => Self::Text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ColumnType::{self, *};

    #[test]
    fn a_column_is_numeric_only_if_that_loses_nothing() {
        for (cells, expected) in [
            ("|", Empty),
            ("1||-0| +3", Integer),
            ("1|0.5|1e-3|-nan|inf", Double),
            ("1|9007199254740993", LargeInteger),
            ("0.5|9007199254740993", Text),
            ("1|18446744073709551615", Text),
            ("1|007", Text),
            ("1|-", Text),
            ("a|1.5", Text),
        ] {
            assert_eq!(cells.split('|').fold(Empty, ColumnType::with), expected);
            assert_eq!(cells.rsplit('|').fold(Empty, ColumnType::with), expected);
        }
    }
}
