//! Writes adapters: small functions that take a call as its caller makes it, and pass it on as the
//! callee expects it.

use std::collections::HashMap;

use super::LibcTypes;
use super::symbols::linked_name;
use super::variadic;
use crate::link::{Linked, Place, SETJMP, SymbolId, Target};
use crate::patch::Patch;
use crate::scan::Declared;
use crate::signature::{CallShape, Class, Form, Signature};

pub const ENTRY: &str = "__hal_main";

pub struct Adapters<'a> {
    linked: &'a Linked<'a>,
    libc_types: &'a LibcTypes,
    written: HashMap<(usize, Target<'a>, CallShape), String>,
}

/// The libc calls every program like this.
pub fn entry_signature() -> Signature {
    Signature {
        result: Class::INT,
        parameters: vec![Class::INT, Class::Pointer, Class::Pointer],
        form: Form::Fixed,
    }
}

impl<'a> Adapters<'a> {
    pub fn new(linked: &'a Linked<'a>, libc_types: &'a LibcTypes) -> Self {
        Self {
            linked,
            libc_types,
            written: HashMap::new(),
        }
    }

    /// The type that a function really has, as a unit can reach it, if that is known.
    pub fn true_signature(&self, unit: usize, target: Target) -> Option<Signature> {
        match target {
            _ if self.is_main_elsewhere(unit, target) => Some(entry_signature()),
            Target::Program(id) => self.linked.definition(id)?.signature.clone(),
            Target::Libc(name) if !SETJMP.contains(&name) => match self.libc_types.get(name)? {
                Declared::Function(signature) => Some(signature.clone()),
                Declared::Variable { .. } => None,
            },
            _ => None,
        }
    }

    /// Whether a unit's own name for a function links with something else, or with nothing.
    pub fn has_other_name(&self, unit: usize, target: Target) -> bool {
        let is_elsewhere = matches!(target, Target::Program(id) if id.unit != unit);
        self.is_main_elsewhere(unit, target) || is_elsewhere && self.is_renamed(target)
    }

    /// Whether a function is the program's own, under a name that the libc keeps for itself.
    pub fn is_renamed(&self, target: Target) -> bool {
        let Target::Program(id) = target else {
            return false;
        };
        let symbol = self.linked.symbol(id);
        linked_name(self.linked, symbol) != symbol.link_name
    }

    /// A name that has the function's true type at the end of a unit. If the function is defined
    /// elsewhere, the name has that type throughout.
    pub fn true_name(
        &self,
        unit: usize,
        target: Target<'a>,
        signature: &Signature,
        patch: &mut Patch,
    ) -> String {
        let link_name = match target {
            Target::Program(id) if id.unit == unit => return self.linked.symbol(id).name.clone(),
            _ if self.is_main_elsewhere(unit, target) => ENTRY.into(),
            Target::Program(id) if !self.linked.symbol(id).is_external => self.exported_name(id),
            Target::Program(id) => linked_name(self.linked, self.linked.symbol(id)),
            _ => self.linked.name(target).into(),
        };
        let name = format!(
            "__hal_true_{}",
            link_name.replace(|c: char| !c.is_alphanumeric(), "_")
        );
        patch.prepend(format!(
            "{} __asm__({link_name:?});",
            signature.declare(&name)
        ));
        name
    }

    /// The name of an adapter, or `None` if one of the types holds a structure.
    pub fn adapter(
        &mut self,
        call: Place,
        shape: &CallShape,
        target: Target<'a>,
        patch: &mut Patch,
    ) -> Option<String> {
        let key = (call.unit, target, shape.clone());
        if let Some(name) = self.written.get(&key) {
            return Some(name.clone());
        }
        let signature = self
            .true_signature(call.unit, target)
            .filter(|found| found.is_scalar() && shape.is_scalar())?;
        let name = format!(
            "__hal_call_{}_{}",
            self.linked.name(target),
            self.written.len() + 1
        );
        let callee = self.true_name(call.unit, target, &signature, patch);
        patch.prepend(format!("static {};", shape.expected().declare(&name)));
        let definition = definition(&name, shape, &callee, &signature, patch);
        patch.append(call.span.start, format!("static {definition}"));
        self.written.insert(key, name.clone());
        Some(name)
    }

