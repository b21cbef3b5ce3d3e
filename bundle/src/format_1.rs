//! Reads format 1, whose payload is one [`Stored`] in postcard's encoding. These types never change.

use serde::Deserialize;

use crate::{Bundle, Code, Engine, Origin, Point, Site, Target};

#[derive(Deserialize)]
struct Stored<'a> {
    name: String,
    image: &'a [u8],
    read_only_size: u32,
    static_size: u32,
    frame_reach: u32,
    names: Vec<String>,
    sites: Vec<Site>,
    points: Vec<Point>,
    code: Vec<(StoredTarget, &'a [u8])>,
    module: &'a [u8],
    careful: bool,
    profile: Vec<u64>,
    fingerprint: String,
}

#[derive(Deserialize)]
enum StoredTarget {
    Host(String),
    Cubin(String),
    Ptx,
    Opencl,
}

/// `file` is the payload with its header.
pub(crate) fn read(payload: &[u8], file: &[u8]) -> Option<Bundle> {
    let stored: Stored = postcard::from_bytes(payload).ok()?;
    let code = stored.code.into_iter().map(|(target, bytes)| Code {
        target: match target {
            StoredTarget::Host(name) => Target::Host(name),
            StoredTarget::Cubin(name) => Target::Cubin(name),
            StoredTarget::Ptx => Target::Ptx,
            StoredTarget::Opencl => Target::Opencl,
        },
        engine: Engine::Segments,
        interface: 1,
        bytes: bytes.to_vec(),
    });
    let is_served = |code: &Code| {
        let (platform, engine) = (code.target.platform(), code.engine.name());
        crate::code::served_engine(platform, engine, code.interface).is_some()
    };
    Some(Bundle {
        name: stored.name,
        image: stored.image.to_vec(),
        read_only_size: stored.read_only_size,
        static_size: stored.static_size,
        shared_size: 0,
        frame_reach: stored.frame_reach,
        names: stored.names,
        sites: stored.sites,
        points: stored.points,
        code: code.filter(is_served).collect(),
        origin: Origin {
            module: stored.module.to_vec(),
            semantics: 1,
            careful: stored.careful,
            profile: stored.profile,
            fingerprint: stored.fingerprint,
        },
        // The release that wrote this format knew a program by the hash of its whole bundle.
        aliases: vec![blake3::hash(file).to_string()],
        unknown: Default::default(),
    })
}
