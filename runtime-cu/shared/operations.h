/* The pure operations of lowered code, with the same result on every device.
 *
 * Integers are held unsigned, so nothing here overflows. A division is guarded before it is used.
 * The including file supplies HAL_INLINE and the few operations that each compiler spells its own
 * way: bit counts, reinterpretation, and the operations that can make or change a NaN. */
#ifndef HALIOTIS_OPERATIONS_H
#define HALIOTIS_OPERATIONS_H

#define HAL_TEST(a, relation, b) ((hal_u32)((a)relation(b)))
#define HAL_SIGNED32(a, relation, b) HAL_TEST((hal_i32)(a), relation, (hal_i32)(b))
#define HAL_SIGNED64(a, relation, b) HAL_TEST((hal_i64)(a), relation, (hal_i64)(b))
#define HAL_SELECT(a, b, condition) ((condition) ? (a) : (b))

#define I32Eqz(a) HAL_TEST(a, ==, 0)
#define I32Eq(a, b) HAL_TEST(a, ==, b)
#define I32Ne(a, b) HAL_TEST(a, !=, b)
#define I32LtU(a, b) HAL_TEST(a, <, b)
#define I32LtS(a, b) HAL_SIGNED32(a, <, b)
#define I32GtU(a, b) HAL_TEST(a, >, b)
#define I32GtS(a, b) HAL_SIGNED32(a, >, b)
#define I32LeU(a, b) HAL_TEST(a, <=, b)
#define I32LeS(a, b) HAL_SIGNED32(a, <=, b)
#define I32GeU(a, b) HAL_TEST(a, >=, b)
#define I32GeS(a, b) HAL_SIGNED32(a, >=, b)
#define I32Add(a, b) ((a) + (b))
#define I32Sub(a, b) ((a) - (b))
#define I32Mul(a, b) ((a) * (b))
#define I32DivU(a, b) ((a) / (b))
#define I32RemU(a, b) ((a) % (b))
#define I32And(a, b) ((a) & (b))
#define I32Or(a, b) ((a) | (b))
#define I32Xor(a, b) ((a) ^ (b))
#define I32DivS(a, b) ((hal_u32)((hal_i32)(a) / (hal_i32)(b)))
#define I32RemS(a, b) ((hal_u32)((hal_i32)(a) % (hal_i32)(b)))
#define I32Shl(a, b) ((a) << ((b) & 31))
#define I32ShrU(a, b) ((a) >> ((b) & 31))
#define I32ShrS(a, b) ((hal_u32)((hal_i32)(a) >> ((b) & 31)))
#define I32Rotr(a, b) I32Rotl(a, -(b))
#define I32Extend8S(a) ((hal_u32)(signed char)(a))
#define I32Extend16S(a) ((hal_u32)(short)(a))
#define I32Select HAL_SELECT
HAL_INLINE hal_u32 I32Rotl(hal_u32 a, hal_u32 b) {
    return I32Shl(a, b) | I32ShrU(a, -b);
}

#define I64Eqz(a) HAL_TEST(a, ==, 0)
#define I64Eq(a, b) HAL_TEST(a, ==, b)
#define I64Ne(a, b) HAL_TEST(a, !=, b)
#define I64LtU(a, b) HAL_TEST(a, <, b)
#define I64LtS(a, b) HAL_SIGNED64(a, <, b)
#define I64GtU(a, b) HAL_TEST(a, >, b)
#define I64GtS(a, b) HAL_SIGNED64(a, >, b)
#define I64LeU(a, b) HAL_TEST(a, <=, b)
#define I64LeS(a, b) HAL_SIGNED64(a, <=, b)
#define I64GeU(a, b) HAL_TEST(a, >=, b)
#define I64GeS(a, b) HAL_SIGNED64(a, >=, b)
#define I64Add(a, b) ((a) + (b))
#define I64Sub(a, b) ((a) - (b))
#define I64Mul(a, b) ((a) * (b))
#define I64DivU(a, b) ((a) / (b))
#define I64RemU(a, b) ((a) % (b))
#define I64And(a, b) ((a) & (b))
#define I64Or(a, b) ((a) | (b))
#define I64Xor(a, b) ((a) ^ (b))
#define I64DivS(a, b) ((hal_u64)((hal_i64)(a) / (hal_i64)(b)))
#define I64RemS(a, b) ((hal_u64)((hal_i64)(a) % (hal_i64)(b)))
#define I64Shl(a, b) ((a) << ((b) & 63))
#define I64ShrU(a, b) ((a) >> ((b) & 63))
#define I64ShrS(a, b) ((hal_u64)((hal_i64)(a) >> ((b) & 63)))
#define I64Rotr(a, b) I64Rotl(a, -(b))
#define I64Extend8S(a) ((hal_u64)(signed char)(a))
#define I64Extend16S(a) ((hal_u64)(short)(a))
#define I64Select HAL_SELECT
HAL_INLINE hal_u64 I64Rotl(hal_u64 a, hal_u64 b) {
    return I64Shl(a, b) | I64ShrU(a, -b);
}

