//! The settings of a build. One type serves the command line and `[package.metadata.haliotis]`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use clap::{ArgMatches, Args, FromArgMatches, ValueEnum};
use haliotis_bundle::Engine;
use serde::Deserialize;

#[derive(Args, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Build options")]
pub struct Settings {
    /// C files and folders, or a Rust package [default: those of Cargo.toml, or the current folder]
    #[arg(value_name = "SOURCE", help_heading = "Arguments")]
    pub sources: Vec<PathBuf>,
    /// Where to write the runner [default: target/haliotis/NAME]
    #[arg(short, long, value_name = "RUNNER")]
    pub output: Option<PathBuf>,
    /// Take the sources and their flags from a compile_commands.json, or its folder
    #[arg(short = 'p', long, value_name = "FILE")]
    pub compile_commands: Option<PathBuf>,
    /// The source whose `main` is the program; the rest link as from an archive
    #[arg(long, value_name = "FILE")]
    pub main: Option<PathBuf>,
    /// Leave out a source file or folder
    #[arg(long, value_name = "PATH")]
    pub exclude: Vec<PathBuf>,
    /// Search a folder for headers
    #[arg(short = 'I', long = "include-dir", value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// The folders of `-isystem`, which are searched after the others.
    #[arg(long = "isystem", hide = true)]
    #[serde(skip)]
    pub system_include: Vec<PathBuf>,
    /// Include a file before each source, as gcc's -include does
    #[arg(long = "include", value_name = "FILE")]
    pub force_include: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub define: Vec<String>,
    /// Undefine a macro
    #[arg(short = 'U', value_name = "NAME")]
    pub undefine: Vec<String>,
    /// The C dialect, also written -std=c99 [default: gnu17]
    #[arg(long, value_name = "DIALECT", overrides_with = "std")]
    pub std: Option<String>,
    /// The optimisation level: 0, 1, 2, 3, s, z, g or fast [default: 2]
    #[arg(short = 'O', value_name = "LEVEL", overrides_with = "opt_level")]
    #[serde(deserialize_with = "number_or_text")]
    pub opt_level: Option<String>,
    /// Link a library that `library` has stored. Those of the C library, such as m, are built in
    #[arg(short = 'l', value_name = "LIBRARY")]
    pub libraries: Vec<String>,
    /// An option that changes what C means, such as -fwrapv. gcc's other flags are accepted too
    #[arg(short = 'f', value_name = "OPTION")]
    pub dialect: Vec<String>,
    /// The program to build, in a Rust package that has several
    #[arg(long, value_name = "NAME")]
    pub bin: Option<String>,
    /// The features to turn on in a Rust package
    #[arg(long, value_delimiter = ',')]
    pub features: Vec<String>,
    /// The devices to build for [default: cpu, and cuda where nvcc is found]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub target: Vec<Target>,
    /// The GPUs to build for, such as sm_90, or `portable` [default: the local GPU, else portable]
    #[arg(long, value_delimiter = ',')]
    pub arch: Vec<String>,
    /// The engines to build for GPUs, the preferred one first [default: by the program's shape]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub engine: Vec<GpuEngine>,
    /// Handle every misaligned access and NaN in the GPU's preferred engine, which slows it
    #[arg(long)]
    pub careful: bool,
    /// Check every access to memory as AddressSanitizer does, and with `leak` also look for leaks
    #[arg(long, value_enum, value_delimiter = ',', value_name = "CHECKS")]
    pub sanitize: Vec<Sanitizer>,
    /// Count edges and lines, for a runner's --coverage and --minimize
    #[arg(long)]
    pub coverage: bool,
    /// Run the program on these files or folders first, and make it fast for inputs like them
    #[arg(long, value_name = "INPUT", num_args = 1..)]
    pub train: Vec<PathBuf>,
    /// A runner's options and arguments for that run, such as '--lines FILE -- -v'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub train_options: Option<String>,
    /// Also write these beside the runner
    #[arg(long, value_enum, value_delimiter = ',', value_name = "WHAT")]
    pub emit: Vec<Emit>,
    /// The program's `argv[0]` [default: the runner's name]
    #[arg(long)]
    pub name: Option<String>,
    /// The flags of gcc's that have no field of their own, each with its value attached.
    #[arg(long = "compiler-flag", hide = true)]
    #[serde(skip)]
    pub other_flags: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Cpu,
    Cuda,
    Opencl,
    Vulkan,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Sanitizer {
    Address,
    Leak,
}

/// A way for a GPU to run jobs.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum GpuEngine {
    /// Plain calls, for simulations
    Calls,
    /// Segments, for parsers and interpreters on similar inputs
    Lockstep,
    /// The same segments, with a second scheduler that regroups jobs
    Pool,
    /// Another name for `lockstep`
    #[value(hide = true)]
    Single,
    /// Bytecode, which builds in seconds and suits unrelated inputs. Every build for a GPU has it
    Interpreter,
}

impl GpuEngine {
    /// The forms of the program that these engines run, in the same order.
    pub fn forms(engines: &[Self]) -> Vec<Engine> {
        let mut forms = Vec::new();
        for &engine in engines {
            let form = match engine {
                Self::Calls => Engine::Calls,
                Self::Lockstep | Self::Pool | Self::Single => Engine::Segments,
                Self::Interpreter => Engine::Interpreter,
            };
            forms.extend((!forms.contains(&form)).then_some(form));
        }
        forms
    }
}

#[derive(Clone, Copy, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Emit {
    /// RUNNER.annotated/: the C as it was compiled, with its repairs
    Annotated,
    /// RUNNER.wasm: the linked guest
    Module,
    /// RUNNER.ir: the intermediate representation, from which every engine starts
    Ir,
    /// RUNNER.bytecode: the interpreter's steps
    Bytecode,
    /// RUNNER.source/: the generated code for the devices
    Source,
    /// RUNNER.bundle: what `exec` runs
    Bundle,
}

