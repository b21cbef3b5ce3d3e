//! Copies what a runner must know about the lowered program into a bundle.

use std::collections::HashMap;

use haliotis_bundle::{Bundle, Point, Site};
use haliotis_lower::Lowered;

/// A bundle with only the memory image, the sites and the points.
pub(super) fn of(lowered: &Lowered) -> Bundle {
    let mut names = Vec::new();
    let mut numbers = HashMap::new();
    let mut number = |name: &String| {
        *numbers.entry(name.clone()).or_insert_with(|| {
            names.push(name.clone());
            names.len() as u32 - 1
        })
    };
    let sites = lowered.sites.iter().map(|site| Site {
        function: number(&site.function),
        position: (site.position.as_ref()).map(|(file, line)| (number(file), *line)),
        caller: site.caller,
    });
    let sites = sites.collect();
    let points = lowered.points.iter().map(|point| Point {
        site: point.site,
        caller_frame: point.caller_frame,
    });
    Bundle {
        image: lowered.image.bytes.clone(),
        read_only_size: lowered.image.read_only_size,
        static_size: lowered.image.static_size,
        shared_size: lowered.image.shared_size,
        frame_reach: lowered.frame_reach,
        names,
        sites,
        points: points.collect(),
        ..Bundle::default()
    }
}
