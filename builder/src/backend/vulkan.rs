//! Makes the interpreter's compute shader, with the clang that every build needs anyway.

use anyhow::Result;
use haliotis_bundle::{Code, Engine, Target};

use super::sources::Sources;
use crate::context::Context;

const FLAGS: &[&str] = &[
    "--target=wasm64",
    "-O2",
    "-w",
    "-ffreestanding",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fno-math-errno",
    // All lanes of a warp must reach a vote or a barrier together.
    "-Xclang",
    "-fconvergent-functions",
    // The rest keeps to the instructions that the translator knows.
    "-fno-jump-tables",
    "-mcpu=mvp",
    "-msign-ext",
    "-mnontrapping-fptoint",
];

pub(super) fn compile(sources: &Sources, context: &Context) -> Result<Code> {
    let toolchain = context.toolchain()?;
    let label = "compiling the interpreter for Vulkan";
    let module = sources.build(context, label, &toolchain.clang, FLAGS, |clang, product| {
        let names = ["vulkan/kernel.c", "vulkan/floats.c"];
        let objects = context.parallel("units", &names, |name| {
            let object = product.with_file_name(format!("{name}.o"));
            context.run(clang().args(["-c", name, "-o"]).arg(&object))?;
            Ok(object)
        })?;
        let mut link = toolchain.wasm_ld.command();
        link.args(["-mwasm64", "--no-entry", "--allow-undefined"]);
        context.run(link.args(objects).arg("-o").arg(product))?;
        Ok(())
    })?;
    let words = haliotis_lower::shader(&module)?;
    let bytes = words.into_iter().flat_map(u32::to_le_bytes).collect();
    Ok(Code::new(Target::Vulkan, Engine::Interpreter, bytes))
}
