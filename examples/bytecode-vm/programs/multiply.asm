; Multiplies two vectors of doubles. Thread N does cell N - 1.
.output f64
    THREAD_ID
    ICONST1
    ISUB                        ; the index, which stays as cell 0
    DUP
    PARALLEL_GLOAD_INDEXED 0
    LOAD 0
    PARALLEL_GLOAD_INDEXED 1
    DMUL
    PARALLEL_GSTORE_INDEXED
    HALT
