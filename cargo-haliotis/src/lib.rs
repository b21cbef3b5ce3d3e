//! The `cargo haliotis` command. With a bundle attached, it starts a runner's command line instead.

mod cli;
mod commands;

use std::process::ExitCode;

use haliotis_builder::attach::{self, Role};

/// Acts as a runner if a bundle is attached to this binary, and as the tool otherwise.
pub fn main() -> ExitCode {
    ExitCode::from(run())
}

/// As [`main`], with the exit status as a number.
pub fn run() -> u8 {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match attach::role() {
        Role::Tool => commands::carry_out(cli::parse(arguments)),
        Role::Runner { .. } if arguments == ["--licenses"] => commands::licenses(),
        Role::Runner { bundle } => haliotis_batch::main(bundle, arguments),
        Role::Stripped => {
            eprintln!(
                "error: this runner has lost its program, as happens when it is stripped or \
                 packed; build it again, and leave it as it is"
            );
            haliotis_batch::RUNNER_FAILED
        }
    }
}
