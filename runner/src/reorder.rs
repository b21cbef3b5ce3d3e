//! Puts results back in job order. Those that wait for a slow job spill to disk, so that memory
//! does not grow with the batch.

use serde::{Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

/// How many bytes may wait in memory.
const MEMORY_LIMIT: usize = 96 << 20;
/// The same beside a GPU, whose results come some hundred thousand places out of order.
const MEMORY_LIMIT_WITH_GPU: usize = 768 << 20;

/// Puts items that arrive in any order back into the order of their batch.
///
/// An item stands for one or more consecutive places. A caller that turns the results of
/// [`Session::run_unordered`](crate::Session::run_unordered) into something else on many cores can
/// order its own items with this. The default keeps strictly to the order.
pub struct Reorder<Item> {
    /// The place that is due.
    next: u64,
    /// By its first place: where each item ends, its footprint, and the item.
    waiting: BTreeMap<u64, (u64, usize, Item)>,
    waiting_bytes: usize,
    memory_limit: usize,
    spill: Option<Spill>,
    /// How long an item may wait for earlier ones, if there is a limit.
    patience: Option<Duration>,
    /// The end of the places that have arrived, and what that was at an earlier time.
    seen: u64,
    seen_before: (u64, Instant),
}

impl<Item> Default for Reorder<Item> {
    fn default() -> Self {
        Self {
            next: 0,
            waiting: BTreeMap::new(),
            waiting_bytes: 0,
            memory_limit: MEMORY_LIMIT,
            spill: None,
            patience: None,
            seen: 0,
            seen_before: (0, Instant::now()),
        }
    }
}

impl<Item: Serialize + DeserializeOwned> Reorder<Item> {
    /// For a receiver that can cope with gaps. An item stops waiting for earlier ones after once to
    /// twice `patience`, or when memory is short. Those are then delivered whenever they arrive.
    pub fn with_patience(patience: Duration) -> Self {
        Self {
            patience: Some(patience),
            ..Self::default()
        }
    }

    /// Adds an item that takes `footprint` bytes of memory, and delivers all that are now due.
    pub fn push(
        &mut self,
        places: Range<u64>,
        footprint: usize,
        item: Item,
        mut deliver: impl FnMut(Item) -> io::Result<()>,
    ) -> io::Result<()> {
        self.seen = self.seen.max(places.end);
        if self.patience.is_some() && places.start > self.next && !self.has_room_for(footprint) {
            self.deliver_due(places.start, &mut deliver)?;
        }
        if places.start > self.next {
            return self.insert(places, footprint, item);
        }
        self.next = self.next.max(places.end);
        deliver(item)?;
        self.deliver_due(0, deliver)
    }

    /// Delivers the items that have waited for longer than the patience. Call it often.
    pub fn deliver_overdue(
        &mut self,
        deliver: impl FnMut(Item) -> io::Result<()>,
    ) -> io::Result<()> {
        let (seen, when) = self.seen_before;
        if self
            .patience
            .is_none_or(|patience| when.elapsed() <= patience)
        {
            return Ok(());
        }
        self.seen_before = (self.seen, Instant::now());
        self.deliver_due(seen, deliver)
    }

    /// Delivers all that still waits, in order, since the missing places will never arrive.
    pub fn finish(&mut self, deliver: impl FnMut(Item) -> io::Result<()>) -> io::Result<()> {
        self.deliver_due(u64::MAX, deliver)
    }

    /// Lets more items wait in memory, since a GPU's results arrive far out of order.
    pub fn make_room_for_gpu(&mut self) {
        self.memory_limit = MEMORY_LIMIT_WITH_GPU;
    }

    fn deliver_due(
        &mut self,
        given_up_before: u64,
        mut deliver: impl FnMut(Item) -> io::Result<()>,
    ) -> io::Result<()> {
        while let Some(item) = self.pop(given_up_before)? {
            deliver(item)?;
        }
        Ok(())
    }

    /// Whether an item can wait in memory.
    fn has_room_for(&self, footprint: usize) -> bool {
        self.waiting_bytes + footprint <= self.memory_limit
    }

    fn insert(&mut self, places: Range<u64>, footprint: usize, item: Item) -> io::Result<()> {
        if self.has_room_for(footprint) {
            self.waiting_bytes += footprint;
            self.waiting
                .insert(places.start, (places.end, footprint, item));
            return Ok(());
        }
        let spill = match &mut self.spill {
            Some(spill) => spill,
            none => none.insert(Spill::new(self.next).map_err(cannot_spill)?),
        };
        spill
            .write(places.start, &(places.end, item))
            .map_err(cannot_spill)
    }

    /// The item that is due, if it has arrived. No place before `given_up_before` is waited for.
    fn pop(&mut self, given_up_before: u64) -> io::Result<Option<Item>> {
        while !self.waiting.is_empty() || self.spill.is_some() {
            let found = match (self.waiting.first_entry(), &mut self.spill) {
                (Some(first), _) if *first.key() == self.next => {
                    let (end, footprint, item) = first.remove();
                    self.waiting_bytes -= footprint;
                    Some((end, item))
                }
                (_, Some(spill)) => spill.take(self.next).map_err(cannot_spill)?,
                _ => None,
            };
            self.spill.take_if(|spill| spill.count == 0);
            match found {
                Some((end, item)) => {
                    self.next = end;
                    return Ok(Some(item));
                }
                None if self.next < given_up_before => self.next += 1,
                None => break,
            }
        }
        if given_up_before != u64::MAX {
            self.next = self.next.max(given_up_before);
        }
        Ok(None)
    }
}

fn cannot_spill(error: io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot keep waiting results in the temporary folder (TMPDIR): {error}"
    ))
}

