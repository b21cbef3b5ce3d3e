//! Reads the sections of a linked WebAssembly module.

mod replacements;

pub(crate) use replacements::demangled;

use crate::ir::{SPAN_LIMIT, STACK_TOP, Type};

use crate::{Error, Image};
use std::collections::HashMap;
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FunctionBody, KnownCustom, Name,
    Operator, Parser, Payload, TypeRef, ValType, Validator,
};

/// Static data shares the 3 GiB above the stack with the heap.
const STATIC_SIZE_LIMIT: u64 = 1 << 30;

#[derive(Default)]
pub(crate) struct Module<'a> {
    pub signatures: Vec<Signature>,
    /// Imported functions first, as the module numbers them.
    pub functions: Vec<Declaration<'a>>,
    pub entry: usize,
    /// The exported functions.
    pub exports: Vec<(&'a str, usize)>,
    /// C guests have 64-bit addresses, and Rust guests 32-bit ones.
    pub has_wide_addresses: bool,
    pub table: Vec<Option<usize>>,
    pub globals: Vec<Global>,
    pub image: Image,
    /// Debug information counts addresses from here.
    pub code_start: u64,
    pub custom_sections: HashMap<&'a str, &'a [u8]>,
}

#[derive(PartialEq)]
pub(crate) struct Signature {
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
}

pub(crate) struct Declaration<'a> {
    pub name: String,
    pub signature: usize,
    /// An import has no body.
    pub body: Option<FunctionBody<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Global {
    StackPointer,
    Constant(Type, u64),
}

/// What a function does with the stack pointer.
#[derive(Default)]
pub(crate) struct StackUse {
    pub reads: bool,
    pub writes: bool,
}

