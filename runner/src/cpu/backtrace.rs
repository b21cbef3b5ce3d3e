//! Walks the control stack of a job that has stopped, and names its frames.

use super::memory::Memory;
use crate::Frame;
use crate::abi::hal_cpu_context;
use crate::bundle::Bundle;

/// How many frames a result keeps.
const DEPTH: usize = 32;

/// What `prep` writes beside `main` to call it.
const ENTRY: &str = "__hal_main";

/// A frame whose names are still numbers in the bundle's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Location {
    /// The function's name and its file's.
    pub function: (u32, u32),
    pub line: u32,
}

impl Location {
    pub(super) fn frame(self, bundle: &Bundle) -> Option<Frame> {
        let name = |number: u32| bundle.names.get(number as usize).cloned();
        Some(Frame {
            function: name(self.function.0).filter(|name| name != ENTRY)?,
            file: name(self.function.1)?,
            line: self.line,
        })
    }
}

pub(super) fn of(context: &hal_cpu_context, memory: &Memory, bundle: &Bundle) -> Vec<Frame> {
    let frames = locations(context, memory, bundle).filter_map(|location| location.frame(bundle));
    frames.take(DEPTH).collect()
}

/// The frames outside the C library, innermost first.
pub(super) fn locations(
    context: &hal_cpu_context,
    memory: &Memory,
    bundle: &Bundle,
) -> impl Iterator<Item = Location> {
    let mut frame = context.frame;
    let mut arrive_at = move |point: Option<u32>| {
        // Slot 0 of every frame but the first holds its return point.
        let point =
            point.or_else(|| (frame < memory.control_top).then(|| memory.slot(frame) as u32))?;
        let point = bundle.points.get(point as usize)?;
        frame += point.caller_frame as i32;
        Some(point.site)
    };
    let innermost = if context.point == 0 {
        Some(context.site)
    } else {
        arrive_at(Some(context.point))
    };
    let calls = innermost
        .into_iter()
        .chain(std::iter::from_fn(move || arrive_at(None)));
    let site = move |number: u32| bundle.sites.get(number as usize);
    let sites = calls.flat_map(move |call| {
        std::iter::successors(site(call), move |inlined| site(inlined.caller?))
    });
    sites.filter_map(|site| {
        let (file, line) = site.position?;
        Some(Location {
            function: (site.function, file),
            line,
        })
    })
}
