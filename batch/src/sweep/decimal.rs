//! Reads and prints the numbers of a sweep in decimal, so that 0.1 + 0.2 is 0.3.

use anyhow::{Context as _, Result, ensure};
use bigdecimal::{BigDecimal, Zero};

const MOST_CHARACTERS: usize = 64;

/// Refuses what a C `double` cannot hold, which also bounds the work of any sum.
pub(super) fn parse(text: &str) -> Result<BigDecimal> {
    let text = text.trim();
    let not_a_number = || format!("{text:?} is not a number such as 0.5 or 1e-3");
    let rounded: f64 = text.parse().ok().with_context(not_a_number)?;
    let exact: BigDecimal = text.parse().ok().with_context(not_a_number)?;
    ensure!(
        text.len() <= MOST_CHARACTERS && (rounded.is_normal() || exact.is_zero()),
        "{text} is beyond the range or the precision of a double"
    );
    Ok(exact.normalized())
}

/// Whole numbers below 10^21 get no exponent, so that `atol` reads them too.
pub(super) fn write(value: &BigDecimal, out: &mut Vec<u8>) {
    let value = value.normalized();
    let text = match value.order_of_magnitude() {
        -6..21 => value.to_plain_string(),
        _ => value.to_scientific_notation(),
    };
    out.extend_from_slice(text.as_bytes());
}

/// The nearest multiple of a power of ten.
pub(super) fn rounded(value: f64, exponent: i32) -> BigDecimal {
    // The two halves keep each factor within a double's range.
    let factors = [exponent / 2, exponent - exponent / 2].map(|half| libm::exp10((-half).into()));
    let multiple = (value * factors[0] * factors[1]).round() as i128;
    BigDecimal::new(multiple.into(), (-exponent).into())
}

/// The exponent of a positive number's first digit.
pub(super) fn magnitude(value: f64) -> i32 {
    libm::log10(value).floor() as i32
}

/// The positive numbers between two ends, on a logarithmic scale.
pub(super) struct LogScale {
    ends: [BigDecimal; 2],
    logarithms: [f64; 2],
    /// The significant digits of a value.
    digits: i32,
}

impl LogScale {
    /// Its values have enough digits to tell so many steps apart.
    pub(super) fn new(ends: [&str; 2], steps: u64) -> Result<Self> {
        let exact = [parse(ends[0])?, parse(ends[1])?];
        ensure!(
            exact.iter().all(|end| *end > BigDecimal::zero()),
            "both ends of a logarithmic scale must be above 0"
        );
        let logarithms = [
            libm::log10(ends[0].trim().parse()?),
            libm::log10(ends[1].trim().parse()?),
        ];
        let step = (logarithms[1] - logarithms[0]).abs() / steps as f64;
        ensure!(step > 0.0, "the two ends are equal; make them differ");
        Ok(Self {
            ends: exact,
            logarithms,
            digits: (2 - magnitude(step)).clamp(6, 15),
        })
    }

    /// `share` runs from 0 to 1, where the ends are exact.
    pub(super) fn at(&self, share: f64) -> BigDecimal {
        let ([from, to], [first, last]) = (self.logarithms, &self.ends);
        if share == 0.0 || share == 1.0 {
            return self.ends[share as usize].clone();
        }
        let value = libm::exp10(from + share * (to - from)).min(f64::MAX);
        rounded(value, magnitude(value) + 1 - self.digits)
            .clamp(first.min(last).clone(), first.max(last).clone())
    }
}
