//! The sources of jobs. Each yields its entries one at a time, so none is ever held whole.

pub(super) mod files;
mod given;
mod group;
mod lines;
mod odd_rows;
mod stored;
mod swept;
mod table;
mod text;
mod verified;
mod versions;

use std::collections::HashSet;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result, anyhow};

use super::options::Options;
use super::placeholders::{Template, Values};
use super::selection::Only;
use super::sweep::Sweep;
use files::PathHasher;
pub use given::Given;
pub(super) use group::Group;
use stored::Stored;
pub(super) use stored::{Progress, spool};
use table::Table;
pub(super) use versions::Versions;

/// A group of rows or files ends once the labels and rows of its entries have this many bytes.
const GROUP_BYTES: usize = 2 << 10;

/// What one job is made from.
#[derive(Default)]
pub(super) struct SourceEntry {
    pub number: u64,
    /// What `{}` stands for, and what the result is listed under.
    pub label: Vec<u8>,
    /// As in [`Values`].
    pub row: Vec<u8>,
    /// Whether a file was named by the user, and not found in a folder.
    pub is_named: bool,
}

pub struct Source {
    kind: Kind,
    sweep: Option<Arc<Sweep>>,
    name: String,
    stored: Option<Stored>,
    /// The file that the source was read from, and its version at that time.
    origin: Option<(PathBuf, [i64; 6])>,
    /// Present if the source is a pipe that can be read only once.
    pub(super) stream: Option<Progress>,
    /// How many entries there were, or why the source ended early.
    end: Arc<OnceLock<Result<u64, String>>>,
}

enum Kind {
    Lone,
    Count(u64),
    Given(Arc<Given>),
    Lines,
    Table(Table),
    /// The stored bytes list the files, with all folders expanded.
    Files,
    /// The stored bytes are the user's list of paths, whose folders are yet to be expanded.
    List {
        has_nuls: bool,
        outputs: HashSet<PathBuf>,
    },
}

type Entries<Item> = Box<dyn Iterator<Item = io::Result<Item>> + Send>;

impl SourceEntry {
    fn label_by_number(&mut self) {
        (itoa::Buffer::new().format(self.number).as_bytes()).clone_into(&mut self.label);
    }

    fn label_by_row(&mut self) {
        self.label.clear();
        (self.label).extend(
            self.row
                .iter()
                .map(|&byte| if byte == 0 { b',' } else { byte }),
        );
    }

    pub(super) fn values(&self) -> Values<'_> {
        Values {
            number: self.number,
            input: &self.label,
            row: &self.row,
        }
    }
}

impl Source {
    /// Fails if the source could not be read to its end.
    pub fn check(&self) -> Result<()> {
        match self.end.get() {
            Some(Err(error)) => Err(anyhow!("cannot read {}: {error}", self.name)),
            _ => Ok(()),
        }
    }

    /// The jobs come from the file as it was, so this warns if it has been saved since.
    pub(super) fn warn_if_changed(&self) {
        if let Some((path, version)) = &self.origin
            && files::version(path.metadata()) != Some(*version)
        {
            say!(
                "warning: {} changed during the run; the results are from the file as it was at the start",
                self.name
            );
        }
    }

    /// `outputs` are paths that a folder's walk must pass over.
    pub(super) fn open(options: &Options, outputs: &[PathBuf]) -> Result<Self> {
        let path = [&options.lines, &options.table, &options.inputs_from]
            .into_iter()
            .flatten()
            .next();
        let name = match path {
            Some(path) if path == Path::new("-") => "standard input".to_owned(),
            Some(path) => path.display().to_string(),
            None => "the inputs".to_owned(),
        };
        let sweep = Sweep::of(options)?;
        let mut source = Self::open_named(options, path, outputs, name.clone())
            .with_context(|| format!("cannot read {name}"))?;
        sweep.map_or(Ok(()), |sweep| source.add_sweep(sweep))?;
        Ok(source)
    }

