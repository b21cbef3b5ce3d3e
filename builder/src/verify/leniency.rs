//! The differences in text that the user has asked `verify` to let pass.

use std::sync::LazyLock;

use clap::Args;
use regex::bytes::{Match, Regex, RegexBuilder};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Comparison options")]
pub struct Leniency {
    /// Let numbers in text differ by this share of the larger one, such as 1e-9
    #[arg(long, visible_alias = "rtol", value_name = "RELATIVE", value_parser = tolerance, allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// Let numbers in text differ by this much, which suits those near zero
    #[arg(long, visible_alias = "atol", value_name = "ABSOLUTE", value_parser = tolerance, allow_hyphen_values = true)]
    absolute_tolerance: Option<f64>,
    /// Leave out the lines in which this regular expression matches
    #[arg(long, value_name = "REGEX", value_parser = pattern, allow_hyphen_values = true)]
    ignore_lines: Vec<Regex>,
}

/// Where two texts part, as an offset into each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mismatch {
    pub native: usize,
    pub job: usize,
}

/// A decimal number, or a word or hexadecimal number, whose digits must not be taken for one.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let hexadecimal = r"[-+]?0[xX][0-9a-fA-F.]+([pP][-+]?\d+)?";
    let decimal = r"[-+]?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?";
    pattern(&format!(r"{hexadecimal}|[A-Za-z_]\w*|{decimal}")).expect("the pattern is well formed")
});

impl Leniency {
    pub fn has_tolerance(&self) -> bool {
        self.tolerance.is_some() || self.absolute_tolerance.is_some()
    }

    /// The first difference that does not pass. Data that holds a zero byte is not text, and every
    /// difference in it counts.
    pub fn mismatch(&self, native: &[u8], job: &[u8]) -> Option<Mismatch> {
        if native == job {
            return None;
        }
        if native.contains(&0) || job.contains(&0) {
            return exact_mismatch(native, job);
        }
        let (mut theirs, mut ours) = (self.lines(native), self.lines(job));
        loop {
            let (theirs, ours) = (theirs.next(), ours.next());
            theirs.or(ours)?;
            let (their_start, theirs) = theirs.unwrap_or((native.len(), b""));
            let (our_start, ours) = ours.unwrap_or((job.len(), b""));
            if let Some(within) = self.mismatch_in_line(theirs, ours) {
                return Some(within.after(their_start, our_start));
            }
        }
    }

    /// The lines that are not ignored, with their offsets.
    fn lines<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
        let lines = text.split_inclusive(|&byte| byte == b'\n');
        let lines = lines.scan(0, |end, line| {
            *end += line.len();
            Some((*end - line.len(), line))
        });
        lines.filter(|(_, line)| {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            !(self.ignore_lines.iter()).any(|pattern| pattern.is_match(line))
        })
    }

    fn mismatch_in_line(&self, native: &[u8], job: &[u8]) -> Option<Mismatch> {
        let exact = exact_mismatch(native, job)?;
        if !self.has_tolerance() {
            return Some(exact);
        }
        // Both lines agree up to these offsets. A number of another length is padded otherwise, so
        // the spaces on both sides of it do not count.
        let (mut their_end, mut our_end, mut was_resized) = (0, 0, false);
        let (mut their_numbers, mut our_numbers) = (numbers_in(native), numbers_in(job));
        loop {
            let pair = their_numbers.next().zip(our_numbers.next());
            let (their_start, our_start, is_resized) = match pair {
                Some((theirs, ours)) => (theirs.start(), ours.start(), theirs.len() != ours.len()),
                None => (native.len(), job.len(), false),
            };
            let between = [&native[their_end..their_start], &job[our_end..our_start]];
            let [theirs, ours] = between.map(|text| without_padding(text, was_resized, is_resized));
            if theirs != ours {
                let within = exact_mismatch(between[0], between[1])?;
                return Some(within.after(their_end, our_end));
            }
            let (theirs, ours) = pair?;
            if !self.are_close(theirs.as_bytes(), ours.as_bytes()) {
                let within = exact_mismatch(theirs.as_bytes(), ours.as_bytes())?;
                return Some(within.after(their_start, our_start));
            }
            (their_end, our_end, was_resized) = (theirs.end(), ours.end(), is_resized);
        }
    }

    fn are_close(&self, native: &[u8], job: &[u8]) -> bool {
        let finite = |text| parsed::<f64>(text).filter(|number| number.is_finite());
        let Some((theirs, ours)) = finite(native).zip(finite(job)) else {
            return native == job;
        };
        // A double would lose the last digits of a 64-bit integer.
        let distance = match parsed::<i128>(native).zip(parsed(job)) {
            Some((theirs, ours)) => theirs.abs_diff(ours) as f64,
            None => (theirs - ours).abs(),
        };
        distance <= self.absolute_tolerance.unwrap_or(0.0)
            || distance <= self.tolerance.unwrap_or(0.0) * theirs.abs().max(ours.abs())
    }
}

