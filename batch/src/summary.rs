//! Tells the user how a batch went.

use std::time::Duration;

use haliotis_runner::governor::Counters;
use haliotis_runner::{Frame, MemoryError, SnapshotStatistics, Statistics};
use indicatif::HumanCount;

use super::tally::Tally;

/// How many kinds of failure are listed.
const KINDS_SHOWN: usize = 40;

pub(crate) fn jobs(count: u64) -> String {
    format!(
        "{} job{}",
        HumanCount(count),
        if count == 1 { "" } else { "s" }
    )
}

/// A measured quantity, to three digits or to a whole number.
pub(crate) fn rounded(value: f64) -> String {
    let short = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
    match short(value) {
        ..1e3 => short(value).to_string(),
        1e3..1e6 => HumanCount(value.round() as u64).to_string(),
        1e6..1e9 => format!("{}M", short(value / 1e6)),
        1e9..1e12 => format!("{}G", short(value / 1e9)),
        _ => format!("{}T", short(value / 1e12)),
    }
}

pub(crate) fn print_failures(tally: &Tally) {
    let groups = tally.failures.groups();
    if tally.failed > 0 {
        say!(
            "{} of {} failed:",
            HumanCount(tally.failed),
            jobs(tally.total)
        );
    }
    for group in groups.iter().take(KINDS_SHOWN) {
        let count = HumanCount(group.count).to_string();
        say!(
            "{count:>9}  {}; the smallest is job {}, \"{}\"",
            group.title,
            group.job,
            group.input
        );
        if let Some(remark) = &group.remark {
            say!("{:11}{remark}", "");
        }
        if tally.failed == 1 {
            print_backtrace(&group.backtrace);
            print_history(group.error.as_deref());
        } else if !group.callers.is_empty() {
            let callers: Vec<_> = group.callers.iter().map(Frame::to_string).collect();
            say!("{:11}called from {}", "", callers.join(", from "));
        }
        print_limit(group.limit);
    }
    if groups.len() > KINDS_SHOWN {
        say!(
            "and {} more kinds of failure; `--results` lists every job",
            groups.len() - KINDS_SHOWN
        );
    }
    if let Some(group) = groups
        .iter()
        .find(|group| tally.failed > 1 && !group.backtrace.is_empty())
    {
        say!(
            "hint: `--only {}`, in place of any option that writes files, runs that job alone and prints its backtrace; `--dump-heap` adds its heap",
            group.job
        );
    }
}

pub(crate) fn print_limit(option: Option<&str>) {
    if let Some(option) = option {
        say!("{:11}`{option}` raises the limit", "");
    }
}

pub(crate) fn print_backtrace(frames: &[Frame]) {
    for (depth, frame) in frames.iter().enumerate() {
        say!("{:11}#{depth} {frame}", "");
    }
}

/// Where the block of a memory error was freed and allocated.
pub(crate) fn print_history(error: Option<&MemoryError>) {
    let object = error
        .filter(|error| !error.is_leak())
        .and_then(|error| error.object.as_ref());
    let stacks = object
        .into_iter()
        .flat_map(|it| [("freed", &it.freed), ("allocated", &it.allocated)]);
    for (event, frames) in stacks.filter(|(_, frames)| !frames.is_empty()) {
        say!("{:11}{event} here:", "");
        print_backtrace(frames);
    }
}

/// A job scores if its output was as expected and its exit status counts as success.
pub(crate) fn print_score(tally: &Tally) {
    let passed = tally.total - tally.failed;
    // Rounding down keeps a batch with any failure below 100%.
    let percent = (passed as f64 * 1000.0 / tally.total.max(1) as f64).floor() / 10.0;
    let aside = match tally.failed - tally.mismatched {
        0 => String::new(),
        count => format!(
            "; {} more had the right output, but failed",
            HumanCount(count)
        ),
    };
    say!(
        "score: {} of {} passed ({percent:.1}%){aside}",
        HumanCount(passed),
        HumanCount(tally.total)
    );
}

