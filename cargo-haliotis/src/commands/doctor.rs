//! `cargo haliotis doctor`: what is installed or missing, with the command that fixes it.

use std::path::Path;

use anyhow::{Result, anyhow};
use haliotis_runner::{Gpu, Warps};

use super::{FAILURE, print, status};
use haliotis_builder::backend::CudaPlan;
use haliotis_builder::context::{self, Context, Key, RUST_TARGET, RustToolchain, Tool};

pub fn doctor() -> Result<u8> {
    let context = Context::new(true, false)?;
    let cache = &context.cache;
    let writable = cache.write_record(&Key::new("doctor"), b"");
    if !show(
        "cache",
        "every build",
        writable.map(|()| cache.root().display().to_string()),
    ) {
        return Ok(FAILURE);
    }
    let mut can_build = false;
    match context::find_clang(cache) {
        Ok(clang) => {
            let linker = context::find_wasm_ld(cache, &clang).map(describe);
            let library = context::find_libclang(&clang).map(|path| path.display().to_string());
            can_build = show("clang", "every build", Ok(describe(clang)))
                & show("wasm-ld", "every build", linker)
                & show("libclang", "every build", library);
        }
        Err(error) => _ = show("clang", "every build", Err(error)),
    }
    let gpus = haliotis_runner::gpus();
    let plan = CudaPlan::by_default(&gpus, &context);
    let plan =
        plan.map(|plan| format!("{}, which builds {plan}", describe(plan.nvcc.tool.clone())));
    let gpu_builds = show("nvcc", "GPU builds", plan);
    show("gcc", "`verify`", on_path("gcc"));
    let rust = RustToolchain::find(Path::new("."));
    show(
        "rust",
        "Rust programs",
        rust.map(|rust| format!("{}, with {RUST_TARGET}", rust.version())),
    );
    let gpu_runs = show_gpus(&gpus);
    show_opencl();
    let has_vulkan_gpu = show_vulkan();

    let verdict = match (can_build, gpu_builds, gpu_runs) {
        (false, ..) => "this machine cannot build runners yet",
        (true, true, true) => "this machine builds and runs for the CPU and the GPU",
        _ if has_vulkan_gpu => {
            "this machine builds and runs for the CPU, and with `--target vulkan` for the GPU"
        }
        (true, true, false) => "this machine builds for the CPU and the GPU, and runs on the CPU",
        (true, false, _) => "this machine builds for the CPU only",
    };
    print(&format!("\n{verdict}\n"));
    Ok(status(can_build))
}

/// Returns whether any of them can run jobs.
fn show_gpus(gpus: &[Gpu]) -> bool {
    if gpus.is_empty() {
        let error =
            anyhow!("no NVIDIA GPU answers; if there is one, install its driver (525 or later)");
        show("gpu", "GPU runs", Err(error));
    }
    for gpu in gpus {
        let (major, minor) = gpu.driver_cuda_version;
        let (name, architecture) = (&gpu.name, gpu.architecture());
        print(&match gpu.check() {
            Ok(()) => format!(
                "ok       gpu      {architecture} (cuda:{}, {name}), with a driver for CUDA {major}.{minor}\n",
                gpu.ordinal
            ),
            Err(problem) => format!("unfit    gpu      {problem}\n"),
        });
    }
    gpus.iter().any(|gpu| gpu.check().is_ok())
}

fn show_opencl() {
    let devices = haliotis_runner::opencl_devices().unwrap_or_else(|reason| {
        let error = anyhow!(
            "{reason}; install `ocl-icd-libopencl1` and your GPU's OpenCL driver, or `pocl-opencl-icd` for the CPU"
        );
        show("opencl", "`--device opencl`", Err(error));
        Vec::new()
    });
    for device in devices {
        let traits = match device.warps {
            _ if !device.is_gpu => "not a GPU",
            Warps::Absent => "a GPU without sub-groups, whose lanes drift apart",
            Warps::SubGroups { .. } => "a GPU with sub-groups",
            Warps::Ptx(_) => "a GPU with warps",
        };
        let label = format!("opencl:{}", device.ordinal);
        show_device(
            &label,
            [&device.name, &device.platform],
            traits,
            &device.lacks,
        );
    }
}

/// Returns whether a GPU among them can run jobs.
fn show_vulkan() -> bool {
    let devices = haliotis_runner::vulkan_devices().unwrap_or_else(|reason| {
        let error = anyhow!(
            "{reason}; install `libvulkan1` and your GPU's driver, such as `mesa-vulkan-drivers`"
        );
        show("vulkan", "`--device vulkan`", Err(error));
        Vec::new()
    });
    for device in &devices {
        let label = format!("vulkan:{}", device.ordinal);
        let traits = if device.is_gpu { "a GPU" } else { "not a GPU" };
        show_device(
            &label,
            [&device.name, &device.driver],
            traits,
            &device.lacks,
        );
    }
    (devices.iter()).any(|device| device.is_gpu && device.lacks.is_empty())
}

fn show_device(label: &str, [name, driver]: [&str; 2], traits: &str, lacks: &[&str]) {
    print(&match lacks {
        [] => format!("ok       {label:8} {name} ({driver}), {traits}\n"),
        _ => format!(
            "unfit    {label:8} {name} ({driver}), which lacks {}\n",
            lacks.join(", and ")
        ),
    });
}

fn show(name: &str, needed_by: &str, found: Result<String>) -> bool {
    match &found {
        Ok(description) => print(&format!("ok       {name:9}{description}\n")),
        Err(error) => print(&format!("missing  {name:9}for {needed_by}: {error:#}\n")),
    }
    found.is_ok()
}

fn describe(tool: Tool) -> String {
    format!("{} ({})", tool.version, tool.path.display())
}

fn on_path(name: &str) -> Result<String> {
    let path = which::which(name).map_err(|_| {
        anyhow!("{name} is not installed; install it with `sudo apt-get install {name}`")
    })?;
    Ok(path.display().to_string())
}