    /// Lets other units reach a static function, by its [`Self::true_name`].
    pub fn export(&self, target: Target, patches: &mut [Patch]) {
        if let Target::Program(id) = target
            && !self.linked.symbol(id).is_external
        {
            let (name, alias) = (&self.linked.symbol(id).name, self.exported_name(id));
            let line =
                format!("extern __typeof__({name}) {alias} __attribute__((__alias__({name:?})));");
            patches[id.unit].append(self.linked.place(id).span.start, line);
        }
    }

    fn exported_name(&self, id: SymbolId) -> String {
        format!("__hal_static_{}_{}", self.linked.symbol(id).name, id.unit)
    }

    /// clang gives `main` one of three symbols, by its parameters, so other units go by the entry.
    fn is_main_elsewhere(&self, unit: usize, target: Target) -> bool {
        matches!(target, Target::Program(id) if id.unit != unit && self.linked.symbol(id).link_name == "main")
    }
}

/// Defines the function `name`, which takes a call of this shape to `callee`.
pub fn definition(
    name: &str,
    shape: &CallShape,
    callee: &str,
    signature: &Signature,
    patch: &mut Patch,
) -> String {
    let own = shape.expected();
    let mut body = String::new();
    let mut passed = own.parameters.clone();
    if own.is_variadic() {
        body += &format!(
            "__builtin_va_list list; __builtin_va_start(list, a{}); ",
            passed.len().saturating_sub(1)
        );
        for &class in &shape.extra {
            body += &variadic::read(class, &format!("a{}", passed.len()));
            passed.push(class);
        }
    }
    let call = format!(
        "{callee}({})",
        arguments(&passed, signature, patch).join(", ")
    );
    body += &match (own.result, signature.result) {
        (Class::Void, _) => format!("{call};"),
        (_, Class::Void | Class::Aggregate { .. }) => format!("{call}; return 0;"),
        (to, from) => format!("return {};", convert(&call, from, to)),
    };
    format!("{} {{ {body} }}", own.declare(name))
}

/// Deals the values out as x86-64 does, with one queue for integers and pointers and another for
/// floating point. A parameter whose queue is empty takes any value that is left, or else zero.
fn arguments(passed: &[Class], signature: &Signature, patch: &mut Patch) -> Vec<String> {
    let mut left: Vec<(usize, Class)> = passed.iter().copied().enumerate().collect();
    let mut take = |wanted: Option<bool>| {
        let found = left
            .iter()
            .position(|(_, class)| wanted.is_none_or(|float| float == class.is_float()))?;
        Some(left.remove(found))
    };
    let dealt: Vec<_> = signature
        .parameters
        .iter()
        .map(|class| take(Some(class.is_float())))
        .collect();
    let mut arguments = Vec::new();
    for (dealt, &to) in dealt.into_iter().zip(&signature.parameters) {
        let value = dealt.or_else(|| take(None));
        arguments.push(value.map_or("0".into(), |(index, from)| {
            convert(&format!("a{index}"), from, to)
        }));
    }
    if signature.is_variadic() {
        arguments.extend(left.into_iter().map(|(index, class)| {
            let (before, after) = variadic::wrapping(class, patch).unwrap_or_default();
            format!("{before}a{index}{after}")
        }));
    }
    arguments
}

/// Converts a value as a register would. Writing 32 bits of one clears the upper half.
fn convert(value: &str, from: Class, to: Class) -> String {
    let steps = match (from, to) {
        _ if from == to => return value.into(),
        (Class::Integer { size: ..=4, .. }, Class::Integer { size: 8.., .. }) => "(unsigned)",
        (Class::Integer { size: ..=4, .. }, Class::Pointer) => "(long)(unsigned)",
        (Class::Pointer, _) | (_, Class::Pointer) => "(long)",
        _ => "",
    };
    format!("({}){steps}{value}", to.spelling())
}
