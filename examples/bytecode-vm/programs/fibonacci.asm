; Thread N prints the Fibonacci number of N modulo 16, found by recursion.
    THREAD_ID
    DUP
    ICONST 4
    RSHIFT
    ICONST 4
    LSHIFT
    ISUB
    CALL fibonacci 1
    PRINT
    HALT

fibonacci:
    LOAD 0
    ICONST 2
    ILT
    BRF larger
    RET                         ; the argument is on top
larger:
    LOAD 0
    ICONST1
    ISUB
    CALL fibonacci 1
    LOAD 0
    ICONST 2
    ISUB
    CALL fibonacci 1
    IADD
    RET
