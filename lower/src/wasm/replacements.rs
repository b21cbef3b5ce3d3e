//! Lets a guest's own functions stand in for what it cannot change.
//!
//! Rust's standard library comes compiled, with no way to print. A function that is exported as
//! `replaces:NAME` gets every call of the function of that name and signature, or does the work of
//! the instruction `memory.copy` or `memory.fill`.

use crate::Error;
use crate::wasm::{Module, unsupported};

const PREFIX: &str = "replaces:";

/// A symbol as its source names it.
pub(crate) fn demangled(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol))
}

impl Module<'_> {
    /// The function that a call or a pointer really leads to.
    pub(crate) fn callee(&self, function: usize) -> usize {
        let original = &self.functions[function];
        let fits = |&other: &usize| {
            self.signatures[self.functions[other].signature] == self.signatures[original.signature]
        };
        let replacement = self.replacement(&original.name);
        replacement.filter(fits).unwrap_or(function)
    }

    /// The function for an instruction that takes three 32-bit operands. The compiler saw no call
    /// there, and may keep values below the stack pointer, so it must leave the stack alone.
    pub(crate) fn stand_in(&self, instruction: &str) -> Result<usize, Error> {
        let missing = || unsupported(format!("the instruction `{instruction}`"));
        let function = self.replacement(instruction).ok_or_else(missing)?;
        let declaration = &self.functions[function];
        let signature = &self.signatures[declaration.signature];
        let fits = !self.has_wide_addresses
            && signature.parameters == [crate::ir::Type::I32; 3]
            && signature.result.is_none()
            && declaration.body.is_some()
            && !self.stack_use(declaration)?.reads;
        fits.then_some(function).ok_or_else(missing)
    }

    fn replacement(&self, name: &str) -> Option<usize> {
        let mut exports = self.exports.iter();
        let found = exports.find(|(export, _)| export.strip_prefix(PREFIX) == Some(name));
        found.map(|&(_, function)| function)
    }
}
