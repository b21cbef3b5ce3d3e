//! Lays out the live view for a terminal of any width.

use console::{measure_text_width, style, truncate_str};
use haliotis_runner::governor::{Counters, Reading};
use indicatif::HumanCount;

use crate::summary::rounded;

/// The widest that the bar gets, and the narrowest that is worth showing.
const BAR_WIDTHS: (usize, usize) = (32, 8);
const GAP: &str = "  ";

pub(super) struct Panel<'a> {
    pub counters: &'a Counters,
    pub reading: &'a Reading,
    pub elapsed: f64,
    pub length: Option<u64>,
    pub failed: u64,
    pub rate: Option<f64>,
    pub has_keys: bool,
}

/// The parts of a line, each with its rank. Where room is short, the highest ranks are left out.
#[derive(Default)]
struct Line(Vec<(u8, String)>);

impl Line {
    fn add(&mut self, rank: u8, text: impl Into<Option<String>>) -> &mut Self {
        self.0.extend(text.into().map(|text| (rank, text)));
        self
    }

    fn fit(&mut self, width: usize) -> String {
        loop {
            let texts: Vec<_> = self.0.iter().map(|(_, text)| text.as_str()).collect();
            let text = texts.join(GAP);
            if measure_text_width(&text) <= width || texts.len() <= 1 {
                return truncate_str(&text, width, "").into_owned();
            }
            let least = (0..texts.len()).max_by_key(|&index| self.0[index].0);
            self.0.remove(least.unwrap_or(0));
        }
    }
}

impl Panel<'_> {
    pub(super) fn draw(&self, width: usize) -> String {
        // A line that fills the terminal makes some of them wrap.
        let width = width.saturating_sub(1).max(1);
        let mut lines = vec![self.progress(width), self.pace().fit(width)];
        lines.extend(self.gpus().map(|mut line| line.fit(width)));
        if self.has_keys {
            let mut keys = Line::default();
            keys.add(1, "+/- rate".to_owned())
                .add(2, self.rate.map(|_| "f flat out".to_owned()))
                .add(0, "q quit".to_owned());
            lines.push(style(keys.fit(width)).dim().for_stderr().to_string());
        }
        lines.join("\n")
    }

    fn progress(&self, width: usize) -> String {
        let (jobs, mut line) = (self.counters.jobs, Line::default());
        let Some(length) = self.length else {
            line.add(0, format!("{} jobs", HumanCount(jobs)));
            return line
                .add(1, format!("in {}", clock(self.elapsed)))
                .fit(width);
        };
        let share = (jobs as f64 / length.max(1) as f64).min(1.0);
        // A GPU finishes jobs in waves, so the time left goes by the whole batch's pace.
        let held = self.rate.filter(|_| !self.counters.is_out_of_reach);
        let pace = held.unwrap_or(jobs as f64 / self.elapsed);
        let left = (jobs > 0).then(|| length.saturating_sub(jobs) as f64 / pace);
        let text = line
            .add(0, format!("{:.0}%", (100.0 * share).floor()))
            .add(
                2,
                format!("{} of {} jobs", HumanCount(jobs), HumanCount(length)),
            )
            .add(1, left.map(|left| format!("{} left", clock(left.ceil()))))
            .fit(width);
        // The bar keeps its width while the numbers beside it change theirs.
        let widest = 2 * HumanCount(length).to_string().len() + 29;
        let room = width.saturating_sub(widest.max(measure_text_width(&text)) + 3);
        if room < BAR_WIDTHS.1 {
            return text;
        }
        let room = room.min(BAR_WIDTHS.0);
        let filled = "=".repeat((share * room as f64) as usize);
        format!("[{filled:room$}] {text}")
    }

    fn pace(&self) -> Line {
        let (reading, mut line) = (self.reading, Line::default());
        let asked = self.rate.map(|rate| match self.counters.is_out_of_reach {
            true => style(format!("{} out of reach", rounded(rate)))
                .yellow()
                .for_stderr()
                .to_string(),
            false => format!("holding {}", rounded(rate)),
        });
        let failed = match self.failed {
            0 => style("0 failed".to_owned()),
            count => style(format!("{} failed", HumanCount(count))).red(),
        };
        line.add(0, format!("{} jobs/s", rounded(reading.jobs_per_second)))
            .add(1, asked)
            .add(
                if self.failed > 0 { 1 } else { 2 },
                failed.for_stderr().to_string(),
            )
            .add(3, format!("cpu {:.0}%", 100.0 * reading.cpu_throttle))
            .add(4, format!("{} fuel/s", rounded(reading.fuel_per_second)));
        line
    }

    fn gpus(&self) -> impl Iterator<Item = Line> {
        self.counters.gpus.iter().map(|(device, gpu)| {
            let (reading, mut line) = (self.reading.gpus[device], Line::default());
            let percent = |share: f64| format!("{:.0}%", 100.0 * share);
            let throttle = match gpu.throttle.level {
                0 => format!("throttle {}", percent(gpu.throttle.share)),
                level => format!("contexts cut to 1/{}", 1 << level),
            };
            let throttle = style(throttle).yellow().for_stderr().to_string();
            let gear = gpu
                .gear
                .map_or("starting".to_owned(), |gear| gear.to_string());
            let (scheduler, rest) = gear.split_once(',').unwrap_or((&gear, ""));
            line.add(5, device.to_string())
                .add(0, scheduler.to_owned())
                .add(6, (!rest.is_empty()).then(|| rest.to_owned()))
                .add(3, reading.lanes.map(|lanes| format!("{lanes:.0} lanes")))
                .add(1, gpu.celsius.map(|celsius| format!("{celsius:.0}°C")))
                .add(2, reading.watts.map(|watts| format!("{watts:.0} W")))
                .add(
                    7,
                    format!(
                        "{} busy",
                        percent(reading.utilisation.unwrap_or(reading.busy))
                    ),
                )
                .add(4, (gpu.throttle.share < 1.0).then_some(throttle));
            line
        })
    }
}

