//! Names one of a job's outputs: `stdout`, `stderr`, or a file that it wrote.

use anyhow::Result;
use haliotis_runner::JobResult;

use crate::placeholders::{Template, Values, Vocabulary};

#[derive(Debug)]
pub(crate) enum JobOutput {
    Stdout,
    Stderr,
    File(Template),
}

impl JobOutput {
    pub(crate) fn parse(name: &[u8], vocabulary: &Vocabulary) -> Result<Self> {
        Ok(match name {
            b"stdout" => Self::Stdout,
            b"stderr" => Self::Stderr,
            name => Self::File(vocabulary.parse(name)?),
        })
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self, Self::File(_))
    }

    /// The error is the name of a file that the job did not write.
    pub(crate) fn of<'a>(&self, result: &'a JobResult) -> Result<&'a [u8], Vec<u8>> {
        match self {
            Self::Stdout => Ok(&result.stdout),
            Self::Stderr => Ok(&result.stderr),
            Self::File(name) => {
                let name = name.fill(Values::of(result));
                result.file(&name).ok_or(name)
            }
        }
    }
}
