//! The device tests: every folder `tests/SUITE/NAME` and every large batch, on every device present,
//! and some of them on an emulated GPU. With `BLESS=1` the expected results are first recorded from
//! a native build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

const TOOL: &str = env!("CARGO_BIN_EXE_cargo-haliotis");
const HOST_OPTIMISATION: &str = "HALIOTIS_HOST_OPTIMISATION";
const OPENCL_OPTIONS: &str = "HALIOTIS_OPENCL_OPTIONS";
const SUITES: &[&str] = &["cases", "devices", "libc", "lowering"];
/// The arguments of `tests/batches/check`: a batch and its number of jobs.
const BATCHES: &[&[&str]] = &[
    &["lua", "300"],
    &["slug"],
    &["hostile", "3000"],
    &["generated", "10000"],
    &["migrant", "33", "60000"],
    &["vm", "300"],
    &["rust", "300"],
];
/// A CPU's OpenCL driver takes minutes to compile this one, so it is only interpreted.
const TOO_LARGE_FOR_OPENCL: &str = "lua";
/// One of its jobs would take Mesa's software device many minutes.
const TOO_LONG_FOR_SOFTWARE: &str = "slug";
const EMULATED_SUITES: &[&str] = &["lowering"];
const SCHEDULERS: &[&str] = &["calls", "lockstep", "pool", "interpreter"];
const BLOCKS: &str = "lockstep,sync=block";
const GEARS: &[&str] = &[
    "auto",
    "calls",
    "lockstep,contexts=50%,lanes=16,window=96K",
    BLOCKS,
    "pool",
    "interpreter,contexts=50%,window=96K",
];
const EMULATED_BATCHES: &[(&[&str], &[&str])] = &[
    (&["hostile", "1500", "--memory", "4M"], SCHEDULERS),
    (&["hostile", "1500", "--memory", "4M"], &[BLOCKS]),
    (&["generated", "1000"], GEARS),
    // The emulator runs a wave of calls to its end at once, so no order to leave can reach it.
    (&["migrant", "33", "60000"], &["lockstep", "interpreter"]),
];

