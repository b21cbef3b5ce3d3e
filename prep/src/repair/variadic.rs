//! Passes variadic arguments in 8-byte slots, as x86-64 does. clang would give an `int` 4 bytes, so
//! that one argument of the wrong width shifted all that follow.
//!
//! The libc's `variadic-slots.h` states the layout, and makes `va_arg` read it. This applies to
//! every call, right or wrong, so it is not in the report.

use crate::facts::VariadicCall;
use crate::patch::Patch;
use crate::signature::Class;

/// Holds the bytes of an argument until its slots have been read, which is before the next
/// argument is evaluated.
const SCRATCH: &str = "static unsigned long __hal_scratch[2];";

pub fn repair<'a>(calls: impl IntoIterator<Item = &'a VariadicCall>, patch: &mut Patch) {
    for &(span, class) in calls.into_iter().flat_map(|call| &call.values) {
        if let Some((before, after)) = wrapping(class, patch) {
            patch.wrap(span, &before, &after);
        }
    }
}

/// What goes before and after an argument to turn it into slots, unless it is exactly one.
pub fn wrapping(class: Class, patch: &mut Patch) -> Option<(String, String)> {
    let size = match class {
        // Writing 32 bits of a register clears its upper half.
        Class::Integer { size: ..=4, .. } => {
            return Some(("(unsigned long)(unsigned)(".into(), ")".into()));
        }
        Class::Integer { size: 8, .. } | Class::Float { size: ..=8 } => return None,
        Class::Pointer | Class::Void => return None,
        Class::Integer { size, .. } | Class::Float { size } | Class::Aggregate { size } => size,
    };
    let before = "({ __auto_type __hal_argument = ((void)0, ".into();
    if size > 16 {
        // clang passes any structure of two members as the address of a copy.
        let after =
            "); (struct { __typeof__(__hal_argument) value; char other; }){__hal_argument}; })";
        return Some((before, after.into()));
    }
    patch.prepend(SCRATCH.into());
    let second = if size > 8 { ", __hal_scratch[1]" } else { "" };
    let after = format!(
        "); __hal_scratch[0] = __hal_scratch[1] = 0; \
         __builtin_memcpy(__hal_scratch, &__hal_argument, sizeof __hal_argument); \
         __hal_scratch[0]; }}){second}"
    );
    Some((before, after))
}

/// Statements that declare `name`, and read it from the `va_list` called `list`. The class must
/// be scalar.
pub fn read(class: Class, name: &str) -> String {
    let slot = "__builtin_va_arg(list, long)";
    let slots = match class {
        Class::Integer { size: 16, .. } | Class::Float { size: 16 } => format!("{slot}, {slot}"),
        _ => slot.into(),
    };
    let variable = class.declare(name);
    format!("{variable}; __builtin_memcpy(&{name}, (long[]){{{slots}}}, sizeof {name}); ")
}
