//! A result as one line of JSON. `docs/runner.md` describes the fields.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};

use base64::display::Base64Display;
use base64::prelude::{BASE64_STANDARD, Engine};
use haliotis_runner::{Frame, JobResult, MemoryError, Outcome, Processor};
use serde::{Deserialize, Serialize};

use super::expect::{Comparison, Difference};
use crate::ok_status::OkStatus;
use crate::placeholders::{Values, Vocabulary};
use crate::replicates::repeat_of;

/// The version of the result format.
const FORMAT: u32 = 1;

/// The fields of a result that say how its job ended.
#[derive(Serialize, Deserialize)]
pub(crate) struct Brief {
    pub job: u64,
    pub input: String,
    pub outcome: String,
    pub status: u8,
    #[serde(default)]
    pub input_size: u64,
    site: Option<Frame>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    backtrace: Vec<Frame>,
    #[serde(default, rename = "loop", skip_serializing_if = "Vec::is_empty")]
    pub loop_frames: Vec<Frame>,
    #[serde(default)]
    pub out_of_memory: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<MemoryError>>,
    pub passed: Option<bool>,
    pub difference: Option<Difference>,
    pub expect_error: Option<String>,
}

impl Brief {
    pub(crate) fn of(result: &JobResult, comparison: Option<&Comparison>) -> Self {
        Self {
            job: result.number,
            input: readable(&result.label).into_owned(),
            outcome: result.outcome.name().to_owned(),
            status: result.status,
            input_size: result.input_size,
            site: result.site().cloned(),
            backtrace: result.backtrace.clone(),
            loop_frames: result.loop_frames.clone(),
            out_of_memory: result.out_of_memory,
            error: result.error.clone(),
            passed: comparison.map(Comparison::passed),
            difference: comparison.and_then(|comparison| comparison.difference.clone()),
            expect_error: comparison.and_then(|comparison| comparison.error.clone()),
        }
    }

    /// The backtrace. An older record has only its first frame.
    pub(crate) fn frames(&self) -> &[Frame] {
        match self.backtrace.is_empty() {
            true => self.site.as_slice(),
            false => &self.backtrace,
        }
    }

    pub(crate) fn exited_well(&self, ok_status: &OkStatus) -> bool {
        self.outcome == Outcome::Exit.name() && ok_status.holds(self.status)
    }

    /// What went wrong with the job, if anything did.
    pub(crate) fn failure(&self, ok_status: &OkStatus) -> Option<String> {
        if let Some(error) = &self.error {
            return Some(error.kind.clone());
        }
        Some(match &self.difference {
            _ if self.outcome != Outcome::Exit.name() => self.outcome.clone(),
            _ if !ok_status.holds(self.status) => format!("exit status {}", self.status),
            _ if self.expect_error.is_some() => "no expected output to compare with".to_owned(),
            Some(difference) if difference.only_in_space => {
                "wrong output, but only in spaces or line endings".to_owned()
            }
            Some(_) => "wrong output".to_owned(),
            None => return None,
        })
    }

    /// The option that sets the limit which ended the job, if one did.
    pub(crate) fn limit(&self) -> Option<&'static str> {
        let limits = [
            (Outcome::StackOverflow, "--stack"),
            (Outcome::OutOfFuel, "--fuel"),
            (Outcome::OutputLimit, "--max-output"),
        ];
        let limit = limits
            .into_iter()
            .find(|(outcome, _)| self.outcome == outcome.name());
        limit.map(|(_, option)| option)
    }
}

