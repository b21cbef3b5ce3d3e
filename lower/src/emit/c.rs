//! Prints types, expressions and statements as C, for the emitter of any engine.

use crate::ir::print::list;
use crate::ir::{
    Access, BlockId, Expression, Function, Operation, SiteId, Statement, Terminator, Type,
};
use crate::{Image, Site};

/// Appends the code of one function to a text, with `#line` directives that point into the user's
/// source.
pub(super) struct Writer<'a> {
    pub text: &'a mut String,
    sites: &'a [Site],
    /// The position that the latest `#line` gave.
    position: Option<&'a (String, u32)>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(text: &'a mut String, sites: &'a [Site]) -> Self {
        Self {
            text,
            sites,
            position: None,
        }
    }

    /// Starts a function's body: declares its variables, except the first `skipped` of them.
    pub(super) fn declarations(&mut self, function: &Function, skipped: usize) {
        if function.in_libc {
            line!(self.text, "#line 1 \"libc/{}\"", escaped(&function.name));
        }
        for ty in [Type::I32, Type::I64, Type::F32, Type::F64] {
            let variables = function
                .variables
                .indices()
                .skip(skipped)
                .filter(|&variable| function.variables[variable] == ty);
            let names: Vec<_> = variables.map(|variable| format!("v{variable}")).collect();
            for row in names.chunks(16) {
                line!(self.text, "    {} {};", type_name(ty), row.join(", "));
            }
        }
    }

    /// Prints a statement of the shared program. An engine prints those that its own passes add.
    pub(super) fn statement(&mut self, statement: &Statement) {
        let text = match statement {
            Statement::Assign(result, value) => format!("v{result} = {}", expression(value)),
            Statement::Load(result, access) => self.access("load", &format!("v{result}"), access),
            Statement::Store(access, value) => self.access("store", &expression(value), access),
            Statement::Primitive {
                primitive,
                result,
                arguments,
                site,
            } => {
                self.locate(*site);
                if let Some((base, address)) = statement.group_base()
                    && let Some((pointer, offset)) = with_small_offset(address)
                {
                    let (pointer, extent) = (
                        expression(pointer),
                        list(arguments[1..].iter().map(expression)),
                    );
                    return line!(
                        self.text,
                        "    hal_check_offset(v{base}, {pointer}, {offset}, {extent}, {site});"
                    );
                }
                let result = result.map(|result| format!("v{result}"));
                let operands = list(result.into_iter().chain(arguments.iter().map(expression)));
                format!("hal_{}({operands}, {site})", primitive.name())
            }
            Statement::Charge(cost) => format!("hal_charge({cost})"),
            _ => unreachable!("{statement:?} is for the engine to print"),
        };
        line!(self.text, "    {text};");
    }

    /// Prints a terminator that jumps within the function or ends the job. `label` gives the label
    /// to go to for a successor. An engine prints calls, returns, yields and setjmps itself.
    pub(super) fn terminator(
        &mut self,
        terminator: &Terminator,
        label: impl Fn(BlockId) -> String,
    ) {
        match terminator {
            Terminator::Jump(next) => line!(self.text, "    goto {};", label(*next)),
            Terminator::Branch {
                condition,
                taken,
                otherwise,
            } => {
                let (condition, taken, otherwise) =
                    (expression(condition), label(*taken), label(*otherwise));
                line!(
                    self.text,
                    "    if ({condition}) goto {taken}; else goto {otherwise};"
                );
            }
            Terminator::Switch {
                index,
                targets,
                default,
            } => {
                line!(self.text, "    switch ({}) {{", expression(index));
                for (case, target) in targets.iter().enumerate() {
                    if target != default {
                        line!(self.text, "    case {case}u: goto {};", label(*target));
                    }
                }
                line!(self.text, "    default: goto {};\n    }}", label(*default));
            }
            Terminator::End {
                outcome,
                status,
                site,
            } => {
                let (outcome, status) = (expression(outcome), expression(status));
                line!(self.text, "    hal_end({outcome}, {status}, {site});");
            }
            Terminator::Trap(site) => line!(self.text, "    hal_end(HAL_OUTCOME_TRAP, 0, {site});"),
            _ => unreachable!("{terminator:?} is for the engine to print"),
        }
    }

    /// Prints the `#line` of an access, and returns its code. `verb` is `load` or `store`.
    pub(super) fn access(&mut self, verb: &str, value: &str, access: &Access) -> String {
        let Access {
            offset,
            size,
            alignment,
            site,
            ..
        } = access;
        let address = expression(&access.address);
        self.locate(*site);
        if access.proven && matches!(access.address, Expression::Constant(..)) {
            format!("hal_{verb}_static({value}, {offset}, {size})")
        } else if access.proven {
            format!("hal_{verb}_proven({value}, {address}, {offset}, {size})")
        } else {
            format!("hal_{verb}({value}, {address}, {offset}, {size}, {alignment}, {site})")
        }
    }

    /// Prints a `#line` for the site, unless the latest one gave the same position.
    pub(super) fn locate(&mut self, site: SiteId) {
        let position = self.sites[site.index()].position.as_ref();
        if let Some((file, line)) = position
            && position != self.position
        {
            if self.position.is_some_and(|(latest, _)| latest == file) {
                line!(self.text, "#line {line}");
            } else {
                line!(self.text, "#line {line} \"{}\"", escaped(file));
            }
            self.position = position;
        }
    }

    /// Gives a macro a new value. The next site then gets a `#line` again.
    pub(super) fn redefine(&mut self, name: &str, value: &str) {
        line!(self.text, "#undef {name}\n#define {name} {value}");
        self.position = None;
    }
}