    fn open_named(
        options: &Options,
        path: Option<&PathBuf>,
        outputs: &[PathBuf],
        name: String,
    ) -> Result<Self> {
        let must_rewind = options.table.is_some() || options.resume || !options.saves.is_empty()
            // Only a whole list can be compared with the files that it named before.
            || options.inputs_from.is_some() && options.keeps_record();
        let origin = path
            .filter(|path| *path != Path::new("-"))
            .and_then(|path| Some((path.clone(), files::version(path.metadata())?)));
        let opened = path
            .map(|path| Stored::open(path, must_rewind))
            .transpose()?;
        let (mut stored, stream) =
            opened.map_or((None, None), |(stored, stream)| (Some(stored), stream));
        let outputs: HashSet<_> = outputs.iter().flat_map(std::fs::canonicalize).collect();
        let kind = match (&stored, options.count) {
            (_, Some(count)) => Kind::Count(count),
            (Some(stored), _) if options.table.is_some() => {
                Kind::Table(Table::open(stored.clone(), options.delimiter)?)
            }
            (Some(_), _) if options.lines.is_some() => Kind::Lines,
            (Some(_), _) if stream.is_some() => Kind::List {
                has_nuls: options.null,
                outputs,
            },
            (Some(list), _) => {
                stored = Some(files::store(walk_list(list, options.null, outputs)?)?);
                Kind::Files
            }
            (None, _) if options.inputs.is_empty() => {
                options.given.clone().map_or(Kind::Lone, Kind::Given)
            }
            (None, _) => {
                let roots = options
                    .inputs
                    .iter()
                    .map(|root| root.as_os_str().as_bytes().to_vec());
                stored = Some(files::store(
                    roots.flat_map(|root| files::walk(root, &outputs)).map(Ok),
                )?);
                Kind::Files
            }
        };
        if let (Kind::Lines, Some(stored), None) = (&kind, &stored, &stream) {
            drop(text::lines(stored)?);
        }
        Ok(Self {
            kind,
            sweep: None,
            name,
            stored,
            origin,
            stream,
            end: Arc::default(),
        })
    }

    fn base_columns(&self) -> &[String] {
        match &self.kind {
            Kind::Table(table) => &table.columns,
            Kind::Given(given) => &given.columns,
            _ => &[],
        }
    }

    pub(super) fn has_files(&self) -> bool {
        matches!(self.kind, Kind::Files | Kind::List { .. })
    }

    /// How many entries the source has, if that is known yet.
    fn base_length(&self) -> Option<u64> {
        match &self.kind {
            Kind::Lone => Some(1),
            Kind::Count(count) => Some(*count),
            Kind::Given(given) => Some(given.length),
            Kind::Table(table) => Some(table.length),
            _ => self.end.get()?.clone().ok(),
        }
    }

    /// For the lines of a large file, their number if all are like the first ones.
    pub(super) fn guess_length(&self) -> Option<u64> {
        let file = self.stored.as_ref()?.file()?;
        let lines = memchr::memchr_iter(b'\n', &file.piece(0).ok()?).count();
        Some(((lines * file.piece_count()) as u64).saturating_mul(self.factor()))
    }

    /// Reads the source once to learn its length, unless it is a pipe.
    pub(super) fn measure(&self) -> Result<()> {
        if self.length().is_none() && self.stream.is_none() {
            self.base_entries(&Only::all())?.for_each(drop);
        }
        self.check()
    }

    /// Leaves out each file that was found in a folder and belongs to another input, such as its
    /// expected output. `paths` give those files' names.
    pub(super) fn drop_companions(&mut self, paths: &[&Template]) -> Result<()> {
        let names = PathHasher::new()?;
        let mut companions = Vec::new();
        for entry in self.entries(&Only::all())? {
            let own = names.hash(files::path(&entry.label));
            let others = paths
                .iter()
                .map(|path| names.hash(&path.path(entry.values())));
            companions.extend(others.filter(|&other| other != own));
        }
        companions.sort_unstable();
        let is_companion = |entry: &SourceEntry| {
            companions
                .binary_search(&names.hash(files::path(&entry.label)))
                .is_ok()
        };
        let kept = self
            .base_entries(&Only::all())?
            .filter(|entry| entry.is_named || !is_companion(entry));
        let listing = files::store(kept.map(|entry| Ok((entry.label, entry.is_named))))?;
        self.check()?;
        (self.stored, self.end) = (Some(listing), Arc::default());
        Ok(())
    }

    /// A hash that changes if the inputs do. A pipe has none until it has been read.
    pub(super) fn fingerprint(&self) -> Result<Option<String>> {
        Ok(match &self.kind {
            _ if self.stream.is_some() => None,
            Kind::Files => {
                let mut hasher = blake3::Hasher::new();
                self.base_entries(&Only::all())?
                    .for_each(|entry| files::stamp(&entry.label, &mut hasher));
                Some(hasher.finalize().to_string())
            }
            Kind::Count(count) => Some(count.to_string()),
            _ => Some(self.hash_of_start(u64::MAX)?),
        })
    }

    pub(super) fn size_and_hash(&self) -> Result<(u64, String)> {
        let size = self
            .stored
            .as_ref()
            .map(|stored| io::copy(&mut stored.reader()?, &mut io::sink()));
        Ok((
            size.transpose()?.unwrap_or(0),
            self.hash_of_start(u64::MAX)?,
        ))
    }

    pub(super) fn hash_of_start(&self, size: u64) -> Result<String> {
        Ok(self
            .stored
            .as_ref()
            .map(|stored| stored.hash(size))
            .transpose()?
            .unwrap_or_default())
    }

