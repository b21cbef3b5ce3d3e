//! The command line of `cargo haliotis`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use haliotis_builder::project::{self, Settings};
use haliotis_builder::verify::Leniency;

/// Runs an unmodified C program on thousands of inputs at once, on a GPU or on CPU cores.
#[derive(Parser)]
#[command(name = "cargo-haliotis", bin_name = "cargo haliotis", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Build C files and folders, or a Rust package, into one runner executable
    Build(BuildOptions),
    /// Build if anything changed, then run
    Run(RunOptions),
    /// Report what the program needs, what was repaired, and what stands in its way
    Check {
        /// The form of the report
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
        #[command(flatten)]
        build: BuildOptions,
    },
    /// Run every job natively too, unsandboxed, and compare the results
    Verify {
        #[command(flatten)]
        run: RunOptions,
        #[command(flatten)]
        leniency: Leniency,
    },
    /// Build with memory checks and coverage, and search for inputs that fail. `-- --help` lists its options
    Fuzz(RunOptions),
    /// Store a library's C sources once, so that builds find them with -lNAME
    Library {
        /// What follows -l, such as gsl
        #[arg(value_name = "NAME")]
        library: String,
        /// A header that programs can include, or a folder of them. `DIR/.` leaves out the folder's name
        #[arg(long, value_name = "PATH")]
        headers: Vec<PathBuf>,
        #[command(flatten)]
        build: BuildOptions,
    },
    /// Run a bare bundle
    Exec {
        /// A file made by `build --emit bundle`
        bundle: PathBuf,
        /// As for a runner; `exec BUNDLE --help` lists them
        #[arg(
            trailing_var_arg = true,
            allow_hyphen_values = true,
            value_name = "RUNNER OPTIONS"
        )]
        runner: Vec<OsString>,
    },
    /// Add code for a GPU to bundles, in place. This needs nvcc, and clang too for a bundle of another version
    Retarget {
        /// Files made by `build --emit bundle`
        #[arg(required = true, value_name = "BUNDLE")]
        bundles: Vec<PathBuf>,
        /// The GPUs to build for, such as sm_90, or `portable` [default: the local GPU, else portable]
        #[arg(long, value_delimiter = ',')]
        arch: Vec<String>,
        /// The engines to build, the preferred one first [default: by the program's shape]
        #[arg(long, value_enum, value_delimiter = ',')]
        engine: Vec<project::GpuEngine>,
        /// Print only errors
        #[arg(short, long)]
        quiet: bool,
    },
    /// Create a project that builds
    New {
        /// The folder to create
        name: PathBuf,
        /// Write the program in Rust
        #[arg(long)]
        rust: bool,
    },
    /// Show what is installed or missing, with the command that installs it
    Doctor,
    /// Print the licence notices of the code that goes into every runner
    Licenses,
}

#[derive(Args)]
pub struct BuildOptions {
    #[command(flatten)]
    pub settings: Settings,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    /// Print each command that the build runs
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub build: BuildOptions,
    /// As for a runner; `-- --help` lists them
    #[arg(last = true, value_name = "RUNNER OPTIONS")]
    pub runner: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Parses the arguments after the program's name, or exits with clap's message.
pub fn parse(mut arguments: Vec<OsString>) -> Command {
    // Cargo passes the subcommand's name first.
    if arguments.first().is_some_and(|first| first == "haliotis") {
        arguments.remove(0);
    }
    if let [command, bundle, runner @ ..] = &arguments[..]
        && command == "exec"
        && !bundle.as_encoded_bytes().starts_with(b"-")
    {
        // Clap would swallow a `--` that is meant for the runner.
        return Command::Exec {
            bundle: bundle.into(),
            runner: runner.to_vec(),
        };
    }
    let mut command_line = CommandLine::command();
    command_line.build();
    let subcommand = arguments
        .first()
        .and_then(|name| command_line.find_subcommand(name));
    let builds =
        |command: &&clap::Command| command.get_arguments().any(|one| one.get_id() == "sources");
    if let Some(subcommand) = subcommand.filter(builds) {
        arguments = project::respelled(arguments, subcommand).unwrap_or_else(|error| {
            clap::Error::raw(ErrorKind::InvalidValue, format!("{error:#}\n")).exit()
        });
    }
    let name = OsString::from("cargo-haliotis");
    let matches = command_line.get_matches_from([name].into_iter().chain(arguments));
    let parsed = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let mut command = parsed.command;
    if let Command::Build(build)
    | Command::Check { build, .. }
    | Command::Library { build, .. }
    | Command::Run(RunOptions { build, .. })
    | Command::Fuzz(RunOptions { build, .. })
    | Command::Verify {
        run: RunOptions { build, .. },
        ..
    } = &mut command
        && let Some((_, matches)) = matches.subcommand()
    {
        build.settings.drop_overridden_undefines(matches);
    }
    command
}
