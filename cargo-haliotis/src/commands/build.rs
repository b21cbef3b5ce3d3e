//! `cargo haliotis build`: the guest, then the back end, then the files that were asked for.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context as _, Result, bail};
use haliotis_lower::Profile;
use haliotis_prep::Detail;

use super::train;
use crate::cli::BuildOptions;
use haliotis_builder::attach::{write_atomically, write_runner};
use haliotis_builder::backend::{self, CudaPlan, Request};
use haliotis_builder::context::{Context, Key, Nvcc};
use haliotis_builder::guest::{Annotated, Guest};
use haliotis_builder::project::{Emit, Project, Settings, Target};

pub struct Built {
    pub project: Project,
    pub context: Context,
    pub guest: Guest,
    pub bundle: Vec<u8>,
    /// The devices that the bundle has code for, in words.
    devices: String,
}

const BUNDLE: &str = "bundle";
const SOURCES: &str = "source";

pub fn build(options: BuildOptions) -> Result<()> {
    let started = Instant::now();
    let built = Built::new(options)?;
    let output = &built.project.output;
    built.write_runner()?;
    let (devices, seconds) = (&built.devices, started.elapsed().as_secs_f32());
    built.context.progress.status(&format!(
        "built {} for {devices} in {seconds:.1} s",
        output.display()
    ));
    Ok(())
}

/// What every command that builds starts with.
pub fn open(options: BuildOptions) -> Result<(Project, Context)> {
    let project = Project::resolve(options.settings)?;
    let context = Context::new(options.quiet, options.verbose)?;
    for warning in &project.warnings {
        context
            .progress
            .print(format!("warning: {warning}\n").as_bytes());
    }
    context.cache.sweep();
    Ok((project, context))
}

impl Built {
    /// Writes the runner, unless the file still holds what the same bundle gave before.
    pub fn write_runner(&self) -> Result<()> {
        let (output, cache) = (&self.project.output, &self.context.cache);
        let key = Key::new("runner").with_this_tool()?.with(&self.bundle);
        let hash_of_output = || {
            let is_executable = |file: fs::Metadata| file.is_file() && file.mode() & 0o100 != 0;
            let contents = fs::metadata(output)
                .is_ok_and(is_executable)
                .then(|| fs::read(output));
            Some(blake3::hash(&contents?.ok()?).as_bytes().to_vec())
        };
        if cache
            .read_record(&key)
            .is_some_and(|known| Some(known) == hash_of_output())
        {
            return Ok(());
        }
        write_runner(&self.bundle, output)?;
        hash_of_output().map_or(Ok(()), |hash| cache.write_record(&key, &hash))
    }

