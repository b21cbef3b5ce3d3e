//! Says how a job's result differs from its native run.

use std::collections::BTreeSet;

use haliotis_runner::{JobResult, Outcome};

use super::leniency::Leniency;
use super::native_run::NativeResult;

/// How much of a line is shown before and after its first wrong byte.
const SHOWN_AROUND: usize = 48;

/// One thing that differs.
pub struct Difference {
    /// What differs, to the line. It is the same for two runs that differ alike.
    pub place: String,
    pub paragraph: String,
}

pub fn differences(job: &JobResult, native: &NativeResult, leniency: &Leniency) -> Vec<Difference> {
    let first_difference =
        |what: &str, theirs: &[u8], ours: &[u8]| first_difference(what, theirs, ours, leniency);
    let plain = |place: String| Difference {
        paragraph: format!("  {place}"),
        place,
    };
    let mut found = Vec::new();
    if native.status != Some(job.status) {
        let theirs = native
            .status
            .map_or("did not end in time".into(), |status| status.to_string());
        let mut ours = job.status.to_string();
        if job.outcome != Outcome::Exit {
            let site = job
                .site()
                .map(|site| format!(" in {site}"))
                .unwrap_or_default();
            ours += &format!(" ({}{site})", job.outcome.name());
        }
        found.push(Difference {
            place: "the status".into(),
            paragraph: pair("the status differs", &theirs, &ours),
        });
    }
    found.extend(first_difference("stdout", &native.stdout, &job.stdout));
    found.extend(first_difference("stderr", &native.stderr, &job.stderr));

    // Away from the inputs' folders, an absolute name is a file of the host, which is not listed.
    let folder = |name: &[u8]| name[..memchr::memrchr(b'/', name).unwrap_or(0)].to_vec();
    let input_folders: BTreeSet<_> = native.before.keys().map(|name| folder(name)).collect();
    let is_listed =
        |name: &&Vec<u8>| !name.starts_with(b"/") || input_folders.contains(&folder(name));
    let written = job.files.keys().filter(is_listed);
    let names: BTreeSet<_> = native.after.keys().chain(written).collect();
    for name in names {
        let what = format!("the file {}", name.escape_ascii());
        match (
            native.after.get(name),
            job.files.get(name).or(native.before.get(name)),
        ) {
            (Some(theirs), Some(ours)) => found.extend(first_difference(&what, theirs, ours)),
            (Some(_), None) => found.push(plain(format!("only the native run left {what}"))),
            (None, _) => found.push(plain(format!("only the job left {what}"))),
        }
    }
    found
}

fn first_difference(
    what: &str,
    native: &[u8],
    job: &[u8],
    leniency: &Leniency,
) -> Option<Difference> {
    let at = leniency.mismatch(native, job)?;
    let line = 1 + memchr::memchr_iter(b'\n', &job[..at.job]).count();
    let place = format!("{what} differs at line {line}");
    let heading = format!("{place}, byte {}", at.job + 1);
    let paragraph = pair(&heading, &excerpt(native, at.native), &excerpt(job, at.job));
    Some(Difference { place, paragraph })
}

fn excerpt(text: &[u8], at: usize) -> String {
    let line_start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
    let start = line_start.max(at.saturating_sub(SHOWN_AROUND));
    let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length + 1);
    let ending = if at == text.len() {
        "(it ends here)"
    } else {
        ""
    };
    let shown = text[start..end.min(at + SHOWN_AROUND)].escape_ascii();
    format!("{shown}{ending}")
}

fn pair(heading: &str, native: &str, job: &str) -> String {
    format!("  {heading}\n    native:   {native}\n    haliotis: {job}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_wrong_line_is_shown_from_both_sides() {
        let strict = Leniency::default();
        let said = first_difference("stdout", b"same\nab\xff\nmore", b"same\nab", &strict).unwrap();
        let lines = [
            "  stdout differs at line 2, byte 8",
            "    native:   ab\\xff\\n",
            "    haliotis: ab(it ends here)",
        ];
        assert_eq!(said.paragraph, lines.join("\n"));
        assert!(first_difference("stdout", b"same", b"same", &strict).is_none());
    }
}
