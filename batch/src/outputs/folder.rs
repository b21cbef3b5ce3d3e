//! Writes the folders of `--out-dir`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use haliotis_runner::JobResult;

use super::lost::Kept;
use super::writing;
use crate::sources::files;

/// The files that every job's folder has.
pub(super) const PARTS: [&str; 3] = ["stdout", "stderr", "status"];

/// Returns the names of the job's files that could not be written, as they clash or are too long.
pub(super) fn write<'a>(
    root: &Path,
    result: &'a JobResult,
    kept: &mut Kept,
) -> io::Result<Vec<&'a [u8]>> {
    let folder = root.join(result.number.to_string());
    match fs::create_dir(&folder) {
        // A run that was cut short got this far.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            fs::remove_dir_all(&folder).and_then(|()| fs::create_dir(&folder))
        }
        made => made,
    }
    .map_err(writing(&folder))?;
    let write = |name: &str, content: &[u8], kept: &mut Kept| {
        kept.add(content.len() as u64);
        fs::write(folder.join(name), content).map_err(writing(&folder.join(name)))
    };
    write("stdout", &result.stdout, kept)?;
    write("stderr", &result.stderr, kept)?;
    let mut misfits = Vec::new();
    for absolute in [false, true] {
        for (name, content) in result
            .files
            .iter()
            .filter(|(name, _)| name.starts_with(b"/") == absolute)
        {
            // A guest chooses these names, so only their plain parts count.
            let parts = files::path(name)
                .components()
                .filter(|part| matches!(part, Component::Normal(_)));
            let path = folder.join("files").join(parts.collect::<PathBuf>());
            let written = fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| File::create_new(&path)?.write_all(content));
            match written {
                Err(error) if is_the_names_fault(&error) => misfits.push(name.as_slice()),
                Err(error) => return Err(writing(&path)(error)),
                Ok(()) => kept.add(content.len() as u64),
            }
        }
    }
    write("status", format!("{}\n", result.status).as_bytes(), kept)?;
    Ok(misfits)
}

/// Removes the jobs' folders of an earlier batch, and nothing else.
pub(super) fn clear(root: &Path) -> io::Result<()> {
    for entry in fs::read_dir(root).map_err(writing(root))? {
        let entry = entry?;
        let path = entry.path();
        if entry
            .file_name()
            .as_encoded_bytes()
            .iter()
            .all(u8::is_ascii_digit)
            && path.join("stdout").exists()
        {
            fs::remove_dir_all(&path).map_err(writing(&path))?;
        }
    }
    Ok(())
}

fn is_the_names_fault(error: &io::Error) -> bool {
    use ErrorKind::{AlreadyExists, InvalidFilename, InvalidInput, IsADirectory, NotADirectory};
    matches!(
        error.kind(),
        AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory
    )
}
