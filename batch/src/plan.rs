//! Turns a runner's options into settings and jobs.

use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use haliotis_runner::{Device, Job, Settings};
use roaring::RoaringTreemap;

use super::jobs::{GroupJobs, JobMaker};
use super::options::Options;
use super::placeholders::{Template, Vocabulary};
use super::recipe::{Input, Recipe};
use super::sources::{Source, Versions};
use super::{WRONG_USAGE, shared};

/// What a runner has been asked to do.
pub struct Plan {
    pub settings: Settings,
    pub(crate) options: Options,
}

/// A plan's open source of jobs, and the recipe that makes a job from each of its entries.
pub(crate) struct Work {
    pub source: Source,
    pub vocabulary: Vocabulary,
    pub recipe: Recipe,
    pub expect: Option<Template>,
    /// Of the files that jobs are given, and of those that their output is compared with.
    pub input_versions: Arc<Versions>,
    pub expect_versions: Arc<Versions>,
}

impl Plan {
    /// Whether it measures the engines, in place of running the batch.
    pub fn is_dyno(&self) -> bool {
        self.options.dyno.is_some()
    }

    /// Reads a runner's arguments, without `argv[0]`. A failure has been reported, and so has help.
    pub fn parse(arguments: Vec<OsString>) -> Result<Self, u8> {
        let options = Options::read(arguments).map_err(|error| {
            let _ = error.print();
            if error.use_stderr() { WRONG_USAGE } else { 0 }
        })?;
        Self::of(options).map_err(|error| {
            say!("error: {error:#}");
            WRONG_USAGE
        })
    }

    pub(crate) fn of(mut options: Options) -> Result<Self> {
        options.settle()?;
        Ok(Self {
            settings: settings(&options)?,
            options,
        })
    }

    /// Whether there is no source of jobs. There is then one job, which reads standard input.
    pub fn is_lone(&self) -> bool {
        self.options.is_lone()
    }

    /// The jobs that the options select.
    pub fn jobs(&self) -> Result<(impl Iterator<Item = Job> + Send + use<>, Source)> {
        let work = self.work()?;
        Ok((
            work.jobs(&self.options, RoaringTreemap::new())?.flatten(),
            work.source,
        ))
    }

    pub(crate) fn work(&self) -> Result<Work> {
        let options = &self.options;
        let mut source = Source::open(options, &options.output_paths())?;
        let has_table = source.columns().len() > source.swept_columns().len();
        let vocabulary = Vocabulary {
            columns: source.columns(),
            shard: options.shard().index,
            seed: options.seed,
            repeat: options.repeat,
            is_lone: self.is_lone(),
        };
        let recipe = Recipe::new(options, &source, &vocabulary)?;
        let last = source
            .length()
            .map_or(0, |length| length.min(options.only().last()));
        recipe.check_seed(last).map_err(|reason| anyhow!(reason))?;
        let expect = options
            .expect
            .as_ref()
            .map(|path| vocabulary.parse(path.as_bytes()))
            .transpose()?;
        // A folder may hold the expected outputs, and the jobs' other files, beside the inputs.
        let companions: Vec<_> = recipe.own_paths().chain(&expect).collect();
        if source.has_files() && source.stream.is_none() && !companions.is_empty() {
            source.drop_companions(&companions)?;
        }
        if has_table && !recipe.texts().any(Template::varies) {
            say!(
                "warning: no job is given anything from the table; name its columns, as in {{{}}}, in an ARG or a `--template`",
                vocabulary.columns[0]
            );
        }
        let gets_row = recipe.input == Input::Nothing && recipe.texts().any(Template::names_input);
        let columns = vocabulary.columns.iter().enumerate().rev();
        for (column, name) in columns.take(source.swept_columns().len()).rev() {
            if !gets_row && !recipe.texts().any(|text| text.names_cell(column)) {
                say!("warning: no job is given {name}; put {{{name}}} in an ARG or a `--template`");
            }
        }
        Ok(Work {
            source,
            vocabulary,
            recipe,
            expect,
            input_versions: Arc::default(),
            expect_versions: Arc::default(),
        })
    }
}

impl Work {
    /// From now on, a job whose files change gets no result. The source must have its final form.
    pub(crate) fn note_versions(&mut self, options: &Options) -> Result<()> {
        let mut inputs: Vec<_> = self.recipe.own_paths().cloned().collect();
        if self.source.has_files() {
            inputs.push(self.vocabulary.parse(b"{}")?);
        }
        let expected = self.expect.iter().cloned().collect();
        self.input_versions = Arc::new(Versions::of(inputs, &self.source, options)?);
        self.expect_versions = Arc::new(Versions::of(expected, &self.source, options)?);
        Ok(())
    }

    /// The jobs that the options select, but for those that are `done`, in groups.
    pub(crate) fn jobs(
        &self,
        options: &Options,
        done: RoaringTreemap,
    ) -> Result<impl Iterator<Item = GroupJobs> + Send + use<>> {
        let maker = Arc::new(JobMaker {
            recipe: self.recipe.clone(),
            versions: self.input_versions.clone(),
            shard: options.shard(),
            done,
        });
        let groups = self.source.groups(&options.only())?;
        Ok(groups.map(move |group| GroupJobs::new(group, maker.clone())))
    }
}

fn settings(options: &Options) -> Result<Settings> {
    let mut settings = Settings::default();
    settings.device = options.device;
    settings.scheduler = options.scheduler;
    settings.handover = !options.no_handover;
    let from_slurm = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
        .iter()
        .find_map(|name| std::env::var(name).ok()?.parse().ok());
    if let Some(cores) = options.cores.or(from_slurm) {
        settings.cores = settings.cores.min(cores);
    }
    settings.limits.memory = options.memory;
    settings.limits.stack = options.stack;
    settings.limits.output = options.max_output;
    settings.limits.fuel = options.fuel;
    settings.rate = options.rate;
    settings.max_temperature = options.max_temp;
    settings.max_power = options.max_power;
    settings.gear = options.gear;
    settings.snapshot = !options.no_snapshot;
    settings.use_cache();
    if options.dump_heap.is_some() {
        // A job leaves the same heap on every device.
        (settings.device, settings.keeps_heaps) = (Device::Cpu, true);
    }
    settings.check()?;
    let is_limited = options.max_temp.or(options.max_power).is_some();
    if is_limited && options.device == Device::Cpu {
        say!(
            "warning: `--max-temp` and `--max-power` protect GPUs, and this batch uses none; `--rate` slows the CPU"
        );
    }
    let is_watched = options.stats || options.rate.is_some() || io::stderr().is_terminal();
    settings.dashboard = (is_limited || is_watched).then(Arc::default);
    settings.seed = options.seed;
    settings.argv0 = options.argv0.clone().map(OsStringExt::into_vec);
    for variable in &options.environment {
        ensure!(
            variable.as_bytes().contains(&b'='),
            "`--env {}` has no value; write NAME=value",
            variable.display()
        );
    }
    // A job that could see the results so far would depend on when it ran.
    let outputs: Vec<_> = options
        .output_paths()
        .iter()
        .flat_map(fs::canonicalize)
        .collect();
    let is_output = |path: &Path| {
        !outputs.is_empty() && fs::canonicalize(path).is_ok_and(|path| outputs.contains(&path))
    };
    for option in options
        .files
        .iter()
        .filter(|option| !shared::is_per_job(option))
    {
        shared::add(option, is_output, &mut settings.files)?;
    }
    Ok(settings)
}