fn clock(seconds: f64) -> String {
    let seconds = seconds as u64;
    match seconds {
        ..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        3600..360_000 => format!(
            "{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        ),
        _ => format!("{} days", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use haliotis_runner::Processor;
    use haliotis_runner::governor::{GpuCounters, GpuReading};

    fn drawn(width: usize) -> String {
        let mut gpu = GpuCounters::default();
        (gpu.gear, gpu.celsius) = ("lockstep,contexts=50%".parse().ok(), Some(61.0));
        gpu.throttle.share = 0.5;
        let mut counters = Counters::default();
        (counters.jobs, counters.gpus) = (250_000, [(Processor::Cuda(0), gpu)].into());
        let mut gpu = GpuReading::default();
        (gpu.busy, gpu.throttle, gpu.lanes, gpu.watts) = (0.48, 0.4, Some(27.2), Some(249.6));
        let mut reading = Reading::default();
        (reading.jobs_per_second, reading.fuel_per_second) = (9985.0, 2.5e11);
        (reading.cpu_throttle, reading.gpus) = (0.03, [(Processor::Cuda(0), gpu)].into());
        let panel = Panel {
            counters: &counters,
            reading: &reading,
            elapsed: 30.0,
            length: Some(1_000_000),
            failed: 12,
            rate: Some(10_000.0),
            has_keys: true,
        };
        console::strip_ansi_codes(&panel.draw(width)).into_owned()
    }

    #[test]
    fn a_narrow_terminal_keeps_what_matters_most() {
        let wide = "\
[=======                      ] 25%  250,000 of 1,000,000 jobs  1:15 left
9,985 jobs/s  holding 10,000  12 failed  cpu 3%  250G fuel/s
cuda:0  lockstep  contexts=50%  27 lanes  61°C  250 W  48% busy  throttle 50%
+/- rate  f flat out  q quit";
        assert_eq!(drawn(80), wide);
        let narrow = "25%  1:15 left\n9,985 jobs/s\nlockstep  61°C  250 W\n+/- rate  q quit";
        assert_eq!(drawn(24), narrow);
    }

    #[test]
    fn no_line_wraps_at_any_width() {
        for width in 2..200 {
            assert!(
                drawn(width)
                    .lines()
                    .all(|line| measure_text_width(line) < width)
            );
        }
    }
}
