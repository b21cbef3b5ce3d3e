//! Builds the user's own sources with the host's compiler and C library.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, anyhow};
use object::{Object, ObjectSymbol};

use crate::context::{Context, Key};
use crate::guest::{Guest, HARNESS_DRIVER};
use crate::project::Unit;

const PROGRAM: &str = "program";
const JOB_FILES: &[(&str, &str)] = &[
    ("job.h", embedded!("templates/native/job.h")),
    ("job.c", embedded!("templates/native/job.c")),
    ("maths.c", embedded!("templates/native/maths.c")),
];

/// The flags under which a present-day gcc takes legacy C, and rounds as a guest does.
const FLAGS: &[&str] = &[
    "-w",
    "-fpermissive",
    "-fcommon",
    "-ffp-contract=off",
    "-U_FORTIFY_SOURCE",
];

/// How the names in gcc's and clang's OpenMP libraries start.
const OPENMP_PREFIXES: &[&str] = &["omp_", "GOMP_", "__kmpc_"];

/// The program as objects for the host.
pub struct NativeBuild<'a> {
    compiler: PathBuf,
    job_folder: PathBuf,
    support: &'a Path,
    context: &'a Context,
    objects: Vec<PathBuf>,
    /// The symbols that the objects use and none of them defines.
    imports: HashSet<String>,
}

const NO_NATIVE_BUILD: &str =
    "the program does not build natively, so there is nothing to compare with";

impl<'a> NativeBuild<'a> {
    /// Compiles the program with `$HALIOTIS_NATIVE_CC`, or gcc.
    pub fn new(guest: &'a Guest, context: &'a Context) -> Result<Self> {
        let name = std::env::var_os("HALIOTIS_NATIVE_CC").unwrap_or_else(|| "gcc".into());
        let compiler = which::which(&name).map_err(|_| {
            anyhow!(
                "{} is not installed; install gcc with `sudo apt-get install gcc`",
                name.display()
            )
        })?;
        let key = Key::new("support").with_all(JOB_FILES.iter().map(|(_, text)| text));
        let job_folder = context.cache.folder(&key, |folder| {
            Ok(JOB_FILES
                .iter()
                .try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
        })?;
        let mut build = Self {
            compiler,
            job_folder,
            support: &guest.support,
            context,
            objects: Vec::new(),
            imports: HashSet::new(),
        };

        let units = guest.sources.iter().map(|source| match &source.unit {
            Some(unit) => unit.clone(),
            None => Unit::bare(HARNESS_DRIVER, &guest.support),
        });
        let units: Vec<Unit> = units.collect();
        let objects = context.parallel("native build", &units, |unit| build.compile(unit));
        build.objects = objects.context(NO_NATIVE_BUILD)?;
        let symbols = Symbols::of(&build.objects)?;
        build.imports = &symbols.undefined - &symbols.defined;
        let job = build.compile(&Unit::bare("job.c", &build.job_folder));
        build.objects.push(job.context(NO_NATIVE_BUILD)?);
        Ok(build)
    }

    pub fn compiler(&self) -> &Path {
        &self.compiler
    }

    /// The path of the native executable.
    pub fn program(&self) -> Result<PathBuf> {
        self.link(&self.objects).context(NO_NATIVE_BUILD)
    }

    /// The path of an executable whose maths functions can be replaced as `maths.c` describes, or
    /// `None` if the program uses none of them.
    pub fn program_with_replaceable_maths(&self) -> Result<Option<PathBuf>> {
        let mut unit = Unit::bare("maths.c", &self.job_folder);
        unit.language_flags
            .extend(["-O1", "-fno-builtin"].map(String::from));
        let maths = [self.compile(&unit)?];
        let is_used = !Symbols::of(&maths)?.defined.is_disjoint(&self.imports);
        let objects = [&self.objects[..], &maths].concat();
        is_used.then(|| self.link(&objects)).transpose()
    }

    fn compile(&self, unit: &Unit) -> Result<PathBuf> {
        let openmp = unit.openmp.then_some("-fopenmp");
        let command = |action: &str| {
            let mut command = Command::new(&self.compiler);
            command
                .current_dir(&unit.directory)
                .args(FLAGS)
                .args(openmp)
                .args(&unit.language_flags);
            command.arg("-include").arg(self.job_folder.join("job.h"));
            command
                .args(&unit.preprocessor_flags)
                .arg("-idirafter")
                .arg(self.support);
            command.arg(action).arg(unit.argument());
            command
        };
        let preprocessed = self.context.run(&mut command("-E"))?.stdout;
        let key = Key::new("native-object")
            .with_program(&self.compiler)?
            .with_all(FLAGS)
            .with_all(openmp)
            .with_all(&unit.language_flags)
            .with(preprocessed);
        let label = format!("compiling {} natively", unit.source.display());
        let folder = self.context.step(&key, &label, |folder| {
            self.context
                .run(command("-c").arg("-o").arg(folder.join("unit.o")))
                .map(drop)
        })?;
        Ok(folder.join("unit.o"))
    }

    fn link(&self, objects: &[PathBuf]) -> Result<PathBuf> {
        let key = objects
            .iter()
            .fold(Key::new("native"), |key, path| key.with_path(path));
        let folder = self.context.step(&key, "linking natively", |folder| {
            let mut command = Command::new(&self.compiler);
            command.args(objects).args(["-lm", "-ldl", "-pthread"]);
            let is_openmp =
                |name: &String| OPENMP_PREFIXES.iter().any(|start| name.starts_with(start));
            command.args(self.imports.iter().any(is_openmp).then_some("-fopenmp"));
            command.arg("-o").arg(folder.join(PROGRAM));
            self.context.run(&mut command).map(drop)
        })?;
        Ok(folder.join(PROGRAM))
    }
}

/// The global symbols of some objects.
#[derive(Default)]
struct Symbols {
    defined: HashSet<String>,
    undefined: HashSet<String>,
}

impl Symbols {
    fn of(objects: &[PathBuf]) -> Result<Self> {
        let mut all = Self::default();
        for path in objects {
            let bytes = fs::read(path)?;
            let object = object::File::parse(&*bytes)
                .with_context(|| format!("cannot read the native object {}", path.display()))?;
            for symbol in object.symbols().filter(ObjectSymbol::is_global) {
                let names = match symbol.is_undefined() {
                    true => &mut all.undefined,
                    false => &mut all.defined,
                };
                names.insert(String::from_utf8_lossy(symbol.name_bytes()?).into_owned());
            }
        }
        Ok(all)
    }
}
