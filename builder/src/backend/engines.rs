//! Chooses the engines that a build has for a kind of GPU.

use anyhow::{Result, ensure};
use haliotis_bundle::Engine;
use haliotis_lower::Lowered;

use super::{CudaPlan, Request};
use crate::context::Context;
use crate::project::GpuEngine;

/// A GPU's compiler takes most of a millisecond for each line of segments, and minutes for one function
/// with many cases. A program beyond either of these limits gets no segments by default.
const MOST_LINES: usize = 400_000;
const MOST_CASES_IN_A_UNIT: usize = 1200;

/// The engines, the preferred one first, each with whether it works out the bits of NaNs.
type Engines = Vec<(Engine, bool)>;

pub(super) fn for_cuda(
    lowered: &Lowered,
    request: &Request,
    plan: &CudaPlan,
    context: &Context,
) -> Result<Engines> {
    let mut engines = GpuEngine::forms(&request.engines);
    if engines.is_empty() {
        // Segments also serve a GPU that drives a display, on which plain calls cannot run.
        engines
            .extend((lowered.suits_calls && !plan.is_for_displays_only()).then_some(Engine::Calls));
        engines.extend((!is_too_large(lowered)).then_some(Engine::Segments));
    }
    if engines.is_empty() {
        context.progress.status("note: the program is so large that a GPU will only interpret it; `--engine lockstep` compiles it too, in many minutes");
    }
    complete(engines, lowered, request)
}

/// OpenCL has no plain calls, and gets segments in their place.
pub(super) fn for_opencl(lowered: &Lowered, request: &Request) -> Result<Engines> {
    let mut engines = Vec::from_iter(
        (request.engines.is_empty() && !is_too_large(lowered)).then_some(Engine::Segments),
    );
    for named in GpuEngine::forms(&request.engines) {
        let engine = if named == Engine::Calls {
            Engine::Segments
        } else {
            named
        };
        engines.extend((!engines.contains(&engine)).then_some(engine));
    }
    complete(engines, lowered, request)
}

fn is_too_large(lowered: &Lowered) -> bool {
    let units = &lowered.segments.units[lowered.cold_units..];
    let lines: usize = units.iter().map(|unit| unit.lines().count()).sum();
    let has_huge_unit = units
        .iter()
        .any(|unit| unit.matches("\ncase ").count() > MOST_CASES_IN_A_UNIT);
    lowered.bytecode.is_some() && (lines > MOST_LINES || has_huge_unit)
}

/// Adds the interpreter, which every build has.
fn complete(mut engines: Vec<Engine>, lowered: &Lowered, request: &Request) -> Result<Engines> {
    let is_named = engines.contains(&Engine::Interpreter);
    ensure!(
        !is_named || lowered.bytecode.is_some(),
        "the program needs more than the interpreter's million steps; build it with `--engine lockstep`"
    );
    engines.extend((!is_named && lowered.bytecode.is_some()).then_some(Engine::Interpreter));
    // Exact NaNs cost every operation on floats, so a simulation gets them only on request, or in the
    // segments that take over the jobs whose NaNs plain calls cannot tell.
    let is_exact = |engine| match engine {
        Engine::Interpreter => true,
        Engine::Segments if engines[0] == Engine::Calls => true,
        _ => request.careful || !lowered.suits_calls,
    };
    Ok(engines
        .iter()
        .map(|&engine| (engine, is_exact(engine)))
        .collect())
}
