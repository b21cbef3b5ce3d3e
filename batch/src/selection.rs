//! Which of a source's jobs this runner runs: `--only` and `--shard`.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// Job numbers, as sorted ranges that do not overlap. Both ends are included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Only(Vec<(u64, u64)>);

/// Jobs are dealt to the shards in turn, so a share is known before the source's length is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: u64,
    pub count: u64,
}

/// Describes the whole job array, which a resubmitted task's other variables no longer do.
const SHARDS: &str = "HALIOTIS_SHARDS";

impl Only {
    pub(crate) fn all() -> Self {
        Self(vec![(1, u64::MAX)])
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
            (1 <= first && first <= last).then_some((first, last))
        };
        let ranges: Option<Vec<(u64, u64)>> = text.split(',').map(range).collect();
        let mut ranges =
            ranges.ok_or("jobs count from 1; write numbers and ranges such as 7,20-30")?;
        ranges.sort_unstable();
        Ok(Self::of_sorted(ranges))
    }

    fn of_sorted(mut ranges: Vec<(u64, u64)>) -> Self {
        ranges.dedup_by(|later, earlier| {
            let overlap = later.0 <= earlier.1;
            if overlap {
                earlier.1 = earlier.1.max(later.1);
            }
            overlap
        });
        Self(ranges)
    }

    /// The entries that these jobs come from, if each entry makes so many.
    pub(crate) fn divided_by(&self, factor: u64) -> Self {
        let entries = |&(first, last): &(u64, u64)| (first.div_ceil(factor), last.div_ceil(factor));
        Self::of_sorted(self.0.iter().map(entries).collect())
    }

    pub(crate) fn ranges_in(&self, bounds: RangeInclusive<u64>) -> Vec<RangeInclusive<u64>> {
        let (start, end) = bounds.into_inner();
        let ranges = &self.0[self.0.partition_point(|&(_, last)| last < start)..];
        let ranges = ranges.iter().take_while(|&&(first, _)| first <= end);
        ranges
            .map(|&(first, last)| first.max(start)..=last.min(end))
            .collect()
    }

    pub(crate) fn holds(&self, number: u64) -> bool {
        let after = self.0.partition_point(|&(first, _)| first <= number);
        after > 0 && number <= self.0[after - 1].1
    }

    pub(crate) fn last(&self) -> u64 {
        self.0.last().map_or(0, |range| range.1)
    }

    /// The numbers that a source of this length has.
    pub(crate) fn within(&self, length: u64) -> impl Iterator<Item = u64> + use<> {
        self.ranges_within(length).flatten()
    }

    pub(crate) fn ranges_within(
        &self,
        length: u64,
    ) -> impl Iterator<Item = RangeInclusive<u64>> + use<> {
        let ranges = self.0.clone().into_iter();
        ranges.map(move |(first, last)| first..=last.min(length))
    }

    /// How many of them belong to a shard.
    pub(crate) fn count(&self, length: u64, shard: Shard) -> u64 {
        let up_to = |last: u64| {
            last.min(length)
                .saturating_sub(shard.index)
                .div_ceil(shard.count)
        };
        self.0
            .iter()
            .map(|&(first, last)| up_to(last) - up_to(first - 1))
            .sum()
    }
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text == "auto" {
            let (shard, origin) = Self::of_cluster(|name| std::env::var(name).ok())?;
            say!("this is shard {shard}, by {origin}");
            return Ok(shard);
        }
        let parts = text.split_once('/');
        let parts =
            parts.and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match parts {
            Some((index, count)) if index < count => Ok(Self { index, count }),
            _ => Err("write `auto`, or I/N with I from 0 to N-1, such as 0/4".to_owned()),
        }
    }

    pub(crate) fn holds(self, number: u64) -> bool {
        self.count == 1 || (number - 1) % self.count == self.index
    }

    fn of_cluster(variable: impl Fn(&str) -> Option<String>) -> Result<(Self, String), String> {
        let number = |name: &str| {
            let text = variable(name).ok_or(format!(
                "{name} is not set; set {SHARDS} to the number of shards"
            ))?;
            text.parse::<u32>()
                .map(u64::from)
                .map_err(|_| format!("{name} is {text:?}; it must be a number"))
        };
        let mut names = ["SLURM_ARRAY_TASK_ID", "JOB_COMPLETION_INDEX"].into_iter();
        let name = names.find(|name| variable(name).is_some()).ok_or(
            "neither SLURM_ARRAY_TASK_ID nor JOB_COMPLETION_INDEX is set; run this in a Slurm job \
             array or an indexed Kubernetes Job, or write `--shard I/N`",
        )?;
        let task = number(name)?;
        let (first, last) = match variable(SHARDS) {
            Some(text) => {
                let bounds = match text.split_once('-') {
                    Some((first, last)) => first.parse::<u32>().ok().zip(last.parse::<u32>().ok()),
                    None => text
                        .parse::<u32>()
                        .ok()
                        .and_then(|count| Some((0, count.checked_sub(1)?))),
                };
                let (first, last) = bounds.ok_or(format!(
                    "{SHARDS} is {text:?}; write a count such as 8, or tasks such as 1-8"
                ))?;
                (first.into(), last.into())
            }
            None if name == "JOB_COMPLETION_INDEX" => {
                return Err(format!(
                    "Kubernetes does not say how many shards there are; set {SHARDS} to the Job's completions"
                ));
            }
            None => {
                let (first, last) = (
                    number("SLURM_ARRAY_TASK_MIN")?,
                    number("SLURM_ARRAY_TASK_MAX")?,
                );
                let count = number("SLURM_ARRAY_TASK_COUNT")?;
                if first > 1 || count == 1 || first + count != last + 1 {
                    return Err(format!(
                        "this array has {count} of the tasks from {first} to {last}, so it has gaps or is part of a \
                         larger one; name the whole array, as in {SHARDS}=1-8"
                    ));
                }
                (first, last)
            }
        };
        if !(first..=last).contains(&task) {
            return Err(format!(
                "{name} is {task}, outside the tasks {first}-{last}; name the whole array, as in {SHARDS}=1-8"
            ));
        }
        let shard = Self {
            index: task - first,
            count: last - first + 1,
        };
        Ok((
            shard,
            format!("{name}={task} among the tasks {first}-{last}"),
        ))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_of_a_share_is_what_it_holds() {
        let only = Only::parse("20-30,7,25-41,22,90-200").unwrap();
        for (length, count) in (0..120).flat_map(|length| (1..6).map(move |count| (length, count)))
        {
            let numbers = (1..=length).filter(|&number| only.holds(number));
            assert!(numbers.clone().eq(only.within(length)));
            for shard in (0..count).map(|index| Shard { index, count }) {
                let held = numbers.clone().filter(|&number| shard.holds(number));
                assert_eq!(only.count(length, shard), held.count() as u64);
            }
        }
    }
}
