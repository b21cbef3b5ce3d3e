//! The `cargo haliotis` command. With a bundle attached, it starts a runner's command line instead.

/// The text of a file in this crate's folder. The links there bring the repository's other
/// folders along when the crate is packaged.
macro_rules! embedded {
    ($path:expr) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path))
    };
}

mod cli;
mod commands;
mod verify;

use std::process::ExitCode;

use haliotis_builder::attach::{self, Role};

/// Acts as a runner if a bundle is attached to this binary, and as the tool otherwise.
pub fn main() -> ExitCode {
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
            ExitCode::from(haliotis_batch::RUNNER_FAILED)
        }
    }
}
