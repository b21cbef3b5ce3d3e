//! When a batch ends early: `--halt`, as GNU parallel has it.

use haliotis_runner::Next;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Halt {
    when: Next,
    pub counts: Counted,
    threshold: u64,
    is_percentage: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Counted {
    Failures,
    Successes,
    Done,
}

impl Halt {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let text = match text {
            "never" | "0" => "never,fail=1",
            "soon" | "1" => "soon,fail=1",
            "now" | "2" => "now,fail=1",
            other => other,
        };
        let parse = || {
            let (when, condition) = text.split_once(',')?;
            let (counts, threshold) = condition.split_once('=')?;
            Some(Self {
                when: match when {
                    "never" => Next::Continue,
                    "soon" => Next::Drain,
                    "now" => Next::Stop,
                    _ => return None,
                },
                counts: match counts {
                    "fail" => Counted::Failures,
                    "success" => Counted::Successes,
                    "done" => Counted::Done,
                    _ => return None,
                },
                threshold: threshold
                    .trim_end_matches('%')
                    .parse()
                    .ok()
                    .filter(|&count| count > 0)?,
                is_percentage: threshold.ends_with('%'),
            })
        };
        parse().ok_or(
            "write now or soon, then fail, success or done, as in now,fail=1 or soon,fail=5%"
                .to_owned(),
        )
    }

    /// A percentage is of all jobs. Where their number is unknown it is of those so far, from the
    /// hundredth on.
    pub(crate) fn decide(&self, done: u64, failed: u64, length: Option<u64>) -> Next {
        let count = match self.counts {
            Counted::Failures => failed,
            Counted::Successes => done - failed,
            Counted::Done => done,
        };
        let needed = match self.is_percentage {
            true => self
                .threshold
                .saturating_mul(length.unwrap_or(done.max(100)))
                .div_ceil(100),
            false => self.threshold,
        };
        if count >= needed.max(1) {
            self.when
        } else {
            Next::Continue
        }
    }
}
