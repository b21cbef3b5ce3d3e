//! What a job that was built with `--sanitize address` says about the error that ended it.

use super::region::read_prefix;
use super::result::Frame;
use crate::abi::{self, hal_memory_error};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A failed memory check. The job's backtrace is that of the access.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MemoryError {
    /// AddressSanitizer's name for it, such as `heap-buffer-overflow`.
    pub kind: String,
    /// `read` or `write`. A wrong `free`, an overlap and a leak have none.
    pub access: Option<String>,
    /// The bytes that were accessed, or all that leaked.
    pub size: u64,
    /// The first byte that was not valid.
    pub address: u64,
    /// The nearest one, or the first that leaked.
    pub object: Option<MemoryObject>,
}

/// A block of the heap or a variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MemoryObject {
    /// A block has none.
    pub name: Option<String>,
    pub size: u64,
    /// From its start to the error's address.
    pub offset: i64,
    /// The stacks of a block, innermost frame first.
    pub allocated: Vec<Frame>,
    pub freed: Vec<Frame>,
}

impl MemoryError {
    /// Reads the job's stream. The stacks are yet to be found: they are those at the two amounts of fuel
    /// that this also returns, unless those are 0.
    pub(crate) fn read(stream: &[u8]) -> Option<(Self, [u64; 2])> {
        let names = stream
            .get(size_of::<hal_memory_error>()..)?
            .split(|&byte| byte == 0);
        let mut names = names.map(|name| name.escape_ascii().to_string());
        let record: hal_memory_error = read_prefix(stream);
        let error = Self {
            kind: names.next()?,
            access: match u32::try_from(record.access) {
                Ok(abi::HAL_ACCESS_READ) => Some("read".to_owned()),
                Ok(abi::HAL_ACCESS_WRITE) => Some("write".to_owned()),
                _ => None,
            },
            size: record.size,
            address: record.address,
            object: (record.object_start != 0).then(|| MemoryObject {
                name: names.next().filter(|name| !name.is_empty()),
                size: record.object_size,
                offset: record.address.wrapping_sub(record.object_start) as i64,
                allocated: Vec::new(),
                freed: Vec::new(),
            }),
        };
        Some((error, [record.allocated_at, record.freed_at]))
    }

    /// Whether the job had ended, so that only its object's stack tells where the error is.
    pub fn is_leak(&self) -> bool {
        self.kind == "memory-leak"
    }
}

impl fmt::Display for MemoryError {
    /// One line, without the kind and the stacks.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { size, address, .. } = *self;
        let object = self.object.as_ref();
        if self.is_leak() {
            let first = object.map_or(0, |object| object.size);
            return write!(formatter, "{size} bytes leaked, first a block of {first}");
        }
        if let Some(access) = &self.access {
            write!(
                formatter,
                "{} of size {} ",
                access.to_uppercase(),
                size as i64
            )?;
        }
        write!(formatter, "at {address:#x}")?;
        let Some(MemoryObject {
            name, size, offset, ..
        }) = object
        else {
            return Ok(());
        };
        let (distance, side) = match u64::try_from(*offset) {
            Err(_) => (offset.unsigned_abs(), "before"),
            Ok(inside) if inside < *size => (inside, "inside"),
            Ok(beyond) => (beyond - size, "after"),
        };
        let unit = if distance == 1 { "byte" } else { "bytes" };
        match name {
            Some(name) => write!(
                formatter,
                ", {distance} {unit} {side} the {size}-byte variable `{name}`"
            ),
            None => write!(
                formatter,
                ", {distance} {unit} {side} the {size}-byte block"
            ),
        }
    }
}
