/* A stack machine and its assembler. README.md describes both. */
#ifndef VM_H
#define VM_H

#include <stdint.h>
#include <stdio.h>

/* The types of a cell. No instruction checks them: each reads its operands as the type it wants. */
enum type { I32, F32, F64 };

union cell {
    int32_t i32;
    float f32;
    double f64;
    uint64_t bits;
};

/* Each instruction with its operands: an Integer, a Float, a Double, a Label, the number of a Heap,
 * or a count or index (N). */
// clang-format off
#define INSTRUCTIONS(X)                                                                            \
    X(IADD, "") X(ISUB, "") X(IMUL, "") X(IDIV, "") X(ILT, "") X(IEQ, "")                          \
    X(LSHIFT, "") X(RSHIFT, "") X(BR, "L") X(BRT, "L") X(BRF, "L") X(ICONST, "I") X(ICONST1, "")   \
    X(LOAD, "N") X(STORE, "N") X(GLOAD, "N") X(GSTORE, "N")                                        \
    X(GLOAD_INDEXED, "N") X(GSTORE_INDEXED, "N") X(DUP, "") X(POP, "") X(PRINT, "")                \
    X(CALL, "LN") X(RET, "") X(HALT, "") X(THREAD_ID, "")                                          \
    X(PARALLEL_GLOAD_INDEXED, "H") X(PARALLEL_GSTORE_INDEXED, "")                                  \
    X(FCONST, "F") X(FADD, "") X(FSUB, "") X(FMUL, "") X(FDIV, "") X(FLT, "") X(FEQ, "")           \
    X(DCONST, "D") X(DADD, "") X(DSUB, "") X(DMUL, "") X(DDIV, "") X(DLT, "") X(DEQ, "")           \
    X(FPRINT, "") X(DPRINT, "")                                                                    \
    X(I2F, "") X(I2D, "") X(F2I, "") X(F2D, "") X(D2I, "") X(D2F, "")
// clang-format on

#define OPCODE(name, operands) name,
enum opcode { INSTRUCTIONS(OPCODE) };

#define SHARED_HEAPS 2

/* Some editors start a text file with this. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct instruction {
    enum opcode opcode;
    int line;
    union cell operands[2];
};

/* The code ends in a HALT. */
struct program {
    struct instruction *code;
    int length;
    enum type output_type;
};

/* assembler.c */
struct program assemble(FILE *source);

/* machine.c. A heap that was not given is NULL. */
void run(const struct program *program, FILE *heaps[SHARED_HEAPS], int32_t thread);

/* cells.c. The first two return 0 if the text is not what they read. */
int parse_type(const char *text, enum type *type);
int parse_cell(const char *text, enum type type, union cell *cell);
void print_cell(union cell cell, enum type type);

/* main.c. These end the program with status 1 on failure. A line of 0 is not shown. */
_Noreturn void fail(int line, const char *format, ...);
void *resized(void *block, size_t size);

#endif
