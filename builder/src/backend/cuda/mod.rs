//! Compiles the lowered program for NVIDIA GPUs.

mod plan;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use haliotis_bundle::{Code, Engine, Target};

pub use plan::CudaPlan;

use super::sources::Sources;
use crate::context::{Context, Nvcc};

const KERNELS: &str = "cuda/kernels.cu";
const CALLS_KERNEL: &str = "cuda/calls_kernel.cu";
const INTERPRETER_KERNEL: &str = "cuda/interpreter_kernel.cu";
const COLD_UNIT: &str = "cuda/cold_unit.cu";
const PROGRAM: &str = "gpu/dispatch.h";

/// The oldest architecture that nvcc 13 builds for.
const PORTABLE: &str = "compute_75";

const FLAGS: &[&str] = &[
    "-x",
    "cu",
    "-std=c++17",
    "-w",
    // Our own `cuda_runtime.h` needs no header of the host.
    "-Xcompiler=-nostdinc",
    // Arithmetic must round as it was written.
    "-fmad=false",
];

/// Jump tables and literals share 64 KiB of a GPU's constant memory. The units of a large program that
/// do not fit this part of it go without, and their switches become trees of comparisons.
const CONSTANT_BUDGET: usize = 56 << 10;

/// What a piece of code is compiled as.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub engine: Engine,
    pub exact_nans: bool,
    pub has_pool: bool,
    /// Whether segments leave their cold functions to the interpreter.
    pub has_cold_unit: bool,
}

pub(super) fn compile(
    sources: &Sources,
    form: Form,
    plan: &CudaPlan,
    context: &Context,
) -> Result<Vec<Code>> {
    let code = |target| {
        let bytes = Compiler::new(&plan.nvcc, &target, form, context).program(sources)?;
        Ok(Code::new(target, form.engine, bytes))
    };
    plan.targets().into_iter().map(code).collect()
}

/// One nvcc, set up for one target.
struct Compiler<'a> {
    nvcc: &'a Nvcc,
    target: &'a Target,
    form: Form,
    context: &'a Context,
    architecture: String,
    registers: String,
    /// The option that chooses machine code or PTX.
    output: &'static str,
}

impl<'a> Compiler<'a> {
    fn new(nvcc: &'a Nvcc, target: &'a Target, form: Form, context: &'a Context) -> Self {
        let (architecture, output) = match target {
            Target::Cubin(name) => (name.as_str(), "-cubin"),
            _ => (PORTABLE, "-ptx"),
        };
        Self {
            nvcc,
            target,
            form,
            context,
            architecture: format!("-arch={architecture}"),
            registers: format!("-maxrregcount={}", form.engine.registers()),
            output,
        }
    }

    /// The units are compiled side by side. Machine code is linked here, and PTX by the driver.
    fn program(&self, sources: &Sources) -> Result<Vec<u8>> {
        let engine = self.form.engine;
        let label = match self.target {
            Target::Cubin(name) => format!("compiling {} for {name}", engine.name()),
            _ => format!("compiling {} as portable PTX", engine.name()),
        };
        let (context, tool) = (self.context, &self.nvcc.tool);
        let lean = beyond_budget(sources.units_by_priority());
        let mut flags = self.flags();
        flags.extend(self.form.exact_nans.then_some("-DHAL_EXACT_NANS"));
        flags.extend(
            self.form
                .has_cold_unit
                .then_some("-DHAL_INTERPRETS_COLD_CODE"),
        );
        sources.build(context, &label, tool, &flags, |nvcc, product| {
            let names = sources.units_and(match engine {
                Engine::Calls => &[CALLS_KERNEL],
                Engine::Segments if self.form.has_cold_unit => &[KERNELS, COLD_UNIT, PROGRAM],
                Engine::Segments => &[KERNELS, PROGRAM],
                Engine::Interpreter => &[INTERPRETER_KERNEL],
            });
            let objects = context.parallel("units", &names, |&name| {
                let object = product.with_file_name(format!("{name}.{}", &self.output[1..]));
                match name {
                    KERNELS => fs::write(&object, self.kernels()?)?,
                    COLD_UNIT => fs::write(&object, self.cold_unit()?)?,
                    _ => self.compile(nvcc(), name, !lean.contains(&name), &object)?,
                }
                Ok(object)
            })?;
            if *self.target == Target::Ptx {
                let mut modules = Vec::new();
                for object in objects {
                    modules.extend(fs::read(object)?.into_iter().chain([0]));
                }
                return Ok(fs::write(product, modules)?);
            }
            if engine == Engine::Interpreter {
                return Ok(fs::rename(&objects[0], product)?);
            }
            let mut link = Command::new(self.nvcc.linker()?);
            link.arg(&self.architecture).args(objects);
            context.run(link.arg("-o").arg(product)).map(drop)
        })
    }

    /// The part that is the same for every program.
    fn kernels(&self) -> Result<Vec<u8>> {
        let (label, flags) = ("compiling the schedulers", self.flags());
        Sources::default().build(
            self.context,
            label,
            &self.nvcc.tool,
            &flags,
            |nvcc, product| self.compile(nvcc(), KERNELS, true, product),
        )
    }

    /// The interpreter of cold functions, which is the same for every program too.
    fn cold_unit(&self) -> Result<Vec<u8>> {
        let flags = [&self.flags()[..], &["-DHAL_EXACT_NANS"]].concat();
        Sources::new(&haliotis_lower::interpreter_source()).build(
            self.context,
            "compiling the interpreter of cold code",
            &self.nvcc.tool,
            &flags,
            |nvcc, product| self.compile(nvcc(), COLD_UNIT, true, product),
        )
    }

    fn flags(&self) -> Vec<&str> {
        // Compiled whole, the interpreter saves two instructions at every access.
        let linking = if self.form.engine == Engine::Interpreter {
            "-rdc=false"
        } else {
            "-rdc=true"
        };
        let mut flags = [
            FLAGS,
            &[linking, &self.registers, &self.architecture, self.output],
        ]
        .concat();
        flags.extend(self.form.has_pool.then_some("-DHAL_POOL"));
        flags
    }

    fn compile(
        &self,
        mut nvcc: Command,
        name: &str,
        may_use_constants: bool,
        object: &Path,
    ) -> Result<()> {
        if self.nvcc.has_jump_tables() {
            // No switch is denser than 100%.
            let density = if may_use_constants { 25 } else { 101 };
            nvcc.arg(format!("--jump-table-density={density}"));
        }
        if !may_use_constants {
            nvcc.arg("-Xptxas=--disable-optimizer-constants");
        }
        self.context
            .run(nvcc.args([name, "-o"]).arg(object))
            .map(drop)
    }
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
