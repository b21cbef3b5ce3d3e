//! Builds the guest: C sources in, a port report and a linked module out.
//!
//! The steps are [`libc`], [`preprocess`], [`annotate`], [`compile`] and [`link`]. Each is cached
//! by what goes into it. A fault in the program is never an `Err`: it is an error in the report.
//! The needed parts of a [`library`] are sources like the others, and so is the driver of a [`function`].
//! A [`rust`] package takes none of these steps, and has no report.

mod annotate;
mod compile;
mod diagnostics;
mod function;
mod instrumentation;
mod left_out;
mod libc;
pub mod library;
mod line_counters;
mod link;
mod preprocess;
pub mod rust;
mod tracked;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use haliotis_prep::{Detail, Obstacle, ObstacleKind, Report, Severity};

pub use annotate::Annotated;
use diagnostics::Diagnostic;
pub use function::Interface;
use left_out::LeftOut;
pub use libc::HARNESS_DRIVER;
use libc::Libc;
use tracked::{Product, Rejection, Tracker};

use crate::context::Context;
use crate::project::{Project, Unit};

#[derive(Default)]
pub struct Guest {
    pub report: Report,
    /// The units that make up the program.
    pub sources: Vec<Annotated>,
    /// `None` if the report holds an error.
    pub module: Option<Vec<u8>>,
    /// The folder of `haliotis.h` and the harness's driver.
    pub support: PathBuf,
    /// Present if the program calls one function.
    pub interface: Option<Interface>,
    /// Clang's own words for some of the report's errors.
    diagnostics: Vec<Diagnostic>,
}

type Preprocessed = Result<Product, Rejection>;

/// A unit that may be part of the program.
struct Candidate {
    unit: Unit,
    preprocessed: Preprocessed,
    role: Role,
}

/// A unit that has been preprocessed.
struct Source<'a> {
    unit: &'a Unit,
    product: &'a Product,
    role: Role,
}

/// How a unit came to be among the sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// `--main` specifies it.
    Main,
    Named,
    /// It is in a folder or a compilation database.
    Found,
    Library,
}

impl Guest {
    pub fn build(project: &Project, context: &Context) -> Result<Self> {
        if let Some(package) = &project.rust {
            return Ok(Self {
                module: Some(rust::module(package, &project.settings, context)?),
                ..Self::default()
            });
        }
        let libc = Libc::build(project.extras, context)?;
        let tracker = Tracker::new(context)?;
        let preprocess = |units: Vec<Unit>, roles: Vec<Role>| {
            let all = context.parallel("preprocessing", &units, |unit| {
                preprocess::preprocess_own(unit.clone(), &libc, &tracker)
            })?;
            let candidate = |((unit, preprocessed), role)| Candidate {
                unit,
                preprocessed,
                role,
            };
            anyhow::Ok(all.into_iter().zip(roles).map(candidate))
        };
        let mut candidates: Vec<_> = preprocess(project.units.clone(), roles(project))?.collect();
        let read = candidates.iter().map(|it| {
            (
                &it.unit,
                it.preprocessed.as_ref().map_or(&[][..], |it| &it.read),
            )
        });
        let mut fragments = included_by_others(read);
        fragments.retain(|&index| candidates[index].role == Role::Found);

        let members = library::needed_members(&project.libraries, &candidates);
        let mut added: Vec<_> =
            preprocess(members.clone(), vec![Role::Library; members.len()])?.collect();
        let mut interface = None;
        if let Some(names) = &project.function {
            let own = candidates
                .iter_mut()
                .enumerate()
                .filter(|(index, _)| !fragments.contains(index));
            let mut own: Vec<_> = own.map(|(_, candidate)| candidate).collect();
            let (types, driver) = function::add_calls(names, &mut own, &libc, context)?;
            added.extend(preprocess(vec![driver], vec![Role::Main])?);
            interface = Some(types);
        }
        candidates.append(&mut added);

        let attempt = |fragments: &HashSet<usize>| {
            let indices = (0..candidates.len()).filter(|index| !fragments.contains(index));
            let units: Vec<_> = indices.map(|index| &candidates[index]).collect();
            Self::from_units(&units, &libc, &tracker, context)
        };
        // A file that another includes is no unit of its own, unless the program lacks something
        // that the file mentions: some libraries include a source for its helpers alone.
        let mut guest = attempt(&fragments)?;
        let count = fragments.len();
        fragments.retain(|&index| !guest.lacks_something_in(&candidates[index].preprocessed));
        if fragments.len() < count {
            guest = attempt(&fragments)?;
        }
        Ok(Self { interface, ..guest })
    }

