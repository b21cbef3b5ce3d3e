//! The options of a runner.

mod values;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use clap::{CommandFactory, FromArgMatches, Parser};
use haliotis_runner::governor::Gear;
use haliotis_runner::{Device, Scheduler};

use super::halt::Halt;
use super::ok_status::OkStatus;
use super::outputs::table::TablePath;
use super::outputs::{LATE, RECORD, beside};
use super::placeholders::{Values, Vocabulary};
use super::selection::{Only, Shard};
use super::sources::Given;
use values::{cores, count, delimiter, device, dyno_time, fuel, quantity, scheduler, size};

const AFTER_HELP: &str = "\
With no source of jobs, the runner behaves as the program itself.

In ARGs, --env, --file, --template, --save and --expect, {} or @@ is the job's input, {.} that \
without its extension, {/} its base name, {/.} both, {#} the job's number, {#seed} a random \
seed of its own, {name} or {1} a column of the table or sweep, {#repeat} the repeat, {shard} the shard, and {{ a brace. An INPUT \
that an ARG names is a file in the job; otherwise it is the job's standard input.

Exit status: 0 if every job succeeded, 123 if any did not, 125 if the runner failed, 2 on wrong \
usage. --licenses prints the licence notices.";

/// Runs a C program on many inputs at once, on the GPU or the CPU's cores.
#[derive(Debug, Parser)]
#[command(name = "runner", version, after_help = AFTER_HELP)]
pub(crate) struct Options {
    /// Files or folders: one job for each file
    #[arg(value_name = "INPUT", group = "source")]
    pub inputs: Vec<PathBuf>,
    /// The program's own arguments
    #[arg(value_name = "ARG", last = true)]
    pub arguments: Vec<OsString>,

    /// Read the INPUTs from LIST, one on each line; - is standard input
    #[arg(long, value_name = "LIST", group = "source", help_heading = "Jobs")]
    pub inputs_from: Option<PathBuf>,
    /// The names in LIST end in NULs, as from find -print0
    #[arg(short = '0', long, requires = "inputs_from", help_heading = "Jobs")]
    pub null: bool,
    /// One job for each row of a CSV or TSV file that has a header
    #[arg(long, value_name = "FILE", group = "source", help_heading = "Jobs")]
    pub table: Option<PathBuf>,
    /// What parts the table's cells [default: a comma, semicolon, tab or bar, as the table shows]
    #[arg(long, value_name = "CHARACTER", requires = "table", value_parser = delimiter, help_heading = "Jobs")]
    pub delimiter: Option<u8>,
    /// One job for each line of FILE, which it gets on standard input; - is standard input
    #[arg(long, value_name = "FILE", group = "source", help_heading = "Jobs")]
    pub lines: Option<PathBuf>,
    /// N jobs with empty standard input
    #[arg(long, value_name = "N", group = "source", help_heading = "Jobs")]
    pub count: Option<u64>,
    /// Run with each of these values of {NAME}: a,b,c or 0:1:0.1 or log:1e-3:1:20. Several grids multiply
    #[arg(long = "grid", value_name = "NAME=VALUES", help_heading = "Jobs")]
    pub grids: Vec<String>,
    /// Run at N points that fill the ranges of --vary evenly
    #[arg(long, value_name = "N", requires = "ranges", value_parser = count, help_heading = "Jobs")]
    pub sample: Option<u64>,
    /// A range of {NAME} for --sample: LOW:HIGH, log:LOW:HIGH or int:LOW:HIGH
    #[arg(
        long = "vary",
        value_name = "NAME=RANGE",
        requires = "sample",
        help_heading = "Jobs"
    )]
    pub ranges: Vec<String>,
    /// Run each job N times, numbered in {#repeat} from 1
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Jobs")]
    pub repeat: Option<u64>,
    /// The source, for a batch that another program runs.
    #[arg(skip)]
    pub given: Option<Arc<Given>>,
    /// Run only these jobs, under their own numbers, such as 7,20-30
    #[arg(long, value_name = "JOBS", value_parser = Only::parse, help_heading = "Jobs")]
    only: Option<Only>,
    /// Run share I of N, from 0; auto asks Slurm or Kubernetes. Output names must hold {shard}
    #[arg(long, value_name = "I/N", value_parser = Shard::parse, help_heading = "Jobs")]
    shard: Option<Shard>,
    /// A file or folder that every job sees; DIR=. makes it the working directory
    #[arg(long = "file", value_name = "PATH[=NAME]", help_heading = "Jobs")]
    pub files: Vec<OsString>,
    /// A file that every job sees with its own placeholders filled in
    #[arg(long = "template", value_name = "FILE[=NAME]", help_heading = "Jobs")]
    pub templates: Vec<OsString>,
    /// A variable of the jobs' environment, which is otherwise empty
    #[arg(long = "env", value_name = "K=V", help_heading = "Jobs")]
    pub environment: Vec<OsString>,
    /// The program's name, as it sees it
    #[arg(long, value_name = "NAME", help_heading = "Jobs")]
    pub argv0: Option<OsString>,
    /// With the job's number, this decides its {#seed}, clocks, pid and entropy
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Jobs")]
    pub seed: u64,

    /// The heap of each job
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = size, help_heading = "Limits")]
    pub memory: u64,
    /// The stack of each job
    #[arg(long, value_name = "SIZE", default_value = "8M", value_parser = size, help_heading = "Limits")]
    pub stack: u64,
    /// The output of each job, written files included
    #[arg(long, value_name = "SIZE", default_value = "64M", value_parser = size, help_heading = "Limits")]
    pub max_output: u64,
    /// The work of each job: a count, or a CPU core's time such as 2s or 50ms
    #[arg(long, value_name = "FUEL", default_value = "60s", value_parser = fuel, help_heading = "Limits")]
    pub fuel: u64,

    /// Write the results as JSON Lines, in job order; - is standard output
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub results: Option<PathBuf>,
    /// Write DIR/JOB/stdout, stderr, status and files/
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub out_dir: Option<PathBuf>,
    /// Keep stdout, stderr or a written file of each successful job, as in stdout=out/{/}.bz2
    #[arg(long = "save", value_name = "WHAT=PATH", help_heading = "Output")]
    pub saves: Vec<OsString>,
    /// Write a row for each job, with its parameters, its outcome and what is extracted: .csv, .tsv or .parquet
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    save_table: Option<PathBuf>,
    /// What [`Self::settle`] makes of that.
    #[arg(skip)]
    pub saved_table: Option<TablePath>,
    /// A column of the table: the first group of the first match in standard output
    #[arg(long, value_name = "NAME=REGEX", help_heading = "Output")]
    extract: Vec<String>,
    /// The same, from stderr or a file that the job wrote
    #[arg(long, num_args = 2, value_names = ["FILE", "NAME=REGEX"], help_heading = "Output")]
    extract_from: Vec<String>,
    /// Those two in the order in which they were given, each with the output that it reads.
    #[arg(skip)]
    pub extractors: Vec<(String, String)>,
    /// Write the lines that the jobs reached in lcov's format. It needs a build with --coverage
    #[arg(long, value_name = "FILE", conflicts_with_all = ["resume", "merge", "dyno"], help_heading = "Output")]
    pub coverage: Option<PathBuf>,
    /// Copy a few small inputs that keep all the edges into a new folder. It needs the same build
    #[arg(long, value_name = "DIR", conflicts_with_all = ["resume", "merge", "dyno", "shard"], help_heading = "Output")]
    pub minimize: Option<PathBuf>,
    /// Compare each job's standard output with a file, such as {.}.out, and print a score
    #[arg(long, value_name = "PATH", help_heading = "Output")]
    pub expect: Option<OsString>,
    /// The exit statuses that count as success, such as 0,10,20, or any [default: 0]
    #[arg(long, value_name = "STATUSES", value_parser = OkStatus::parse, help_heading = "Output")]
    pub ok_status: Option<OkStatus>,
    /// Print, list and put in --out-dir only the jobs that failed
    #[arg(long, help_heading = "Output")]
    pub failed_only: bool,
    /// Log each job as it ends, in the columns of GNU parallel
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub joblog: Option<PathBuf>,
    /// Put the job's input and a tab before each line that is printed
    #[arg(long, help_heading = "Output")]
    pub tag: bool,
    /// End the batch early, as in now,fail=1 (the default), soon,fail=5% or now,success=1
    #[arg(long, value_name = "WHEN", num_args = 0..=1, default_missing_value = "now", value_parser = Halt::parse, help_heading = "Output")]
    pub halt: Option<Halt>,
    /// Run the jobs that an earlier run with the same options did not finish
    #[arg(long, conflicts_with = "overwrite", help_heading = "Output")]
    pub resume: bool,
    /// Run nothing: join the results files or the tables of shards, and report the jobs that they lack
    #[arg(long, value_name = "FILE", num_args = 1.., group = "source", conflicts_with_all = ["arguments", "resume", "shard", "only", "out_dir", "saves", "expect", "joblog", "failed_only", "grids", "sample", "repeat", "extract", "extract_from"], help_heading = "Output")]
    pub merge: Vec<PathBuf>,
    /// Replace results that exist
    #[arg(long, help_heading = "Output")]
    pub overwrite: bool,
    /// Report jobs per second, gears, active lanes, replays and power
    #[arg(long, help_heading = "Output")]
    pub stats: bool,
    /// Run one job on the CPU, and show its heap as it ended, with this much of each live block
    #[arg(long, value_name = "SIZE", num_args = 0..=1, require_equals = true, default_missing_value = "256", value_parser = size, conflicts_with_all = ["merge", "dyno", "resume"], help_heading = "Output")]
    pub dump_heap: Option<u64>,

    /// auto, cpu, cuda[:N], opencl[:N] or vulkan[:N]
    #[arg(long, default_value = "auto", value_parser = device, help_heading = "Devices")]
    pub device: Device,
    /// Run jobs on at most N cores [default: all that the affinity mask, the cgroup and Slurm allow]
    #[arg(short = 'j', long, alias = "jobs", value_name = "N", value_parser = cores, help_heading = "Devices")]
    pub cores: Option<NonZero<usize>>,
    /// How a GPU fills its warps: auto, calls, interpreter, lockstep or pool
    #[arg(long = "engine", visible_alias = "scheduler", value_name = "ENGINE", default_value = "auto", value_parser = scheduler, help_heading = "Devices")]
    pub scheduler: Scheduler,
    /// Keep sound jobs on the named device, however slow they are there
    #[arg(long, help_heading = "Devices")]
    pub no_handover: bool,
    /// Run every job from its beginning, and not from a snapshot of what all have in common
    #[arg(long, help_heading = "Devices")]
    pub no_snapshot: bool,

    /// Hold this many results per second
    #[arg(long, value_name = "N", value_parser = |text: &str| quantity(text, "/s"), help_heading = "Governor")]
    pub rate: Option<f64>,
    /// Keep each GPU under this many degrees Celsius, by giving it less to do
    #[arg(long, value_name = "C", value_parser = |text: &str| quantity(text, "C"), help_heading = "Governor")]
    pub max_temp: Option<f64>,
    /// Keep each GPU under this many watts, in the same way
    #[arg(long, value_name = "W", value_parser = |text: &str| quantity(text, "W"), help_heading = "Governor")]
    pub max_power: Option<f64>,
    /// Stay in one gear, such as pool or lockstep,contexts=50%,lanes=16,window=96K
    #[arg(long, conflicts_with = "scheduler", help_heading = "Governor")]
    pub gear: Option<Gear>,
    /// Keep no results: measure gears and rates on these jobs, and write a table and FILE.svg
    #[arg(long, value_name = "FILE.csv", conflicts_with_all = ["rate", "merge", "resume", "results", "out_dir", "saves", "expect", "joblog", "halt", "save_table", "extract", "extract_from"], help_heading = "Governor")]
    pub dyno: Option<PathBuf>,
    /// How long the dyno lets each run settle, and then measures it
    #[arg(long, value_name = "TIME", default_value = "2s", requires = "dyno", value_parser = dyno_time, help_heading = "Governor")]
    pub dyno_time: Duration,
}

