//! Works out what to build: settings in, a list of sources with their flags out.

mod command_line;
mod compile_commands;
mod extras;
mod flags;
mod languages;
pub mod library;
mod rust;
mod settings;
mod sources;
mod template;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

pub use command_line::respelled;
pub use extras::{Counting, Extras};
pub use flags::macro_name;
use flags::{Flags, IgnoredFlags};
use library::Library;
pub use rust::RustPackage;
use settings::Package;
pub use settings::{Emit, GpuEngine, Sanitizer, Settings, Target};
use sources::{Excluded, Sources};
pub use template::create;

#[derive(Clone)]
pub struct Project {
    /// The program's `argv[0]`.
    pub name: String,
    /// A program is either a Rust package or units of C.
    pub rust: Option<RustPackage>,
    pub units: Vec<Unit>,
    /// The unit that `--main` specifies.
    pub main: Option<usize>,
    /// Those of `-l` that are stored.
    pub libraries: Vec<Library>,
    pub function: Option<Function>,
    pub extras: Extras,
    /// Where the runner goes.
    pub output: PathBuf,
    pub settings: Settings,
    pub warnings: Vec<String>,
    /// Whether another build has shown the warnings about the sources already.
    pub hides_warnings: bool,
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
    /// It is compiled with `-fopenmp` natively. A guest gets only the macro `_OPENMP`.
    pub openmp: bool,
    /// What its flags ask of the whole program.
    pub extras: Extras,
    /// The user did not specify the file: it lies in a folder, or is an entry of a database.
    pub found: bool,
}

/// A function that takes the place of `main`, and one that runs before it.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub setup: Option<String>,
}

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
        let mut libraries = Vec::new();
        for name in settings
            .libraries
            .iter()
            .filter(|name| !library::PARTS_OF_LIBC.contains(&name.as_str()))
        {
            match Library::find(name)? {
                Some(library) => libraries.push(library),
                None => warnings.push(format!(
                    "-l{name} is ignored, since a host's libraries cannot run on a GPU; add that library's \
                     C sources to the build, or store them once with `cargo haliotis library {name}`"
                )),
            }
        }
        languages::refuse_named(settings.sources.iter().chain(&settings.main))?;
        let mut ignored = IgnoredFlags::default();
        let Sources {
            mut units,
            unsupported,
        } = match &settings.compile_commands {
            Some(path) => {
                compile_commands::sources(path, &settings, &here, &mut ignored, &mut warnings)?
            }
            None => {
                let flags = Flags::of(&settings, Path::to_owned, &mut ignored)?;
                let paths: Vec<_> = settings.named_sources().collect();
                sources::listed(&paths, &flags, &Excluded::of(&settings)?, &here)?
            }
        };
        let unsupported = languages::describe(&unsupported);
        ensure!(
            !units.is_empty() || rust.is_some(),
            "there is no C source to build; {}",
            unsupported
                .as_deref()
                .unwrap_or("specify a .c file or its folder")
        );
        warnings.extend(unsupported.map(|text| {
            format!(
                "{text}; the program is built from the C files alone, and --exclude silences this"
            )
        }));
        warnings.extend(ignored.warnings());
        if units.iter().any(|unit| unit.openmp) {
            warnings.push(
                "with -fopenmp a job still has one thread: OpenMP's pragmas are ignored".into(),
            );
        }
        for unit in &mut units {
            let headers = libraries.iter().map(|it| it.folder.join(library::HEADERS));
            (unit.preprocessor_flags)
                .extend(headers.flat_map(|folder| ["-I".into(), folder.into()]));
        }
        let counting = if settings.coverage {
            Counting::EdgesAndLines
        } else {
            Counting::Nothing
        };
        let sanitizers = settings
            .sanitize
            .iter()
            .map(|&sanitizer| Extras::of(sanitizer));
        let extras = sanitizers.chain(units.iter().map(|unit| unit.extras)).fold(
            Extras {
                counting,
                ..Extras::default()
            },
            Extras::and,
        );
        ensure!(
            rust.is_none() || extras == Extras::default(),
            "`--sanitize` and `--coverage` are for C programs; leave them out"
        );
        let main = settings.main.as_deref();
        let main = main.map(|path| main_unit(path, &units)).transpose()?;
        if let Some(main) = main {
            units[main].found = false;
        }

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
            libraries,
            function: None,
            extras,
            output,
            settings,
            warnings,
            hides_warnings: false,
        })
    }
}

impl Unit {
    /// One of the C files that come with the tool.
    pub fn bare(name: &str, directory: &Path) -> Self {
        Flags::default().unit(name.into(), directory.to_owned(), false)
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

/// `path` is the source's own, or the end of it.
fn main_unit(path: &Path, units: &[Unit]) -> Result<usize> {
    let real = fs::canonicalize(path).ok();
    let paths: Vec<PathBuf> = units.iter().map(Unit::real_path).collect();
    if let Some(exact) = paths.iter().position(|one| Some(one) == real.as_ref()) {
        return Ok(exact);
    }
    let shown = path.display();
    let matching: BTreeSet<_> = paths.iter().filter(|one| one.ends_with(path)).collect();
    if matching.len() > 1 {
        let names = matching
            .iter()
            .map(|one| as_seen_from_here(one).display().to_string());
        bail!(
            "--main {shown} fits {}; give more of its path",
            some_of(names, 3)
        );
    }
    let only = paths.iter().position(|one| one.ends_with(path));
    only.with_context(|| {
        format!("--main names {shown}, which is not among the sources; check its path")
    })
}

/// The name of the main source or of the first that was specified. A `main.c` or a `src` takes the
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

/// A list for a message, which names the first `most` items and counts the rest.
fn some_of(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut names: Vec<String> = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect();
    let last = match items.count() {
        0 => names.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    if names.is_empty() {
        last
    } else {
        format!("{} and {last}", names.join(", "))
    }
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