    /// Puts what the back end would refuse into the report, without compiling for any device.
    pub fn try_lowering(&mut self) {
        let Some(module) = &self.module else { return };
        if let Err(error) = haliotis_lower::lower(module, Default::default()) {
            self.module = None;
            self.report.obstacles.push(Obstacle {
                severity: Severity::Error,
                kind: ObstacleKind::UnsupportedBuiltin,
                symbol: None,
                site: None,
                message: error.to_string(),
                hint: "write that part another way under `#ifdef __HALIOTIS__`".to_owned(),
                related: Vec::new(),
            });
        }
    }

    /// The report as text, in which a compile error is clang's own diagnostic.
    pub fn render(&self, detail: Detail, styled: bool) -> String {
        let mut rest = self.report.clone();
        rest.obstacles.retain(|obstacle| {
            self.diagnostics
                .iter()
                .all(|said| said.obstacle != *obstacle)
        });
        let mut text = String::new();
        if self.diagnostics.is_empty() || !rest.obstacles.is_empty() {
            let detail = if self.diagnostics.is_empty() {
                detail
            } else {
                Detail::Obstacles
            };
            text = rest.render(detail, styled);
        }
        for Diagnostic { text: said, .. } in &self.diagnostics {
            text += &if styled {
                said.into()
            } else {
                console::strip_ansi_codes(said)
            };
        }
        if let Some(last) = self.diagnostics.last() {
            text += &format!(
                "{}hint: {}\n",
                if styled { "\x1b[0m" } else { "" },
                last.obstacle.hint
            );
        }
        text
    }

    fn from_units(
        units: &[&Candidate],
        libc: &Libc,
        tracker: &Tracker,
        context: &Context,
    ) -> Result<Self> {
        let mut guest = Self {
            support: libc.support.clone(),
            ..Self::default()
        };
        // Whether the program needs any other file is known only once it has been analysed.
        let has_main = units.iter().any(|it| it.role == Role::Main);
        let required = if has_main { Role::Main } else { Role::Named };
        let is_hopeless = units.iter().all(|it| it.preprocessed.is_err());
        let (mut sources, mut left_out) = (Vec::new(), Vec::new());
        for &&Candidate {
            ref unit,
            ref preprocessed,
            role,
        } in units
        {
            match preprocessed {
                Ok(product) => sources.push(Source {
                    unit,
                    product,
                    role,
                }),
                Err(rejection) if role == required || is_hopeless => guest.reject(rejection),
                Err(rejection) => left_out.push(LeftOut::rejected(unit, rejection)),
            }
        }
        if guest.report.has_errors() {
            return Ok(guest);
        }

        let (annotated, prepared) = annotate::annotate(&sources, libc, tracker, context)?;
        (guest.report, guest.sources) = (prepared.report, annotated);
        let broken = prepared.left_out.into_iter();
        left_out.extend(broken.map(|(index, error)| LeftOut::new(sources[index].unit, error)));
        if !guest.report.has_errors() {
            let compiled = context.parallel("compiling", &guest.sources, |source| {
                compile::compile(source, libc, context)
            })?;
            compiled
                .iter()
                .filter_map(|object| object.as_ref().err())
                .for_each(|why| guest.reject(why));
            if !guest.report.has_errors() {
                let objects: Vec<PathBuf> = compiled.into_iter().flatten().collect();
                guest.module = link::link(&objects, libc, &mut guest.report, context)?;
            }
        }
        guest.restate_on_own_files(libc, context)?;
        guest.account_for(left_out, prepared.is_start_named || has_main);
        Ok(guest)
    }