impl Options {
    pub(crate) fn read(mut arguments: Vec<OsString>) -> Result<Self, clap::Error> {
        // After a bare `--halt`, a file's name is an INPUT.
        let ours = arguments
            .iter()
            .take_while(|argument| *argument != "--")
            .count();
        for index in 1..ours {
            let next = &arguments[index];
            if arguments[index - 1] == "--halt"
                && Halt::parse(&next.to_string_lossy()).is_err()
                && Path::new(next).exists()
            {
                arguments[index - 1] = "--halt=now".into();
            }
        }
        let command = Self::command().no_binary_name(true);
        let matches = command.try_get_matches_from(arguments)?;
        let mut options = Self::from_arg_matches(&matches)?;
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let plain = options
            .extract
            .iter()
            .map(|text| ("stdout".to_owned(), text.clone()));
        let named = options
            .extract_from
            .chunks(2)
            .map(|pair| (pair[0].clone(), pair[1].clone()));
        let in_order: BTreeMap<_, _> = (places("extract").zip(plain))
            .chain(places("extract_from").step_by(2).zip(named))
            .collect();
        options.extractors = in_order.into_values().collect();
        Ok(options)
    }

    /// Fills `{shard}` into the names of the outputs, and checks what clap cannot.
    pub(crate) fn settle(&mut self) -> anyhow::Result<()> {
        let shard = self.shard();
        let vocabulary = Vocabulary {
            shard: shard.index,
            ..Vocabulary::default()
        };
        let names = [
            &mut self.results,
            &mut self.out_dir,
            &mut self.joblog,
            &mut self.save_table,
            &mut self.coverage,
        ];
        for path in names.into_iter().flatten().filter(|path| !is_stream(path)) {
            let text = path.as_os_str().as_bytes();
            ensure!(
                shard.count == 1 || memchr::memmem::find(text, b"{shard}").is_some(),
                "every shard would write to {}; put {{shard}} in the name",
                path.display()
            );
            let name = vocabulary.parse_content(text)?;
            ensure!(
                !name.varies(),
                "{} is one name for all jobs; `--save` makes a file for each",
                path.display()
            );
            *path = name.path(Values::default());
        }
        if !self.extractors.is_empty() && self.save_table.is_none() {
            ensure!(
                self.prints(),
                "what is extracted has nowhere to go; add `--save-table FILE`"
            );
            self.save_table = Some("-".into());
        }
        self.saved_table = self.save_table.as_deref().map(TablePath::new).transpose()?;
        ensure!(
            self.save_table.is_none() || ![&self.results, &self.joblog].contains(&&self.save_table),
            "`--save-table` names the same file as another output; change one"
        );
        ensure!(
            !self.resume || self.keeps_record(),
            "there is nothing to resume from; name a source of jobs, and `--results FILE`, `--save-table FILE`, `--out-dir`, `--save` or `--joblog`"
        );
        ensure!(
            self.dump_heap.is_none()
                || self.is_lone()
                || self.only().count(u64::MAX, Shard::WHOLE) == 1,
            "`--dump-heap` shows the heap of one job; choose it with `--only N`"
        );
        ensure!(
            self.joblog.is_none() || self.joblog != self.results,
            "`--joblog` and `--results` name the same file; change one"
        );
        let is_table = |extension: &std::ffi::OsStr| {
            let tables = ["csv", "tsv", "xls", "xlsx", "parquet"];
            tables
                .iter()
                .any(|table| extension.eq_ignore_ascii_case(table))
        };
        if let Some(path) = self
            .results_file()
            .filter(|path| path.extension().is_some_and(is_table))
        {
            say!(
                "warning: `--results` writes JSON Lines, whatever the name; call it {} instead of {}, or use `--save-table`",
                path.with_extension("jsonl").display(),
                path.display()
            );
        }
        let outputs: Vec<_> = self
            .output_paths()
            .iter()
            .flat_map(std::fs::canonicalize)
            .collect();
        let sources = [&self.lines, &self.table, &self.inputs_from]
            .into_iter()
            .flatten();
        for path in sources.chain(&self.inputs).chain(&self.merge) {
            ensure!(
                outputs.is_empty()
                    || !path
                        .canonicalize()
                        .is_ok_and(|path| outputs.contains(&path)),
                "{} is both an input and an output; give the output another name",
                path.display()
            );
        }
        Ok(())
    }

