//! Runs one job as a native process, in a temporary folder that holds copies of its files.
//!
//! Nothing confines the process. But the names of a job's own inputs never lead it to the user's
//! originals: a name that climbs with `..` stays inside the folder, and an absolute one is moved
//! below it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use haliotis_runner::{File, Job, Settings};
use memchr::memmem;
use wait_timeout::ChildExt;

pub type Files = BTreeMap<Vec<u8>, Vec<u8>>;

pub struct NativeResult {
    /// As a shell would report it, or `None` if the process ran out of time.
    pub status: Option<u8>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// All files before and after the run, under the names that a guest would give them.
    pub before: Files,
    pub after: Files,
}

/// The name of the working directory and of each folder above it.
const LEVEL: &str = ".haliotis-level";
/// The name of the folder that stands for `/`.
const ROOT: &str = ".haliotis-root";

/// `variables` are for the code that `verify` links in, which hides them from the program.
pub fn run(
    program: &Path,
    variables: &[(&str, &OsStr)],
    argv0: &[u8],
    job: &Job,
    settings: &Settings,
    limit: Duration,
) -> Result<NativeResult> {
    let scratch = tempfile::tempdir()?;
    let inputs = || settings.files.iter().chain(&job.files);
    let climbs = |file: &File| {
        path(&file.name)
            .components()
            .filter(|part| *part == Component::ParentDir)
            .count()
    };
    let tree = scratch.path().join("tree");
    let work = (0..=inputs().map(climbs).max().unwrap_or(0))
        .fold(tree.clone(), |above, _| above.join(LEVEL));
    let root = work.join(ROOT).into_os_string().into_vec();
    fs::create_dir_all(&work)?;
    let mut moved = Vec::new();
    for file in inputs() {
        if file.name.starts_with(b"/") {
            let folder = path(&file.name)
                .parent()
                .filter(|folder| folder.parent().is_some());
            moved.push(folder.map_or(file.name.clone(), |folder| [bytes(folder), b"/"].concat()));
            place(file, path(&[&root[..], &file.name].concat()))?;
        } else {
            place(file, &work.join(path(&file.name)))?;
        }
    }
    moved.sort();
    moved.dedup();
    let before = files_in(&tree, &work)?;
    let redirected = |text: &Vec<u8>| {
        let start = moved
            .iter()
            .filter_map(|folder| memmem::find(text, folder))
            .min();
        OsString::from_vec(start.map_or(text.clone(), |at| {
            [&text[..at], &root, &text[at..]].concat()
        }))
    };

    let stream = |name| scratch.path().join(name);
    fs::write(stream("stdin"), &job.stdin)?;
    let mut command = Command::new(program);
    command
        .arg0(OsStr::from_bytes(argv0))
        .args(job.arguments.iter().map(redirected));
    command.env_clear();
    for variable in job.environment.iter().map(redirected) {
        let mut parts = variable
            .as_bytes()
            .splitn(2, |&byte| byte == b'=')
            .map(OsStr::from_bytes);
        command.env(
            parts.next().unwrap_or_default(),
            parts.next().unwrap_or_default(),
        );
    }
    command.env(
        "HALIOTIS_VERIFY_JOB",
        format!("{} {}", settings.seed, job.number),
    );
    command.envs(variables.iter().copied());
    command
        .current_dir(&work)
        .stdin(fs::File::open(stream("stdin"))?);
    command
        .stdout(fs::File::create(stream("stdout"))?)
        .stderr(fs::File::create(stream("stderr"))?);
    let mut child = command.spawn()?;
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }

    let restored = |text: Vec<u8>| {
        if moved.is_empty() {
            text
        } else {
            without(&text, &root)
        }
    };
    Ok(NativeResult {
        status: status
            .and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)))
            .map(|code| code as u8),
        stdout: restored(fs::read(stream("stdout"))?),
        stderr: restored(fs::read(stream("stderr"))?),
        after: files_in(&tree, &work)?
            .into_iter()
            .map(|(name, content)| (name, restored(content)))
            .collect(),
        before,
    })
}

fn place(file: &File, at: &Path) -> Result<()> {
    const FOLDER: u32 = 0o040_000;
    let at: &PathBuf = &at.components().collect();
    if file.mode & FOLDER != 0 {
        return Ok(fs::create_dir_all(at)?);
    }
    fs::create_dir_all(at.parent().unwrap_or(at))?;
    // A job's own file replaces a shared one, even one that is read-only.
    let _ = fs::remove_file(at);
    fs::write(at, &file.content)?;
    Ok(fs::set_permissions(
        at,
        Permissions::from_mode(file.mode & 0o777),
    )?)
}

/// A guest works just below its root, so a file that lies above `work` has an absolute name.
fn files_in(tree: &Path, work: &Path) -> Result<Files> {
    let mut files = Files::new();
    for entry in walkdir::WalkDir::new(tree) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let parts = entry
                .path()
                .strip_prefix(tree)?
                .iter()
                .filter(|part| *part != LEVEL);
            let start = if entry.path().starts_with(work) {
                ""
            } else {
                "/"
            };
            let parts = parts.map(|part| if part == ROOT { "/".as_ref() } else { part });
            let name: PathBuf = [start.as_ref()].into_iter().chain(parts).collect();
            let content = fs::read(entry.path()).or_else(|_| {
                fs::set_permissions(entry.path(), Permissions::from_mode(0o600))?;
                fs::read(entry.path())
            })?;
            files.insert(bytes(&name).to_vec(), content);
        }
    }
    Ok(files)
}

fn without(text: &[u8], unwanted: &[u8]) -> Vec<u8> {
    let (mut kept, mut start) = (Vec::new(), 0);
    for found in memmem::find_iter(text, unwanted) {
        kept.extend(&text[start..found]);
        start = found + unwanted.len();
    }
    [&kept, &text[start..]].concat()
}

fn path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}
