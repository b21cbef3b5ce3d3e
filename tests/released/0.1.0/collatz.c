/* Counts the steps of the Collatz sequence from the number in its argument or its input, and
 * writes them to standard output and to a file. It fails for 4, and crashes for 9. */
#include <fcntl.h>
#include <unistd.h>

static int *volatile nowhere;

__attribute__((noinline)) static unsigned count_steps(unsigned long number, int crashes) {
    if (number <= 1)
        return crashes ? *nowhere : 0;
    volatile unsigned rest = count_steps(number % 2 ? 3 * number + 1 : number / 2, crashes);
    return rest + 1;
}

int main(int argc, char **argv) {
    char text[32] = "";
    if (argc < 2 && read(0, text, sizeof text - 1) < 0)
        return 1;
    unsigned long number = 0;
    for (const char *digit = argc < 2 ? text : argv[1]; *digit >= '0' && *digit <= '9'; digit++)
        number = 10 * number + (*digit - '0');
    if (number == 4)
        return write(2, "not four\n", 9) == 9 ? 3 : 1;

    unsigned steps = count_steps(number, number == 9);
    char *end = text + sizeof text, *start = end;
    *--start = '\n';
    do
        *--start = '0' + steps % 10;
    while (steps /= 10);
    int file = open("steps.txt", O_WRONLY | O_CREAT, 0644);
    return write(1, start, end - start) < 0 || write(file, start, end - start) < 0;
}
