//! Maps code addresses to places in the user's source, and numbers the places.

use crate::ir::SiteId;
use crate::wasm::Module;
use crate::wasm::demangled;
use crate::{Error, Site};
use gimli::{EndianSlice, LittleEndian};
use std::collections::HashMap;

pub(crate) struct Sites<'a> {
    debug_information: addr2line::Context<EndianSlice<'a, LittleEndian>>,
    code_start: u64,
    sites: Vec<Site>,
    numbers: HashMap<Site, SiteId>,
}

impl<'a> Sites<'a> {
    pub(crate) fn new(module: &Module<'a>) -> Result<Self, Error> {
        let dwarf = gimli::Dwarf::load(|section| {
            let bytes = module
                .custom_sections
                .get(section.name())
                .copied()
                .unwrap_or_default();
            Ok::<_, gimli::Error>(EndianSlice::new(bytes, LittleEndian))
        })?;
        Ok(Self {
            debug_information: addr2line::Context::from_dwarf(dwarf)?,
            code_start: module.code_start,
            sites: Vec::new(),
            numbers: HashMap::new(),
        })
    }

    /// The site of the instruction at `offset` in the module, which lies in the named function.
    /// The optimiser leaves some instructions without a line: those have none.
    pub(crate) fn locate(&mut self, offset: u64, function: &str) -> Result<Option<SiteId>, Error> {
        let mut found = self
            .debug_information
            .find_frames(offset - self.code_start)
            .skip_all_loads()?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next()? {
            let name = frame
                .function
                .map(|name| demangled(&name.name.to_string_lossy()));
            let position = frame
                .location
                .and_then(|place| Some((place.file?.to_owned(), place.line?)));
            frames.push((
                name.unwrap_or_else(|| source_name(function).to_owned()),
                position,
            ));
        }
        if frames
            .first()
            .is_none_or(|(_, position)| position.is_none())
        {
            return Ok(None);
        }
        Ok(frames
            .into_iter()
            .rev()
            .fold(None, |caller: Option<SiteId>, (function, position)| {
                Some(self.number(Site {
                    function,
                    position: position.filter(|(file, _)| !is_rust_library(file)),
                    caller: caller.map(SiteId::raw),
                }))
            }))
    }

    /// The site of a function without debug information.
    pub(crate) fn unplaced(&mut self, function: &str) -> SiteId {
        self.number(Site {
            function: function.to_owned(),
            position: None,
            caller: None,
        })
    }

    /// What `site` becomes when its function is inlined at `call`.
    pub(crate) fn inlined(&mut self, site: SiteId, call: SiteId) -> SiteId {
        let site = self.sites[site.index()].clone();
        let caller = site
            .caller
            .map_or(call, |caller| self.inlined(SiteId::from_raw(caller), call));
        self.number(Site {
            caller: Some(caller.raw()),
            ..site
        })
    }

    pub(crate) fn finish(self) -> Vec<Site> {
        self.sites
    }

    fn number(&mut self, site: Site) -> SiteId {
        *self.numbers.entry(site).or_insert_with_key(|site| {
            self.sites.push(site.clone());
            SiteId::new(self.sites.len() - 1)
        })
    }
}

/// Rust's standard library has debug information, but like the libc it is not the user's code.
fn is_rust_library(file: &str) -> bool {
    let places = ["/rustc/", "/rust/deps/", "/rustlib/src/"];
    file.ends_with(".rs") && places.iter().any(|place| file.contains(place))
}

/// Clang names `main` after its parameters.
fn source_name(symbol: &str) -> &str {
    match symbol {
        "__main_argc_argv" | "__main_void" | "__original_main" => "main",
        other => other,
    }
}
