//! Decides which GPUs a build is for, and which nvcc suits them and the driver.
//!
//! `build`, `retarget` and `doctor` all ask here, so they agree.

use std::{env, fmt};

use anyhow::{Result, anyhow, bail, ensure};
use haliotis_bundle::{Engine, Target};
use haliotis_runner::Gpu;

use super::Compiler;
use crate::context::{Context, Nvcc, install_nvcc_hint};

/// The CUDA code that a build makes, and the nvcc that makes it.
#[derive(Clone, Debug)]
pub struct CudaPlan {
    pub nvcc: Nvcc,
    /// Names such as `sm_90`. None at all stands for portable PTX.
    architectures: Vec<String>,
    /// Whether the code is for this machine's GPUs, and each of them drives a display.
    is_for_displays_only: bool,
}

impl CudaPlan {
    /// The plan for `--arch`, or else for this machine's GPUs, or else for portable PTX. The error
    /// is one line, which says what is wrong and how to fix it.
    pub fn new(arch: &[String], gpus: &[Gpu], context: &Context) -> Result<Self> {
        let gpus: Vec<_> = gpus.iter().filter(|gpu| gpu.check().is_ok()).collect();
        let driver = gpus.first().map(|gpu| gpu.driver_cuda_version);
        let choices = if !arch.is_empty() {
            vec![named_architectures(arch)?]
        } else if gpus.is_empty() {
            vec![Vec::new()]
        } else {
            // PTX serves a GPU that is newer than every nvcc here.
            let local = gpus.iter().map(|gpu| gpu.architecture());
            vec![sorted(local.collect()), Vec::new()]
        };
        match Self::first_that_works(&choices, driver, context) {
            // Named architectures may be those of another machine, which has another driver.
            Err(problem) if driver.is_some() && !arch.is_empty() => {
                let plan = Self::first_that_works(&choices, None, context)?;
                let warning = format!("warning: the GPU code will not run here: {problem}\n");
                context.progress.print(warning.as_bytes());
                Ok(plan)
            }
            chosen => chosen.map(|plan| Self {
                is_for_displays_only: arch.is_empty()
                    && !gpus.is_empty()
                    && gpus.iter().all(|gpu| gpu.drives_display()),
                ..plan
            }),
        }
    }

    /// The plan of a build with neither `--target` nor `--arch`, or the reason to leave CUDA out.
    pub fn by_default(gpus: &[Gpu], context: &Context) -> Result<Self> {
        if let Some(problem) = gpus.first().and_then(|gpu| gpu.check().err())
            && gpus.iter().all(|gpu| gpu.check().is_err())
        {
            bail!("{problem}; `--arch portable` builds for the GPUs of other machines");
        }
        Self::new(&[], gpus, context)
    }

    /// The plan that makes code for one other target with the same nvcc.
    pub(in crate::backend) fn for_target(&self, target: &Target) -> Self {
        Self {
            architectures: match target {
                Target::Cubin(name) => vec![name.clone()],
                _ => Vec::new(),
            },
            ..self.clone()
        }
    }

    pub(in crate::backend) fn is_for_displays_only(&self) -> bool {
        self.is_for_displays_only
    }

    pub(in crate::backend) fn targets(&self) -> Vec<Target> {
        match &self.architectures[..] {
            [] => vec![Target::Ptx],
            names => names.iter().cloned().map(Target::Cubin).collect(),
        }
    }

