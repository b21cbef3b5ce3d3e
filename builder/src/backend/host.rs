//! Compiles the lowered program into a shared object for the CPU.

use std::env::consts::ARCH;
use std::ffi::OsString;

use anyhow::Result;
use haliotis_bundle::{Code, Engine, Target};

use super::sources::Sources;
use crate::context::Context;

const FLAGS: &[&str] = &[
    "-w",
    "-fPIC",
    "-fvisibility=hidden",
    // A guest uses the same bytes at any width, and its arithmetic must round as it was written.
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fno-math-errno",
    // The guest's compiler has unrolled what was worth it, and checked accesses do not vectorise.
    "-fno-unroll-loops",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    // Rounding and counting bits are single instructions from here on.
    #[cfg(target_arch = "x86_64")]
    "-march=x86-64-v2",
];

pub(super) fn compile(sources: &Sources, runs_once: bool, context: &Context) -> Result<Code> {
    let toolchain = context.toolchain()?;
    // Suites that run each program once trade its speed for the compiler's.
    let level = std::env::var("HALIOTIS_HOST_OPTIMISATION").unwrap_or_else(|_| "2".to_owned());
    let level = format!("-O{}", if runs_once { "0" } else { &level });
    let bytes = sources.build(
        context,
        "compiling for the CPU",
        &toolchain.clang,
        &[FLAGS, &[&level]].concat(),
        |clang, product| {
            let objects =
                context.parallel("units", &sources.units_and(&["cpu/shim.c"]), |name| {
                    let object = format!("{name}.o");
                    context.run(clang().args(["-c", name, "-o", &object]))?;
                    Ok(object)
                })?;
            let mut linker = OsString::from("--ld-path=");
            linker.push(&toolchain.host_ld);
            context.run(
                clang()
                    .arg(linker)
                    .args(objects)
                    .args(["-shared", "-nostartfiles", "-lm", "-o"])
                    .arg(product),
            )?;
            Ok(())
        },
    )?;
    let target = Target::Host(ARCH.to_owned());
    Ok(Code::new(target, Engine::Calls, bytes))
}
