//! Reads the values of options.

use std::num::NonZero;
use std::time::Duration;

use haliotis_runner::{Device, FUEL_PER_SECOND, Scheduler};

pub(super) fn count(text: &str) -> Result<u64, String> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.ok_or_else(|| "write a whole number in digits, from 1".to_owned())
}

pub(super) fn cores(text: &str) -> Result<NonZero<usize>, String> {
    text.parse()
        .map_err(|_| "write a number of cores, from 1".to_owned())
}

pub(super) fn delimiter(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] => Ok(*byte),
        _ => Err("write one character, or `tab`".to_owned()),
    }
}

pub(super) fn size(text: &str) -> Result<u64, String> {
    let sizes = parse_size::Config::new().with_binary();
    sizes
        .parse_size(text)
        .map_err(|error| format!("{error}; write a size such as 65536, 512K or 1G"))
}

pub(super) fn fuel(text: &str) -> Result<u64, String> {
    text.parse().or_else(|_| {
        let time = humantime::parse_duration(text)
            .map_err(|_| "write a count such as 1000000, or a time such as 2s or 50ms")?;
        Ok(
            (time.as_nanos() * u128::from(FUEL_PER_SECOND) / 1_000_000_000)
                .try_into()
                .unwrap_or(u64::MAX),
        )
    })
}

/// A number, which may be followed by its unit.
pub(super) fn quantity(text: &str, unit: &str) -> Result<f64, String> {
    let number = text.strip_suffix(unit).unwrap_or(text);
    number
        .trim_end_matches([' ', '°'])
        .parse()
        .map_err(|_| "write a plain number, such as 75 or 0.5".to_owned())
}

pub(super) fn dyno_time(text: &str) -> Result<Duration, String> {
    let time = humantime::parse_duration(text)
        .ok()
        .filter(|time| !time.is_zero());
    time.ok_or_else(|| "write a time such as 5s or 500ms".to_owned())
}

pub(super) fn scheduler(text: &str) -> Result<Scheduler, String> {
    let mut known = Scheduler::ALL.iter().copied();
    known
        .find(|scheduler| scheduler.to_string() == text)
        .ok_or_else(|| "the engines are auto, calls, interpreter, lockstep and pool".to_owned())
}

pub(super) fn device(text: &str) -> Result<Device, String> {
    let (name, ordinal) = match text.split_once(':') {
        Some((name, ordinal)) => (name, ordinal.parse().map(Some)),
        None => (text, Ok(None)),
    };
    match (name, ordinal) {
        ("auto", Ok(None)) => Ok(Device::Auto),
        ("cpu", Ok(None)) => Ok(Device::Cpu),
        ("cuda", Ok(ordinal)) => Ok(Device::Cuda(ordinal)),
        ("opencl", Ok(ordinal)) => Ok(Device::Opencl(ordinal)),
        ("vulkan", Ok(ordinal)) => Ok(Device::Vulkan(ordinal)),
        _ => Err("the devices are auto, cpu, cuda[:N], opencl[:N] and vulkan[:N]".to_owned()),
    }
}