#define I32WrapI64(a) ((hal_u32)(a))
#define I64ExtendI32U(a) ((hal_u64)(a))
#define I64ExtendI32S(a) ((hal_u64)(hal_i32)(a))
#define I64Extend32S I64ExtendI32S

#define F32Eq(a, b) HAL_TEST(a, ==, b)
#define F32Ne(a, b) HAL_TEST(a, !=, b)
#define F32Lt(a, b) HAL_TEST(a, <, b)
#define F32Gt(a, b) HAL_TEST(a, >, b)
#define F32Le(a, b) HAL_TEST(a, <=, b)
#define F32Ge(a, b) HAL_TEST(a, >=, b)
#define F32ConvertI32S(a) ((float)(hal_i32)(a))
#define F32ConvertI32U(a) ((float)(a))
#define F32ConvertI64S(a) ((float)(hal_i64)(a))
#define F32ConvertI64U(a) ((float)(a))
#define F32Select HAL_SELECT

#define F64Eq(a, b) HAL_TEST(a, ==, b)
#define F64Ne(a, b) HAL_TEST(a, !=, b)
#define F64Lt(a, b) HAL_TEST(a, <, b)
#define F64Gt(a, b) HAL_TEST(a, >, b)
#define F64Le(a, b) HAL_TEST(a, <=, b)
#define F64Ge(a, b) HAL_TEST(a, >=, b)
#define F64ConvertI32S(a) ((double)(hal_i32)(a))
#define F64ConvertI32U(a) ((double)(a))
#define F64ConvertI64S(a) ((double)(hal_i64)(a))
#define F64ConvertI64U(a) ((double)(a))
#define F64Select HAL_SELECT

/* Unlike fmin, the minimum of a NaN is a NaN, and -0 is less than 0. */
HAL_INLINE double F64Min(double a, double b) {
    if (a == b)
        return F64ReinterpretI64(I64ReinterpretF64(a) | I64ReinterpretF64(b));
    return a < b ? a : b < a ? b : F64Add(a, b);
}
#define F64Max(a, b) F64Neg(F64Min(F64Neg(a), F64Neg(b)))
#define F32Min(a, b) F32DemoteF64(F64Min(F64PromoteF32(a), F64PromoteF32(b)))
#define F32Max(a, b) F32DemoteF64(F64Max(F64PromoteF32(a), F64PromoteF32(b)))

/* C leaves a conversion out of range undefined. These give what gcc's code gives on x86-64. */
HAL_INLINE hal_u32 I32TruncSatF64S(double a) {
    return HAL_MATH(fabs, )(a) < 0x1p31 ? (hal_u32)(hal_i32)a : 1u << 31;
}
HAL_INLINE hal_u32 I32TruncSatF32S(float a) {
    return HAL_MATH(fabs, f)(a) < 0x1p31f ? (hal_u32)(hal_i32)a : 1u << 31;
}
HAL_INLINE hal_u64 I64TruncSatF64S(double a) {
    return HAL_MATH(fabs, )(a) < 0x1p63 ? (hal_u64)(hal_i64)a : 1ul << 63;
}
HAL_INLINE hal_u64 I64TruncSatF64U(double a) {
    return a >= 0x1p63 ? I64TruncSatF64S(a - 0x1p63) ^ 1ul << 63 : I64TruncSatF64S(a);
}
#define I32TruncSatF64U(a) ((hal_u32)I64TruncSatF64S(a))
#define I32TruncSatF32U I32TruncSatF64U
#define I64TruncSatF32S I64TruncSatF64S
#define I64TruncSatF32U I64TruncSatF64U

/* Rust's conversions stop at the ends of the range, and make 0 of a NaN. */
#define HAL_CLAMPING(name, result, type, least, most, beyond)                                      \
    HAL_INLINE result name(double a) {                                                             \
        return a != a ? 0 : a <= (least) ? (least) : a >= (beyond) ? (most) : (type)a;             \
    }
HAL_CLAMPING(I32ClampF64S, hal_u32, hal_i32, -0x7fffffff - 1, 0x7fffffff, 0x1p31)
HAL_CLAMPING(I32ClampF64U, hal_u32, hal_u32, 0u, ~0u, 0x1p32)
HAL_CLAMPING(I64ClampF64S, hal_u64, hal_i64, -0x7fffffffffffffffl - 1, 0x7fffffffffffffffl, 0x1p63)
HAL_CLAMPING(I64ClampF64U, hal_u64, hal_u64, 0ul, ~0ul, 0x1p64)

#endif
