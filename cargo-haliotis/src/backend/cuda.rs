//! Compiles the lowered program for NVIDIA GPUs.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use haliotis_runner::bundle::{Code, Target};

use super::sources::Sources;
use crate::context::{Context, Tool, find_nvcc};

const KERNELS: &str = "kernels.cu";
const PROGRAM: &str = "device_program.h";

/// The oldest architecture that nvcc 13 builds for.
const PORTABLE: &str = "compute_75";

const FLAGS: &[&str] = &[
    "-x",
    "cu",
    "-rdc=true",
    "-std=c++17",
    "-w",
    // Arithmetic must round as it was written.
    "-fmad=false",
    // This lets 768 contexts share a multiprocessor. More would gain less than their spills cost.
    "-maxrregcount=80",
];

/// Jump tables and literals share 64 KiB of a GPU's constant memory. The units of a large program that
/// do not fit this part of it go without, and their switches become trees of comparisons.
const CONSTANT_BUDGET: usize = 56 << 10;
const WITH_CONSTANTS: &[&str] = &["--jump-table-density=25"];
const WITHOUT_CONSTANTS: &[&str] = &[
    "--jump-table-density=101",
    "-Xptxas=--disable-optimizer-constants",
];

/// Machine code for each architecture, or portable PTX if none is named.
pub(super) fn compile(
    sources: &Sources,
    architectures: &[String],
    context: &Context,
) -> Result<Vec<Code>> {
    let nvcc = find_nvcc(&context.cache)?;
    let mut targets: Vec<_> = architectures.iter().cloned().map(Target::Cubin).collect();
    if targets.is_empty() {
        targets.push(Target::Ptx);
    }
    let code = |target| {
        let bytes = build(sources, &target, &nvcc, context)?;
        Ok(Code { target, bytes })
    };
    targets.into_iter().map(code).collect()
}

/// The units are compiled side by side. Machine code is linked here, and PTX by the driver.
fn build(sources: &Sources, target: &Target, nvcc: &Tool, context: &Context) -> Result<Vec<u8>> {
    let (label, architecture, form) = match target {
        Target::Cubin(name) => (format!("compiling for {name}"), name.as_str(), "-cubin"),
        _ => ("compiling portable PTX".to_owned(), PORTABLE, "-ptx"),
    };
    let architecture = format!("-arch={architecture}");
    let flags = [FLAGS, &[&architecture, form]].concat();
    let linker = nvcc.path.canonicalize()?.with_file_name("nvlink");
    let lean = beyond_budget(sources.units_by_priority());
    let compile = |mut nvcc: Command, name: &str, object: &Path| {
        nvcc.args(if lean.contains(&name) {
            WITHOUT_CONSTANTS
        } else {
            WITH_CONSTANTS
        });
        context.run(nvcc.args([name, "-o"]).arg(object)).map(drop)
    };
    let kernels = || {
        let make =
            |nvcc: &(dyn Fn() -> Command + Sync), product: &Path| compile(nvcc(), KERNELS, product);
        Sources::default().build(context, "compiling the schedulers", nvcc, &flags, make)
    };
    sources.build(context, &label, nvcc, &flags, |nvcc, product| {
        let names = sources.units_and(&[KERNELS, PROGRAM]);
        let objects = context.parallel("units", &names, |&name| {
            let object = product.with_file_name(format!("{name}.{}", &form[1..]));
            match name {
                KERNELS => fs::write(&object, kernels()?)?,
                _ => compile(nvcc(), name, &object)?,
            }
            Ok(object)
        })?;
        if *target == Target::Ptx {
            let mut modules = Vec::new();
            for object in objects {
                modules.extend(fs::read(object)?.into_iter().chain([0]));
            }
            return Ok(fs::write(product, modules)?);
        }
        let mut link = Command::new(linker);
        link.arg(&architecture).args(objects).arg("-o").arg(product);
        context.run(&mut link).map(drop)
    })
}

/// The names of the units that come after the constant memory is spent, by a generous estimate.
fn beyond_budget<'a>(units: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<&'a str> {
    let mut spent = 0;
    let is_beyond = |(_, text): &(_, &str)| {
        spent += 6 * (text.matches("case ").count() + text.matches("I64(0x").count());
        spent > CONSTANT_BUDGET
    };
    units.filter(is_beyond).map(|(name, _)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_program_goes_without_jump_tables() {
        let text = "case 7u:\n".repeat(4000);
        let units = ["busiest", "next", "rare", "rarest"].map(|name| (name, &*text));
        assert_eq!(beyond_budget(units.into_iter().take(2)), [""; 0]);
        assert_eq!(beyond_budget(units.into_iter()), ["rare", "rarest"]);
    }
}
