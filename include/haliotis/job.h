/* What a job is given and what it gives back: the formats that the runner and the guest libc share.
 * Integers are little-endian. Offsets count bytes from the start of the region that holds them, and
 * are multiples of 8. The header includes nothing, so that every compiler of the pipeline takes it.
 */
#ifndef HALIOTIS_JOB_H
#define HALIOTIS_JOB_H

typedef unsigned int hal_u32;
#ifdef HAL_OPENCL
typedef unsigned long hal_u64;
#else
typedef unsigned long long hal_u64;
#endif

/* The guest's stack grows down from this address. Read-only data, data and the heap lie above. */
#define HAL_STACK_TOP 0x40000000u

/* The fixed rate that turns fuel into seconds, for `--fuel` and for the guest's clocks. */
#define HAL_FUEL_PER_SECOND 4000000000ull

/* The start of a job's input region. It is followed by the strings (arguments, then environment,
 * each ending in NUL, padded to 8 bytes), the job's own files, their names and data, and last the
 * standard input, which runs to the end of the region. */
struct hal_job_header {
    hal_u64 number;
    hal_u64 seed;
    hal_u32 argument_count;
    hal_u32 environment_count;
    hal_u32 strings_size;
    hal_u32 file_count;
    hal_u64 stdin_offset;
};

/* A file or an empty folder that the job can read. Names are normalised: no `.`, `..` or doubled
 * slash, and relative to the working directory unless they start with a slash. The folders above a
 * name exist without an entry. A table of files is sorted by name, bytewise. The shared region is
 * a hal_u64 count followed by such a table; a job's own file hides a shared one of that name. */
struct hal_file {
    hal_u64 name_offset;
    hal_u64 data_offset;
    hal_u64 data_size;
    hal_u32 name_size;
    hal_u32 mode; /* As st_mode. */
};

/* Output is a log of 64-bit entries. Each holds up to seven bytes for one stream, first byte
 * lowest, with their count in bits 56 to 58 and the stream in the bits above. */
#define HAL_ENTRY_BYTES 7
#define HAL_ENTRY_COUNT_SHIFT 56
#define HAL_ENTRY_STREAM_SHIFT 59

enum hal_stream {
    HAL_STREAM_STDOUT = 1,
    HAL_STREAM_STDERR = 2,
    /* The journal of changes to files. */
    HAL_STREAM_FILES = 3,
    /* The names of calls that cannot work and were reached, each ending in NUL. */
    HAL_STREAM_UNSUPPORTED = 4,
    /* A `struct hal_memory_error`, its kind and its object's name. Both texts end in NUL. */
    HAL_STREAM_MEMORY_ERROR = 5,
    /* An entry for each counter that is not 0: its index, and its value in the bits above. */
    HAL_STREAM_COVERAGE = 6,
};

/* The counters of edges come first, and then those of lines. */
#define HAL_COUNTER_INDEX_BITS 24
#define HAL_FIRST_LINE_COUNTER 0x800000

enum hal_access_kind { HAL_ACCESS_READ = 1, HAL_ACCESS_WRITE = 2 };

/* What is not known is 0. The last two are the job's fuel at those times. */
struct hal_memory_error {
    hal_u64 address;
    hal_u64 size;
    hal_u64 access;
    hal_u64 object_start;
    hal_u64 object_size;
    hal_u64 allocated_at;
    hal_u64 freed_at;
};

enum hal_outcome {
    HAL_OUTCOME_EXIT = 1,
    HAL_OUTCOME_ABORT = 2,
    HAL_OUTCOME_TRAP = 3,
    HAL_OUTCOME_DIVIDE_BY_ZERO = 4,
    HAL_OUTCOME_SEGFAULT = 5,
    HAL_OUTCOME_STACK_OVERFLOW = 6,
    HAL_OUTCOME_OUT_OF_FUEL = 7,
    HAL_OUTCOME_OUTPUT_LIMIT = 8,
    /* The job raised a signal whose action is to end it. The status is the signal's number. */
    HAL_OUTCOME_SIGNAL = 9,
    HAL_OUTCOME_MEMORY_ERROR = 10,
};

#endif