    fn reject(&mut self, Rejection(output): &Rejection) {
        for diagnostic in diagnostics::errors_in(output) {
            // A header's error comes again from every unit that includes it.
            if !self.report.obstacles.contains(&diagnostic.obstacle) {
                self.report.obstacles.push(diagnostic.obstacle.clone());
                self.diagnostics.push(diagnostic);
            }
        }
    }

    /// Compile errors are found in preprocessed text. This asks clang about the user's own files,
    /// for true places and macro notes, and keeps its words for those errors only: its others
    /// are about things that prep has repaired.
    fn restate_on_own_files(&mut self, libc: &Libc, context: &Context) -> Result<()> {
        let errors = self.report.obstacles.iter().filter(|obstacle| {
            obstacle.kind == ObstacleKind::CompileError && obstacle.severity == Severity::Error
        });
        let errors: Vec<_> = errors.cloned().collect();
        if errors.is_empty() {
            return Ok(());
        }
        let units: Vec<&Unit> = self
            .sources
            .iter()
            .flat_map(|source| &source.unit)
            .collect();
        let outputs = context.parallel("explaining", &units, |unit| {
            let mut clang = context.toolchain()?.clang.command();
            clang
                .current_dir(&unit.directory)
                .arg("-fcolor-diagnostics");
            context.capture(clang.args(preprocess::source_arguments(unit, libc, "-fsyntax-only")))
        })?;
        let mut own: Vec<Diagnostic> = Vec::new();
        for output in outputs.iter().filter(|output| !output.status.success()) {
            for said in diagnostics::errors_in(&String::from_utf8_lossy(&output.stderr)) {
                let is_real = errors.iter().any(|error| said.repeats(error));
                if is_real && own.iter().all(|known| known.obstacle != said.obstacle) {
                    own.push(said);
                }
            }
        }
        let is_restated = |obstacle: &_| {
            errors.contains(obstacle) && own.iter().any(|said| said.repeats(obstacle))
        };
        self.diagnostics.retain(|said| !is_restated(&said.obstacle));
        self.report
            .obstacles
            .retain(|obstacle| !is_restated(obstacle));
        self.report
            .obstacles
            .extend(own.iter().map(|said| said.obstacle.clone()));
        self.diagnostics.extend(own);
        Ok(())
    }

    fn lacks_something_in(&self, preprocessed: &Preprocessed) -> bool {
        let undefined = self
            .report
            .obstacles
            .iter()
            .filter(|found| found.kind == ObstacleKind::UndefinedSymbol);
        let mut names = undefined.filter_map(|obstacle| obstacle.symbol.as_ref());
        preprocessed.as_ref().is_ok_and(|product| {
            names.any(|name| memchr::memmem::find(&product.bytes, name.as_bytes()).is_some())
        })
    }
}

fn roles(project: &Project) -> Vec<Role> {
    let named = project.settings.sources.iter().flat_map(fs::canonicalize);
    let named: HashSet<PathBuf> = named.collect();
    let role = |(index, unit): (usize, &Unit)| {
        if project.main == Some(index) {
            Role::Main
        } else if named.contains(&unit.real_path()) {
            Role::Named
        } else {
            Role::Found
        }
    };
    project.units.iter().enumerate().map(role).collect()
}

/// Of some units, each with the files that it read, those that were found in a folder and that another includes.
fn included_by_others<'a>(
    units: impl Iterator<Item = (&'a Unit, &'a [PathBuf])> + Clone,
) -> HashSet<usize> {
    let mut included = HashSet::new();
    for (unit, read) in units.clone() {
        let sources = read
            .iter()
            .filter(|path| path.extension().is_some_and(|extension| extension == "c"));
        let sources = sources.filter_map(|path| fs::canonicalize(unit.directory.join(path)).ok());
        included.extend(sources.filter(|path| *path != unit.real_path()));
    }
    let is_fragment = |(unit, _): (&Unit, _)| unit.found && included.contains(&unit.real_path());
    if units.clone().all(is_fragment) {
        return HashSet::new();
    }
    let indices = units.enumerate().filter(|&(_, unit)| is_fragment(unit));
    indices.map(|(index, _)| index).collect()
}
