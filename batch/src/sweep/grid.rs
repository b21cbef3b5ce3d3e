//! The values of one `--grid`.

use anyhow::{Context as _, Result, bail, ensure};
use bigdecimal::{BigDecimal, One, ToPrimitive, Zero};

use super::decimal::{self, LogScale};

const FORMS: &str = "write a list as in a,b,c, a range as in 0:1:0.1, or log:1e-3:1:20";

pub(super) enum Grid {
    List(Vec<String>),
    Range {
        first: BigDecimal,
        step: BigDecimal,
        size: u64,
    },
    Logarithmic {
        scale: LogScale,
        size: u64,
    },
}

impl Grid {
    pub(super) fn parse(text: &str) -> Result<Self> {
        if text.contains(',') || !text.contains(':') {
            return Self::list(text);
        }
        match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            ["log", first, last, size] => {
                let size = size.parse().ok().filter(|&size: &u64| size >= 2);
                let size = size.context("its last part is the number of values, from 2")?;
                let scale = LogScale::new([first, last], size - 1)?;
                Ok(Self::Logarithmic { scale, size })
            }
            ["log", ..] => bail!(FORMS),
            [first, last] => Self::range(first, last, BigDecimal::one()),
            [first, last, step] => Self::range(first, last, decimal::parse(step)?),
            _ => bail!(FORMS),
        }
    }

    fn list(text: &str) -> Result<Self> {
        let is_literal = text.ends_with(',');
        let values = text.strip_suffix(',').unwrap_or(text).split(',');
        let values: Vec<_> = values.map(|value| value.trim().to_owned()).collect();
        ensure!(
            values.iter().all(|value| !value.is_empty()),
            "a value is empty; {FORMS}"
        );
        ensure!(!text.contains('\0'), "a value holds a NUL");
        let is_range = |value: &String| {
            let mut parts = value.trim_start_matches("log:").split(':');
            value.contains(':') && parts.all(|part| decimal::parse(part).is_ok())
        };
        ensure!(
            is_literal || !values.iter().any(is_range),
            "it has both commas and a range; write numbers with decimal points, or end the list with a comma if these are its values"
        );
        Ok(Self::List(values))
    }

    fn range(first: &str, last: &str, step: BigDecimal) -> Result<Self> {
        let ends = decimal::parse(first).and_then(|first| Ok((first, decimal::parse(last)?)));
        let (first, last) = ends.context("text with a colon needs a comma after it")?;
        ensure!(!step.is_zero(), "its step is 0");
        let span = last - &first;
        let scale = span
            .fractional_digit_count()
            .max(step.fractional_digit_count());
        let [span, stride] =
            [&span, &step].map(|it| it.with_scale(scale).into_bigint_and_scale().0);
        let steps = &span / stride;
        ensure!(
            span.is_zero() || steps > Zero::zero(),
            "a step of {step} does not lead from its first value to its last; write FIRST:LAST:STEP"
        );
        let size = steps.to_u64().unwrap_or(u64::MAX).saturating_add(1);
        Ok(Self::Range { first, step, size })
    }

    pub(super) fn size(&self) -> u64 {
        match *self {
            Self::List(ref values) => values.len() as u64,
            Self::Range { size, .. } | Self::Logarithmic { size, .. } => size,
        }
    }

    pub(super) fn write_value(&self, index: u64, out: &mut Vec<u8>) {
        match self {
            Self::List(values) => out.extend_from_slice(values[index as usize].as_bytes()),
            Self::Range { first, step, .. } => {
                decimal::write(&(first + step * BigDecimal::from(index)), out)
            }
            Self::Logarithmic { scale, size } => {
                decimal::write(&scale.at(index as f64 / (size - 1) as f64), out)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<String> {
        let grid = Grid::parse(text).unwrap();
        let value = |index| {
            let mut text = Vec::new();
            grid.write_value(index, &mut text);
            String::from_utf8(text).unwrap()
        };
        (0..grid.size()).map(value).collect()
    }

    #[test]
    fn values_are_as_a_person_would_type_them() {
        for (text, expected) in [
            ("0:0.4:0.1", "0 0.1 0.2 0.3 0.4"),
            ("0:1:0.3", "0 0.3 0.6 0.9"),
            ("0.2:-0.2:-0.20", "0.2 0 -0.2"),
            ("-1:2", "-1 0 1 2"),
            ("5:5", "5"),
            ("1e6:3e6:1e6", "1000000 2000000 3000000"),
            ("1e-40:2e-40:5e-41", "1e-40 1.5e-40 2e-40"),
            (
                "9007199254740992:9007199254740993",
                "9007199254740992 9007199254740993",
            ),
            ("log:1e-3:10:5", "0.001 0.01 0.1 1 10"),
            ("log:10:1:3", "10 3.16228 1"),
            ("log:1:16:5", "1 2 4 8 16"),
            (
                "log:1e-307:1e307:5",
                "1e-307 3.16228e-154 1 3.16228e153 1e307",
            ),
            ("a, 1.50,c", "a 1.50 c"),
            ("12:30,13:30,", "12:30 13:30"),
        ] {
            assert_eq!(values(text).join(" "), expected);
        }
    }

    #[test]
    fn close_values_of_a_logarithmic_scale_stay_apart() {
        let numbers = values("log:1:1.001:5000");
        let numbers: Vec<f64> = numbers.iter().map(|text| text.parse().unwrap()).collect();
        assert!(numbers.is_sorted_by(|left, right| left < right));
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        let texts = "0:0.1:1 0:1:0 1:0 0:1:-1 0,1:1:0,1 a,,b a:b 0:1:nan 0:inf 0:1:1e-999999999 \
                     0:1:2:3 log:0:1:5 log:1:2 log:1:2:1 log:1:2:0.5 log:2:2:3 0:1_0";
        for text in texts.split(' ').chain([""]) {
            assert!(Grid::parse(text).is_err(), "{text}");
        }
    }
}
