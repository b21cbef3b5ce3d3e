//! Works out what to build: settings in, a list of sources with their flags out.

mod compile_commands;
mod flags;
mod rust;
mod settings;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

pub use rust::RustPackage;
use settings::Package;
pub use settings::{Emit, Settings, Target};

pub struct Project {
    /// The program's `argv[0]`.
    pub name: String,
    /// A program is either a Rust package or units of C.
    pub rust: Option<RustPackage>,
    pub units: Vec<Unit>,
    /// The unit that `--main` names.
    pub main: Option<usize>,
    /// Where the runner goes.
    pub output: PathBuf,
    pub settings: Settings,
    pub warnings: Vec<String>,
}

/// One compilation of one source file.
#[derive(Clone)]
pub struct Unit {
    /// As the user wrote it, since `__FILE__` and every message show this name.
    pub source: PathBuf,
    /// The absolute folder that `source` and the paths in the flags start from.
    pub directory: PathBuf,
    /// `-I`, `-D`, `-U`, `-include` and the like, each followed by its value.
    pub preprocessor_flags: Vec<OsString>,
    /// `-std=`, `-O` and `-f` flags, which every stage needs.
    pub language_flags: Vec<String>,
    /// The file was found in a folder, so it may be only a fragment for others to include.
    pub found: bool,
}

/// The libraries that glibc splits off, and that the guest's libc holds.
const PARTS_OF_LIBC: &[&str] = &[
    "c", "m", "pthread", "dl", "rt", "util", "crypt", "resolv", "gcc",
];

impl Project {
    pub fn resolve(given: Settings) -> Result<Self> {
        let here = env::current_dir().context("the current folder is gone; change to another")?;
        let (settings, package) = with_package_settings(given, &here)?;
        let has_c = !settings.sources.is_empty() || settings.compile_commands.is_some();
        let rust = package.as_ref().filter(|_| !has_c);
        let rust = rust
            .map(|package| RustPackage::at(&package.folder, &settings))
            .transpose()?;
        ensure!(
            rust.is_some() || (settings.bin.is_none() && settings.features.is_empty()),
            "--bin and --features are for Rust guests, and this program is C; leave them out"
        );
        let mut warnings = Vec::new();
        for library in &settings.libraries {
            if !PARTS_OF_LIBC.contains(&library.as_str()) {
                warnings.push(format!(
                    "-l{library} is ignored, since a host's libraries cannot run on a GPU; \
                     add that library's C sources to the build"
                ));
            }
        }
        let language = flags::language_of(&settings, &mut warnings)?;
        let mut units = match &settings.compile_commands {
            Some(path) => compile_commands::units(path, &settings, &language, &mut warnings)?,
            None => listed_units(&settings, &language, &here)?,
        };
        for path in &settings.exclude {
            let excluded = existing(path)?;
            units.retain(|unit| !unit.real_path().starts_with(&excluded));
        }
        ensure!(
            !units.is_empty() || rust.is_some(),
            "there is no C source to build; name a .c file or its folder"
        );
        let main = settings
            .main
            .as_deref()
            .map(|path| main_unit(path, &units))
            .transpose()?;

        let name = (settings.name.clone())
            .or_else(|| name_of(settings.output.as_deref()?.file_name()))
            .or_else(|| Some(rust.as_ref()?.binary.clone()))
            .or_else(|| package.as_ref()?.name.clone())
            .unwrap_or_else(|| name_from_sources(&settings, &units, main));
        let root = package.map(|package| package.folder).unwrap_or_default();
        let file_name = name_of(Path::new(&name).file_name()).unwrap_or_else(|| "program".into());
        let output = settings.output.clone();
        let output = output.unwrap_or_else(|| root.join("target/haliotis").join(file_name));
        ensure!(
            !output.is_dir() && !output.as_os_str().as_encoded_bytes().ends_with(b"/"),
            "the runner cannot be written to {}, which is a folder; give -o a file's name",
            output.display()
        );
        ensure!(
            !output
                .extension()
                .is_some_and(|extension| extension == "c" || extension == "h"),
            "the runner would take the place of the source {}; give -o another name",
            output.display()
        );
        Ok(Self {
            name,
            rust,
            units,
            main,
            output,
            settings,
            warnings,
        })
    }
}

impl Unit {
    /// One of the C files that come with the tool.
    pub fn bare(name: &str, directory: &Path) -> Self {
        Self {
            source: name.into(),
            directory: directory.to_owned(),
            preprocessor_flags: Vec::new(),
            language_flags: flags::with_defaults(Vec::new()),
            found: false,
        }
    }

    pub fn real_path(&self) -> PathBuf {
        let path = self.directory.join(&self.source);
        fs::canonicalize(&path).unwrap_or(path)
    }

    /// The source's name as a compiler's argument, which must not look like an option.
    pub fn argument(&self) -> PathBuf {
        match self.source.as_os_str().as_encoded_bytes().first() {
            Some(b'-' | b'@') => Path::new(".").join(&self.source),
            _ => self.source.clone(),
        }
    }
}