    pub(crate) fn is_lone(&self) -> bool {
        let files = [&self.inputs_from, &self.lines, &self.table];
        self.inputs.is_empty()
            && self.count.is_none()
            && files.iter().all(|file| file.is_none())
            && self.given.is_none()
            && !self.has_sweep()
    }

    pub(crate) fn has_sweep(&self) -> bool {
        !self.grids.is_empty() || self.sample.is_some() || self.repeat.is_some()
    }

    pub(crate) fn reads_stdin(&self) -> bool {
        let sources = [&self.inputs_from, &self.lines, &self.table];
        let mut paths = sources.into_iter().flatten().chain(&self.inputs);
        paths.any(|path| {
            ["-", "/dev/stdin", "/dev/tty"]
                .map(Path::new)
                .contains(&path.as_path())
        })
    }

    pub(crate) fn only(&self) -> Only {
        self.only.clone().unwrap_or_else(Only::all)
    }

    pub(crate) fn shard(&self) -> Shard {
        self.shard.unwrap_or(Shard::WHOLE)
    }

    /// Whether the jobs' own output is printed, for want of any output option.
    pub(crate) fn prints(&self) -> bool {
        self.results.is_none()
            && self.out_dir.is_none()
            && self.saves.is_empty()
            && self.expect.is_none()
            && self.save_table.is_none()
            && self.minimize.is_none()
            && self.coverage.as_deref().is_none_or(|path| !is_stream(path))
    }

