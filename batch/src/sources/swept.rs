//! A source's entries as its [`Sweep`] multiplies them. Without a sweep they stay as they are.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::group::{self, Group};
use super::{Kind, Source, SourceEntry};
use crate::selection::Only;
use crate::sweep::Sweep;

/// Makes the jobs of some entries.
pub(crate) struct Swept {
    entries: Group,
    /// The entry whose jobs are being made, and the numbers of those that are left.
    base: SourceEntry,
    numbers: RangeInclusive<u64>,
    later_numbers: std::vec::IntoIter<RangeInclusive<u64>>,
    sweep: Arc<Sweep>,
    only: Arc<Only>,
    kind: BaseKind,
}

#[derive(Clone, Copy, PartialEq)]
enum BaseKind {
    Nothing,
    Row,
    /// A file, a line or a number, which stays the job's label.
    Input,
}

impl Source {
    pub(super) fn add_sweep(&mut self, sweep: Sweep) -> Result<()> {
        if let Some(name) = sweep
            .columns
            .iter()
            .find(|name| self.columns().contains(name))
        {
            bail!("the table has a column {name:?} too; rename one");
        }
        ensure!(
            self.base_length()
                .unwrap_or(0)
                .checked_mul(sweep.size)
                .is_some(),
            "there would be more than 2^64 jobs; take fewer values"
        );
        self.sweep = Some(Arc::new(sweep));
        Ok(())
    }

    pub(crate) fn columns(&self) -> Vec<String> {
        [self.base_columns(), self.swept_columns()].concat()
    }

    pub(crate) fn swept_columns(&self) -> &[String] {
        self.sweep.as_ref().map_or(&[], |sweep| &sweep.columns)
    }

    /// The jobs that each entry makes.
    pub(crate) fn factor(&self) -> u64 {
        self.sweep.as_ref().map_or(1, |sweep| sweep.size)
    }

    /// How many jobs the source has, if that is known yet.
    pub(crate) fn length(&self) -> Option<u64> {
        Some(self.base_length()?.saturating_mul(self.factor()))
    }

    /// The entries that `only` holds, numbered from 1 among all.
    pub(crate) fn entries(
        &self,
        only: &Only,
    ) -> Result<Box<dyn Iterator<Item = SourceEntry> + Send>> {
        match self.sweep {
            Some(_) => Ok(Box::new(self.groups(only)?.flatten())),
            None => self.base_entries(only),
        }
    }

    /// The same entries, in groups that threads can make jobs of side by side.
    pub(crate) fn groups(&self, only: &Only) -> Result<Box<dyn Iterator<Item = Group> + Send>> {
        let Some(sweep) = self.sweep.clone() else {
            return self.base_groups(only);
        };
        let kind = match self.kind {
            Kind::Lone => BaseKind::Nothing,
            _ if self.base_columns().is_empty() => BaseKind::Input,
            _ => BaseKind::Row,
        };
        let (size, selected) = (sweep.size, Arc::new(only.clone()));
        let swept = move |entries, numbers| {
            Group::Swept(Box::new(Swept {
                entries,
                base: SourceEntry::default(),
                numbers,
                later_numbers: Default::default(),
                sweep: sweep.clone(),
                only: selected.clone(),
                kind,
            }))
        };
        if kind == BaseKind::Nothing {
            let swept = move |numbers| swept(Group::Listed(Default::default()), numbers);
            return Ok(Box::new(group::ranges(only, size).map(swept)));
        }
        let groups = self.base_groups(&only.divided_by(size))?;
        Ok(Box::new(groups.map(move |entries| {
            swept(entries, RangeInclusive::new(1, 0))
        })))
    }
}

impl Swept {
    /// As [`Group::next_into`].
    pub(super) fn next_into(
        &mut self,
        entry: &mut SourceEntry,
        is_wanted: &dyn Fn(u64) -> bool,
    ) -> bool {
        loop {
            if let Some(number) = self.numbers.find(|&number| is_wanted(number)) {
                self.write(number, entry);
                return true;
            } else if let Some(numbers) = self.later_numbers.next() {
                self.numbers = numbers;
            } else if self.entries.next_into(&mut self.base, &|_| true) {
                let before = (self.base.number - 1).saturating_mul(self.sweep.size);
                let numbers = before.saturating_add(1)..=before.saturating_add(self.sweep.size);
                self.later_numbers = self.only.ranges_in(numbers).into_iter();
            } else {
                return false;
            }
        }
    }

    fn write(&self, number: u64, entry: &mut SourceEntry) {
        (entry.number, entry.is_named) = (number, self.base.is_named);
        entry.row.clear();
        if self.kind == BaseKind::Row {
            entry.row.extend_from_slice(&self.base.row);
            entry.row.push(0);
        }
        (self.sweep).write_point((number - 1) % self.sweep.size, &mut entry.row);
        match (entry.row.pop(), self.kind) {
            (_, BaseKind::Input) => entry.label.clone_from(&self.base.label),
            (Some(_), _) => entry.label_by_row(),
            (None, _) => entry.label_by_number(),
        }
    }
}
