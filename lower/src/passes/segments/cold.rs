//! Finds the functions that are not worth a GPU compiler's time, since jobs spend next to none in
//! them. On CUDA the interpreter runs them, within lockstep.

use crate::analysis::call_graph::callees;
use crate::ir::{BlockId, FunctionId, IdSet, Program};

/// The C library's functions that jobs call a few times at most, and that then do little: they open,
/// close and look up files, set things up, or report a failure.
const SELDOM_CALLED: &str = "
    fopen fdopen freopen fclose tmpfile tmpnam mkstemp mkstemps mkdtemp setvbuf popen system
    open openat creat close dup dup2 fcntl stat lstat fstat fstatat access realpath getcwd chdir
    unlink remove rename mkdir rmdir opendir closedir ftruncate isatty ioctl
    perror strerror __assert_fail abort raise signal sigaction setlocale tzset
    getopt getopt_long getopt_long_only argp_parse
    __stdio_close __hal_table_close __hal_sys_fcntl __hal_raise __hal_unsupported __hal_heap_refuse
    __hal_find_argument __hal_print_wide __hal_journal_introduce";

/// With a profile, a function is cold if no job of the training called it. Without one, only the C
/// library is known well enough.
pub(super) fn functions(program: &Program, order: &[FunctionId]) -> IdSet<FunctionId> {
    let is_marked = |id: FunctionId| {
        let function = &program.functions[id];
        let is_listed = || {
            SELDOM_CALLED
                .split_whitespace()
                .any(|name| name == function.name)
        };
        match function.blocks[BlockId::ENTRY].runs {
            Some(calls) => calls == 0,
            None => function.in_libc && is_listed(),
        }
    };
    // What only cold functions call is cold too.
    let mut cold = IdSet::with_capacity(program.functions.len());
    cold.extend(order.iter().copied());
    cold.remove(program.entry);
    let pointed_to = program.table.iter().flatten().copied();
    let mut pending: Vec<_> = pointed_to
        .chain(callees(&program.functions[program.entry]))
        .collect();
    while let Some(id) = pending.pop() {
        if cold.contains(id) && !is_marked(id) {
            cold.remove(id);
            pending.extend(callees(&program.functions[id]));
        }
    }
    cold
}