impl<'a> Module<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        Validator::new().validate_all(bytes)?;
        let mut module = Self::default();
        let mut next_body = 0;
        let mut entry = None;
        let mut heap_base = None;
        let mut segments = Vec::new();
        let mut segment_names = HashMap::new();
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::TypeSection(types) => {
                    for ty in types.into_iter_err_on_gc_types() {
                        module.signatures.push(Signature::of(&ty?)?);
                    }
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let import = import?;
                        let TypeRef::Func(signature) = import.ty else {
                            return Err(unsupported(format!("the import `{}`", import.name)));
                        };
                        module.declare(import.name, signature);
                        next_body += 1;
                    }
                }
                Payload::FunctionSection(signatures) => {
                    for signature in signatures {
                        module.declare("?", signature?);
                    }
                }
                Payload::MemorySection(memories) => {
                    for memory in memories {
                        module.has_wide_addresses = memory?.memory64;
                    }
                }
                Payload::GlobalSection(globals) => {
                    for global in globals {
                        let global = global?;
                        let ty = value_type(global.ty.content_type)?;
                        let value = constant(&global.init_expr)?;
                        let is_stack =
                            module.globals.is_empty() && global.ty.mutable && value == STACK_TOP;
                        module.globals.push(if is_stack {
                            Global::StackPointer
                        } else {
                            Global::Constant(ty, value)
                        });
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        match (export.name, export.kind) {
                            ("_start", ExternalKind::Func) => entry = Some(export.index as usize),
                            (name, ExternalKind::Func) => {
                                module.exports.push((name, export.index as usize))
                            }
                            ("__heap_base", ExternalKind::Global) => {
                                heap_base = Some(module.globals[export.index as usize]);
                            }
                            _ => {}
                        }
                    }
                }
                Payload::ElementSection(elements) => {
                    for element in elements {
                        let element = element?;
                        let (
                            ElementKind::Active { offset_expr, .. },
                            ElementItems::Functions(items),
                        ) = (element.kind, element.items)
                        else {
                            return Err(unsupported("a table that is filled at run time"));
                        };
                        module.table.resize(constant(&offset_expr)? as usize, None);
                        for function in items {
                            module.table.push(Some(function? as usize));
                        }
                    }
                }
                Payload::DataSection(data) => {
                    for segment in data {
                        let segment = segment?;
                        let DataKind::Active { offset_expr, .. } = segment.kind else {
                            return Err(unsupported("data that is placed at run time"));
                        };
                        segments.push((constant(&offset_expr)?, segment.data));
                    }
                }
                Payload::CodeSectionStart {
                    unchecked_range, ..
                } => module.code_start = unchecked_range.start,
                Payload::CodeSectionEntry(body) => {
                    module.functions[next_body].body = Some(body);
                    next_body += 1;
                }
                Payload::CustomSection(section) => {
                    module
                        .custom_sections
                        .insert(section.name(), section.data());
                    if let KnownCustom::Name(names) = section.as_known() {
                        for names in names {
                            module.read_names(names?, &mut segment_names)?;
                        }
                    }
                }
                _ => {}
            }
        }
        let (Some(entry), Some(Global::Constant(_, heap_base))) = (entry, heap_base) else {
            return Err(unsupported(
                "a module that does not export `_start` and `__heap_base`",
            ));
        };
        module.entry = entry;
        module.image = image(
            &segments,
            segment_names.get(&0) == Some(&".rodata"),
            heap_base,
        )?;
        Ok(module)
    }

    pub(crate) fn stack_use(&self, function: &Declaration) -> Result<StackUse, Error> {
        let is_stack = |index: u32| matches!(self.globals[index as usize], Global::StackPointer);
        let mut found = StackUse::default();
        let Some(body) = &function.body else {
            return Ok(found);
        };
        for operator in body.get_operators_reader()? {
            match operator? {
                Operator::GlobalGet { global_index } => found.reads |= is_stack(global_index),
                Operator::GlobalSet { global_index } => found.writes |= is_stack(global_index),
                _ => {}
            }
        }
        Ok(found)
    }

    fn declare(&mut self, name: &'a str, signature: u32) {
        self.functions.push(Declaration {
            name: name.to_owned(),
            signature: signature as usize,
            body: None,
        });
    }

    fn read_names(
        &mut self,
        names: Name<'a>,
        segment_names: &mut HashMap<u32, &'a str>,
    ) -> Result<(), Error> {
        match names {
            Name::Function(names) => {
                for naming in names {
                    let naming = naming?;
                    // An import keeps the name that it is imported by.
                    match self.functions.get_mut(naming.index as usize) {
                        Some(function) if function.body.is_some() => {
                            function.name = demangled(naming.name)
                        }
                        _ => {}
                    }
                }
            }
            Name::Data(names) => {
                for naming in names {
                    let naming = naming?;
                    segment_names.insert(naming.index, naming.name);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Signature {
    fn of(ty: &wasmparser::FuncType) -> Result<Self, Error> {
        let result = match ty.results() {
            [] => None,
            [result] => Some(value_type(*result)?),
            _ => return Err(unsupported("a function with several results")),
        };
        let parameters = ty
            .params()
            .iter()
            .map(|&ty| value_type(ty))
            .collect::<Result<_, _>>()?;
        Ok(Self { parameters, result })
    }
}

pub(crate) fn value_type(ty: ValType) -> Result<Type, Error> {
    match ty {
        ValType::I32 => Ok(Type::I32),
        ValType::I64 => Ok(Type::I64),
        ValType::F32 => Ok(Type::F32),
        ValType::F64 => Ok(Type::F64),
        other => Err(unsupported(format!("values of type {other}"))),
    }
}

pub(crate) fn unsupported(what: impl Into<String>) -> Error {
    Error::Unsupported(what.into())
}

fn constant(expression: &ConstExpr) -> Result<u64, Error> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok((value as u32).into()),
        Operator::I64Const { value } => Ok(value as u64),
        _ => Err(unsupported("an initialiser that is not a constant")),
    }
}

const LEAST_SHARED_SIZE: u32 = 256 << 10;

fn image(
    segments: &[(u64, &[u8])],
    first_is_read_only: bool,
    heap_base: u64,
) -> Result<Image, Error> {
    let misplaced = || unsupported("data outside the static area");
    let static_size = heap_base
        .checked_sub(STACK_TOP)
        .ok_or_else(misplaced)?
        .next_multiple_of(16);
    if static_size > STATIC_SIZE_LIMIT {
        return Err(Error::Limit(format!(
            "the program has {} MiB of static data, and the limit is {} MiB; allocate the largest arrays with malloc",
            static_size >> 20,
            STATIC_SIZE_LIMIT >> 20
        )));
    }
    let mut image = Image {
        static_size: static_size as u32,
        ..Image::default()
    };
    for (index, &(address, data)) in segments.iter().enumerate() {
        let start = address.checked_sub(STACK_TOP).ok_or_else(misplaced)? as usize;
        let end = start.saturating_add(data.len());
        if end as u64 > static_size {
            return Err(misplaced());
        }
        image
            .bytes
            .resize(image.bytes.len().max(end.next_multiple_of(8)), 0);
        image.bytes[start..end].copy_from_slice(data);
        if index == 0 && first_is_read_only {
            // Memory is protected in whole cells, and writable data may share the last one.
            let next = segments
                .get(1)
                .map_or(end as u64, |next| next.0.saturating_sub(STACK_TOP));
            image.read_only_size = (next.min(end.next_multiple_of(8) as u64) & !7) as u32;
        }
    }
    // Looking for shared data costs every access a little, so a small image is copied instead. The
    // last span stays in the window, so that no group of accesses needs both copies.
    if image.read_only_size >= LEAST_SHARED_SIZE {
        image.shared_size = (image.read_only_size - SPAN_LIMIT as u32) & !255;
    }
    Ok(image)
}
