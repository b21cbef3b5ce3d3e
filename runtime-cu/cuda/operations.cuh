/* The operations that `shared/operations.h` leaves to each compiler, as CUDA spells them. */
#ifndef HALIOTIS_CUDA_OPERATIONS_CUH
#define HALIOTIS_CUDA_OPERATIONS_CUH

#define HAL_MATH(name, single) name##single
#define I32ReinterpretF32 __float_as_uint
#define I64ReinterpretF64(a) ((hal_u64)__double_as_longlong(a))
#define F32ReinterpretI32 __uint_as_float
#define F64ReinterpretI64(a) __longlong_as_double((hal_i64)(a))
#define I32Clz(a) ((hal_u32)__clz(a))
#define I32Ctz(a) I32Clz(__brev(a))
#define I32Popcnt(a) ((hal_u32)__popc(a))
#define I64Clz(a) ((hal_u64)__clzll(a))
#define I64Ctz(a) I64Clz(__brevll(a))
#define I64Popcnt(a) ((hal_u64)__popcll(a))

#endif