/// A package's settings apply to the sources inside it.
fn with_package_settings(mut given: Settings, here: &Path) -> Result<(Settings, Option<Package>)> {
    let named = given
        .sources
        .iter()
        .map(|path| existing(path))
        .collect::<Result<Vec<_>>>()?;
    let mut package = Package::around(named.first().map_or(here, PathBuf::as_path))?;
    if let Some(Package {
        folder,
        settings,
        is_rust,
        ..
    }) = &mut package
    {
        let root = fs::canonicalize(here.join(&folder))?;
        if named.iter().all(|path| path.starts_with(&root)) {
            if named == [root] {
                given.sources.clear();
            }
            if !*is_rust
                && settings.sources.is_empty()
                && settings.compile_commands.is_none()
                && given.compile_commands.is_none()
            {
                settings.sources.push(Path::new(".").join(&folder));
            }
            return Ok((std::mem::take(settings).overridden_by(given), package));
        }
    }
    if given.sources.is_empty() && given.compile_commands.is_none() {
        given.sources.push(".".into());
    }
    Ok((given, None))
}

fn listed_units(settings: &Settings, language: &[String], here: &Path) -> Result<Vec<Unit>> {
    let mut sources = Vec::new();
    for path in &settings.sources {
        if existing(path)?.is_dir() {
            sources.extend(sources_in(path)?.into_iter().map(|source| (source, true)));
        } else if is_c_source(path) {
            sources.push((path.clone(), false));
        } else if path.extension().is_none_or(|extension| extension != "h") {
            let hint = match path.extension().and_then(|extension| extension.to_str()) {
                Some("json") => "give a compilation database to -p",
                Some("cc" | "cpp" | "cxx" | "C") => "Haliotis builds C, not C++",
                Some("o" | "a" | "so") => "name the C files that it was built from",
                _ => "name .c files or folders, and put the runner's inputs after `--`",
            };
            bail!("{} is not a C source; {hint}", path.display());
        }
    }
    sources.extend(
        settings
            .main
            .iter()
            .filter(|path| path.is_file())
            .map(|path| (path.clone(), false)),
    );
    let mut seen = HashSet::new();
    let units = sources.into_iter().map(|(source, found)| Unit {
        source,
        directory: here.to_owned(),
        preprocessor_flags: settings.preprocessor_flags(Path::to_owned),
        language_flags: flags::with_defaults(language.to_vec()),
        found,
    });
    Ok(units.filter(|unit| seen.insert(unit.real_path())).collect())
}

/// The C files below a folder, sorted, without hidden folders and those of build tools.
fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "CMakeFiles")
    };
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(wanted)
    {
        let entry = entry.map_err(|error| anyhow!("{error}; name the sources one by one"))?;
        let path = entry.path();
        if is_c_source(path) && path.is_file() {
            sources.push(path.strip_prefix(".").unwrap_or(path).to_owned());
        }
    }
    ensure!(
        !sources.is_empty(),
        "there is no .c file in {}; {}",
        if folder == Path::new(".") {
            "the current folder".into()
        } else {
            folder.display().to_string()
        },
        rust::hint_for(folder).unwrap_or(
            "name the program's sources, or start one with `cargo haliotis new NAME`".to_owned()
        )
    );
    Ok(sources)
}

fn main_unit(path: &Path, units: &[Unit]) -> Result<usize> {
    let real = fs::canonicalize(path).ok();
    let exact = units.iter().position(|unit| Some(unit.real_path()) == real);
    let by_name = || {
        units
            .iter()
            .position(|unit| unit.real_path().ends_with(path))
    };
    exact.or_else(by_name).with_context(|| {
        format!(
            "--main names {}, which is not among the sources; check its path",
            path.display()
        )
    })
}

/// The name of the main source or of the first that was named. A `main.c` or a `src` takes the
/// name of the folder that holds it.
fn name_from_sources(settings: &Settings, units: &[Unit], main: Option<usize>) -> String {
    let named = settings
        .sources
        .first()
        .and_then(|path| fs::canonicalize(path).ok());
    let path = main.map(|main| units[main].real_path()).or(named);
    let path = path.unwrap_or_else(|| units[0].directory.clone());
    path.ancestors()
        .filter_map(|part| {
            name_of(if part.is_dir() {
                part.file_name()
            } else {
                part.file_stem()
            })
        })
        .find(|name| !["main", "src", "build"].contains(&name.as_str()))
        .unwrap_or_else(|| "program".into())
}

fn name_of(name: Option<&std::ffi::OsStr>) -> Option<String> {
    Some(name?.to_string_lossy().into_owned())
}

fn is_c_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c")
}

fn existing(path: &Path) -> Result<PathBuf> {
    fs::canonicalize(path)
        .map_err(|error| anyhow!("cannot read {}: {error}; check its path", path.display()))
}

/// A relative path where that is possible without `..`, to keep messages and `__FILE__` short.
fn as_seen_from_here(path: &Path) -> PathBuf {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).to_owned()
}
