//! The exit statuses that count as success: `--ok-status`.

use haliotis_runner::{JobResult, Outcome};
use serde::{Deserialize, Serialize};

/// The statuses are sorted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OkStatus(Vec<u8>);

impl Default for OkStatus {
    fn default() -> Self {
        Self(vec![0])
    }
}

impl OkStatus {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last): (u8, u8) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
            (first <= last).then_some(first..=last)
        };
        let text = if text == "any" { "0-255" } else { text };
        let ranges: Option<Vec<_>> = text.split(',').map(range).collect();
        let ranges =
            ranges.ok_or("write `any`, or statuses from 0 to 255 such as 0,10,20 or 0-3")?;
        let is_named = |status: &u8| ranges.iter().any(|range| range.contains(status));
        Ok(Self((0..=u8::MAX).filter(is_named).collect()))
    }

    pub(crate) fn holds(&self, status: u8) -> bool {
        self.0.binary_search(&status).is_ok()
    }

    pub(crate) fn holds_all_of(&self, other: &Self) -> bool {
        other.0.iter().all(|&status| self.holds(status))
    }

    /// A crash is never a success, whatever status a shell would give it.
    pub(crate) fn accepts(&self, result: &JobResult) -> bool {
        result.outcome == Outcome::Exit && self.holds(result.status)
    }
}
