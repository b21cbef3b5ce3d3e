//! Expressions: the symbols that they use, the calls that they make, and what they read and write.

use clang_sys::*;

use super::Scanner;
use super::arguments::{Event, Pending};
use super::declarations::is_builtin_name;
use super::statements::is_statement;
use crate::clang::Cursor;
use crate::facts::{Conversion, IndirectCall, Remark, Role, Use, VariadicCall};
use crate::signature::{CallShape, Class, Signature, is_array};
use crate::tokens::token_at;

/// What is done with the object that an expression names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
    Address,
}

impl Scanner<'_> {
    /// Walks an expression whose value is used, or any other node.
    pub(super) fn value(&mut self, cursor: Cursor) {
        self.expression(cursor, Access::Read);
    }

    pub(super) fn walk_children(&mut self, cursor: Cursor) {
        cursor
            .children()
            .into_iter()
            .for_each(|child| self.value(child));
    }

    /// Walks a call, and returns the symbol that it calls if it names one.
    pub(super) fn call(&mut self, cursor: Cursor, is_statement: bool) -> Option<usize> {
        self.body.function.size += 1;
        self.check_for_long_double(cursor);
        let children = cursor.children();
        let (&callee, arguments) = children.split_first()?;
        let name = self.named_function(callee);
        let extent = cursor.extent();
        let is_new = self.recorded.insert(extent);

        // The callee's own type says whether a prototype is in scope. A builtin has no such type.
        let declared = || Signature::of(name?.referenced().ty());
        let signature = Signature::of(callee.ty()).or_else(declared)?;
        let extra = arguments.iter().skip(signature.parameters.len());
        let extra = extra.map(|argument| Class::of(argument.ty())).collect();
        let shape = CallShape {
            callee: signature,
            extra,
        };

        if shape.callee.is_variadic() {
            self.variadic_call(cursor);
        }

        let mut operands = Vec::new();
        let symbol = name.map(|name| {
            let statement = is_statement.then_some(extent);
            self.record_use(
                name,
                Role::Call {
                    shape: shape.clone(),
                    statement,
                },
            )
        });
        if symbol.is_none() && is_new && self.body.is_inside {
            let callee = callee.extent();
            self.facts
                .indirect_calls
                .push(IndirectCall { callee, shape });
        }
        for (index, &operand) in children.iter().enumerate() {
            let start = self.body.trace.len();
            if index > 0 || symbol.is_none() {
                self.value(operand);
            }
            operands.push((operand, start..self.body.trace.len()));
        }
        if is_new && self.body.is_inside && self.body.trace.may_conflict(&operands) {
            let pending = Pending::new(self.text, extent, symbol, operands);
            self.body.trace.add_call(pending);
        }
        self.body
            .trace
            .push(symbol.map_or(Event::WriteMemory, Event::Call));
        symbol
    }

    /// Notes the values that a call passes beyond the named parameters, if it passes any.
    fn variadic_call(&mut self, cursor: Cursor) -> Option<()> {
        let children = cursor.children();
        let (&callee, arguments) = children.split_first()?;
        let function = self.named_function(callee).map(Cursor::referenced);
        // Builtins such as `__builtin_isnan` are declared as variadic in order to take any type.
        let name = function.map(Cursor::name).unwrap_or_default();
        if is_builtin_name(&name) && !name.contains("printf") && !name.contains("scanf") {
            return None;
        }
        let signature = Signature::of(callee.ty()).or_else(|| Signature::of(function?.ty()));
        let named = signature.filter(Signature::is_variadic)?.parameters.len();
        let values = arguments.iter().skip(named);
        let values = values
            .map(|value| (value.extent(), Class::of(value.ty())))
            .collect();
        self.facts
            .variadic_calls
            .insert(cursor.extent(), VariadicCall { values });
        Some(())
    }

    /// Walks the operand of `sizeof`. It is not evaluated, but for the size of a variable-length
    /// array.
    fn unevaluated(&mut self, cursor: Cursor) {
        if cursor.kind() == CXCursor_CallExpr && self.body.is_inside {
            self.variadic_call(cursor);
        }
        for child in cursor.children() {
            self.unevaluated(child);
        }
    }

    /// Notes the first `long double` of each function, and the first outside them.
    pub(super) fn check_for_long_double(&mut self, cursor: Cursor) {
        let mut ty = cursor.ty();
        while is_array(ty) || ty.kind() == CXType_Complex {
            ty = ty.element();
        }
        if ty.kind() == CXType_LongDouble
            && !self.body.has_long_double
            && !cursor.is_in_system_header()
        {
            self.body.has_long_double = true;
            self.remark(self.token(cursor), Remark::LongDouble);
        }
    }

    fn expression(&mut self, cursor: Cursor, access: Access) {
        match cursor.kind() {
            CXCursor_IntegerLiteral | CXCursor_CharacterLiteral | CXCursor_StringLiteral => {}
            CXCursor_UnaryExpr => self.unevaluated(cursor),
            // A function's declaration holds no code.
            CXCursor_FunctionDecl | CXCursor_TypeRef => {}
            CXCursor_DeclRefExpr => self.name(cursor, access),
            CXCursor_CallExpr => drop(self.call(cursor, false)),
            CXCursor_ParenExpr => {
                cursor
                    .children()
                    .into_iter()
                    .for_each(|child| self.expression(child, access));
            }
            CXCursor_UnexposedExpr => self.unexposed(cursor),
            CXCursor_CStyleCastExpr => {
                self.check_for_long_double(cursor);
                let children = cursor.children();
                children.iter().for_each(|&child| self.value(child));
                children
                    .last()
                    .inspect(|&&operand| self.conversion(cursor, operand));
            }
            CXCursor_UnaryOperator
            | CXCursor_BinaryOperator
            | CXCursor_CompoundAssignOperator
            | CXCursor_MemberRefExpr
            | CXCursor_ArraySubscriptExpr => self.operator(cursor, access),
            CXCursor_AddrLabelExpr => {
                let name = token_at(self.text, cursor.extent().start + "&&".len());
                self.body.labels.insert(name.of(self.text).into());
            }
            CXCursor_CompoundLiteralExpr => {
                self.body.trace.push(Event::CompoundLiteral);
                self.walk_children(cursor);
            }
            CXCursor_VarDecl
            | CXCursor_ParmDecl
            | CXCursor_FieldDecl
            | CXCursor_FloatingLiteral => {
                if cursor.kind() == CXCursor_VarDecl && cursor.storage() == CX_SC_Static {
                    let name = self.token(cursor);
                    if self.recorded.insert(name) {
                        self.facts.static_locals.push((name, cursor.ty().size()));
                    }
                }
                self.check_for_long_double(cursor);
                self.walk_children(cursor);
            }
            kind if is_statement(kind) => drop(self.statement(cursor)),
            _ => self.walk_children(cursor),
        }
    }

    fn name(&mut self, cursor: Cursor, access: Access) {
        let declaration = cursor.referenced();
        let is_local = match declaration.kind() {
            CXCursor_FunctionDecl => {
                if let Some(signature) = Signature::of(cursor.ty()) {
                    self.record_use(cursor, Role::Address(signature));
                }
                return;
            }
            CXCursor_ParmDecl => true,
            CXCursor_VarDecl if declaration.linkage() == CXLinkage_NoLinkage => {
                declaration.storage() != CX_SC_Static
            }
            CXCursor_VarDecl => {
                self.record_use(cursor, Role::Variable);
                false
            }
            _ => return,
        };
        // libclang gives a parameter that is written as an array that type, but it is a pointer.
        let decays = declaration.kind() == CXCursor_VarDecl && is_array(cursor.ty());
        let access = if decays { Access::Address } else { access };
        if !is_local {
            return self.touch_memory(access);
        }
        let variable = declaration.offset();
        self.body.trace.push(match access {
            Access::Read => Event::ReadLocal(variable),
            Access::Write => Event::WriteLocal(variable),
            Access::Address => Event::AddressOfLocal(variable),
        });
    }

    fn record_use(&mut self, cursor: Cursor, role: Role) -> usize {
        let declaration = cursor.referenced();
        let symbol = self.symbol(declaration);
        let name = self.token(cursor);
        if self.recorded.insert(name) {
            let declared_at = declaration.offset();
            if declared_at == name.start {
                self.implicit_declarations.insert(declared_at);
                if !name.of(self.text).starts_with(b"__") {
                    self.remark(name, Remark::ImplicitDeclaration);
                }
            }
            let is_implicit = self.implicit_declarations.contains(&declared_at);
            self.facts.uses.push(Use {
                symbol,
                name,
                is_implicit,
                role,
            });
        }
        symbol
    }

    fn operator(&mut self, cursor: Cursor, access: Access) {
        self.body.function.size += 1;
        let children = cursor.children();
        let Some((&first, rest)) = children.split_first() else {
            return;
        };
        // An array is not read where it is named: its address is taken.
        let own_access = || {
            if is_array(cursor.ty()) {
                Access::Address
            } else {
                access
            }
        };
        let mark_after_first = || &self.text[token_at(self.text, first.extent().end).start..];
        let first_access = match cursor.kind() {
            CXCursor_CompoundAssignOperator => Access::Write,
            CXCursor_BinaryOperator => {
                // An operand that is read is wrapped in a conversion, or is another operator.
                let is_read = matches!(
                    first.kind(),
                    CXCursor_UnexposedExpr | CXCursor_BinaryOperator
                );
                let assigns =
                    !is_read && matches!(mark_after_first(), [b'=', next, ..] if *next != b'=');
                if assigns { Access::Write } else { Access::Read }
            }
            CXCursor_MemberRefExpr if Class::of(first.ty()) != Class::Pointer => own_access(),
            CXCursor_UnaryOperator => {
                let start = cursor.extent().start;
                match &self.text[start..] {
                    _ if first.extent().start == start => Access::Write,
                    [b'+', b'+', ..] | [b'-', b'-', ..] => Access::Write,
                    [b'&', ..] => Access::Address,
                    [b'_', ..] => access,
                    [b'*', ..] => {
                        self.touch_memory(own_access());
                        Access::Read
                    }
                    _ => Access::Read,
                }
            }
            _ => {
                self.touch_memory(own_access());
                Access::Read
            }
        };
        self.expression(first, first_access);
        rest.iter().for_each(|&child| self.value(child));
    }

    /// Walks an implicit conversion, or one of the few builtins that are not calls.
    fn unexposed(&mut self, cursor: Cursor) {
        let children = cursor.children();
        let start = &self.text[cursor.offset()..];
        let is_va_arg = start.starts_with(b"__builtin_va_arg");
        if start.starts_with(b"__atomic_") || start.starts_with(b"__c11_atomic_") {
            self.touch_memory(Access::Write);
        }
        for &child in &children {
            self.expression(
                child,
                if is_va_arg {
                    Access::Address
                } else {
                    Access::Read
                },
            );
        }
        if is_va_arg {
            self.touch_memory(Access::Write);
        } else if let [operand] = children[..] {
            self.conversion(cursor, operand);
        }
    }

    fn conversion(&mut self, result: Cursor, operand: Cursor) {
        let Some(to) = Signature::of(result.ty()) else {
            return;
        };
        let from = Signature::of(operand.ty());
        let bare = without_wrapping(operand);
        let is_null = || bare.extent().of(self.text).ends_with(b"0") && from.is_none();
        let name = self.named_function(operand);
        if from.as_ref() == Some(&to) || is_null() || (from.is_none() && name.is_some()) {
            return;
        }
        let function = name.map(|name| self.symbol(name.referenced()));
        let value = bare.extent();
        self.facts.conversions.push(Conversion {
            value,
            function,
            from,
            to,
        });
    }

    /// The name in `f`, `(f)`, `*f` or `&f`, if `f` is a function.
    fn named_function<'c>(&self, cursor: Cursor<'c>) -> Option<Cursor<'c>> {
        let bare = without_wrapping(cursor);
        match bare.kind() {
            CXCursor_DeclRefExpr => {
                (bare.referenced().kind() == CXCursor_FunctionDecl).then_some(bare)
            }
            CXCursor_UnaryOperator if matches!(self.token(bare).of(self.text), b"*" | b"&") => {
                self.named_function(*bare.children().first()?)
            }
            _ => None,
        }
    }

    fn touch_memory(&mut self, access: Access) {
        match access {
            Access::Read => self.body.trace.push(Event::ReadMemory),
            Access::Write => self.body.trace.push(Event::WriteMemory),
            Access::Address => {}
        }
    }
}

/// An expression without its parentheses and implicit conversions.
pub(super) fn without_wrapping(mut cursor: Cursor) -> Cursor {
    while matches!(cursor.kind(), CXCursor_ParenExpr | CXCursor_UnexposedExpr) {
        let same_extent = |inner: Cursor| inner.extent() == cursor.extent();
        match cursor.children()[..] {
            [inner] if cursor.kind() == CXCursor_ParenExpr || same_extent(inner) => cursor = inner,
            _ => break,
        }
    }
    cursor
}
