//! Reads and writes format 2, whose payload is a list of [`Section`]s in postcard's encoding.
//!
//! | tag | content |
//! |---|---|
//! | `program` | the name, the version of the semantics, and the aliases |
//! | `module` | the linked guest |
//! | `build` | `--careful`, the profile, and the fingerprint |
//! | `image` | the initial memory |
//! | `sizes` | the sizes of the read-only data and of all static data |
//! | `shared` | the size of the data that a GPU's jobs share, unless there is none |
//! | `sites` | the names and the sites |
//! | `points` | the frames' reach, and the points |
//! | `code` | the code that the section's [`Label`] describes. Only this tag repeats |
//!
//! The module, the image and the code are packed by [`sparse`], and the rest is in postcard's encoding.
//!
//! Once released, a section never changes: a new field goes into a section with a new tag, which a
//! bundle may lack. A reader passes over the sections that it does not know.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Bundle, Code, Error, Origin, Platform, Target, code, sparse};

const CODE: &str = "code";
/// What stands for an architecture in the label of PTX.
const PTX: &str = "ptx";

/// The sections that only a newer version understands. They are written back as they were read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unknown(pub(crate) Vec<Section>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Section {
    pub tag: String,
    /// Only code has one.
    pub label: Option<Label>,
    #[serde(with = "serde_bytes")]
    pub content: Vec<u8>,
}

/// Says what a piece of code is for. It uses names, so that any version can read any label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub platform: String,
    pub architecture: String,
    pub engine: String,
    pub interface: u32,
}

impl Unknown {
    /// Describes code that was passed over, on one platform or on any.
    pub fn newer_code(&self, platform: Option<Platform>) -> Option<Error> {
        let mut labels = self.0.iter().filter_map(|section| section.label.clone());
        let label = labels.find(|label| platform.is_none_or(|one| one.name() == label.platform))?;
        Some(Error::NewerCode {
            platform: label.platform,
            engine: label.engine,
            interface: label.interface,
        })
    }
}

pub(crate) fn write(bundle: &Bundle) -> Vec<u8> {
    let origin = &bundle.origin;
    let mut sections = vec![
        Section::encoded("program", (&bundle.name, origin.semantics, &bundle.aliases)),
        Section::new("module", sparse::pack(&origin.module)),
        Section::encoded(
            "build",
            (origin.careful, &origin.profile, &origin.fingerprint),
        ),
        Section::new("image", sparse::pack(&bundle.image)),
        Section::encoded("sizes", (bundle.read_only_size, bundle.static_size)),
        Section::encoded("sites", (&bundle.names, &bundle.sites)),
        Section::encoded("points", (bundle.frame_reach, &bundle.points)),
    ];
    if bundle.shared_size > 0 {
        sections.push(Section::encoded("shared", bundle.shared_size));
    }
    sections.extend(bundle.code.iter().map(|code| Section {
        label: Some(Label::of(code)),
        ..Section::new(CODE, sparse::pack(&code.bytes))
    }));
    sections.extend(bundle.unknown.0.iter().cloned());
    encode(sections)
}

pub(crate) fn read(payload: &[u8]) -> Option<Bundle> {
    let (mut rest, mut code) = (Vec::new(), Vec::new());
    for section in decode::<Vec<Section>>(payload)? {
        let label = section.label.as_ref().filter(|_| section.tag == CODE);
        match label.and_then(Label::without_bytes) {
            Some(piece) => code.push(Code {
                bytes: sparse::unpack(&section.content)?,
                ..piece
            }),
            None => rest.push(section),
        }
    }
    let mut take = |tag: &str| {
        let place = rest.iter().position(|section| section.tag == tag)?;
        Some(rest.remove(place).content)
    };
    let (name, semantics, aliases) = decode(&take("program")?)?;
    let (careful, profile, fingerprint) = decode(&take("build")?)?;
    let (read_only_size, static_size) = decode(&take("sizes")?)?;
    let shared_size = take("shared").map_or(Some(0), |content| decode(&content))?;
    let (names, sites) = decode(&take("sites")?)?;
    let (frame_reach, points) = decode(&take("points")?)?;
    Some(Bundle {
        name,
        image: sparse::unpack(&take("image")?)?,
        read_only_size,
        static_size,
        shared_size,
        frame_reach,
        names,
        sites,
        points,
        code,
        origin: Origin {
            module: sparse::unpack(&take("module")?)?,
            semantics,
            careful,
            profile,
            fingerprint,
        },
        aliases,
        unknown: Unknown(rest),
    })
}

impl Section {
    pub(crate) fn new(tag: &str, content: Vec<u8>) -> Self {
        Self {
            tag: tag.to_owned(),
            label: None,
            content,
        }
    }

    fn encoded(tag: &str, fields: impl Serialize) -> Self {
        Self::new(tag, encode(fields))
    }
}

impl Label {
    fn of(code: &Code) -> Self {
        let architecture = match &code.target {
            Target::Host(name) | Target::Cubin(name) => name,
            Target::Ptx => PTX,
            Target::Opencl | Target::Vulkan => "",
        };
        Self {
            platform: code.target.platform().name().to_owned(),
            architecture: architecture.to_owned(),
            engine: code.engine.name().to_owned(),
            interface: code.interface,
        }
    }

    /// The code that the label describes, if this version can run it.
    fn without_bytes(&self) -> Option<Code> {
        let target = match (&*self.platform, &*self.architecture) {
            ("cpu", name) => Target::Host(name.to_owned()),
            ("cuda", PTX) => Target::Ptx,
            ("cuda", name) => Target::Cubin(name.to_owned()),
            ("opencl", "") => Target::Opencl,
            ("vulkan", "") => Target::Vulkan,
            _ => return None,
        };
        Some(Code {
            engine: code::served_engine(target.platform(), &self.engine, self.interface)?,
            target,
            interface: self.interface,
            bytes: Vec::new(),
        })
    }
}

pub(crate) fn encode(value: impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(&value).expect("every field has an encoding")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    rest.is_empty().then_some(value)
}
