//! The memory through which a guest reads its inputs, laid out as `haliotis/job.h` describes.

use super::input::File;
use crate::abi::hal_file;
use bytemuck::{Pod, bytes_of};
use std::collections::BTreeMap;

/// Where the table of the shared region starts. That of a job's own region lies further on.
const SHARED_TABLE: usize = 8;

/// A shared file of this size gets whole pages to itself, so that a guest's `mmap` needs no copy.
const LEAST_MAPPABLE: usize = 64 << 10;
pub(crate) const PAGE_SIZE: usize = 4096;

/// Bytes that a guest reads a word at a time. The last word is padded with zeros.
#[derive(Clone, Default)]
pub(crate) struct Region {
    /// Earlier regions may come first, up to the word `start`.
    pub words: Vec<u64>,
    start: usize,
    pub size: usize,
}

impl Region {
    pub(crate) fn shared(files: &[File]) -> Self {
        let mut region = Self {
            words: vec![0],
            start: 0,
            size: SHARED_TABLE,
        };
        region.words[0] = region.append_files(files) as u64;
        region
    }

    /// Starts another, empty region after this one, and returns its first word.
    pub(super) fn begin_next(&mut self) -> usize {
        (self.start, self.size) = (self.words.len(), 0);
        self.start
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) {
        let start = self.size;
        self.size += bytes.len();
        self.words.resize(self.start + self.size.div_ceil(8), 0);
        self.overwrite(start, bytes);
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words[self.start..])
    }

    pub(super) fn overwrite(&mut self, start: usize, bytes: &[u8]) {
        bytemuck::cast_slice_mut(&mut self.words[self.start..])[start..start + bytes.len()]
            .copy_from_slice(bytes);
    }

    /// Pads the region to a whole word, and returns its size.
    pub(super) fn align(&mut self) -> u64 {
        self.pad_to(8)
    }

    fn pad_to(&mut self, unit: usize) -> u64 {
        self.size = self.size.next_multiple_of(unit);
        self.words.resize(self.start + self.size / 8, 0);
        self.size as u64
    }

    /// Appends a table of files with their names and data, and returns its length. Of two files
    /// with one name, the later stands.
    pub(super) fn append_files(&mut self, files: &[File]) -> usize {
        if files.is_empty() {
            return 0;
        }
        let named = files.iter().map(|file| (normalised(&file.name), file));
        let sorted: BTreeMap<_, _> = named
            .filter(|(name, _)| !matches!(name.as_slice(), b"" | b"/"))
            .collect();
        let table = self.size;
        self.append(&vec![0; sorted.len() * size_of::<hal_file>()]);
        // The names come first, so that jobs whose files differ only in content have them alike.
        let append_name = |name: &Vec<u8>| {
            let offset = self.align();
            self.append(name);
            offset
        };
        let name_offsets: Vec<_> = sorted.keys().map(append_name).collect();
        for (index, ((name, file), name_offset)) in sorted.iter().zip(name_offsets).enumerate() {
            let is_mappable = table == SHARED_TABLE && file.content.len() >= LEAST_MAPPABLE;
            let unit = if is_mappable { PAGE_SIZE } else { 8 };
            let data_offset = self.pad_to(unit);
            self.append(&file.content);
            self.pad_to(unit);
            let data_size = file.content.len() as u64;
            let entry = hal_file {
                name_offset,
                data_offset,
                data_size,
                name_size: name.len() as u32,
                mode: file.mode,
            };
            self.overwrite(table + index * size_of::<hal_file>(), bytes_of(&entry));
        }
        self.align();
        sorted.len()
    }
}

pub(super) fn find_file<'a>(
    region: &'a [u8],
    table: usize,
    count: usize,
    name: &[u8],
) -> Option<&'a [u8]> {
    let part = |offset: u64, size: u64| &region[offset as usize..][..size as usize];
    let entries = region[table..].as_chunks::<{ size_of::<hal_file>() }>().0;
    let found = entries[..count].binary_search_by_key(&name, |entry| {
        let entry = read_prefix::<hal_file>(entry);
        part(entry.name_offset, entry.name_size.into())
    });
    let entry = read_prefix::<hal_file>(&entries[found.ok()?]);
    Some(part(entry.data_offset, entry.data_size))
}

/// A path without `.`, `..` or doubled slashes. A job works in a folder just below its root, so a
/// name that climbs out of that folder is absolute.
pub(crate) fn normalised(name: &[u8]) -> Vec<u8> {
    let mut parts = Vec::new();
    let mut is_absolute = name.starts_with(b"/");
    for part in name.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => is_absolute |= parts.pop().is_none(),
            _ => parts.push(part),
        }
    }
    let root: &[u8] = if is_absolute { b"/" } else { b"" };
    [root, &parts.join(&b'/')].concat()
}

/// Reads a structure of the C headers from the start of `bytes`, which must be long enough.
pub(crate) fn read_prefix<Value: Pod>(bytes: &[u8]) -> Value {
    bytemuck::pod_read_unaligned(&bytes[..size_of::<Value>()])
}