/// A Cargo package with a `[package.metadata.haliotis]` table, or one that is a Rust guest.
pub struct Package {
    pub is_rust: bool,
    pub folder: PathBuf,
    pub name: Option<String>,
    pub settings: Settings,
}

impl Settings {
    /// Reads a command line that has no other options.
    pub fn from_matches(matches: &ArgMatches) -> Result<Self> {
        let mut settings = Self::from_arg_matches(matches)?;
        settings.drop_overridden_undefines(matches);
        Ok(settings)
    }

    /// Every `-U` is applied after every `-D`. As for gcc the last mention of a name wins, so a
    /// `-U` that a `-D` follows is dropped.
    pub fn drop_overridden_undefines(&mut self, matches: &ArgMatches) {
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let defines: Vec<_> = self.define.iter().zip(places("define")).collect();
        let mut undefine_places = places("undefine");
        self.undefine.retain(|name| {
            let place = undefine_places.next();
            !defines.iter().any(|(definition, later)| {
                Some(*later) > place && super::macro_name(definition) == name
            })
        });
    }

    /// These settings, with those of the command line added to them or put in their place.
    pub fn overridden_by(self, later: Self) -> Self {
        fn replaced<T>(earlier: Vec<T>, later: Vec<T>) -> Vec<T> {
            if later.is_empty() { earlier } else { later }
        }
        let mut undefine = self.undefine;
        undefine.retain(|name| {
            !later
                .define
                .iter()
                .any(|text| super::macro_name(text) == name)
        });
        Self {
            sources: replaced(self.sources, later.sources),
            output: later.output.or(self.output),
            compile_commands: later.compile_commands.or(self.compile_commands),
            main: later.main.or(self.main),
            exclude: [self.exclude, later.exclude].concat(),
            include: [later.include, self.include].concat(),
            system_include: later.system_include,
            force_include: [self.force_include, later.force_include].concat(),
            define: [self.define, later.define].concat(),
            undefine: [undefine, later.undefine].concat(),
            std: later.std.or(self.std),
            opt_level: later.opt_level.or(self.opt_level),
            libraries: [self.libraries, later.libraries].concat(),
            dialect: [self.dialect, later.dialect].concat(),
            bin: later.bin.or(self.bin),
            features: [self.features, later.features].concat(),
            engine: replaced(self.engine, later.engine),
            target: replaced(self.target, later.target),
            arch: replaced(self.arch, later.arch),
            sanitize: [self.sanitize, later.sanitize].concat(),
            coverage: self.coverage || later.coverage,
            careful: self.careful || later.careful,
            train: replaced(self.train, later.train),
            train_options: later.train_options.or(self.train_options),
            emit: [self.emit, later.emit].concat(),
            name: later.name.or(self.name),
            other_flags: later.other_flags,
        }
    }

    /// The files and folders of the sources, and the file of `--main` if its path is whole.
    pub(super) fn named_sources(&self) -> impl Iterator<Item = &PathBuf> {
        let main = self.main.iter().filter(|path| path.is_file());
        self.sources.iter().chain(main)
    }

    pub(super) fn has_preprocessor_flags(&self) -> bool {
        let paths = [&self.include, &self.system_include, &self.force_include];
        paths.iter().any(|paths| !paths.is_empty())
            || !self.define.is_empty()
            || !self.undefine.is_empty()
    }

    fn place_in(&mut self, folder: &Path) {
        let lists = [
            &mut self.sources,
            &mut self.exclude,
            &mut self.include,
            &mut self.force_include,
            &mut self.train,
        ];
        let single = [&mut self.output, &mut self.compile_commands, &mut self.main];
        for path in lists
            .into_iter()
            .flatten()
            .chain(single.into_iter().flatten())
        {
            *path = folder.join(&path);
        }
    }
}

impl Package {
    /// The package of the nearest Cargo.toml at or above `folder`, if it is one for us.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Manifest {
            package: Option<PackageTable>,
            #[serde(default)]
            dependencies: toml::Table,
        }
        #[derive(Deserialize)]
        struct PackageTable {
            name: Option<String>,
            metadata: Option<Metadata>,
        }
        #[derive(Deserialize)]
        struct Metadata {
            haliotis: Option<Settings>,
        }

        let Some(root) = folder
            .ancestors()
            .find(|root| root.join("Cargo.toml").is_file())
        else {
            return Ok(None);
        };
        let folder = super::as_seen_from_here(root);
        let path = folder.join("Cargo.toml");
        let text = fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}; it must be UTF-8 text", path.display()))?;
        if !text.contains("haliotis") {
            return Ok(None);
        }
        let manifest: Manifest = toml::from_str(&text).map_err(|error| {
            let path = path.display();
            anyhow!(
                "cannot use {path}: {error}the settings are those of `cargo haliotis build --help`"
            )
        })?;
        Ok(manifest.package.and_then(|package| {
            let is_rust = super::rust::is_guest(&manifest.dependencies);
            let settings = package.metadata.and_then(|metadata| metadata.haliotis);
            let mut settings = settings.or_else(|| is_rust.then(Settings::default))?;
            settings.place_in(&folder);
            Some(Self {
                is_rust,
                folder,
                name: package.name,
                settings,
            })
        }))
    }
}

fn number_or_text<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a number or a string")]
    enum Level {
        Number(u8),
        Text(String),
    }
    Ok(Some(match Level::deserialize(input)? {
        Level::Number(number) => number.to_string(),
        Level::Text(text) => text,
    }))
}
