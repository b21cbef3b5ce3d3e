//! Joins the lowered program and the runtime into one text, which an OpenCL driver compiles.

use haliotis_bundle::{Code, Engine, Target};

use super::sources::Sources;

/// The files before the units, each after those that it includes.
const ORDER: &[&str] = &[
    "haliotis/job.h",
    "haliotis/context.h",
    "program.h",
    "gpu/context.h",
    "opencl/platform.cl",
    "opencl/ptx.cl",
    "gpu/state.h",
    "shared/addresses.h",
    "gpu/memory.h",
    "gpu/accesses.h",
    "gpu/reports.h",
    "gpu/jobs.h",
    "gpu/lanes.h",
    "gpu/unit.h",
    "gpu/floats.h",
    "shared/operations.h",
    "shared/primitives.h",
    "gpu/dispatch.h",
    "opencl/kernel.cl",
];

pub(super) fn join(sources: &Sources, exact_nans: bool) -> Code {
    let mut joined = String::from("#define HAL_OPENCL\n");
    if exact_nans {
        joined += "#define HAL_EXACT_NANS\n";
    }
    for name in ORDER.iter().copied().chain(sources.units_and(&[])) {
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
    Code::new(Target::Opencl, Engine::Segments, joined.into_bytes())
}
