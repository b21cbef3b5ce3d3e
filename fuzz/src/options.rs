//! The options that follow `--` in `cargo haliotis fuzz`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use haliotis_batch::hosted;
use haliotis_runner::Settings;

/// Fuzzes a libFuzzer harness, or a program that reads standard input or the file `@@`.
#[derive(Parser)]
#[command(name = "cargo haliotis fuzz [SOURCE]... --", no_binary_name = true)]
pub struct Options {
    /// Folders of inputs, or AFL++'s output folder. New inputs are saved in the first
    #[arg(required = true, value_name = "CORPUS")]
    pub(crate) corpora: Vec<PathBuf>,
    /// The program's own arguments, in which @@ is the input's file
    #[arg(value_name = "ARG", last = true)]
    arguments: Vec<OsString>,
    /// Stop after this long, such as 60s or 8h [default: at Ctrl-C]
    #[arg(long, value_parser = humantime::parse_duration)]
    pub(crate) time: Option<Duration>,
    /// Stop at the first failure
    #[arg(long)]
    pub(crate) halt: bool,
    /// Where the inputs that fail are saved
    #[arg(long, value_name = "DIR", default_value = "crashes")]
    pub(crate) crashes: PathBuf,
    /// A dictionary of libFuzzer or AFL++, or a folder with a token in each file
    #[arg(long = "dict", short = 'x', value_name = "FILE")]
    pub(crate) dictionaries: Vec<PathBuf>,
    /// The most bytes that mutation gives an input [default: 4096, or the corpus's largest]
    #[arg(long, value_name = "N")]
    pub(crate) max_len: Option<usize>,
    /// An input that needs more than this is a failure
    #[arg(long, default_value = "1s")]
    fuel: String,
    /// The heap of each job [default: 256M]
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
    /// The stack of each job [default: 8M]
    #[arg(long, value_name = "SIZE")]
    stack: Option<String>,
    /// A file or folder that every job sees
    #[arg(long = "file", value_name = "PATH[=NAME]")]
    files: Vec<String>,
    /// auto, cpu, or the GPUs that fuzz beside the cores: cuda[:N], opencl[:N] or vulkan[:N]
    #[arg(long)]
    device: Option<String>,
    /// Use at most N cores
    #[arg(short = 'j', long, value_name = "N")]
    cores: Option<String>,
    /// Decides the mutations. A run still depends on its timing [default: a random one]
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
}

impl Options {
    pub(crate) fn settings(&self) -> Result<Settings> {
        let optional = [
            ("memory", &self.memory),
            ("stack", &self.stack),
            ("device", &self.device),
            ("cores", &self.cores),
        ];
        let pairs = optional
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let pairs = pairs
            .chain([("fuel", &self.fuel)])
            .chain(self.files.iter().map(|file| ("file", file)));
        let mut settings = hosted::settings(
            pairs
                .map(|(name, value)| format!("--{name}={value}").into())
                .collect(),
        )?;
        settings.dashboard = None;
        Ok(settings)
    }

    /// A job makes its input as its standard input, so that is the file which `@@` names.
    pub(crate) fn arguments(&self) -> Vec<Vec<u8>> {
        let fill = |argument: &OsString| {
            let mut text = argument.clone().into_vec();
            while let Some(at) = memchr::memmem::find(&text, b"@@") {
                text.splice(at..at + 2, *b"/dev/stdin");
            }
            text
        };
        self.arguments.iter().map(fill).collect()
    }
}
