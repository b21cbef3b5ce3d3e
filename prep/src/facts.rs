//! What a scan learns of one unit. Nothing here refers to libclang, or to another unit.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::clang::Diagnostic;
use crate::lines::LineMap;
use crate::signature::{CallShape, Class, Signature};
use crate::tokens::Span;

/// The name under which a `main` that clang refuses is compiled.
pub const ODD_MAIN: &str = "__hal_program_main";

/// A scanned unit.
pub struct Scanned<'a> {
    /// The unit, after any changes that clang needed in order to parse it. Spans refer to this.
    pub text: Cow<'a, [u8]>,
    pub lines: LineMap,
    /// The flags that clang needed as well.
    pub added_flags: Vec<String>,
    pub errors: Vec<Diagnostic>,
    pub facts: Facts,
}

impl Scanned<'_> {
    /// Stands for a unit that has not been scanned.
    pub fn empty() -> Self {
        Self {
            text: Cow::default(),
            lines: LineMap::new(&[]),
            added_flags: Vec::new(),
            errors: Vec::new(),
            facts: Facts::default(),
        }
    }

    pub fn function_at(&self, offset: usize) -> Option<&Function> {
        let functions = &self.facts.functions;
        let next = functions.partition_point(|function| function.extent.end <= offset);
        functions
            .get(next)
            .filter(|function| function.extent.contains(offset))
    }
}

#[derive(Default)]
pub struct Facts {
    pub symbols: Vec<Symbol>,
    /// In the order of the text.
    pub functions: Vec<Function>,
    pub uses: Vec<Use>,
    pub indirect_calls: Vec<IndirectCall>,
    pub conversions: Vec<Conversion>,
    pub argument_lists: Vec<ArgumentList>,
    /// By the span of the whole call.
    pub variadic_calls: BTreeMap<Span, VariadicCall>,
    /// The name and the size of each `static` variable inside a function.
    pub static_locals: Vec<(Span, u64)>,
    pub remarks: Vec<(Span, Remark)>,
}

/// A function, or a variable with linkage, that the unit defines or uses.
pub struct Symbol {
    pub name: String,
    /// What the linker calls it. An `asm` label can make this differ from the name.
    pub link_name: String,
    pub is_external: bool,
    pub is_function: bool,
    pub is_weak: bool,
    /// Whether an attribute has it compiled although nothing uses it.
    pub is_kept: bool,
    /// Whether clang knows it without a declaration, and will not link it.
    pub is_builtin: bool,
    /// Whether a system header declared it first, so that its type can be trusted.
    pub is_from_header: bool,
    pub is_declared_noreturn: bool,
    pub definition: Option<Definition>,
    /// The name in each tentative definition.
    pub tentative: Vec<Span>,
}

impl Symbol {
    /// The name that the user wrote.
    pub fn display_name(&self) -> &str {
        if self.name == ODD_MAIN {
            "main"
        } else {
            &self.name
        }
    }
}

pub struct Definition {
    pub name: Span,
    pub strength: Strength,
    /// A variable's size.
    pub size: u64,
    pub signature: Option<Signature>,
    /// An index into the unit's functions.
    pub body: Option<usize>,
}

/// How a definition fares against another of the same name, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// An inline function that is not emitted, by the rules of C99 or else of GNU C89.
    InlineOnly {
        gnu: bool,
    },
    Weak,
    /// A tentative definition, or an inline function that is emitted. Several merge into one.
    Common,
    Strong,
}

#[derive(Default)]
pub struct Function {
    pub symbol: usize,
    pub extent: Span,
    /// The number of operations and statements.
    pub size: usize,
    pub uses: Range<usize>,
    pub indirect_calls: Range<usize>,
    pub loops: Vec<Loop>,
    pub returns: Vec<Span>,
    pub stop: Stop,
    pub effects: Effects,
}

pub struct Loop {
    /// The keyword, or the label that a `goto` jumps back to.
    pub head: Span,
    pub extent: Span,
}

/// When a statement is certain not to finish.
#[derive(Default)]
pub enum Stop {
    #[default]
    Never,
    /// If this symbol does not return.
    Call(usize),
    Any(Vec<Stop>),
    All(Vec<Stop>),
}

/// What running some code can do to state that other code can see.
#[derive(Clone, Default)]
pub struct Effects {
    pub reads: bool,
    pub writes: bool,
    /// The symbols that it calls, whose own effects are not counted above.
    pub callees: Vec<usize>,
}

/// One mention of a symbol in an expression.
pub struct Use {
    pub symbol: usize,
    pub name: Span,
    /// Whether a call declared it, with no declaration in scope.
    pub is_implicit: bool,
    pub role: Role,
}

pub enum Role {
    Variable,
    /// A function's address, and the type that it has here.
    Address(Signature),
    Call {
        shape: CallShape,
        /// The whole call, if it is a statement of its own.
        statement: Option<Span>,
    },
}

pub struct IndirectCall {
    pub callee: Span,
    pub shape: CallShape,
}

/// A call that passes values beyond the named parameters.
pub struct VariadicCall {
    pub values: Vec<(Span, Class)>,
}

/// A value that becomes a pointer to a function of another type.
pub struct Conversion {
    pub value: Span,
    /// The symbol, if the value names one.
    pub function: Option<usize>,
    /// Absent if the value is not a pointer to a function.
    pub from: Option<Signature>,
    pub to: Signature,
}

/// A call in which one operand may change what another reads.
pub struct ArgumentList {
    pub call: Span,
    pub callee: Operand,
    /// The symbol, if the call is direct.
    pub symbol: Option<usize>,
    pub arguments: Vec<Operand>,
    /// Whether one operand changes a local variable that another uses, which C leaves undefined.
    pub is_unsequenced: bool,
    /// Whether an operand makes an object that would not outlive a block around the call.
    pub has_compound_literal: bool,
}

pub struct Operand {
    pub span: Span,
    pub effects: Effects,
    pub timing: Timing,
}

/// When gcc takes an operand's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// At the call, after all side effects: a constant, a plain local variable or a structure.
    Late,
    InTurn,
    /// Its side effect happens in turn, but its value is what this variable holds at the call.
    ThroughVariable(Span),
}

/// Something about one place that needs no knowledge of other units.
pub enum Remark {
    KnrDefinition,
    ImplicitInt,
    ImplicitDeclaration,
    /// The closing brace of a function that can reach it without returning a value.
    FallsOffEnd,
    /// A `return` with no value, in a function that has a result.
    EmptyReturn,
    /// A declaration that clashed with a system header's, which has been hidden.
    HidesHeader,
    /// A declaration that clashed with an earlier, implicit one, and has been made earlier still.
    DeclaredLate,
    /// A variable that is read before it is set, and the mark that follows its declarator.
    Uninitialised {
        end: Span,
    },
    /// The opening brace of a function that takes a label's address, with no real jump table.
    LoneLabel,
    InlineAssembly,
    LongDouble,
}
