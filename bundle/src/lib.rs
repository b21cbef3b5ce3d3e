//! The stored form of a built program.
//!
//! A bundle is the magic bytes, the format's version and a CRC-32 of the rest (32 bits each, little
//! endian), and then a [`Bundle`] in postcard's encoding. In format 2 that encoding is packed by
//! [`sparse`]. Only a bundle that is mostly zeros needs it, and the others keep format 1.

#[allow(non_camel_case_types, clippy::undocumented_unsafe_blocks)]
#[rustfmt::skip]
pub mod abi;
pub mod sparse;

use serde::{Deserialize, Serialize};

const MAGIC: &[u8; 8] = b"HALIOTIS";
const PLAIN_FORMAT: u32 = 1;
const PACKED_FORMAT: u32 = 2;
const NEWEST_FORMAT: u32 = PACKED_FORMAT;

/// Why a bundle cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    /// The default `argv[0]`.
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
    pub read_only_size: u32,
    pub static_size: u32,
    pub frame_reach: u32,
    /// The names of the sites' functions and files.
    pub names: Vec<String>,
    pub sites: Vec<Site>,
    pub points: Vec<Point>,
    pub code: Vec<Code>,
    pub origin: Origin,
}

/// What the code was made from, so that code for another GPU can be added later.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The linked guest.
    #[serde(with = "serde_bytes")]
    pub module: Vec<u8>,
    pub careful: bool,
    /// The counts of `--train`, or none.
    pub profile: Vec<u64>,
    /// A hash of the lowered source. Code made from other source would not fit the rest.
    pub fingerprint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub function: u32,
    /// The file and line, unless the site is in the libc.
    pub position: Option<(u32, u32)>,
    /// The site of the call that the function was inlined into.
    pub caller: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub site: u32,
    /// For the point that a call returns to, the size in bytes of the caller's control frame.
    pub caller_frame: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub target: Target,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    /// A shared object for this processor, as `std::env::consts::ARCH` names it.
    Host(String),
    /// Machine code for one kind of GPU, such as `sm_90`.
    Cubin(String),
    /// Modules of text, each ending in a NUL, that the driver compiles and links.
    Ptx,
    /// OpenCL C, which the driver compiles.
    Opencl,
}

impl Bundle {
    pub fn to_bytes(&self) -> Vec<u8> {
        let payload = postcard::to_stdvec(self).expect("every field has an encoding");
        let packed = sparse::pack(&payload);
        let (format, payload) = if packed.len() < payload.len() / 2 {
            (PACKED_FORMAT, packed)
        } else {
            (PLAIN_FORMAT, payload)
        };
        let checksum = crc32fast::hash(&payload);
        [
            &MAGIC[..],
            &format.to_le_bytes(),
            &checksum.to_le_bytes(),
            &payload,
        ]
        .concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let refuse = |reason: &str| Error(reason.to_owned());
        let damaged = || refuse("the bundle is damaged or cut short; copy or build it again");
        let rest = bytes.strip_prefix(MAGIC);
        let rest = rest.ok_or_else(|| {
            refuse("this is not a Haliotis bundle; `cargo haliotis build --emit bundle` makes one")
        })?;
        let (format, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let format = u32::from_le_bytes(*format);
        if format > NEWEST_FORMAT {
            return Err(Error(format!(
                "the bundle has format {format}, and this Haliotis reads up to format {NEWEST_FORMAT}; upgrade Haliotis"
            )));
        }
        let (checksum, payload) = rest.split_first_chunk().ok_or_else(damaged)?;
        if u32::from_le_bytes(*checksum) != crc32fast::hash(payload) {
            return Err(damaged());
        }
        let bundle = match format {
            PLAIN_FORMAT => postcard::from_bytes(payload).ok(),
            PACKED_FORMAT => {
                sparse::unpack(payload).and_then(|bytes| postcard::from_bytes(&bytes).ok())
            }
            _ => None,
        };
        bundle.ok_or_else(damaged)
    }

    pub fn code_for(&self, target: &Target) -> Option<&[u8]> {
        self.code
            .iter()
            .find(|code| code.target == *target)
            .map(|code| code.bytes.as_slice())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Bundle {
        Bundle {
            name: "a".into(),
            image: vec![7],
            read_only_size: 8,
            static_size: 16,
            frame_reach: 24,
            names: vec!["f".into()],
            sites: vec![Site {
                function: 0,
                position: Some((0, 3)),
                caller: None,
            }],
            points: vec![Point {
                site: 0,
                caller_frame: 8,
            }],
            code: vec![Code {
                target: Target::Cubin("sm".into()),
                bytes: vec![9],
            }],
            origin: Origin {
                module: vec![5],
                careful: true,
                profile: vec![4],
                fingerprint: "h".into(),
            },
        }
    }

    #[test]
    fn format_one_keeps_its_encoding() {
        let payload = b"\x01a\x01\x07\x08\x10\x18\x01\x01f\x01\x00\x01\x00\x03\x00\x01\x00\x08\x01\x01\x02sm\x01\x09\x01\x05\x01\x01\x04\x01h";
        let stored = [
            b"HALIOTIS\x01\0\0\0",
            &crc32fast::hash(payload).to_le_bytes()[..],
            payload,
        ]
        .concat();
        assert_eq!(Bundle::from_bytes(&stored).unwrap(), sample());
    }

    #[test]
    fn every_cut_and_every_flipped_byte_is_refused() {
        let bytes = sample().to_bytes();
        for position in 0..bytes.len() {
            assert!(Bundle::from_bytes(&bytes[..position]).is_err());
            let mut flipped = bytes.clone();
            flipped[position] ^= 1;
            assert!(Bundle::from_bytes(&flipped).is_err());
        }
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let mut bytes = sample().to_bytes();
        bytes[MAGIC.len()] = NEWEST_FORMAT as u8 + 1;
        assert!(
            Bundle::from_bytes(&bytes)
                .unwrap_err()
                .to_string()
                .ends_with("upgrade Haliotis")
        );
    }
}
