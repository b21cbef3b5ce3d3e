//! What a build shows on stderr: spinners and bars in a terminal, plain lines anywhere else.

use std::io::{IsTerminal, Write};
use std::process::Command;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

pub struct Progress {
    bars: MultiProgress,
    quiet: bool,
    verbose: bool,
}

impl Progress {
    pub fn new(quiet: bool, verbose: bool) -> Self {
        let bars = MultiProgress::new();
        if quiet {
            bars.set_draw_target(ProgressDrawTarget::hidden());
        }
        Self {
            bars,
            quiet,
            verbose,
        }
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// Says what the build is doing, unless it is quiet.
    pub fn status(&self, line: &str) {
        if !self.quiet {
            self.print(format!("{line}\n").as_bytes());
        }
    }

    /// Prints diagnostics as they are, even in a quiet build.
    pub fn print(&self, text: &[u8]) {
        // A closed stderr is no reason to fail the build.
        let _ = self.bars.suspend(|| std::io::stderr().write_all(text));
    }

    /// Shows `label` until the result is dropped.
    pub fn task(&self, label: &str) -> ProgressBar {
        if !std::io::stderr().is_terminal() {
            self.status(label);
        }
        self.show(None, "{spinner} {wide_msg} {elapsed}", label)
    }

    /// A bar that goes away when it is dropped.
    pub fn bar(&self, label: &str, length: usize) -> ProgressBar {
        let template = "{spinner} {msg} [{wide_bar}] {pos}/{len}";
        self.show(Some(length as u64), template, label)
    }

    pub(super) fn command(&self, command: &Command) {
        if self.verbose {
            self.print(format!("running {command:?}\n").as_bytes());
        }
    }

    fn show(&self, length: Option<u64>, template: &str, label: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden())
            .with_style(style.progress_chars("=> "))
            .with_message(label.to_owned())
            .with_finish(ProgressFinish::AndClear);
        let bar = self.bars.add(bar);
        bar.enable_steady_tick(Duration::from_millis(100));
        bar
    }
}
