//! Joins the lowered program and the runtime into one text, which an OpenCL driver compiles.

use haliotis_bundle::{Code, Engine, Target};

use super::sources::Sources;

/// The files of each engine, in the order in which a compiler that followed `#include` would see them.
const COMMON: &[&str] = &[
    "haliotis/job.h",
    "haliotis/context.h",
    "haliotis/interpreter.h",
    "program.h",
    "gpu/context.h",
    "opencl/platform.cl",
    "opencl/ptx.cl",
    "gpu/state.h",
    "shared/addresses.h",
    "gpu/reports.h",
    "gpu/series.h",
    "gpu/start.h",
    "gpu/jobs.h",
    "gpu/lanes.h",
];
const SEGMENTS: &[&str] = &[
    "gpu/memory.h",
    "gpu/accesses.h",
    "gpu/unit.h",
    "gpu/floats.h",
    "shared/operations.h",
    "shared/primitives.h",
    "gpu/dispatch.h",
];
const INTERPRETER: &[&str] = &[
    "interpreter/step.h",
    "interpreter/machine.h",
    "gpu/floats.h",
    "shared/operations.h",
    "interpreter/primitives.h",
    "shared/primitives.h",
    "interpreter/rare.h",
    "interpreter/execute.h",
    "interpreter/run.h",
];

pub(super) fn join(sources: &Sources, engine: Engine, exact_nans: bool) -> Code {
    let mut joined = String::from("#define HAL_OPENCL\n");
    if exact_nans {
        joined += "#define HAL_EXACT_NANS\n";
    }
    let own = if engine == Engine::Interpreter {
        joined += "#define HAL_INTERPRETER\n";
        INTERPRETER
    } else {
        SEGMENTS
    };
    for name in [COMMON, own, &["opencl/kernel.cl"], &sources.units_and(&[])].concat() {
        joined += &format!("#line 1 \"{name}\"\n");
        let texts = sources.files().filter(|&(file, _)| file == name);
        for line in texts.flat_map(|(_, text)| text.lines()) {
            joined += if line.starts_with("#include") {
                ""
            } else {
                line
            };
            joined += "\n";
        }
    }
    Code::new(Target::Opencl, engine, joined.into_bytes())
}
