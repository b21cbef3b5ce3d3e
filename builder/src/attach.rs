//! Makes a runner, which is this binary with a bundle attached, and finds that bundle again.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use object::Endianness;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader as _, ProgramHeader as _};

pub enum Role {
    Tool,
    Runner {
        bundle: &'static [u8],
    },
    /// A runner whose bundle has been removed.
    Stripped,
}

const SECTION: &str = "haliotis";

/// The last byte is set in a runner's copy of the binary. It lies in the binary's own data, so
/// it outlives whatever removes the bundle.
static MARKER: [u8; 32] = *b"\x89this haliotis binary is runner\0";

pub fn role() -> Role {
    match libsui::find_section(SECTION) {
        Ok(Some(bundle)) => Role::Runner { bundle },
        _ if marker().ends_with(&[0]) => Role::Tool,
        _ => Role::Stripped,
    }
}

/// The bundle in the file of a runner. It is a note there, which starts with the section's name and its length.
pub fn bundle_in(runner: &[u8]) -> Option<&[u8]> {
    let header = FileHeader64::<Endianness>::parse(runner).ok()?;
    let endian = header.endian().ok()?;
    let start = [&(SECTION.len() as u16).to_le_bytes(), SECTION.as_bytes()].concat();
    let segments = header.program_headers(endian, runner).ok()?.iter();
    let notes = segments.filter_map(|segment| segment.notes(endian, runner).ok()?);
    notes
        .flatten()
        .find_map(|note| note.ok()?.desc().strip_prefix(&start[..]))
}

pub fn write_runner(bundle: &[u8], path: &Path) -> Result<()> {
    let mut binary = fs::read(crate::THIS_EXECUTABLE).context("cannot read this tool's binary")?;
    let places: Vec<usize> = memchr::memmem::find_iter(&binary, &marker()).collect();
    ensure!(
        places.len() == 1,
        "this tool's binary has been packed or altered; reinstall it"
    );
    binary[places[0] + MARKER.len() - 1] = 1;
    let mut runner = Vec::new();
    libsui::Elf::new(&binary).append(SECTION, bundle, &mut runner)?;
    write_atomically(path, &runner, 0o777)
}

/// Replaces a file in one step, so that a runner that is in use or half written is never seen.
pub fn write_atomically(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    let write = || {
        if path.exists() && !path.is_file() {
            // A device such as /dev/null must be written to, never replaced.
            return fs::write(path, contents);
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let mut partial = builder
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        partial.write_all(contents)?;
        partial
            .into_temp_path()
            .persist(path)
            .map_err(|failure| failure.error)
    };
    write().map_err(|error| {
        anyhow::anyhow!(
            "cannot write {}: {error}; choose another place with -o",
            path.display()
        )
    })
}

fn marker() -> [u8; 32] {
    // SAFETY: the pointer comes from a reference. The read is volatile only so that the compiler
    // neither assumes the value nor makes a second copy of it.
    unsafe { std::ptr::read_volatile(&MARKER) }
}
