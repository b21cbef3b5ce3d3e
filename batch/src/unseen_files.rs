//! Guesses that a job wanted a file of the host's, which it cannot see without `--file`.

use std::path::{Component, Path, PathBuf};

use haliotis_runner::JobResult;

use super::Plan;
use super::outputs::readable;
use super::placeholders::Values;
use super::recipe::Recipe;
use super::sources::files;

/// How much of the end of each stream is searched.
pub(crate) const TAIL: usize = 2048;

/// How programs say that a file is missing, in lower case.
const COMPLAINTS: [&str; 10] = [
    "no such file",
    "not found",
    "not exist",
    "n't exist",
    "not open",
    "n't open",
    "to open",
    "error opening",
    "not read",
    "n't read",
];

/// Returns a hint if a job that failed or complained names a file that only the host has, in an
/// argument or in its complaint.
pub(crate) fn hint(
    plan: &Plan,
    recipe: &Recipe,
    program: &str,
    result: &JobResult,
    [stdout, stderr]: [&[u8]; 2],
    has_failed: bool,
) -> Option<String> {
    let tails = [stdout, stderr]
        .map(|stream| String::from_utf8_lossy(&stream[stream.len().saturating_sub(TAIL)..]));
    let is_complaint = |line: &&str| {
        let line = line.to_ascii_lowercase();
        COMPLAINTS.iter().any(|phrase| line.contains(phrase))
    };
    let complaints: Vec<_> = tails
        .iter()
        .flat_map(|tail| tail.lines())
        .filter(is_complaint)
        .collect();
    if !has_failed && stderr.is_empty() && complaints.is_empty() {
        return None;
    }
    let job = Values::of(result);
    let is_unseen = |name: &[u8]| {
        let path = plain(name);
        let covers = |given: &[u8]| plain(given).starts_with(&path);
        path.file_name().is_some()
            && path != Path::new("/tmp")
            && !path.starts_with("/dev")
            && path
                .metadata()
                .is_ok_and(|file| file.is_file() || file.is_dir())
            && name != program.as_bytes()
            && !plan.settings.files.iter().any(|file| covers(&file.name))
            && !recipe.own_names(job).any(|name| covers(&name))
            && !result.files.keys().any(|name| covers(name))
    };
    let in_arguments = recipe.arguments.iter().find_map(|template| {
        let argument = template.fill(job);
        if is_unseen(&argument) {
            return Some((argument, template.as_typed.clone()));
        }
        // As in `--config=FILE` and `-fFILE`.
        let value = match memchr::memchr(b'=', &argument) {
            Some(at) => &argument[at + 1..],
            None => argument
                .strip_prefix(b"-")?
                .get(1..)
                .filter(|value| value.len() > 2)?,
        };
        is_unseen(value).then(|| (value.to_vec(), value.to_vec()))
    });
    let in_complaints = || {
        let words = complaints
            .iter()
            .flat_map(|line| line.split([' ', '\t', ':', ',', '"', '\'', '`', '(', ')']));
        let mut names = words.map(|word| word.trim_end_matches(['.', '!']).as_bytes());
        let name = names.find(|name| is_unseen(name) && files::path(name).is_file())?;
        Some((name.to_vec(), name.to_vec()))
    };
    let (name, option) = in_arguments.or_else(in_complaints)?;
    Some(format!(
        "job {} names {:?}, but a job sees only the files that it is given; add `--file {}`",
        result.number,
        readable(&name),
        shlex::try_quote(&readable(&option))
            .ok()?
            .replace(char::is_control, "?")
    ))
}

/// A path without `.` in it.
fn plain(name: &[u8]) -> PathBuf {
    let parts = files::path(name).components();
    parts.filter(|part| *part != Component::CurDir).collect()
}
