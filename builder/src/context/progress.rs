//! What a build shows on stderr: spinners and bars in a terminal, plain lines anywhere else.

use std::io::{IsTerminal, Write};
use std::process::Command;
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use indicatif::{
    MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle, WeakProgressBar,
};

/// How often a log gets a line about the steps that are still running.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

type Steps = Mutex<Vec<WeakProgressBar>>;

pub struct Progress {
    bars: MultiProgress,
    /// The steps that have begun, if they are reported in a log rather than drawn.
    logged: Option<Arc<Steps>>,
    quiet: bool,
    verbose: bool,
}

impl Progress {
    pub fn new(quiet: bool, verbose: bool) -> Self {
        let bars = MultiProgress::new();
        if quiet {
            bars.set_draw_target(ProgressDrawTarget::hidden());
        }
        let logged = (!quiet && !std::io::stderr().is_terminal()).then(|| {
            let steps = Arc::default();
            let watched = Arc::downgrade(&steps);
            thread::spawn(move || log_long_steps(&watched));
            steps
        });
        Self {
            bars,
            logged,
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
        if self.logged.is_some() {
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
        if let Some(steps) = &self.logged {
            steps.lock().expect(UNPOISONED).push(bar.downgrade());
        } else {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }
}

const UNPOISONED: &str = "no thread panics with the lock";

/// Runs until the build's [`Progress`] is dropped.
fn log_long_steps(steps: &Weak<Steps>) {
    while let Some(steps) = steps.upgrade() {
        if let Some(line) = long_steps(&mut steps.lock().expect(UNPOISONED), LOG_INTERVAL) {
            // A closed stderr is no reason to fail the build.
            let _ = writeln!(std::io::stderr(), "{line}");
        }
        thread::sleep(LOG_INTERVAL);
    }
}

/// One line about the steps that have run for `at_least`. Those that have ended are forgotten.
fn long_steps(steps: &mut Vec<WeakProgressBar>, at_least: Duration) -> Option<String> {
    steps.retain(|step| step.upgrade().is_some());
    let running = steps.iter().filter_map(WeakProgressBar::upgrade);
    let describe = |step: ProgressBar| match step.length() {
        Some(length) => format!("{} {}/{length}", step.message(), step.position()),
        None => format!("{} ({} s)", step.message(), step.elapsed().as_secs()),
    };
    let long = running.filter(|step| step.elapsed() >= at_least);
    let parts: Vec<String> = long.map(describe).collect();
    (!parts.is_empty()).then(|| format!("in progress: {}", parts.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_hears_of_the_long_steps_that_are_still_running() {
        let progress = Progress {
            logged: Some(Arc::default()),
            ..Progress::new(true, false)
        };
        let line = |at_least| long_steps(&mut progress.logged.as_ref()?.lock().unwrap(), at_least);
        let bar = progress.bar("preprocessing", 9);
        bar.inc(4);
        drop(progress.task("linking"));
        assert_eq!(
            line(Duration::ZERO).unwrap(),
            "in progress: preprocessing 4/9"
        );
        assert_eq!(line(Duration::MAX), None);
        drop(bar);
        assert_eq!(line(Duration::ZERO), None);
    }
}
