/* Takes a different path for each letter of its input. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static jmp_buf restart;

static void leave(int letter) {
    if (letter == 'j')
        longjmp(restart, 1);
    if (letter == 'q')
        exit(0);
    if (letter == 'x')
        abort();
    puts("stayed");
}

int never_called(int value) {
    return value * 2;
}

int main(void) {
    static int letter, sum;
    if (setjmp(restart))
        puts("jumped");
    while ((letter = getchar()) != EOF) {
        if (letter == 'c')
            continue;
        if (letter == 'b')
            break;
        if (letter == 'l') {
            for (int step = 0; step < 300; step++)
                sum += step;
        } else if (letter == 'z') {
            sum = 0;
        } else {
            leave(letter);
            sum++;
        }
    }
    printf("%d\n", sum);
    return 0;
}
