//! Joins the lowered program and the runtime into one text, which an OpenCL driver compiles.

use haliotis_bundle::{Code, Target};

use super::sources::Sources;

/// The files before the units, each after those that it includes.
const ORDER: &[&str] = &[
    "haliotis/job.h",
    "haliotis/context.h",
    "program.h",
    "device_context.h",
    "opencl_platform.cl",
    "opencl_ptx.cl",
    "device_state.h",
    "device_memory.h",
    "device_reports.h",
    "device_jobs.h",
    "device_lanes.h",
    "device_unit.h",
    "operations.h",
    "unit.h",
    "device_program.h",
    "opencl_kernel.cl",
];

pub(super) fn join(sources: &Sources) -> Code {
    let mut joined = String::from("#define HAL_OPENCL\n");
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
    Code {
        target: Target::Opencl,
        bytes: joined.into_bytes(),
    }
}
