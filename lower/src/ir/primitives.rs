//! The primitives: the pieces of trusted code that a statement can run.
//!
//! This table is the one list of them in Rust. The translator finds a guest's imports in it, the
//! verifier their types, and the emitters their names: each is a macro `hal_<name>` in `runtime-cu`.

use super::Type::{self, I32, I64};

macro_rules! primitives {
    ($($group:ident {
        $($(#[$doc:meta])* $variant:ident = $name:ident($($parameter:ident),*) $(-> $result:ident)?;)*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Primitive {
            $($($(#[$doc])* $variant,)*)*
        }

        impl Primitive {
            $(
                #[allow(dead_code, reason = "only the tests go through every group")]
                const $group: &[Self] = &[$(Self::$variant),*];
            )*

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => stringify!($name),)*)*
                }
            }

            pub(crate) fn parameters(self) -> &'static [Type] {
                match self {
                    $($(Self::$variant => &[$($parameter),*],)*)*
                }
            }

            pub(crate) fn result(self) -> Option<Type> {
                match self {
                    $($(Self::$variant => [$($result)?].first().copied(),)*)*
                }
            }
        }
    };
}

primitives! {
    // A guest calls these by name. `include/haliotis/primitives.h` says what each does.
    IMPORTED {
        InputSize = input_size(I64) -> I64;
        InputWord = input_word(I64) -> I64;
        InputBits = input_bits(I64, I64) -> I64;
        SharedWord = shared_word(I64) -> I64;
        SharedAddress = shared_address() -> I64;
        Output = output(I64);
        Grow = grow(I64) -> I64;
        Fuel = fuel() -> I64;
        Unwind = unwind(I64, I32);
    }
    // Only the translator and the passes insert these.
    INTERNAL {
        /// Checks a group of accesses, given its address, span and alignment, and returns its base.
        CheckRange = check_range(I64, I32, I32) -> I64;
        GetStack = get_stack() -> I64;
        /// Sets the stack pointer, or ends the job if the stack would overflow.
        SetStack = set_stack(I64);
        /// Sets the stack pointer to a value that is known to be valid.
        RestoreStack = restore_stack(I64);
        /// Ends the job with `divide-by-zero` if its argument is true.
        GuardDivision = guard_division(I32);
        /// Turns a function pointer, of 32 or 64 bits, into what an indirect call takes, or traps.
        FindFunction = find_function(I64) -> I32;
        /// Returns the serial number of the setjmp record at a slot, and gives it one if it has none.
        ArmRecord = arm_record(I32) -> I64;
        /// Makes the setjmp record at a slot the newest live one.
        SelectRecord = select_record(I32);
        /// Drops the setjmp record at a slot, and all newer ones.
        UnlinkRecord = unlink_record(I32);
        /// The word of the snapshot's record at an index, or 0 if the job does not start from it.
        ResumePoint = resume_point(I32) -> I32;
        /// The same, for a job that is known to start from it.
        SnapshotWord = snapshot_word(I32) -> I64;
        /// Adds one to a counter of the profile. Only a CPU has this.
        Count = count(I32);
    }
}

impl Primitive {
    /// The primitive that a module imports under this name and signature.
    pub(crate) fn imported(name: &str, parameters: &[Type], result: Option<Type>) -> Option<Self> {
        Self::IMPORTED.iter().copied().find(|primitive| {
            (primitive.name(), primitive.parameters(), primitive.result())
                == (name, parameters, result)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::abi::tests::source;

    #[test]
    fn the_runtime_has_a_macro_for_every_primitive() {
        let cpu = ["cpu/unit.h", "cpu/memory.h", "shared/calls.h"];
        let calls = ["cuda/calls_unit.cuh", "gpu/accesses.h", "shared/calls.h"];
        for platform in [&cpu[..], &["gpu/unit.h", "gpu/accesses.h"], &calls] {
            let files = platform.iter().chain(&["shared/primitives.h"]);
            let text: String = files
                .map(|file| source(&format!("runtime-cu/{file}")))
                .collect();
            for &primitive in Primitive::IMPORTED.iter().chain(Primitive::INTERNAL) {
                if primitive == Primitive::Count && !platform[0].starts_with("cpu") {
                    continue;
                }
                let start = format!("#define hal_{}(", primitive.name());
                let (_, rest) = text.split_once(&start).expect(&start);
                let (parameters, _) = rest.split_once(')').unwrap();
                // A macro takes the result, the arguments and the site.
                let count = primitive.result().iter().len() + primitive.parameters().len() + 1;
                assert_eq!(parameters.split(',').count(), count, "{start}");
            }
        }
    }

    /// The WebAssembly type of a C declaration such as `hal_u64 size`, or none for `void`.
    fn wasm_type(declaration: &str) -> Option<&'static str> {
        declaration.split_whitespace().find_map(|word| match word {
            "hal_u64" => Some("i64"),
            "hal_u32" | "int" => Some("i32"),
            "double" => Some("f64"),
            "float" => Some("f32"),
            _ => None,
        })
    }

    #[test]
    fn the_translator_and_the_header_list_the_same_imports() {
        let header = source("include/haliotis/primitives.h");
        let mut declared = Vec::new();
        for line in header
            .lines()
            .filter_map(|line| line.strip_prefix("HAL_PRIMITIVE("))
        {
            let [name, result, parameters, _] = line.split(['(', ')']).collect::<Vec<_>>()[..]
            else {
                panic!("cannot read {line}");
            };
            let parameters: Vec<_> = parameters.split(',').filter_map(wasm_type).collect();
            let arguments: String = parameters
                .iter()
                .map(|ty| format!("({ty}.const 0)"))
                .collect();
            let module = format!(
                r#"(module
                    (import "haliotis" "{name}" (func $import (param {}) (result {})))
                    (func (export "_start") (call $import {arguments}) (return))
                    (global (export "__heap_base") i64 (i64.const 0x40000000)))"#,
                parameters.join(" "),
                wasm_type(result).unwrap_or_default(),
            );
            crate::lower(&wat::parse_str(module).unwrap(), Default::default()).expect(name);
            declared.push(name);
        }
        for primitive in Primitive::IMPORTED {
            assert!(declared.contains(&primitive.name()), "{primitive:?}");
        }
    }
}