/// Results on disk, in two files that have no names and vanish with the process.
struct Spill {
    records: BufWriter<File>,
    size: u64,
    /// The offset and length of each record, at a place that follows from its sequence number.
    index: File,
    first_sequence: u64,
    count: u64,
}

impl Spill {
    fn new(first_sequence: u64) -> io::Result<Self> {
        let (records, index) = (BufWriter::new(tempfile::tempfile()?), tempfile::tempfile()?);
        Ok(Self {
            records,
            size: 0,
            index,
            first_sequence,
            count: 0,
        })
    }

    fn write(&mut self, sequence: u64, result: &impl Serialize) -> io::Result<()> {
        let mut file = Unmasked(&mut self.records, None);
        if let Err(error) = postcard::to_io(result, &mut file) {
            return Err(file.1.unwrap_or_else(|| io::Error::other(error)));
        }
        let extent = [self.size, self.records.stream_position()? - self.size];
        self.index.write_all_at(
            bytemuck::bytes_of(&extent),
            16 * (sequence - self.first_sequence),
        )?;
        self.size += extent[1];
        self.count += 1;
        Ok(())
    }

    fn take<Record: DeserializeOwned>(&mut self, sequence: u64) -> io::Result<Option<Record>> {
        let mut extent = [0_u64; 2];
        match self.index.read_exact_at(
            bytemuck::bytes_of_mut(&mut extent),
            16 * (sequence - self.first_sequence),
        ) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            Ok(()) if extent[1] > 0 => {}
            _ => return Ok(None),
        }
        let mut record = vec![0; extent[1] as usize];
        self.records
            .get_ref()
            .read_exact_at(&mut record, extent[0])?;
        self.count -= 1;
        postcard::from_bytes(&record)
            .map(Some)
            .map_err(io::Error::other)
    }
}

/// Keeps a writer's error, such as a full disk, which postcard replaces with one of its own.
struct Unmasked<Writer>(Writer, Option<io::Error>);

impl<Writer: Write> Write for Unmasked<Writer> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .write(bytes)
            .map_err(|error| self.1.insert(error).kind().into())
    }

    /// The caller flushes.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Job, JobResult};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn result(number: u64) -> JobResult {
        JobResult::unreadable(Job::new(number), "x".repeat(number as usize))
    }

    fn keep<Item>(items: &mut Vec<Item>) -> impl FnMut(Item) -> io::Result<()> {
        |item| {
            items.push(item);
            Ok(())
        }
    }

    #[test]
    fn with_patience_a_full_memory_lets_later_items_go_first() {
        let mut reorder = Reorder {
            memory_limit: 2,
            ..Reorder::with_patience(Duration::MAX)
        };
        let mut delivered = Vec::new();
        for place in [2, 1, 4, 6, 0, 5, 3] {
            reorder
                .push(place..place + 1, 1, place, keep(&mut delivered))
                .unwrap();
        }
        assert_eq!(delivered, [1, 2, 4, 0, 5, 6, 3]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_arrival_order_comes_out_sorted_and_within_the_limit(
            order in Just((0..60_u64).collect::<Vec<_>>()).prop_shuffle(),
            lost in 0..10_usize,
            limit in 0..5000_usize,
        ) {
            let mut reorder = Reorder { memory_limit: limit, ..Reorder::default() };
            let mut delivered = Vec::new();
            for &sequence in &order[lost..] {
                let item = result(sequence);
                reorder.push(sequence..sequence + 1, item.footprint(), item, keep(&mut delivered)).unwrap();
                prop_assert!(reorder.waiting_bytes <= limit);
            }
            prop_assert_eq!(delivered.len() as u64, order[..lost].iter().copied().min().unwrap_or(60));
            reorder.finish(keep(&mut delivered)).unwrap();
            let expected = (0..60).filter(|sequence| !order[..lost].contains(sequence));
            prop_assert_eq!(delivered, expected.map(result).collect::<Vec<_>>());
        }
    }
}