    /// Tries each list of architectures with each nvcc. The error is that of the first attempt.
    fn first_that_works(
        choices: &[Vec<String>],
        driver: Option<(u32, u32)>,
        context: &Context,
    ) -> Result<Self> {
        let paths = Nvcc::paths(&context.cache)?;
        ensure!(
            paths.is_empty() || env::var_os("NVCC_CCBIN").is_some() || which::which("g++").is_ok(),
            "nvcc needs g++, which is not installed; install it with `sudo apt-get install g++`"
        );
        let (mut compilers, mut problems) = (Vec::new(), Vec::new());
        for path in paths {
            match Nvcc::at(&context.cache, path) {
                Ok(nvcc) => compilers.push(nvcc),
                Err(problem) => problems.push(problem),
            }
        }
        compilers.sort_by_key(|nvcc| !nvcc.has_jump_tables());
        let mut first_problem = None;
        for architectures in choices {
            for nvcc in &compilers {
                let plan = Self {
                    nvcc: nvcc.clone(),
                    architectures: architectures.clone(),
                    is_for_displays_only: false,
                };
                match plan
                    .check_driver(driver)
                    .and_then(|()| plan.try_out(context))
                {
                    Ok(()) => return Ok(plan),
                    Err(problem) => _ = first_problem.get_or_insert(problem),
                }
            }
        }
        let problem = first_problem.into_iter().chain(problems).next();
        let problem = problem.unwrap_or_else(|| anyhow!("nvcc is not installed"));
        let is_forced = env::var_os("HALIOTIS_NVCC").is_some_and(|name| !name.is_empty());
        let then = if is_forced {
            ", and unset HALIOTIS_NVCC"
        } else {
            ""
        };
        bail!("{problem}; {}{then}", install_nvcc_hint(driver))
    }

    /// Machine code runs on every driver of its major release, and PTX only on those that are at
    /// least as new as nvcc.
    fn check_driver(&self, driver: Option<(u32, u32)>) -> Result<()> {
        let (Some(driver @ (major, minor)), nvcc) = (driver, &self.nvcc) else {
            return Ok(());
        };
        ensure!(
            nvcc.release.0 <= major,
            "{nvcc} is too new for this machine's driver, which supports CUDA {major}.{minor}"
        );
        ensure!(
            nvcc.release <= driver || !self.architectures.is_empty(),
            "the portable PTX of {nvcc} is too new for this machine's driver, which supports CUDA {major}.{minor}"
        );
        Ok(())
    }

    /// Compiles the kernels, which every build needs anyway, and which are cached.
    fn try_out(&self, context: &Context) -> Result<()> {
        let compile = |target: &Target| {
            if *target != Target::Ptx {
                self.nvcc.linker()?;
            }
            Compiler::new(
                &self.nvcc,
                target,
                super::Form {
                    engine: Engine::Segments,
                    exact_nans: false,
                    has_pool: false,
                    has_cold_unit: false,
                },
                context,
            )
            .kernels()
            .map(drop)
        };
        self.targets()
            .iter()
            .try_for_each(compile)
            .map_err(|error| {
                let said = format!("{error:#}");
                let is_cause = |line: &&str| line.contains("error") || line.contains("fatal");
                let cause = said.lines().find(is_cause).or(said.lines().last());
                let cause = cause.unwrap_or_default().trim();
                anyhow!("{} cannot build {self} ({cause})", self.nvcc)
            })
    }
}

impl fmt::Display for CudaPlan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.architectures[..] {
            [] => formatter.write_str("portable PTX"),
            names => formatter.write_str(&names.join(", ")),
        }
    }
}

fn named_architectures(arch: &[String]) -> Result<Vec<String>> {
    if arch == ["portable"] {
        return Ok(Vec::new());
    }
    for name in arch {
        let number = name.strip_prefix("sm_");
        let number = number.map(|number| number.strip_suffix(['a', 'f']).unwrap_or(number));
        let Some(number) = number.and_then(|number| number.parse::<u32>().ok()) else {
            bail!(
                "--arch {name} is not a GPU architecture; give names such as sm_90, or `portable` alone"
            );
        };
        let (major, minor) = Gpu::OLDEST_CAPABILITY;
        ensure!(
            number >= 10 * major + minor,
            "--arch {name} is older than sm_{major}{minor}, the oldest that Haliotis supports"
        );
    }
    Ok(sorted(arch.to_vec()))
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names.dedup();
    names
}
