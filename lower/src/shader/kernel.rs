//! Reads the functions of the kernel's module.

use super::{Result, unsupported};
use std::collections::HashMap;
use wasmparser::{FuncType, FunctionBody, Parser, Payload, TypeRef, Validator};

#[derive(Default)]
pub(super) struct Kernel<'a> {
    /// Of every function. The imported ones come first.
    pub signatures: Vec<FuncType>,
    pub imports: Vec<&'a str>,
    bodies: Vec<FunctionBody<'a>>,
    exports: HashMap<&'a str, u32>,
}

impl<'a> Kernel<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Result<Self> {
        Validator::new().validate_all(bytes)?;
        let (mut kernel, mut types) = (Self::default(), Vec::new());
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::TypeSection(all) => {
                    types = all
                        .into_iter_err_on_gc_types()
                        .collect::<std::result::Result<_, _>>()?;
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let import = import?;
                        if let TypeRef::Func(signature) = import.ty {
                            kernel.signatures.push(types[signature as usize].clone());
                            kernel.imports.push(import.name);
                        }
                    }
                }
                Payload::FunctionSection(signatures) => {
                    for signature in signatures {
                        kernel.signatures.push(types[signature? as usize].clone());
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        kernel.exports.insert(export.name, export.index);
                    }
                }
                Payload::CodeSectionEntry(body) => kernel.bodies.push(body),
                Payload::DataSection(_) => return Err(unsupported("static data")),
                _ => {}
            }
        }
        Ok(kernel)
    }

    pub(super) fn export(&self, name: &str) -> Result<u32> {
        let found = self.exports.get(name).copied();
        found.ok_or_else(|| unsupported(format!("`{name}`")))
    }

    pub(super) fn body(&self, function: u32) -> &FunctionBody<'a> {
        &self.bodies[function as usize - self.imports.len()]
    }
}
