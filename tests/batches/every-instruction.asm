; Each instruction of examples/bytecode-vm. What a line prints or stores follows its arrow.
.output f32
    ICONST 2147483647
    ICONST1
    IADD
    DUP
    PRINT               ; -> -2147483648
    ICONST -1
    IDIV
    ICONST 28
    RSHIFT
    ICONST 3
    IMUL
    ICONST 33
    LSHIFT
    PRINT               ; -> -48
    ICONST 5
    GSTORE 10
    ICONST 2
    ICONST 7
    GSTORE_INDEXED 9
    GLOAD 11
    ICONST -1
    GLOAD_INDEXED 11
    CALL difference 2
    DUP
    PRINT               ; -> 2
    ICONST 2
    IEQ
    BRT floats
    HALT
difference:
    ISUB
    ICONST 9
    LOAD 0
    STORE 1
    ICONST 0
    POP
    RET
floats:
    ICONST 1
    I2F
    FCONST 3
    FDIV
    FCONST 0.1
    FMUL
    FCONST 1
    FADD
    FCONST 0.5
    FSUB
    DUP
    FPRINT              ; -> 0.533333302
    F2D
    ICONST 3
    I2D
    DDIV
    DCONST 0.1
    DMUL
    DCONST 1
    DADD
    DCONST 0.5
    DSUB
    DPRINT              ; -> 0.51777777671813974
    FCONST 1e-45
    FCONST 0
    FEQ
    FCONST -1
    FCONST 1
    FLT
    ILT
    DCONST -0
    DCONST 0
    DEQ
    IADD
    DCONST 2
    DCONST 2
    DLT
    BRF last
    HALT
last:
    PRINT               ; -> 2
    FCONST 7.9
    F2I
    FCONST 1
    PARALLEL_GSTORE_INDEXED
    DCONST 3.5
    D2I
    DCONST 0.1
    D2F
    PARALLEL_GSTORE_INDEXED     ; -> 3 0.100000001
    ICONST 7
    FCONST 2.5
    BR store
    HALT
store:
    PARALLEL_GSTORE_INDEXED     ; -> 7 2.5
