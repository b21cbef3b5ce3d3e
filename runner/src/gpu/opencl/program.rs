//! Has the driver compile a program, and keeps what it made.
//!
//! A kept program is a file named by a hash of all that went into it. It holds a hash of the
//! driver's binary, and then the binary. One that is damaged or refused is made again.

use crate::gpu::device::{Failure, Result};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::program::Program;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::SystemTime;

const FORMAT: &str = "haliotis opencl 1";
/// How much of a compiler's complaint is shown.
const LOG_LINES: usize = 12;

pub(super) fn build(
    context: &Context,
    source: &str,
    options: &str,
    cache: Option<&Path>,
) -> Result<Program> {
    let device = Device::new(context.default_device());
    let (name, version, driver) = (device.name()?, device.version()?, device.driver_version()?);
    let key = [FORMAT, &name, &version, &driver, options, source].join("\0");
    let file = cache.map(|folder| folder.join(&blake3::hash(key.as_bytes()).to_hex()[..32]));
    let from_binary =
        |binary: Vec<u8>| Program::create_and_build_from_binary(context, &[&binary], options).ok();
    if let Some(program) = file.as_deref().and_then(load).and_then(from_binary) {
        return Ok(program);
    }

    let mut program = Program::create_from_source(context, source)?;
    if let Err(error) = program.build(context.devices(), options) {
        let log = program.get_build_log(device.id()).unwrap_or_default();
        let lines: Vec<_> = log.lines().take(LOG_LINES).collect();
        return Err(Failure::Other(format!(
            "its driver cannot compile the program ({error})\n{}",
            lines.join("\n")
        )));
    }
    if let Some(file) = file {
        // Without a cache the next run is only slower.
        let binary = program.get_binaries().into_iter().flatten().next();
        let _ = binary.map(|binary| save(&file, &binary));
    }
    Ok(program)
}

fn load(file: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(file).ok()?;
    let (hash, binary) = bytes.split_first_chunk()?;
    // The time of its last use keeps it from being swept.
    let _ = File::open(file).and_then(|file| file.set_modified(SystemTime::now()));
    (blake3::hash(binary) == *hash).then(|| binary.to_vec())
}

fn save(file: &Path, binary: &[u8]) -> io::Result<()> {
    let folder = file.with_file_name("");
    fs::create_dir_all(&folder)?;
    let partial = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&partial, [blake3::hash(binary).as_bytes(), binary].concat())?;
    partial.persist(file)?;
    Ok(())
}
