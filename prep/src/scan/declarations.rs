//! Declarations at file scope: which symbols a unit defines, and how firmly.

use std::collections::HashSet;

use clang_sys::*;

use super::{Body, Scanner};
use crate::clang::Cursor;
use crate::facts::{Definition, ODD_MAIN, Remark, Strength, Symbol};
use crate::signature::{Class, Signature};
use crate::tokens::{Span, token_at, tokens, words};

impl Scanner<'_> {
    pub(super) fn unit(&mut self, root: Cursor) {
        let declarations = root.children();
        for &cursor in &declarations {
            match cursor.kind() {
                CXCursor_FunctionDecl if cursor.is_definition() => self.function(cursor),
                CXCursor_FunctionDecl | CXCursor_VarDecl => self.declaration(cursor),
                CXCursor_UnexposedDecl => self.assembly(cursor),
                _ if cursor.is_in_system_header() => {}
                _ => self.walk_children(cursor),
            }
        }
        self.classify_inline_functions(&declarations);
        self.read_weak_pragmas();
        for symbol in &mut self.facts.symbols {
            if let Some(definition) = &mut symbol.definition
                && symbol.is_weak
            {
                definition.strength = definition.strength.min(Strength::Weak);
            }
        }
    }

    /// The index of the symbol that a declaration names.
    pub(super) fn symbol(&mut self, declaration: Cursor) -> usize {
        let name = declaration.name();
        if let Some(&index) = self.symbol_by_name.get(&name) {
            return index;
        }
        let index = self.facts.symbols.len();
        let is_function = declaration.kind() == CXCursor_FunctionDecl;
        // A builtin that clang does not know is taken for a function with no declaration.
        let is_builtin = is_builtin_name(&name) && declaration.ty().kind() == CXType_FunctionProto;
        self.symbol_by_name.insert(name.clone(), index);
        self.facts.symbols.push(Symbol {
            link_name: if name == ODD_MAIN {
                "main".into()
            } else {
                name.clone()
            },
            name,
            is_external: declaration.linkage() != CXLinkage_Internal,
            is_function,
            is_weak: false,
            is_kept: false,
            is_builtin,
            is_from_header: declaration.first_declaration().is_in_system_header(),
            is_declared_noreturn: is_function
                && declaration.ty().spelling().ends_with("((noreturn))"),
            definition: None,
            tentative: Vec::new(),
        });
        self.read_attributes(declaration, index);
        index
    }

    /// Notes assembly, unless its template is empty: that is only a barrier to the optimiser.
    pub(super) fn assembly(&mut self, cursor: Cursor) {
        let extent = cursor.extent();
        let mut words = words(self.text, extent).peekable();
        if !matches!(words.peek(), Some(&(b"asm" | b"__asm" | b"__asm__"))) {
            return;
        }
        let after_parenthesis = words.skip_while(|word| *word != b"(").skip(1);
        let mut template = after_parenthesis.take_while(|word| word.starts_with(b"\""));
        if template.any(|literal| literal.iter().any(|byte| !b"\" ".contains(byte))) {
            self.remark(token_at(self.text, extent.start), Remark::InlineAssembly);
        }
    }

    fn declaration(&mut self, cursor: Cursor) {
        let defines = cursor.kind() == CXCursor_VarDecl
            && (cursor.is_definition() || cursor.storage() != CX_SC_Extern);
        if !defines && (!cursor.has_attributes() || cursor.is_in_system_header()) {
            return;
        }
        let index = self.symbol(cursor);
        if defines && cursor.is_definition() {
            self.define(cursor, index, Strength::Strong);
        } else if defines {
            let name = self.token(cursor);
            self.facts.symbols[index].tentative.push(name);
            self.define(cursor, index, Strength::Common);
        }
        self.read_attributes(cursor, index);
        self.check_for_long_double(cursor);
        self.walk_children(cursor);
    }

    fn function(&mut self, cursor: Cursor) {
        let index = self.symbol(cursor);
        self.read_attributes(cursor, index);
        self.define(cursor, index, Strength::Strong);
        if let Some(definition) = &mut self.facts.symbols[index].definition {
            definition.body = Some(self.facts.functions.len());
        }
        let children = cursor.children();
        self.check_for_identifier_list(cursor, &children);

        let file_scope = std::mem::take(&mut self.body);
        let result = Class::of(cursor.ty().result());
        self.body.has_scalar_result = result != Class::Void && result.is_scalar();
        let (first_use, first_call) = (self.facts.uses.len(), self.facts.indirect_calls.len());
        for child in children {
            self.body.is_inside = child.kind() == CXCursor_CompoundStmt;
            if self.body.is_inside {
                self.body.function.stop = self.statement(child);
                let labels = self.body.labels.len();
                if labels == 1 || labels > 1 && !self.body.has_computed_goto {
                    self.remark(self.token(child), Remark::LoneLabel);
                }
            } else {
                self.value(child);
            }
        }

        let Body {
            mut function,
            trace,
            ..
        } = std::mem::replace(&mut self.body, file_scope);
        function.symbol = index;
        function.extent = cursor.extent();
        function.uses = first_use..self.facts.uses.len();
        function.indirect_calls = first_call..self.facts.indirect_calls.len();
        function.effects = trace.effects_outside_function();
        self.facts.argument_lists.extend(trace.argument_lists());
        self.facts.functions.push(function);
    }

    fn define(&mut self, cursor: Cursor, index: usize, strength: Strength) {
        let is_function = cursor.kind() == CXCursor_FunctionDecl;
        let definition = Definition {
            name: self.token(cursor),
            strength,
            size: if is_function { 0 } else { cursor.ty().size() },
            signature: Signature::of(cursor.ty()).filter(|_| is_function),
            body: None,
        };
        let known = &mut self.facts.symbols[index].definition;
        if known
            .as_ref()
            .is_none_or(|known| known.strength <= strength)
        {
            *known = Some(definition);
        }
    }

    fn read_attributes(&mut self, declaration: Cursor, index: usize) {
        for (attribute, word) in self.attributes(declaration) {
            let symbol = &mut self.facts.symbols[index];
            match word.as_str() {
                _ if attribute.kind() == CXCursor_AsmLabelAttr => {
                    symbol.link_name = attribute.name()
                }
                "weak" | "weakref" => symbol.is_weak = true,
                "used" | "constructor" | "destructor" => symbol.is_kept = true,
                "Noreturn" => symbol.is_declared_noreturn = true,
                "alias" if symbol.definition.is_none() => {
                    self.define(declaration, index, Strength::Strong)
                }
                _ => {}
            }
        }
    }

    /// Each attribute with its name, which libclang gives for only a few, less any underscores.
    fn attributes<'c>(&self, declaration: Cursor<'c>) -> Vec<(Cursor<'c>, String)> {
        if !declaration.has_attributes() {
            return Vec::new();
        }
        let is_attribute = |child: &Cursor| (CXCursor_UnexposedAttr..500).contains(&child.kind());
        let named = |attribute| {
            let name = String::from_utf8_lossy(self.token(attribute).of(self.text));
            (attribute, name.trim_matches('_').to_owned())
        };
        declaration
            .children()
            .into_iter()
            .filter(is_attribute)
            .map(named)
            .collect()
    }

    /// In a K&R definition the parentheses hold bare names, and the declarations come after them.
    fn check_for_identifier_list(&mut self, function: Cursor, children: &[Cursor]) {
        let name = self.token(function);
        let first = children
            .iter()
            .find(|child| child.kind() == CXCursor_ParmDecl && child.offset() > name.start);
        let next: Vec<_> = tokens(self.text, name.end)
            .take(3)
            .map(|t| t.of(self.text))
            .collect();
        if let (Some(first), [b"(", word, b"," | b")"]) = (first, &next[..])
            && first.name().as_bytes() == *word
        {
            self.remark(name, Remark::KnrDefinition);
        }
    }

    /// Whether an inline function is emitted depends on all of its declarations.
    fn classify_inline_functions(&mut self, declarations: &[Cursor]) {
        let functions = || {
            declarations
                .iter()
                .copied()
                .filter(|c| c.kind() == CXCursor_FunctionDecl)
        };
        let is_wanted =
            |c: &Cursor| c.is_inline() && c.is_definition() && c.linkage() != CXLinkage_Internal;
        let definitions: Vec<Cursor> = functions().filter(is_wanted).collect();
        if definitions.is_empty() {
            return;
        }
        let (mut emitted_by_c99, mut emitted_by_gnu) = (HashSet::new(), HashSet::new());
        for declaration in functions() {
            let specifiers = Span::new(declaration.extent().start, declaration.offset());
            let is_inline = words(self.text, specifiers)
                .any(|word| matches!(word, b"inline" | b"__inline" | b"__inline__"));
            let is_extern = declaration.storage() == CX_SC_Extern;
            if is_extern || !is_inline {
                emitted_by_c99.insert(declaration.name());
            }
            if is_inline && !is_extern || !is_inline && declaration.is_definition() {
                emitted_by_gnu.insert(declaration.name());
            }
        }
        for cursor in definitions {
            let gnu = self.gnu_inline
                || self
                    .attributes(cursor)
                    .iter()
                    .any(|(_, name)| name == "gnu_inline");
            let emitted = if gnu {
                &emitted_by_gnu
            } else {
                &emitted_by_c99
            };
            let is_emitted = emitted.contains(&cursor.name());
            let index = self.symbol(cursor);
            if let Some(definition) = &mut self.facts.symbols[index].definition {
                definition.strength = if is_emitted {
                    Strength::Common
                } else {
                    Strength::InlineOnly { gnu }
                };
            }
        }
    }

    fn read_weak_pragmas(&mut self) {
        const PRAGMA: &[u8] = b"\n#pragma weak ";
        for start in memchr::memmem::find_iter(self.text, PRAGMA) {
            let name = token_at(self.text, start + PRAGMA.len()).of(self.text);
            if let Some(&index) = self.symbol_by_name.get(&*String::from_utf8_lossy(name)) {
                self.facts.symbols[index].is_weak = true;
            }
        }
    }
}

pub(super) fn is_builtin_name(name: &str) -> bool {
    name.starts_with("__builtin_") || name.starts_with("__sync_")
}
