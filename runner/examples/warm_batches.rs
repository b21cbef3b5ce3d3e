//! Measures how long a small batch takes in a session whose devices are open already.
//!
//! ```sh
//! cargo haliotis build --emit bundle -o tiny runner/examples/tiny.c
//! cargo run --release --example warm_batches -- tiny.bundle cuda
//! ```

use std::error::Error;
use std::time::{Duration, Instant};

use haliotis_runner::{Device, Job, Processor, Program, Session, Settings};

const USAGE: &str = "usage: warm_batches BUNDLE cpu|cuda|opencl|vulkan|auto [JOBS [BATCHES]]";

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or(USAGE)?;
    let mut settings = Settings::default();
    settings.device = match arguments.next().as_deref() {
        Some("cpu") => Device::Cpu,
        Some("cuda") => Device::Cuda(Some(0)),
        Some("opencl") => Device::Opencl(None),
        Some("vulkan") => Device::Vulkan(None),
        Some("auto") => Device::Auto,
        _ => return Err(USAGE.into()),
    };
    let mut number = |default| arguments.next().map_or(Ok(default), |text| text.parse());
    let (jobs, batches): (u64, u64) = (number(1000)?, number(200)?.max(1));

    let bundle = std::fs::read(&path).map_err(|error| format!("cannot read {path}: {error}"))?;
    let mut session = Program::open(&bundle)?.session();
    let (cold, _) = time_batch(&mut session, &settings, jobs)?;
    let (mut times, mut on_gpu) = (Vec::new(), 0);
    for _ in 0..batches {
        let (time, count) = time_batch(&mut session, &settings, jobs)?;
        times.push(time);
        on_gpu += count;
    }
    let closing = Instant::now();
    drop(session);
    let closing = closing.elapsed();

    times.sort();
    let percentile = |percent: usize| times[(times.len() - 1) * percent / 100];
    println!("the first batch of {jobs} jobs took {cold:.2?}, and closing took {closing:.2?}");
    println!(
        "{batches} warm batches: least {:.2?}, median {:.2?}, 90th percentile {:.2?}, most {:.2?}",
        percentile(0),
        percentile(50),
        percentile(90),
        percentile(100)
    );
    println!("{on_gpu} of their {} jobs ended on a GPU", jobs * batches);
    Ok(())
}

/// The time from making the first job to having the last result, and how many jobs a GPU finished.
fn time_batch(
    session: &mut Session,
    settings: &Settings,
    count: u64,
) -> Result<(Duration, u64), Box<dyn Error>> {
    let started = Instant::now();
    let jobs = (1..=count).map(|number| {
        let mut job = Job::new(number);
        job.stdin = number.to_le_bytes().into();
        job
    });
    let (mut succeeded, mut on_gpu) = (0, 0);
    session.run(settings, jobs, |results| {
        for result in results {
            succeeded += u64::from(result.succeeded());
            on_gpu += u64::from(result.device != Processor::Cpu);
        }
        Ok(())
    })?;
    if succeeded != count {
        return Err(format!("only {succeeded} of {count} jobs succeeded").into());
    }
    Ok((started.elapsed(), on_gpu))
}
