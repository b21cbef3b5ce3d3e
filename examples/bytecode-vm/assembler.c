/* Turns text into instructions. A label may be used before it is defined. */
#include "vm.h"

#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n,"

#define FORM(name, operands) {#name, operands},
static const struct form {
    const char *name, *operands;
} forms[] = {INSTRUCTIONS(FORM)};

static struct label {
    char *name;
    int address; /* Negative until it is defined. */
} *labels;
static int label_count;

static struct program program;

static int label_number(const char *name) {
    for (int number = 0; number < label_count; number++)
        if (strcmp(labels[number].name, name) == 0)
            return number;
    labels = resized(labels, (label_count + 1) * sizeof *labels);
    labels[label_count] = (struct label){strcpy(resized(NULL, strlen(name) + 1), name), -1};
    return label_count++;
}

static void define_label(const char *name, int line) {
    int number = label_number(name);
    if (labels[number].address >= 0)
        fail(line, "the label %s is defined twice", name);
    labels[number].address = program.length;
}

static union cell read_operand(char kind, const char *instruction, int line) {
    const char *word = strtok(NULL, SPACE);
    union cell cell = {.bits = 0};
    if (!word)
        fail(line, "%s lacks an operand", instruction);
    if (kind == 'L')
        cell.i32 = label_number(word);
    else if (!parse_cell(word,
                         kind == 'F'   ? F32
                         : kind == 'D' ? F64
                                       : I32,
                         &cell) ||
             ((kind == 'N' || kind == 'H') && cell.i32 < 0) ||
             (kind == 'H' && cell.i32 >= SHARED_HEAPS))
        fail(line, "%s cannot take %s", instruction, word);
    return cell;
}

static void add_instruction(const char *name, int line) {
    struct instruction instruction = {.line = line};
    while (strcmp(forms[instruction.opcode].name, name) != 0)
        if (++instruction.opcode == sizeof forms / sizeof *forms)
            fail(line, "%s is not an instruction", name);
    const char *kinds = forms[instruction.opcode].operands;
    for (int index = 0; kinds[index]; index++)
        instruction.operands[index] = read_operand(kinds[index], name, line);
    program.code = resized(program.code, (program.length + 1) * sizeof instruction);
    program.code[program.length++] = instruction;
}

static void read_line(char *text, int line) {
    text[strcspn(text, ";")] = '\0';
    char *word = strtok(text, SPACE);
    for (; word && word[strlen(word) - 1] == ':'; word = strtok(NULL, SPACE)) {
        word[strlen(word) - 1] = '\0';
        define_label(word, line);
    }
    if (!word)
        return;
    if (strcmp(word, ".output") != 0)
        add_instruction(word, line);
    else if (!(word = strtok(NULL, SPACE)) || !parse_type(word, &program.output_type))
        fail(line, ".output takes i32, f32 or f64");
    if ((word = strtok(NULL, SPACE)))
        fail(line, "%s is one word too many", word);
}

struct program assemble(FILE *source) {
    char *text = NULL;
    size_t capacity = 0;
    int line = 0;
    while (getline(&text, &capacity, source) >= 0)
        read_line(text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0), ++line);
    if (ferror(source))
        fail(0, "cannot read the program");
    free(text);
    add_instruction("HALT", line);
    for (struct instruction *each = program.code; each < program.code + program.length; each++) {
        if (forms[each->opcode].operands[0] != 'L')
            continue;
        const struct label *label = &labels[each->operands[0].i32];
        if (label->address < 0)
            fail(each->line, "the label %s is not defined", label->name);
        each->operands[0].i32 = label->address;
    }
    return program;
}