pub(crate) fn print_warnings(tally: &Tally) {
    for (what, (count, hint)) in &tally.warnings {
        say!("warning: {} {what}; {hint}", jobs(*count));
    }
    for warning in tally.gaps.warnings() {
        say!("warning: {warning}");
    }
    if let Some((_, hint)) = &tally.unseen_file {
        say!("hint: {hint}");
    }
}

fn print_snapshot(snapshot: &SnapshotStatistics, all_fuel: u128) {
    let SnapshotStatistics {
        jobs, fuel, end, ..
    } = *snapshot;
    let site = snapshot.site.as_ref().map(|site| format!(", in {site}"));
    let (site, share) = (
        site.unwrap_or_default(),
        jobs as f64 * fuel as f64 / all_fuel.max(1) as f64,
    );
    if jobs == 0 {
        return say!("snapshot: nothing was skipped, since a job soon {end}{site}");
    }
    say!(
        "snapshot: {} jobs skipped {} fuel each, {:.0}% of all; it ends before a job {end}{site}",
        HumanCount(jobs),
        HumanCount(fuel),
        (100.0 * share).min(100.0).floor()
    );
}

pub(crate) fn print_statistics(
    tally: &Tally,
    statistics: &Statistics,
    cores: usize,
    elapsed: Duration,
) {
    let (total, seconds) = (tally.devices.values().sum::<u64>(), elapsed.as_secs_f64());
    let rate = HumanCount((total as f64 / seconds) as u64);
    say!(
        "{} jobs in {seconds:.3} s: {rate} jobs per second",
        HumanCount(total)
    );
    say!(
        "at most {cores} core{} in use",
        if cores == 1 { "" } else { "s" }
    );
    for (device, count) in &tally.devices {
        say!("{device}: {} results", HumanCount(*count));
    }
    if let Some(snapshot) = &statistics.snapshot {
        print_snapshot(snapshot, tally.fuel);
    }
    for gpu in &statistics.gpus {
        let device = gpu.device;
        let lanes = match gpu.active_lanes {
            0.0 => String::new(),
            active => format!(", {active:.1} of {} lanes active", gpu.lanes),
        };
        let contexts = HumanCount(gpu.contexts as u64);
        say!(
            "{device}: {}, {}, {contexts} contexts{lanes}",
            gpu.name,
            gpu.scheduler
        );
        let longest = gpu.longest_launch.as_millis();
        say!(
            "{device}: busy for {:.3} s in {} launches, the longest {longest} ms",
            gpu.busy.as_secs_f64(),
            gpu.launches
        );
        let (replays, handovers, restarts) = (
            HumanCount(gpu.replays),
            HumanCount(gpu.handovers),
            HumanCount(gpu.restarts),
        );
        say!(
            "{device}: {replays} replays and {handovers} handovers to the cpu, {restarts} restarts in a larger window"
        );
    }
}

/// Prints the dashboard's readings over a whole batch.
pub(crate) fn print_readings(start: &Counters, end: &Counters) {
    let reading = end.since(start);
    for (device, gpu) in &end.gpus {
        if let Some(gear) = gpu.gear {
            say!(
                "{device}: ended in the gear {gear}; trials: {}, gear changes: {}",
                gpu.trials,
                gpu.gear_changes
            );
        }
        let means = reading.gpus[device];
        let sensors = [
            means.watts.map(|watts| format!("{watts:.0} W on average")),
            means
                .utilisation
                .map(|share| format!("{:.0}% utilised", 100.0 * share)),
            gpu.hottest
                .map(|celsius| format!("{celsius:.0} °C at most")),
        ];
        let sensors: Vec<_> = sensors.into_iter().flatten().collect();
        if !sensors.is_empty() {
            say!("{device}: {}", sensors.join(", "));
        }
    }
    say!("{} fuel per second", rounded(reading.fuel_per_second));
}