    /// `--results`, if that is a file which can be read back.
    pub(crate) fn results_file(&self) -> Option<&Path> {
        self.results.as_deref().filter(|path| !is_stream(path))
    }

    pub(crate) fn table_file(&self) -> Option<&Path> {
        self.save_table.as_deref().filter(|path| !is_stream(path))
    }

    /// The files that grow by a line for each job.
    pub(crate) fn listing_files(&self) -> Vec<PathBuf> {
        let files = [self.results_file(), self.table_file(), self.joblog_file()];
        let table = self.saved_table.iter().filter(|table| table.is_file());
        let files = files.into_iter().flatten().map(Path::to_owned);
        files
            .chain(
                table
                    .map(TablePath::text_path)
                    .filter(|text| Some(&**text) != self.table_file()),
            )
            .collect()
    }

    pub(crate) fn joblog_file(&self) -> Option<&Path> {
        self.joblog.as_deref().filter(|path| !is_stream(path))
    }

    /// Whether the batch leaves files behind, and so a record for `--resume` beside them.
    pub(crate) fn keeps_record(&self) -> bool {
        let file = self
            .results_file()
            .or(self.table_file())
            .or(self.joblog_file());
        !self.is_lone() && (file.is_some() || self.out_dir.is_some() || !self.saves.is_empty())
    }

    /// What the batch writes, apart from `--save`.
    pub(crate) fn output_paths(&self) -> Vec<PathBuf> {
        let files = self.listing_files().into_iter();
        let files = files.flat_map(|file| [beside(&file, RECORD), beside(&file, LATE), file]);
        let dyno = self
            .dyno
            .iter()
            .flat_map(|table| [table.clone(), table.with_extension("svg")]);
        files
            .chain(dyno)
            .chain(
                [&self.out_dir, &self.coverage, &self.minimize]
                    .into_iter()
                    .flatten()
                    .cloned(),
            )
            .collect()
    }
}

/// Whether a name stands for standard output, a pipe or a device.
pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
        || ["/dev/stdout", "/dev/stderr", "/dev/fd"]
            .iter()
            .any(|name| path.starts_with(name))
        || path
            .metadata()
            .is_ok_and(|file| !file.is_file() && !file.is_dir())
}
