//! The files that a target's compiler sees: the lowered program, and the runtime around it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use haliotis_lower::Source;

use crate::context::{Context, Key, Tool};

/// Each group is a folder of the repository, the folder that the compiler sees it as, and its files.
macro_rules! runtime {
    ($($from:literal => $to:literal: $($name:literal)*;)*) => {
        &[$($((concat!($to, $name), embedded!(concat!($from, $name))),)*)*]
    };
}

const RUNTIME: &[(&str, &str)] = runtime! {
    "include/haliotis/" => "haliotis/": "job.h" "context.h" "calls.h" "interpreter.h";
    "runtime-cu/shared/" => "shared/": "addresses.h" "calls.h" "jump.h" "operations.h" "primitives.h";
    "runtime-cu/cpu/" => "cpu/": "state.h" "floats.h" "memory.h" "unit.h" "shim.c";
    "runtime-cu/gpu/" => "gpu/": "context.h" "state.h" "accesses.h" "floats.h" "memory.h" "unit.h";
    "runtime-cu/gpu/" => "gpu/": "reports.h" "series.h" "start.h" "jobs.h" "lanes.h" "dispatch.h";
    "runtime-cu/interpreter/" => "interpreter/": "step.h" "machine.h" "primitives.h" "rare.h";
    "runtime-cu/interpreter/" => "interpreter/": "execute.h" "run.h";
    "runtime-cu/cuda/" => "cuda/": "platform.cuh" "ptx.cuh" "kernels.cu" "schedulers.cuh";
    "runtime-cu/cuda/" => "cuda/": "scheduler_lockstep.cuh" "scheduler_block.cuh" "scheduler_pool.cuh";
    "runtime-cu/cuda/" => "cuda/": "operations.cuh" "calls_state.cuh" "calls_memory.cuh" "calls_unit.cuh";
    "runtime-cu/cuda/" => "cuda/": "calls_gathering.cuh" "calls_kernel.cu" "interpreter_kernel.cu" "cold_unit.cu";
    // nvcc includes this before every source, and looks for it in the current folder first.
    "runtime-cu/cuda/" => "": "cuda_runtime.h";
    "runtime-cu/opencl/" => "opencl/": "platform.cl" "ptx.cl" "kernel.cl";
    "runtime-cu/vulkan/" => "vulkan/": "language.h" "platform.h" "soft_floats.h" "floats.c" "kernel.c";
};

#[derive(Default)]
pub(super) struct Sources<'a> {
    /// `None` for the runtime alone.
    header: Option<&'a str>,
    /// The names and texts of the units.
    units: Vec<(String, &'a str)>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(lowered: &'a Source) -> Self {
        let units = lowered.units.iter().enumerate();
        let units = units
            .map(|(index, text)| (format!("unit_{index}.c"), text.as_str()))
            .collect();
        Self {
            header: Some(&lowered.header),
            units,
        }
    }

    /// Leaves out the first units, which are those of cold functions.
    pub(super) fn without_units(mut self, count: usize) -> Self {
        self.units.drain(..count);
        self
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let units = self.units.iter().map(|(name, text)| (name.as_str(), *text));
        RUNTIME
            .iter()
            .copied()
            .chain(self.header.map(|text| ("program.h", text)))
            .chain(units)
    }

    /// The busiest units of a trained program, or else the program's own code, come first.
    pub(super) fn units_by_priority(&self) -> impl Iterator<Item = (&str, &str)> {
        self.units
            .iter()
            .rev()
            .map(|(name, text)| (name.as_str(), *text))
    }

    /// The names of the units, largest first so that a parallel build ends early, and then `runtime`.
    pub(super) fn units_and<'b>(&'b self, runtime: &[&'b str]) -> Vec<&'b str> {
        let mut units: Vec<_> = self.units.iter().collect();
        units.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        let names = units.into_iter().map(|(name, _)| name.as_str());
        names.chain(runtime.iter().copied()).collect()
    }

    /// Runs `make` in a folder that holds the files, unless its product is cached. It gets a maker
    /// of commands that run `tool` there with `flags`, and the path that the product must have.
    pub(super) fn build(
        &self,
        context: &Context,
        label: &str,
        tool: &Tool,
        flags: &[&str],
        make: impl FnOnce(&(dyn Fn() -> Command + Sync), &Path) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let compiled = self.files().filter(|(name, _)| !name.ends_with(".cl"));
        let texts = compiled.map(|(_, text)| text);
        let key = Key::new("code")
            .with(&tool.identity)
            .with_all(flags)
            .with_all(texts);
        let product = |folder: &Path| -> PathBuf { folder.join("code") };
        let folder = context.step(&key, label, |folder| {
            let scratch = tempfile::tempdir_in(folder)?;

            for (name, text) in self.files() {
                let path = scratch.path().join(name);
                fs::create_dir_all(path.with_file_name(""))?;
                fs::write(path, text)?;
            }
            let command = || {
                let mut command = tool.command();
                // Every `#include` gives a path from the top of this folder.
                command.args(flags).arg("-I.").current_dir(scratch.path());
                command
            };
            make(&command, &product(scratch.path()))?;
            Ok(fs::rename(product(scratch.path()), product(folder))?)
        })?;
        Ok(fs::read(product(&folder))?)
    }
}