fn main() -> ExitCode {
    let mut trials = Vec::new();
    let mut devices = vec!["cpu", "opencl", "vulkan"];
    if haliotis_runner::gpus().is_empty() {
        trials.push(skipped("cuda"));
    } else {
        devices.push("cuda");
    }
    for &batch in BATCHES {
        for &device in &devices {
            let name = format!("{device}::batches/{}", batch[0]);
            if device == "vulkan" && batch[0] == TOO_LONG_FOR_SOFTWARE && !has_vulkan_gpu() {
                trials.push(skipped(&name));
                continue;
            }
            let schedulers = match device {
                "cuda" => &["auto", "calls", "lockstep", BLOCKS, "pool", "interpreter"][..],
                "opencl" if batch[0] == TOO_LARGE_FOR_OPENCL => &["interpreter"],
                "opencl" => &["lockstep", "interpreter"],
                _ => &["auto"],
            };
            trials.push(Trial::test(name, move || {
                check_batch(batch, device, schedulers, &wrapper(device))
            }));
        }
    }
    for &(batch, schedulers) in EMULATED_BATCHES {
        let name = format!("emulator::batches/{}/{}", batch[0], schedulers[0]);
        trials.push(Trial::test(name, move || {
            check_batch(batch, "cuda", schedulers, &emulator())
        }));
    }
    for suite in SUITES {
        for folder in test_folders(&tests().join(suite)) {
            for &device in &devices {
                let name = format!(
                    "{device}::{suite}/{}",
                    folder.file_name().unwrap().display()
                );
                let folder = folder.clone();
                trials.push(Trial::test(name, move || {
                    check(&folder, device, &wrapper(device))
                }));
            }
            if EMULATED_SUITES.contains(suite) {
                let name = format!(
                    "emulator::{suite}/{}",
                    folder.file_name().unwrap().display()
                );
                trials.push(Trial::test(name, move || {
                    check(&folder, "cuda", &emulator())
                }));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn skipped(name: &str) -> Trial {
    let name = format!("{name}: skipped, since this machine has no GPU");
    Trial::test(name, || Err("there is no GPU".into())).with_ignored_flag(true)
}

fn has_vulkan_gpu() -> bool {
    (haliotis_runner::vulkan_devices().iter().flatten()).any(|device| device.is_gpu)
}

fn tests() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests")
}

fn wrapper(device: &str) -> PathBuf {
    match device {
        "vulkan" => tests().join("vulkan/validated"),
        _ => "env".into(),
    }
}

fn emulator() -> PathBuf {
    tests().join("emulator/with")
}

fn test_folders(suite: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(suite).into_iter().flatten();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.retain(|folder| folder.is_dir());
    folders.sort();
    folders
}

/// `wrapper` is a program that runs the command after it.
fn check(folder: &Path, device: &str, wrapper: &Path) -> Result<(), Failed> {
    if device == "cpu" && std::env::var_os("BLESS").is_some_and(|value| value == "1") {
        succeed(Command::new(tests().join("bless.sh")).arg(folder))?;
    }
    if !folder.join("expected.status").exists() && !folder.join("expected").exists() {
        return Err(
            "there are no expected results; record them with `make bless ONLY=NAME`".into(),
        );
    }
    let scratch = tempfile::tempdir()?;
    let bundle = scratch.path().join("test.bundle");
    let mut build = Command::new(wrapper);
    build.arg(tests().join("build-case.sh"));
    // Optimising the CPU's code is most of a build, so only the tests of that code wait for it.
    if !folder
        .parent()
        .is_some_and(|suite| suite.ends_with("lowering"))
    {
        build.env(HOST_OPTIMISATION, "0");
    }
    build.arg(TOOL).arg(&bundle).arg(folder);
    succeed(build.args(target(device, "lockstep,calls")))?;
    let schedulers: &[&str] = match device {
        "cuda" => &["auto", BLOCKS, "calls", "interpreter"],
        "opencl" => &["lockstep", "interpreter"],
        _ => &["auto"],
    };
    // With a snapshot, equal jobs only run the end of the program.
    let ways = schedulers
        .iter()
        .flat_map(|&scheduler| [(scheduler, "0"), (scheduler, "1")]);
    ways.into_iter().try_for_each(|(scheduler, snapshot)| {
        succeed(
            running(wrapper, scheduler)
                .env("SNAPSHOT", snapshot)
                .arg(tests().join("run-case.sh"))
                .arg(TOOL)
                .arg(&bundle)
                .arg(folder)
                .arg(device),
        )
    })
}

/// The build options for a device. Segments are compiled differently if the pool is among CUDA's engines.
fn target<'a>(device: &'a str, engines: &'a str) -> Vec<&'a str> {
    let mut options = vec!["--target", device];
    if device == "cuda" {
        options.extend(["--engine", engines]);
    }
    options
}

fn check_batch(
    batch: &[&str],
    device: &str,
    schedulers: &[&str],
    wrapper: &Path,
) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let mut build = Command::new(wrapper);
    build.arg(tests().join("batches/build"));
    build.env("BATCHES", batch[0]).arg(TOOL).arg(scratch.path());
    if ["lua", "rust"].contains(&batch[0]) {
        build.env(HOST_OPTIMISATION, "0");
    }
    let engines = match schedulers.contains(&"pool") {
        true => "pool,calls",
        false => "lockstep,calls",
    };
    succeed(build.args(target(device, engines)))?;
    for scheduler in schedulers {
        succeed(
            running(wrapper, scheduler)
                .arg(scratch.path().join("check"))
                .args([TOOL, device])
                .args(batch),
        )?;
    }
    Ok(())
}

/// OpenCL compiles without optimising, unless the caller has chosen its options. The interpreter is
/// optimised, since it is only compiled once.
fn running(wrapper: &Path, scheduler: &str) -> Command {
    let mut command = Command::new(wrapper);
    command.env("SCHEDULER", scheduler);
    if std::env::var_os(OPENCL_OPTIONS).is_none() && scheduler != "interpreter" {
        command.env(OPENCL_OPTIONS, "-cl-opt-disable -DHAL_INLINE=static");
    }
    // Mesa's software device has warps of 8 lanes, and runs them one after another.
    if wrapper == self::wrapper("vulkan") && !has_vulkan_gpu() {
        command.env("COPIES", "8");
    }
    // PoCL would compile each program a second time.
    command.env("POCL_WORK_GROUP_SPECIALIZATION", "0");
    command
}

fn succeed(command: &mut Command) -> Result<(), Failed> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}
