/* Runs the instructions. One stack holds the operands, and below them each call's arguments. */
#include "vm.h"

#include <string.h>

#define STACK_CELLS 1024
#define GLOBAL_CELLS 256
#define CALL_DEPTH 256

struct call {
    const struct instruction *return_to;
    int base;
};

struct output {
    int32_t index;
    union cell value;
};

static union cell stack[STACK_CELLS], globals[GLOBAL_CELLS];
/* The cells in use, and the first that belongs to the current call. */
static int height, base;
static int line;

/* The cells of the output heap that this thread has stored, in order. */
static struct output *outputs;
static int output_count;

static inline void push(union cell cell) {
    if (height == STACK_CELLS)
        fail(line, "the stack is full");
    stack[height++] = cell;
}

static inline union cell pop(void) {
    if (height == base)
        fail(line, "the stack is empty");
    return stack[--height];
}

static union cell *local(int32_t index) {
    if (index >= height - base)
        fail(line, "this call has no cell %d", index);
    return &stack[base + index];
}

static union cell *global(int64_t index) {
    if (index < 0 || index >= GLOBAL_CELLS)
        fail(line, "there is no global %ld", (long)index);
    return &globals[index];
}

static union cell load_shared(FILE *heaps[], int32_t heap, int32_t index) {
    union cell cell;
    if (!heaps[heap] || fseek(heaps[heap], index * (long)sizeof cell, SEEK_SET) != 0 ||
        fread(&cell, sizeof cell, 1, heaps[heap]) != 1)
        fail(line, "heap %d has no cell %d", heap, index);
    return cell;
}

static void store_output(int32_t index, union cell value) {
    if (index < 0)
        fail(line, "the output heap has no cell %d", index);
    int place = output_count;
    while (place > 0 && outputs[place - 1].index >= index)
        place--;
    if (place == output_count || outputs[place].index != index) {
        outputs = resized(outputs, (output_count + 1) * sizeof *outputs);
        memmove(outputs + place + 1, outputs + place, (output_count++ - place) * sizeof *outputs);
    }
    outputs[place] = (struct output){index, value};
}

static int32_t quotient(int32_t dividend, int32_t divisor) {
    if (divisor == 0)
        fail(line, "division by zero");
    return (int32_t)((int64_t)dividend / divisor);
}

static int32_t truncated(double value) {
    if (!(value > INT32_MIN - 1.0 && value < INT32_MAX + 1.0))
        fail(line, "%g does not fit an integer", value);
    return (int32_t)value;
}

/* The bytes that a value does not fill are zero. */
#define PUSH(type, value)                                                                          \
    do {                                                                                           \
        union cell result = {.bits = 0};                                                           \
        result.type = (value);                                                                     \
        push(result);                                                                              \
    } while (0)

#define UNARY(opcode, type, value)                                                                 \
    case opcode:                                                                                   \
        a = pop();                                                                                 \
        PUSH(type, value);                                                                         \
        break

#define BINARY(opcode, type, value)                                                                \
    case opcode:                                                                                   \
        b = pop();                                                                                 \
        a = pop();                                                                                 \
        PUSH(type, value);                                                                         \
        break

#define FLOATS(prefix, type)                                                                       \
    BINARY(prefix##ADD, type, a.type + b.type);                                                    \
    BINARY(prefix##SUB, type, a.type - b.type);                                                    \
    BINARY(prefix##MUL, type, (a.type) * (b.type));                                                \
    BINARY(prefix##DIV, type, a.type / b.type);                                                    \
    BINARY(prefix##LT, i32, a.type < b.type);                                                      \
    BINARY(prefix##EQ, i32, a.type == b.type)

void run(const struct program *program, FILE *heaps[SHARED_HEAPS], int32_t thread) {
    struct call calls[CALL_DEPTH];
    int depth = 0;
    for (const struct instruction *next = program->code;;) {
        const struct instruction *now = next++;
        const int32_t operand = now->operands[0].i32;
        union cell a, b;
        line = now->line;
        switch (now->opcode) {
            BINARY(IADD, i32, (uint32_t)a.i32 + b.i32);
            BINARY(ISUB, i32, (uint32_t)a.i32 - b.i32);
            BINARY(IMUL, i32, (uint32_t)a.i32 * b.i32);
            BINARY(IDIV, i32, quotient(a.i32, b.i32));
            BINARY(ILT, i32, a.i32 < b.i32);
            BINARY(IEQ, i32, a.i32 == b.i32);
            BINARY(LSHIFT, i32, (uint32_t)a.i32 << (b.i32 & 31));
            BINARY(RSHIFT, i32, a.i32 >> (b.i32 & 31));
            FLOATS(F, f32);
            FLOATS(D, f64);
            UNARY(I2F, f32, a.i32);
            UNARY(I2D, f64, a.i32);
            UNARY(F2I, i32, truncated(a.f32));
            UNARY(F2D, f64, a.f32);
            UNARY(D2I, i32, truncated(a.f64));
            UNARY(D2F, f32, a.f64);
            UNARY(GLOAD_INDEXED, bits, global((int64_t)operand + a.i32)->bits);
            UNARY(PARALLEL_GLOAD_INDEXED, bits, load_shared(heaps, operand, a.i32).bits);
        case BR:
            next = program->code + operand;
            break;
        case BRT:
        case BRF:
            if ((pop().i32 != 0) == (now->opcode == BRT))
                next = program->code + operand;
            break;
        case ICONST:
        case FCONST:
        case DCONST:
            push(now->operands[0]);
            break;
        case ICONST1:
            PUSH(i32, 1);
            break;
        case THREAD_ID:
            PUSH(i32, thread);
            break;
        case LOAD:
            push(*local(operand));
            break;
        case STORE:
            a = pop();
            *local(operand) = a;
            break;
        case GLOAD:
            push(*global(operand));
            break;
        case GSTORE:
            a = pop();
            *global(operand) = a;
            break;
        case GSTORE_INDEXED:
            b = pop();
            a = pop();
            *global((int64_t)operand + a.i32) = b;
            break;
        case PARALLEL_GSTORE_INDEXED:
            b = pop();
            a = pop();
            store_output(a.i32, b);
            break;
        case DUP:
            a = pop();
            push(a);
            push(a);
            break;
        case POP:
            pop();
            break;
        case PRINT:
        case FPRINT:
        case DPRINT:
            print_cell(pop(), now->opcode == PRINT ? I32 : now->opcode == FPRINT ? F32 : F64);
            break;
        case CALL:
            if (now->operands[1].i32 > height - base)
                fail(line, "the stack holds too few arguments");
            if (depth == CALL_DEPTH)
                fail(line, "the calls are more than %d deep", CALL_DEPTH);
            calls[depth++] = (struct call){next, base};
            base = height - now->operands[1].i32;
            next = program->code + operand;
            break;
        case RET:
            if (depth == 0)
                fail(line, "there is no call to return from");
            a = pop();
            height = base;
            base = calls[--depth].base;
            next = calls[depth].return_to;
            push(a);
            break;
        case HALT:
            for (int place = 0; place < output_count; place++) {
                printf("%d ", outputs[place].index);
                print_cell(outputs[place].value, program->output_type);
            }
            return;
        }
    }
}
