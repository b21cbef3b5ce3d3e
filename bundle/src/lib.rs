//! The stored form of a built program.
//!
//! A bundle is the magic bytes, the container's format and a CRC-32 of the rest (32 bits each,
//! little endian), and then the payload. Each released format has a reader, and only the newest has
//! a writer. The interfaces between a runner and the code have versions of their own, which
//! [`Code`] describes.

#[allow(non_camel_case_types, clippy::undocumented_unsafe_blocks)]
#[rustfmt::skip]
pub mod abi;
mod bytecode;
mod code;
pub mod coverage;
mod format_1;
mod format_2;
mod identity;
pub mod sparse;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use bytecode::Interpreted;
pub use code::{Code, Engine, Platform, Target};
pub use format_2::Unknown;
pub use identity::Identity;

const MAGIC: &[u8; 8] = b"HALIOTIS";
const NEWEST_FORMAT: u32 = 2;

/// Why a bundle cannot be read or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this is not a Haliotis bundle; `cargo haliotis build --emit bundle` makes one")]
    NotABundle,
    #[error("the bundle is damaged or cut short; copy or build it again")]
    Damaged,
    #[error(
        "the bundle has format {0}, and this Haliotis reads up to format {NEWEST_FORMAT}; upgrade Haliotis"
    )]
    NewerFormat(u32),
    #[error(
        "the bundle's {platform} code needs a newer runner, with interface {interface} of the engine `{engine}`; upgrade Haliotis"
    )]
    NewerCode {
        platform: String,
        engine: String,
        interface: u32,
    },
    #[error("the bundle has no code for {0} processors; build it again on this machine")]
    OtherProcessor(&'static str),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle {
    /// The default `argv[0]`.
    pub name: String,
    pub image: Vec<u8>,
    pub read_only_size: u32,
    pub static_size: u32,
    /// How many of the read-only bytes a GPU keeps once for all jobs, and not in each window.
    pub shared_size: u32,
    pub frame_reach: u32,
    /// The names of the sites' functions and files.
    pub names: Vec<String>,
    pub sites: Vec<Site>,
    pub points: Vec<Point>,
    /// The code that this version can run.
    pub code: Vec<Code>,
    pub origin: Origin,
    /// What resume records of earlier releases call this program: see [`Identity`].
    pub aliases: Vec<String>,
    pub unknown: Unknown,
}

/// What the code was made from, so that code for another GPU can be added later.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// The linked guest.
    pub module: Vec<u8>,
    /// The version of the rules by which the module runs, such as what each operation costs in fuel.
    pub semantics: u32,
    pub careful: bool,
    /// The counts of `--train`, or none.
    pub profile: Vec<u64>,
    /// A hash of the source that was compiled. Code made from other source would not fit the rest.
    pub fingerprint: String,
}

/// A place in the program's source. Both formats store these fields in this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub function: u32,
    /// The file and line, unless the site is in the libc.
    pub position: Option<(u32, u32)>,
    /// The site of the call that the function was inlined into.
    pub caller: Option<u32>,
}

/// A place where a job can wait for the scheduler. Both formats store these fields in this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub site: u32,
    /// For the point that a call returns to, the size in bytes of the caller's control frame.
    pub caller_frame: u32,
}

impl Bundle {
    pub fn to_bytes(&self) -> Vec<u8> {
        with_header(NEWEST_FORMAT, &format_2::write(self))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotABundle)?;
        let (format, rest) = rest.split_first_chunk().ok_or(Error::Damaged)?;
        let format = u32::from_le_bytes(*format);
        if format > NEWEST_FORMAT {
            return Err(Error::NewerFormat(format));
        }
        let (checksum, payload) = rest.split_first_chunk().ok_or(Error::Damaged)?;
        if u32::from_le_bytes(*checksum) != crc32fast::hash(payload) {
            return Err(Error::Damaged);
        }
        let bundle = match format {
            1 => format_1::read(payload, bytes),
            2 => format_2::read(payload),
            _ => None,
        };
        bundle
            .filter(Self::has_sound_sizes)
            .filter(Self::has_sound_bytecode)
            .ok_or(Error::Damaged)
    }

    /// A runner lays out a job's memory by these sizes.
    fn has_sound_sizes(&self) -> bool {
        (self.read_only_size as usize..=self.static_size as usize).contains(&self.image.len())
            && self.shared_size <= self.read_only_size
    }

    fn has_sound_bytecode(&self) -> bool {
        let mut interpreted = self
            .code
            .iter()
            .filter(|code| code.engine == Engine::Interpreter);
        interpreted.all(|code| Interpreted::from_bytes(&code.bytes, self).is_some())
    }
}

fn with_header(format: u32, payload: &[u8]) -> Vec<u8> {
    let checksum = crc32fast::hash(payload);
    [
        &MAGIC[..],
        &format.to_le_bytes(),
        &checksum.to_le_bytes(),
        payload,
    ]
    .concat()
}