impl Mismatch {
    fn after(self, native: usize, job: usize) -> Self {
        Self {
            native: native + self.native,
            job: job + self.job,
        }
    }
}

fn exact_mismatch(native: &[u8], job: &[u8]) -> Option<Mismatch> {
    let pairs = native.iter().zip(job);
    let at = pairs.take_while(|(theirs, ours)| theirs == ours).count();
    (native != job).then_some(Mismatch {
        native: at,
        job: at,
    })
}

fn numbers_in(line: &[u8]) -> impl Iterator<Item = Match<'_>> {
    let is_decimal = |token: &Match| {
        let text = token.as_bytes();
        !text[0].is_ascii_alphabetic() && parsed::<f64>(text).is_some()
    };
    TOKEN.find_iter(line).filter(is_decimal)
}

fn without_padding(mut text: &[u8], at_start: bool, at_end: bool) -> &[u8] {
    while at_start && let [b' ', rest @ ..] = text {
        text = rest;
    }
    while at_end && let [rest @ .., b' '] = text {
        text = rest;
    }
    text
}

fn parsed<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok();
    number
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("give a number that is not negative, such as 1e-9")
}

/// A program's output need not be UTF-8, so a pattern matches bytes.
fn pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).unicode(false).build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_within_a_tolerance_pass() {
        let leniency = Leniency {
            tolerance: Some(1e-6),
            absolute_tolerance: Some(1e-12),
            ..Leniency::default()
        };
        for (native, job, passes) in [
            ("x=1.0000001, y=2\n", "x=1.0000002, y=2\n", true),
            ("1e+06 0.5ms", "999999.9 0.5000001ms", true),
            ("|  0.0|", "| -1e-17|", true),
            ("|1.5       |", "|1.5000001 |", true),
            ("nan 1.0000001", "nan 1.0000002", true),
            ("1.00001", "1.00002", false),
            ("1e-11", "-1e-11", false),
            ("1.0 a", "1.0  a", false),
            ("1.0000001 a", "1.0000002 b", false),
            ("1.0000001 2", "1.0000002", false),
            ("1.0000001\n", "1.0000002", false),
            ("1.0000001\n", "1.0000002\n\n", false),
            ("nan", "1", false),
            ("1e999", "2e999", false),
            ("id123456789", "id123456788", false),
            ("0x123456789", "0x123456788", false),
            ("\0 1.0000001", "\0 1.0000002", false),
        ] {
            for (a, b) in [(native, job), (job, native)] {
                let mismatch = leniency.mismatch(a.as_bytes(), b.as_bytes());
                assert_eq!(mismatch.is_none(), passes, "{a:?} and {b:?}");
            }
        }
    }

    #[test]
    fn long_integers_are_compared_in_all_their_digits() {
        let leniency = Leniency {
            absolute_tolerance: Some(0.5),
            ..Leniency::default()
        };
        let mismatch = leniency.mismatch(b"18446744073709551615", b"18446744073709551614");
        assert_eq!(
            mismatch,
            Some(Mismatch {
                native: 19,
                job: 19
            })
        );
    }

    #[test]
    fn ignored_lines_need_no_partner_and_offsets_count_them() {
        let leniency = Leniency {
            ignore_lines: vec![pattern("(?i)^took .* s$").unwrap()],
            ..Leniency::default()
        };
        assert_eq!(
            leniency.mismatch(b"Took \xe9 s\r\na\n", b"a\ntook 2 s"),
            None
        );
        let mismatch = leniency.mismatch(b"took 1 s\n1.0\n", b"1.00\n");
        assert_eq!(mismatch, Some(Mismatch { native: 12, job: 3 }));
    }
}
