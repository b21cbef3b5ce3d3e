//! Finds the copies of nvcc that are installed.

use std::path::PathBuf;
use std::{env, fmt, fs};

use anyhow::{Context as _, Result, ensure};

use super::toolchain::chosen_by;
use super::{Cache, Key, Tool};

/// The oldest release that the runtime is known to compile with.
const OLDEST: (u32, u32) = (12, 0);

/// Where `make setup` installs nvcc, within the cache's folder.
const OWN_COPIES: [&str; 2] = ["cuda/nvidia/cu13", "cuda12"];

const INSTALL_13: &str = "install nvcc 13 with `python3 -m pip install --no-deps --target \
    ~/.cache/haliotis/cuda 'nvidia-cuda-nvcc==13.0.*' 'nvidia-nvvm==13.0.*'`";
const INSTALL_12: &str = "load a CUDA 12 toolkit, or install nvcc 12 with `conda create -p \
    ~/.cache/haliotis/cuda12 -c conda-forge cuda-nvcc-tools=12.9 cuda-nvvm-impl=12.9`";

#[derive(Clone, Debug)]
pub struct Nvcc {
    pub tool: Tool,
    /// The CUDA release, as major and minor version.
    pub release: (u32, u32),
}

impl Nvcc {
    /// `$HALIOTIS_NVCC` alone if it is set. Otherwise our own copies, then those on `PATH`, then
    /// those of CUDA toolkits.
    pub fn paths(cache: &Cache) -> Result<Vec<PathBuf>> {
        if let Some(path) = chosen_by("HALIOTIS_NVCC")? {
            return Ok(vec![path]);
        }
        let caches = [Some(cache.root().to_owned()), Cache::user_folder()];
        let own = caches
            .into_iter()
            .flatten()
            .flat_map(|root| OWN_COPIES.map(|copy| root.join(copy)));
        let mut versioned: Vec<_> = fs::read_dir("/usr/local")
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("cuda"))
            .map(|entry| entry.path())
            .collect();
        versioned.sort();
        let toolkits = ["CUDA_HOME", "CUDA_PATH"]
            .into_iter()
            .filter_map(|name| env::var_os(name).map(PathBuf::from))
            .chain(versioned);
        let in_toolkit = |root: PathBuf| root.join("bin/nvcc");
        Ok(own
            .map(in_toolkit)
            .chain(which::which_all("nvcc").into_iter().flatten())
            .chain(toolkits.map(in_toolkit))
            .filter(|path| path.is_file())
            .collect())
    }

    /// The nvcc at `path`, unless it is too old or does not start.
    pub fn at(cache: &Cache, path: PathBuf) -> Result<Self> {
        let mut tool = Tool::at(cache, path)?;
        // Another copy of the same release may be incomplete, so it must be tried by itself.
        let identity = Key::new("tool").with(&tool.identity).with_path(&tool.path);
        tool.identity = identity.with_program(&tool.path)?.to_string();
        let release = tool.version.split_once('.');
        let release = release
            .and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)))
            .with_context(|| format!("{} does not tell its version", tool.path.display()))?;
        let nvcc = Self { tool, release };
        let (major, minor) = OLDEST;
        ensure!(release >= OLDEST, "{nvcc} is older than {major}.{minor}");
        Ok(nvcc)
    }

    /// Whether it takes `--jump-table-density`. Without that, large programs run more slowly.
    pub fn has_jump_tables(&self) -> bool {
        self.release >= (12, 4)
    }

    pub fn linker(&self) -> Result<PathBuf> {
        let linker = self.tool.path.canonicalize()?.with_file_name("nvlink");
        ensure!(linker.is_file(), "there is no nvlink beside it");
        Ok(linker)
    }
}

impl fmt::Display for Nvcc {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Tool { version, path, .. } = &self.tool;
        write!(formatter, "nvcc {version} ({})", path.display())
    }
}

/// How to get an nvcc for a driver that supports this CUDA release, or for any new driver.
pub fn install_nvcc_hint(driver: Option<(u32, u32)>) -> &'static str {
    match driver {
        Some((..=12, _)) => INSTALL_12,
        _ => INSTALL_13,
    }
}
