//! A whole build: the guest, then training and the back end, then the files that were asked for.

mod background;
mod emit;
mod targets;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use haliotis_lower::Profile;
use haliotis_prep::Detail;

pub use background::Background;

use crate::attach::write_runner;
use crate::backend::{self, Request};
use crate::context::{Context, Key};
use crate::guest::Guest;
use crate::project::{GpuEngine, Project, Target};
use crate::train::Training;

pub struct Built {
    pub project: Project,
    pub context: Context,
    pub guest: Guest,
    pub bundle: Vec<u8>,
    /// The devices that the bundle has code for, in words.
    pub devices: String,
    /// The build of the compiled engines for CUDA, if the bundle lacks them.
    pub background: Option<Arc<Background>>,
}

/// The names in the cache folder of a compiled program.
const BUNDLE: &str = "bundle";
const SOURCES: &str = "source";

impl Built {
    /// Builds the bundle, and writes all that `--emit` asks for. If the bundle `may_lack_engines`, a
    /// build that is not cached and writes no file leaves nvcc's work for later.
    pub fn new(
        project: Project,
        training: Option<Training>,
        context: Context,
        may_lack_engines: bool,
    ) -> Result<Self> {
        let cuda = targets::plan_cuda(&project.settings, &context)?;
        let guest = Guest::build(&project, &context)?;
        let obstacles = guest.render(Detail::Obstacles, console::colors_enabled_stderr());
        if !project.hides_warnings || guest.module.is_none() {
            context.progress.print(obstacles.as_bytes());
        }
        emit::guest(&project, &guest)?;
        let Some(module) = &guest.module else {
            bail!("cannot build {}; fix the errors above", project.name);
        };

        let devices = targets::describe(cuda.as_ref(), &project.settings);
        let counting = Request {
            name: project.name.clone(),
            cuda: None,
            engines: project.settings.engine.clone(),
            opencl: false,
            vulkan: false,
            careful: project.settings.careful,
            profile: Profile::Record,
        };
        let counts = training.map(|training| {
            let bundle = fs::read(compile(module, &counting, &context)?.join(BUNDLE))?;
            let _task = context.progress.task("training");
            training.count(&bundle)
        });
        let counts = counts.transpose()?;
        let request = Request {
            cuda,
            opencl: project.settings.target.contains(&Target::Opencl),
            vulkan: project.settings.target.contains(&Target::Vulkan),
            profile: counts.as_deref().map_or(Profile::None, Profile::Use),
            ..counting
        };
        // This comes first, so that it is there to read if a compiler fails.
        emit::listings(&project, module, request.profile)?;
        let settings = &project.settings;
        let is_plain = settings.engine.is_empty()
            && settings.emit.is_empty()
            && settings.output.is_none()
            && counts.is_none();
        let is_quick = may_lack_engines
            && is_plain
            && request.cuda.is_some()
            && !request.opencl
            && !request.vulkan
            && !context.cache.has_folder(&key(module, &request, &context)?);
        let quick = Request {
            engines: vec![GpuEngine::Interpreter],
            ..request.clone()
        };
        // A program may have more steps than the interpreter can number.
        let quick = is_quick
            .then(|| compile(module, &quick, &context).ok())
            .flatten();
        let is_quick = quick.is_some();
        let folder = quick.map_or_else(|| compile(module, &request, &context), Ok)?;
        let bundle = fs::read(folder.join(BUNDLE))?;
        let Request {
            name,
            cuda,
            engines,
            opencl,
            vulkan,
            careful,
            ..
        } = request;
        let whole = Request {
            name,
            cuda,
            engines,
            opencl,
            vulkan,
            careful,
            profile: Profile::None,
        };
        let background = is_quick
            .then(|| Background::new(module, whole, &bundle))
            .transpose()?;
        emit::compiled(&project, &bundle, &folder.join(SOURCES))?;
        Ok(Self {
            project,
            context,
            guest,
            bundle,
            devices,
            background,
        })
    }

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
}

/// What a build starts with. This shows the project's warnings, and removes old entries of the cache.
pub fn context_for(project: &Project, quiet: bool, verbose: bool) -> Result<Context> {
    let context = Context::new(quiet, verbose)?;
    for warning in &project.warnings {
        context
            .progress
            .print(format!("warning: {warning}\n").as_bytes());
    }
    context.cache.sweep();
    Ok(context)
}

/// Finds all that stands in the way of a build, without compiling for any device.
pub fn check(project: &Project, context: &Context) -> Result<Guest> {
    let mut guest = Guest::build(project, context)?;
    emit::guest(project, &guest)?;
    if let (Some(_), Some(module)) = (&project.rust, &guest.module) {
        haliotis_lower::lower(module, Default::default())?;
    } else {
        guest.try_lowering();
    }
    if let Some(module) = &guest.module {
        emit::listings(project, module, Profile::None)?;
    }
    Ok(guest)
}

fn key(module: &[u8], request: &Request, context: &Context) -> Result<Key> {
    Ok(Key::new("bundle")
        .with_this_tool()?
        .with(module)
        .with(format!("{request:?}"))
        .with(&context.toolchain()?.clang.identity)
        .with_all(std::env::var("HALIOTIS_HOST_OPTIMISATION")))
}

/// The cache folder with the bundle and the generated sources.
fn compile(module: &[u8], request: &Request, context: &Context) -> Result<PathBuf> {
    context
        .cache
        .folder(&key(module, request, context)?, |folder| {
            let compiled = backend::compile(module, request, context)?;
            for (name, text) in compiled.sources {
                let path = folder.join(SOURCES).join(name);
                fs::create_dir_all(path.with_file_name(""))?;
                fs::write(path, text)?;
            }
            Ok(fs::write(folder.join(BUNDLE), compiled.bundle)?)
        })
}