    /// As [`Self::entries`], before the sweep multiplies them.
    fn base_entries(&self, only: &Only) -> Result<Box<dyn Iterator<Item = SourceEntry> + Send>> {
        let stored = match (&self.stored, &self.kind) {
            (Some(stored), _) => stored,
            (None, Kind::Lone) => {
                return Ok(Box::new(only.within(1).map(|number| SourceEntry {
                    number,
                    label: "-".into(),
                    ..SourceEntry::default()
                })));
            }
            (None, _) => return Ok(Box::new(self.base_groups(only)?.flatten())),
        };
        let entries = self.numbered(self.read(stored), |_| 1, only)?;
        let only = only.clone();
        let entries = entries.map(|(number, entry)| SourceEntry { number, ..entry });
        Ok(Box::new(
            entries.filter(move |entry| only.holds(entry.number)),
        ))
    }

    fn base_groups(&self, only: &Only) -> Result<Box<dyn Iterator<Item = Group> + Send>> {
        if let (Kind::Lines, Some(stored)) = (&self.kind, &self.stored) {
            let blocks = self.numbered(text::blocks(stored), |block| block.line_count, only)?;
            let only = Arc::new(only.clone());
            let group = move |(next, block)| Group::Lines {
                block,
                next,
                only: only.clone(),
            };
            return Ok(Box::new(blocks.map(group)));
        }
        if let Kind::Count(count) = self.kind {
            return Ok(Box::new(group::ranges(only, count).map(Group::Numbers)));
        }
        if let Kind::Given(given) = &self.kind {
            let (ranges, given) = (group::ranges(only, given.length), given.clone());
            return Ok(Box::new(
                ranges.map(move |numbers| Group::Given(numbers, given.clone())),
            ));
        }
        let mut entries = self.base_entries(only)?;
        let is_stream = self.stream.is_some();
        Ok(Box::new(std::iter::from_fn(move || -> Option<Group> {
            let (mut group, mut bytes) = (Vec::new(), 0);
            for entry in entries.by_ref() {
                bytes += 1 + entry.label.len() + entry.row.len();
                // A file that the user named may be a pipe.
                let may_wait = entry.is_named;
                group.push(entry);
                if is_stream || may_wait || bytes >= GROUP_BYTES {
                    break;
                }
            }
            (!group.is_empty()).then(|| Group::Listed(group.into_iter()))
        })))
    }

    /// Gives each item the number of its first entry, as far as `only` reaches, and notes the end.
    fn numbered<Item, Items: Iterator<Item = io::Result<Item>>>(
        &self,
        items: io::Result<Items>,
        count: fn(&Item) -> u64,
        only: &Only,
    ) -> Result<impl Iterator<Item = (u64, Item)> + use<Item, Items>> {
        let mut items = items.with_context(|| format!("cannot read {}", self.name))?;
        let (end, last, mut number) = (self.end.clone(), only.last(), 0);
        let numbered = std::iter::from_fn(move || {
            let ended = match (number < last).then(|| items.next())? {
                Some(Ok(item)) => {
                    let first = number + 1;
                    number += count(&item);
                    return Some((first, item));
                }
                Some(Err(error)) => Err(error.to_string()),
                None => Ok(number),
            };
            let _ = end.set(ended);
            None
        });
        Ok(numbered.fuse())
    }

    /// Forgets how the last reading ended, so that the next one can record that.
    pub(super) fn forget_end(&mut self) {
        self.end = Arc::default();
    }

    fn read(&self, stored: &Stored) -> io::Result<Entries<SourceEntry>> {
        let file = |(label, is_named)| SourceEntry {
            label,
            is_named,
            ..SourceEntry::default()
        };
        Ok(match &self.kind {
            Kind::Table(table) => Box::new(table.entries()?),
            Kind::Files => Box::new(
                text::names(stored)?.map(move |record| record.map(files::listed).map(file)),
            ),
            Kind::List { has_nuls, outputs } => Box::new(
                walk_list(stored, *has_nuls, outputs.clone())?.map(move |found| found.map(file)),
            ),
            _ => Box::new(text::lines(stored)?.map(|line| {
                Ok(SourceEntry {
                    label: line?,
                    ..SourceEntry::default()
                })
            })),
        })
    }
}

/// The files of `--inputs-from`.
fn walk_list(
    list: &Stored,
    has_nuls: bool,
    outputs: HashSet<PathBuf>,
) -> io::Result<Entries<(Vec<u8>, bool)>> {
    let names: Entries<Vec<u8>> = if has_nuls {
        Box::new(text::names(list)?)
    } else {
        Box::new(text::lines(list)?)
    };
    Ok(Box::new(names.flat_map(move |name| -> Entries<_> {
        match name {
            Ok(name) if name.is_empty() => Box::new(std::iter::empty()),
            Ok(name) if name.contains(&0) => Box::new(std::iter::once(Err(io::Error::other(
                "it holds NULs; add `-0`",
            )))),
            Ok(name) => Box::new(files::walk(name, &outputs).map(Ok)),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    })))
}