/// Defines the sizes of the program's static data. A GPU's leave out the part that its jobs share.
pub(super) fn define_image_sizes(text: &mut String, image: &Image, is_for_gpu: bool) {
    let shared = if is_for_gpu { image.shared_size } else { 0 };
    line!(text, "#define HAL_SHARED_DATA_SIZE {shared}");
    line!(
        text,
        "#define HAL_READ_ONLY_SIZE {}",
        image.read_only_size - shared
    );
    line!(
        text,
        "#define HAL_IMAGE_SIZE {}",
        image.bytes.len() as u32 - shared
    );
    line!(
        text,
        "#define HAL_STATIC_SIZE {}",
        image.static_size - shared
    );
    line!(
        text,
        "#define HAL_MAPS_FILES {}",
        u8::from(image.maps_files)
    );
}

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::I32 => "hal_u32",
        Type::I64 => "hal_u64",
        Type::F32 => "float",
        Type::F64 => "double",
    }
}

/// Takes apart an address that adds a small constant. Every valid address is far from both ends of 32
/// bits, so a GPU can then check the pointer's high word without a carry.
fn with_small_offset(address: &Expression) -> Option<(&Expression, i64)> {
    let Expression::Apply(Operation::I64Add, operands) = address else {
        return None;
    };
    match operands[..] {
        [ref pointer, Expression::Constant(_, offset)]
            if (offset as i64).unsigned_abs() < 1 << 20 =>
        {
            Some((pointer, offset as i64))
        }
        _ => None,
    }
}

pub(super) fn expression(value: &Expression) -> String {
    match value {
        Expression::Variable(variable) => format!("v{variable}"),
        Expression::Constant(Type::I32, bits) => format!("{bits}u"),
        Expression::Constant(Type::I64, bits) => format!("{bits}ul"),
        Expression::Constant(Type::F32, bits) => format!("F32ReinterpretI32({bits:#x}u)"),
        Expression::Constant(Type::F64, bits) => format!("F64ReinterpretI64({bits:#x}ul)"),
        Expression::Apply(operation, operands) => {
            format!("{operation:?}({})", list(operands.iter().map(expression)))
        }
        Expression::Register(index) => format!("hal_register({index})"),
        Expression::Link => "hal_link()".to_owned(),
        Expression::Slot(slot) => format!("hal_slot({slot})"),
    }
}

/// A user's name with only letters, digits and underscores, for a comment or part of an identifier.
pub(super) fn plain_name(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// A user's file name as the inside of a string literal. It passes through several compilers'
/// ideas of quoting, and only a profiler reads it, so anything unusual becomes an underscore.
fn escaped(name: &str) -> String {
    name.chars()
        .map(|letter| {
            if letter.is_ascii_alphanumeric() || "/.-+ ".contains(letter) {
                letter
            } else {
                '_'
            }
        })
        .collect()
}