    /// Builds the bundle, and writes all that `--emit` names.
    pub fn new(options: BuildOptions) -> Result<Self> {
        let (project, context) = open(options)?;
        let cuda = plan_cuda(&project.settings, &context)?;
        let training = train::plan(&project.settings)?;
        let guest = Guest::build(&project, &context)?;
        let obstacles = guest.render(Detail::Obstacles, console::colors_enabled_stderr());
        context.progress.print(obstacles.as_bytes());
        emit_guest(&project, &guest)?;
        let Some(module) = &guest.module else {
            bail!("cannot build {}; fix the errors above", project.name);
        };

        let devices = describe(cuda.as_ref(), &project.settings);
        let counting = Request {
            name: project.name.clone(),
            cuda: None,
            opencl: false,
            careful: project.settings.careful,
            profile: Profile::Record,
        };
        let counts = training.map(|plan| {
            let bundle = fs::read(compile(module, &counting, &context)?.join(BUNDLE))?;
            let _task = context.progress.task("training");
            train::count(&bundle, &plan)
        });
        let counts = counts.transpose()?;
        let request = Request {
            cuda,
            opencl: project.settings.target.contains(&Target::Opencl),
            profile: counts.as_deref().map_or(Profile::None, Profile::Use),
            ..counting
        };
        let folder = compile(module, &request, &context)?;
        let bundle = fs::read(folder.join(BUNDLE))?;
        if let Some(path) = emitted(&project, Emit::Bundle, "bundle") {
            write_atomically(&path, &bundle, 0o666)?;
        }
        if let Some(path) = emitted(&project, Emit::Source, "source") {
            let root = folder.join(SOURCES);
            let files = walkdir::WalkDir::new(&root)
                .into_iter()
                .flatten()
                .filter(|file| file.path().is_file());
            let files = files.map(|file| {
                Ok((
                    file.path().strip_prefix(&root)?.to_owned(),
                    file.into_path(),
                ))
            });
            replace_folder(&path, &files.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(Self {
            project,
            context,
            guest,
            bundle,
            devices,
        })
    }
}

/// Writes the annotated sources and the module if `--emit` names them.
pub fn emit_guest(project: &Project, guest: &Guest) -> Result<()> {
    if let Some(folder) = emitted(project, Emit::Annotated, "annotated") {
        let mut files: Vec<(PathBuf, PathBuf)> = Vec::new();
        for Annotated { unit, path } in &guest.sources {
            let source = unit
                .as_ref()
                .map_or(Path::new(haliotis_builder::guest::HARNESS_DRIVER), |unit| {
                    &unit.source
                });
            let stem = source.file_stem().unwrap_or_default().display();
            let mut names = (1..).map(|count| match count {
                1 => PathBuf::from(format!("{stem}.i")),
                _ => PathBuf::from(format!("{stem}-{count}.i")),
            });
            let name = names.find(|name| files.iter().all(|(taken, _)| taken != name));
            files.extend(name.map(|name| (name, path.clone())));
        }
        replace_folder(&folder, &files)?;
    }
    if let (Some(path), Some(module)) = (emitted(project, Emit::Module, "wasm"), &guest.module) {
        write_atomically(&path, module, 0o666)?;
    }
    Ok(())
}

/// The CUDA code to build. Unless that was asked for, a machine that cannot build it goes without.
fn plan_cuda(settings: &Settings, context: &Context) -> Result<Option<CudaPlan>> {
    let Settings { target, arch, .. } = settings;
    if !target.is_empty() && !target.contains(&Target::Cuda) {
        return Ok(None);
    }
    let gpus = haliotis_runner::gpus();
    if !target.is_empty() || !arch.is_empty() {
        return CudaPlan::new(arch, &gpus, context).map(Some);
    }
    // A variable that names no program is a mistake, and not a missing tool.
    let has_nvcc = !Nvcc::paths(&context.cache)?.is_empty();
    let plan = CudaPlan::by_default(&gpus, context).inspect_err(|problem| {
        let line = format!("building for the CPU only: {problem}");
        if has_nvcc || !gpus.is_empty() {
            context
                .progress
                .print(format!("warning: {line}\n").as_bytes());
        } else {
            context.progress.status(&format!("note: {line}"));
        }
    });
    Ok(plan.ok())
}

fn describe(cuda: Option<&CudaPlan>, settings: &Settings) -> String {
    match (cuda, settings.target.contains(&Target::Opencl)) {
        (None, false) => "cpu".into(),
        (None, true) => "cpu and opencl".into(),
        (Some(plan), false) => format!("cpu and cuda ({plan})"),
        (Some(plan), true) => format!("cpu, cuda ({plan}) and opencl"),
    }
}

/// The cache folder with the bundle and the generated sources.
fn compile(module: &[u8], request: &Request, context: &Context) -> Result<PathBuf> {
    let key = Key::new("bundle")
        .with_this_tool()?
        .with(module)
        .with(format!("{request:?}"))
        .with(&context.toolchain()?.clang.identity)
        .with_all(std::env::var("HALIOTIS_HOST_OPTIMISATION"));
    context.cache.folder(&key, |folder| {
        let compiled = backend::compile(module, request, context)?;
        for (name, text) in compiled.sources {
            let path = folder.join(SOURCES).join(name);
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, text)?;
        }
        Ok(fs::write(folder.join(BUNDLE), compiled.bundle)?)
    })
}

fn emitted(project: &Project, what: Emit, extension: &str) -> Option<PathBuf> {
    project
        .settings
        .emit
        .contains(&what)
        .then(|| project.output.with_added_extension(extension))
}

/// Fills a folder with copies of files, given as (name, original), and nothing from older builds.
fn replace_folder(folder: &Path, files: &[(PathBuf, PathBuf)]) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
            .with_context(|| format!("cannot replace {}", folder.display()))?;
    }
    files.iter().try_for_each(|(name, original)| {
        write_atomically(&folder.join(name), &fs::read(original)?, 0o666)
    })
}
