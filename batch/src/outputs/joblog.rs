//! Writes `--joblog` in the columns of GNU parallel.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use haliotis_runner::{FUEL_PER_SECOND, JobResult, Outcome};
use roaring::RoaringTreemap;

use super::json::readable;
use super::lines::Lines;
use super::save::partial_name;
use super::writing;
use crate::placeholders::Values;
use crate::recipe::{Input, Recipe};

pub(super) const HEADING: &[u8] =
    b"Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n";

/// Starts the log afresh, but for its lines about jobs that will not run again.
pub(super) fn reopen(path: &Path, done: &RoaringTreemap) -> io::Result<File> {
    let partial = partial_name(path);
    let write = || {
        let mut out = BufWriter::new(File::create(&partial)?);
        out.write_all(HEADING)?;
        let mut lines = Lines::open(path)?;
        while let Some(line) = lines.next()? {
            let job = line
                .split(|&byte| byte == b'\t')
                .next()
                .and_then(|job| str::from_utf8(job).ok()?.parse().ok());
            if job.is_some_and(|job| done.contains(job)) {
                lines.copy_to(&mut out)?;
            }
        }
        out.flush()?;
        fs::rename(&partial, path)?;
        Ok(out.into_parts().0)
    };
    write().map_err(writing(path))
}

/// A job shares its device with thousands, so its run time is its fuel in seconds.
pub(super) fn write_line(
    out: &mut Vec<u8>,
    result: &JobResult,
    program: &str,
    recipe: &Recipe,
) -> io::Result<()> {
    let seconds = result.fuel as f64 / FUEL_PER_SECOND as f64;
    let start = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs_f64()
        - seconds;
    let (status, signal) = match result.outcome {
        Outcome::Exit | Outcome::UnreadableInput => (result.status, 0),
        _ => (0, result.status & 127),
    };
    let (job, device, size) = (result.number, result.device, result.stdout.len());
    write!(
        out,
        "{job}\t{device}\t{start:.3}\t{seconds:10.3}\t0\t{size}\t{status}\t{signal}\t{}",
        quoted(program.as_bytes())
    )?;
    for argument in &recipe.arguments {
        write!(out, " {}", quoted(&argument.fill(Values::of(result))))?;
    }
    match recipe.input {
        Input::Line | Input::Bytes => writeln!(out, " <<< {}", quoted(&result.label)),
        Input::FileOnStdin => writeln!(out, " < {}", quoted(&result.label)),
        Input::Nothing | Input::FileByName => writeln!(out),
    }
}

/// One word for a shell, without a tab or a line feed that would break the log's columns.
fn quoted(word: &[u8]) -> String {
    match shlex::try_quote(&readable(word)) {
        Ok(text) if str::from_utf8(word).is_ok() && !word.iter().any(u8::is_ascii_control) => {
            text.into_owned()
        }
        _ => format!("$'{}'", word.escape_ascii()),
    }
}
