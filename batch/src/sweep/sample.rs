//! The points of `--sample`: a scrambled Sobol sequence, which fills its ranges more evenly than
//! random points do.

use anyhow::{Result, bail, ensure};
use bigdecimal::{BigDecimal, ToPrimitive};

use super::decimal::{self, LogScale};
use crate::replicates::seed_of;

/// The generator's sequence has so many points. A larger sample scrambles it anew for each part.
const SEQUENCE_LENGTH: u64 = 1 << 16;
/// A range has at least so many different values, unless they are whole numbers.
const STEPS: u64 = 1_000_000;
/// The generator's values have 23 bits.
const MOST_WHOLE_NUMBERS: i64 = 1 << 23;

pub(super) struct Sample {
    pub size: u64,
    ranges: Vec<Range>,
    seed: u64,
}

/// The values of one `--vary`.
pub(super) enum Range {
    Linear { ends: [BigDecimal; 2], span: f64 },
    Logarithmic(LogScale),
    Whole { low: i64, count: i64 },
}

impl Sample {
    pub(super) fn new(size: u64, ranges: Vec<Range>, seed: u64) -> Result<Self> {
        let most = sobol_burley::NUM_DIMENSIONS as usize;
        ensure!(
            ranges.len() <= most,
            "a sample can vary at most {most} parameters"
        );
        Ok(Self { size, ranges, seed })
    }

    /// Appends the cells of a point, each with a NUL after it.
    pub(super) fn write_point(&self, index: u64, row: &mut Vec<u8>) {
        let (part, index) = (index / SEQUENCE_LENGTH, index % SEQUENCE_LENGTH);
        let seed = seed_of(!self.seed, 1 + part) as u32;
        for (range, dimension) in self.ranges.iter().zip(0..) {
            let share = sobol_burley::sample(index as u32, dimension, seed);
            decimal::write(&range.at(share.into()), row);
            row.push(0);
        }
    }
}

impl Range {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let parts: Vec<_> = text.split(':').map(str::trim).collect();
        let (scale, low, high) = match parts[..] {
            [low, high] => ("", low, high),
            [scale @ ("log" | "int"), low, high] => (scale, low, high),
            _ => bail!("write LOW:HIGH, log:LOW:HIGH, or int:LOW:HIGH for whole numbers"),
        };
        let ends = [decimal::parse(low)?, decimal::parse(high)?];
        ensure!(ends[0] < ends[1], "LOW must be less than HIGH");
        let span = (&ends[1] - &ends[0]).to_f64().unwrap_or_default();
        ensure!(
            span.is_normal(),
            "its width is beyond the range of a double"
        );
        match (
            scale,
            ends.each_ref()
                .map(|end| end.to_i64().filter(|_| end.is_integer())),
        ) {
            ("log", _) => Ok(Self::Logarithmic(LogScale::new([low, high], STEPS)?)),
            ("int", [Some(low), Some(high)]) if span < MOST_WHOLE_NUMBERS as f64 => {
                Ok(Self::Whole {
                    low,
                    count: high - low + 1,
                })
            }
            ("int", _) => bail!(
                "its ends must be whole numbers less than {MOST_WHOLE_NUMBERS} apart; for a random seed, use {{#seed}}"
            ),
            _ => Ok(Self::Linear { ends, span }),
        }
    }

    /// `share` is at least 0 and below 1.
    fn at(&self, share: f64) -> BigDecimal {
        match self {
            Self::Linear {
                ends: [low, high],
                span,
            } => {
                let exponent = decimal::magnitude(*span) - STEPS.ilog10() as i32;
                (low + decimal::rounded(share * span, exponent)).min(high.clone())
            }
            Self::Logarithmic(scale) => scale.at(share),
            Self::Whole { low, count } => (low + (share * *count as f64) as i64).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn points(ranges: &str, seed: u64, indices: std::ops::Range<u64>) -> Vec<Vec<f64>> {
        let ranges = ranges.split(' ').map(|text| Range::parse(text).unwrap());
        let sample = Sample::new(indices.end, ranges.collect(), seed).unwrap();
        let point = |index| {
            let mut row = Vec::new();
            sample.write_point(index, &mut row);
            let cells = str::from_utf8(&row).unwrap().split_terminator('\0');
            cells.map(|cell| cell.parse().unwrap()).collect()
        };
        indices.map(point).collect()
    }

    #[test]
    fn each_cell_of_the_space_gets_one_point_in_every_part() {
        for first in [0, SEQUENCE_LENGTH] {
            let points = points("-8:8 log:1:65536 int:3:6", 5, first..first + 256);
            let cell = |point: &Vec<f64>| (point[0].floor() as i32, point[1].log2() as i32);
            let cells: HashSet<_> = points.iter().map(cell).collect();
            assert!((-8..8).all(|x| (0..16).all(|y| cells.contains(&(x, y)))));
            for whole in [3.0, 4.0, 5.0, 6.0] {
                assert_eq!(points.iter().filter(|point| point[2] == whole).count(), 64);
            }
        }
    }

    #[test]
    fn other_seeds_and_other_parts_give_other_points() {
        let first = points("0:1", 0, 0..4);
        assert_ne!(first, points("0:1", 1, 0..4));
        assert_ne!(
            first,
            points("0:1", 0, SEQUENCE_LENGTH..SEQUENCE_LENGTH + 4)
        );
    }
}