/// This runs for every job, so the fixed parts are written as they stand. No output is copied.
pub(super) fn write_line(
    out: &mut impl Write,
    result: &JobResult,
    vocabulary: &Vocabulary,
    comparison: Option<&Comparison>,
    succeeded: bool,
) -> io::Result<()> {
    field(out, "{\"job\":", &result.number)?;
    field(out, ",\"input\":", &readable(&result.label))?;
    field(out, ",\"outcome\":", result.outcome.name())?;
    field(out, ",\"status\":", &result.status)?;
    bytes_field(out, [",\"stdout\":", ",\"stdout_base64\":"], &result.stdout)?;
    bytes_field(out, [",\"stderr\":", ",\"stderr_base64\":"], &result.stderr)?;
    match result.device {
        Processor::Cpu => out.write_all(b",\"device\":\"cpu\"")?,
        device => field(out, ",\"device\":", &format_args!("{device}"))?,
    }
    field(out, ",\"fuel\":", &result.fuel)?;
    field(out, ",\"peak_memory\":", &result.peak_memory)?;
    if str::from_utf8(&result.label).is_err() {
        field(
            out,
            ",\"input_base64\":",
            &BASE64_STANDARD.encode(&result.label),
        )?;
    }
    let cells = vocabulary.columns.iter().zip(Values::of(result).cells());
    object_field(out, ",\"row\":{", cells, |out, cell| {
        field(out, ":", &String::from_utf8_lossy(cell))
    })?;
    if let Some(count) = vocabulary.repeat {
        field(out, ",\"repeat\":", &repeat_of(result.number, count))?;
    }
    let files = result
        .files
        .iter()
        .map(|(name, content)| (readable(name), content));
    object_field(out, ",\"files\":{", files, |out, content| {
        bytes_field(out, [":{\"text\":", ":{\"base64\":"], content)?;
        out.write_all(b"}")
    })?;
    if let Some(site) = result.site() {
        field(out, ",\"site\":", site)?;
        field(out, ",\"backtrace\":", &result.backtrace)?;
    }
    if !result.loop_frames.is_empty() {
        field(out, ",\"loop\":", &result.loop_frames)?;
    }
    if let Some(error) = &result.error {
        field(out, ",\"error\":", error)?;
    }
    if result.out_of_memory {
        field(out, ",\"out_of_memory\":", &true)?;
    }
    if !result.unsupported.is_empty() {
        field(out, ",\"unsupported\":", &result.unsupported)?;
    }
    if let Some(comparison) = comparison {
        field(out, ",\"passed\":", &comparison.passed())?;
        if let Some(difference) = &comparison.difference {
            field(out, ",\"difference\":", difference)?;
        }
        if let Some(error) = &comparison.error {
            field(out, ",\"expect_error\":", error)?;
        }
    }
    if !succeeded {
        field(out, ",\"input_size\":", &result.input_size)?;
    }
    field(out, ",\"format\":", &FORMAT)?;
    out.write_all(b"}\n")
}

/// Bytes as text, with those that are not UTF-8 written as `\xNN`.
pub(crate) fn readable(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        let _ = write!(text, "{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    }
    text.into()
}

fn field(out: &mut impl Write, opening: &str, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    out.write_all(opening.as_bytes())?;
    Ok(serde_json::to_writer(out, value)?)
}

fn bytes_field(
    out: &mut impl Write,
    [as_text, as_base64]: [&str; 2],
    bytes: &[u8],
) -> io::Result<()> {
    match str::from_utf8(bytes) {
        Ok(text) => field(out, as_text, text),
        Err(_) => write!(
            out,
            "{as_base64}\"{}\"",
            Base64Display::new(bytes, &BASE64_STANDARD)
        ),
    }
}

/// Writes nothing for an empty object. `write_value` starts with the colon.
fn object_field<Out: Write, Value>(
    out: &mut Out,
    mut opening: &str,
    members: impl Iterator<Item = (impl Serialize, Value)>,
    write_value: impl Fn(&mut Out, Value) -> io::Result<()>,
) -> io::Result<()> {
    for (name, value) in members {
        field(out, opening, &name)?;
        write_value(out, value)?;
        opening = ",";
    }
    if opening == "," {
        out.write_all(b"}")?;
    }
    Ok(())
}
