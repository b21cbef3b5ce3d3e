//! Finds clang, and the wasm-ld and libclang that belong to it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::{Cache, Key};

pub struct Toolchain {
    pub clang: Tool,
    pub wasm_ld: Tool,
    /// The shared library of the same release as `clang`.
    pub libclang: PathBuf,
    /// The same lld as `wasm_ld`, under the name that links host code. Clang takes it as
    /// `--ld-path=`.
    pub host_ld: PathBuf,
    /// Clang's own headers, such as `stddef.h`.
    pub clang_headers: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub path: PathBuf,
    /// Such as `19.1.7`.
    pub version: String,
    /// Changes when the tool does. It belongs in the key of every step that runs the tool.
    pub identity: String,
}

const OLDEST_CLANG: u32 = 14;
const NEWEST_VERSIONED_NAME: u32 = 30;
/// The release that the tests run with, which is taken first where several are installed.
const PREFERRED_CLANG: u32 = 19;

const INSTALL_CLANG: &str = "sudo apt-get install clang-19 lld-19 libclang1-19";

impl Toolchain {
    pub fn discover(cache: &Cache) -> Result<Self> {
        let clang = find_clang(cache)?;
        let wasm_ld = find_wasm_ld(cache, &clang)?;
        let name = wasm_ld
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let resources = ask(cache, &clang.path, "-print-resource-dir")?;
        Ok(Self {
            libclang: find_libclang(&clang)?,
            host_ld: wasm_ld
                .path
                .with_file_name(name.replace("wasm-ld", "ld.lld")),
            clang_headers: Path::new(resources.trim_end()).join("include"),
            clang,
            wasm_ld,
        })
    }
}

impl Tool {
    /// A command that no include path in the environment can steer past the cache's keys.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.env_remove("CPATH").env_remove("C_INCLUDE_PATH");
        command
    }

    pub fn major_version(&self) -> u32 {
        let major = self.version.split('.').next();
        major.and_then(|major| major.parse().ok()).unwrap_or(0)
    }

    pub(super) fn at(cache: &Cache, path: PathBuf) -> Result<Self> {
        let banner = ask(cache, &path, "--version")?;
        let mut words = banner.split_whitespace();
        let version = words
            .find(|word| ["version", "LLD", "release"].contains(word))
            .and_then(|_| words.next()?.split(['-', ',']).next())
            .with_context(|| format!("{} does not tell its version", path.display()))?
            .to_owned();
        let identity = Key::new("tool").with(&banner).to_string();
        Ok(Self {
            path,
            version,
            identity,
        })
    }
}

/// `$HALIOTIS_CLANG`, or the first clang on `PATH` that has its linker and library.
pub fn find_clang(cache: &Cache) -> Result<Tool> {
    let candidates: Vec<PathBuf> = match chosen_by("HALIOTIS_CLANG")? {
        Some(path) => vec![path],
        None => [format!("clang-{PREFERRED_CLANG}"), "clang".to_owned()]
            .into_iter()
            .chain(
                (OLDEST_CLANG..=NEWEST_VERSIONED_NAME)
                    .rev()
                    .map(|n| format!("clang-{n}")),
            )
            .filter_map(|name| which::which(name).ok())
            .collect(),
    };
    let mut first = None;
    for path in candidates {
        let clang = Tool::at(cache, path).and_then(|clang| {
            ensure!(
                clang.major_version() >= OLDEST_CLANG,
                "clang {} is older than {OLDEST_CLANG}; install a newer one with `{INSTALL_CLANG}`",
                clang.version
            );
            Ok(clang)
        });
        let complete = |clang| find_wasm_ld(cache, clang).is_ok() && find_libclang(clang).is_ok();
        if clang.as_ref().is_ok_and(complete) {
            return clang;
        }
        first.get_or_insert(clang);
    }
    first.unwrap_or_else(|| bail!("clang is not installed; install it with `{INSTALL_CLANG}`"))
}

pub fn find_wasm_ld(cache: &Cache, clang: &Tool) -> Result<Tool> {
    let major = clang.major_version();
    let beside = fs::canonicalize(&clang.path)?.with_file_name("wasm-ld");
    [beside, format!("wasm-ld-{major}").into(), "wasm-ld".into()]
        .into_iter()
        .filter_map(|name| Tool::at(cache, which::which(name).ok()?).ok())
        .find(|linker| linker.major_version() >= major)
        .with_context(|| {
            format!(
                "wasm-ld, the linker for clang {major}, is not installed; \
                 install it with `sudo apt-get install lld-{major}`"
            )
        })
}

pub fn find_libclang(clang: &Tool) -> Result<PathBuf> {
    if let Some(path) = env::var_os("HALIOTIS_LIBCLANG").map(PathBuf::from) {
        ensure!(
            path.is_file(),
            "HALIOTIS_LIBCLANG names {}, which is not a file; correct it or unset it",
            path.display()
        );
        return Ok(path);
    }
    let major = clang.major_version();
    let real = fs::canonicalize(&clang.path)?;
    let prefix = real.ancestors().nth(2).unwrap_or(Path::new("/"));
    let versioned = [
        format!("libclang-{major}.so"),
        format!("libclang.so.{major}"),
    ];
    let mut libraries: Vec<PathBuf> = ["lib", "lib64"]
        .iter()
        .filter_map(|folder| fs::read_dir(prefix.join(folder)).ok())
        .flatten()
        .filter_map(|entry| Some(entry.ok()?.path()))
        .collect();
    libraries.sort();
    let named = |start: &str| {
        libraries.iter().find(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(start) && path.is_file()
        })
    };
    let found = versioned
        .iter()
        .find_map(|start| named(start))
        .or_else(|| named("libclang.so"));
    found.cloned().with_context(|| {
        format!(
            "libclang {major} is not installed; install it with \
             `sudo apt-get install libclang1-{major}`, or set HALIOTIS_LIBCLANG to its path"
        )
    })
}

/// The program that an environment variable names, if it is set.
pub(super) fn chosen_by(variable: &str) -> Result<Option<PathBuf>> {
    let Some(name) = env::var_os(variable).filter(|name| !name.is_empty()) else {
        return Ok(None);
    };
    let path = which::which(&name).map_err(|_| {
        let name = name.display();
        anyhow!("{variable} names {name}, which is not a program; correct it or unset it")
    })?;
    Ok(Some(path))
}

/// What a tool prints for one flag. The answer is cached, since starting clang is slow.
fn ask(cache: &Cache, tool: &Path, flag: &str) -> Result<String> {
    let key = Key::new("answer")
        .with_path(tool)
        .with_program(tool)?
        .with(flag);
    if let Some(answer) = cache.read_record(&key) {
        return Ok(String::from_utf8_lossy(&answer).into_owned());
    }
    let output = Command::new(tool).arg(flag).output();
    let output = output.ok().filter(|output| output.status.success());
    let answer = output
        .with_context(|| format!("`{} {flag}` fails; reinstall it", tool.display()))?
        .stdout;
    cache.write_record(&key, &answer)?;
    Ok(String::from_utf8_lossy(&answer).into_owned())
}
