//! The pure operations of the IR. Each has a macro of the same name in
//! `runtime-cu/shared/operations.h`.

use super::Type;
use wasmparser::Operator;

macro_rules! operations {
    (
        from_module { $($operands:tt -> $result:ident: $($name:ident)*;)* }
        own { $($own_operands:tt -> $own_result:ident: $($own_name:ident)*;)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Operation {
            $($($name,)*)*
            $($($own_name,)*)*
        }

        impl Operation {
            pub(crate) const ALL: &[Self] = &[$($(Self::$name,)*)* $($(Self::$own_name,)*)*];

            /// The operation that a module's instruction stands for.
            pub(crate) fn of(operator: &Operator) -> Option<Self> {
                match operator {
                    $($(Operator::$name => Some(Self::$name),)*)*
                    _ => None,
                }
            }

            pub(crate) fn operands(self) -> &'static [Type] {
                use Type::{F32, F64, I32, I64};
                match self {
                    $($(Self::$name)|* => &$operands,)*
                    $($(Self::$own_name)|* => &$own_operands,)*
                }
            }

            pub(crate) fn result(self) -> Type {
                match self {
                    $($(Self::$name)|* => Type::$result,)*
                    $($(Self::$own_name)|* => Type::$own_result,)*
                }
            }
        }
    };
}

operations! {
    from_module {
        [I32] -> I32: I32Eqz I32Clz I32Ctz I32Popcnt I32Extend8S I32Extend16S;
        [I64] -> I32: I64Eqz I32WrapI64;
        [F32] -> I32: I32TruncSatF32S I32TruncSatF32U I32ReinterpretF32;
        [F64] -> I32: I32TruncSatF64S I32TruncSatF64U;
        [I32, I32] -> I32: I32Eq I32Ne I32LtS I32LtU I32GtS I32GtU I32LeS I32LeU I32GeS I32GeU
            I32Add I32Sub I32Mul I32DivS I32DivU I32RemS I32RemU
            I32And I32Or I32Xor I32Shl I32ShrS I32ShrU I32Rotl I32Rotr;
        [I64, I64] -> I32: I64Eq I64Ne I64LtS I64LtU I64GtS I64GtU I64LeS I64LeU I64GeS I64GeU;
        [F32, F32] -> I32: F32Eq F32Ne F32Lt F32Gt F32Le F32Ge;
        [F64, F64] -> I32: F64Eq F64Ne F64Lt F64Gt F64Le F64Ge;

        [I32] -> I64: I64ExtendI32S I64ExtendI32U;
        [I64] -> I64: I64Clz I64Ctz I64Popcnt I64Extend8S I64Extend16S I64Extend32S;
        [F32] -> I64: I64TruncSatF32S I64TruncSatF32U;
        [F64] -> I64: I64TruncSatF64S I64TruncSatF64U I64ReinterpretF64;
        [I64, I64] -> I64: I64Add I64Sub I64Mul I64DivS I64DivU I64RemS I64RemU
            I64And I64Or I64Xor I64Shl I64ShrS I64ShrU I64Rotl I64Rotr;

        [I32] -> F32: F32ConvertI32S F32ConvertI32U F32ReinterpretI32;
        [I64] -> F32: F32ConvertI64S F32ConvertI64U;
        [F32] -> F32: F32Abs F32Neg F32Ceil F32Floor F32Trunc F32Nearest F32Sqrt;
        [F64] -> F32: F32DemoteF64;
        [F32, F32] -> F32: F32Add F32Sub F32Mul F32Div F32Min F32Max F32Copysign;

        [I32] -> F64: F64ConvertI32S F64ConvertI32U;
        [I64] -> F64: F64ConvertI64S F64ConvertI64U F64ReinterpretI64;
        [F32] -> F64: F64PromoteF32;
        [F64] -> F64: F64Abs F64Neg F64Ceil F64Floor F64Trunc F64Nearest F64Sqrt;
        [F64, F64] -> F64: F64Add F64Sub F64Mul F64Div F64Min F64Max F64Copysign;
    }
    own {
        [I32, I32, I32] -> I32: I32Select;
        [I64, I64, I32] -> I64: I64Select;
        [F32, F32, I32] -> F32: F32Select;
        [F64, F64, I32] -> F64: F64Select;
        [F32, F32, F32] -> F32: F32Fma;
        [F64, F64, F64] -> F64: F64Fma;
        // Rust's conversions, which clamp a value that is out of range. C's do as x86-64 does.
        [F64] -> I32: I32ClampF64S I32ClampF64U;
        [F64] -> I64: I64ClampF64S I64ClampF64U;
        // These return their operand, and tell the device that its bits or sign are about to matter.
        [F32] -> F32: F32Observed;
        [F64] -> F64: F64Observed;
        // Returns its operand, and hides that from the compiler. Only a GPU's plain calls have it.
        [I32] -> I32: I32Opaque;
        // Whether the job has used up the fuel of its time slice.
        [] -> I32: FuelSpent;
    }
}

impl Operation {
    pub(crate) fn select(operands: Type) -> Self {
        match operands {
            Type::I32 => Self::I32Select,
            Type::I64 => Self::I64Select,
            Type::F32 => Self::F32Select,
            Type::F64 => Self::F64Select,
        }
    }

    /// The operation that this one undoes exactly.
    pub(crate) fn undoes(self) -> Option<Self> {
        match self {
            Self::I32ReinterpretF32 => Some(Self::F32ReinterpretI32),
            Self::I64ReinterpretF64 => Some(Self::F64ReinterpretI64),
            Self::I32WrapI64 => Some(Self::I64ExtendI32U),
            _ => None,
        }
    }
}
