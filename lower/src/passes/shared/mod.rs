//! The passes that fix a job's meaning. Every engine starts from their result.
//!
//! To give the same results as the others, an engine must keep three things exactly:
//!
//! - Fuel is used by each `Statement::Charge`, and by the primitive `Unwind`.
//! - Fuel is tested at the places that `fuel` lists.
//! - During a call, the caller's frame cost counts against the stack limit. `passes::frame_costs`
//!   gives it.

mod arguments;
mod check_elision;
mod check_groups;
mod cold_calls;
mod fuel;
mod inlining;
mod misalignment;
mod nan_checks;
mod profile;
pub(crate) mod snapshot_points;
mod yields;

use super::{run, verify_definitions, verify_structure};
use crate::Stage::Shared;
use crate::analysis::call_graph::priority_order;
use crate::ir::{FunctionId, Primitive, Program};
use crate::sites::Sites;
use crate::wasm::Module;
use crate::{Error, Image, Options, Profile, Site, translate};
use snapshot_points::SnapshotPoints;

/// A program whose meaning is fixed. It still has ordinary calls, returns and variables.
#[derive(Clone)]
pub(crate) struct SharedProgram {
    pub ir: Program,
    /// The functions that can run, in `priority_order`. The passes leave the others unfinished.
    pub order: Vec<FunctionId>,
    pub image: Image,
    pub sites: Vec<Site>,
    /// How many counters the program has, if it records a profile.
    pub counter_count: usize,
    pub snapshot_points: SnapshotPoints,
}

impl SharedProgram {
    pub(crate) fn new(bytes: &[u8], options: Options) -> Result<Self, Error> {
        let module = Module::read(bytes)?;
        let mut sites = Sites::new(&module)?;
        let mut ir = translate::program(&module, &mut sites)?;
        let defined = ir
            .functions
            .indices()
            .filter(|&id| !ir.functions[id].blocks.is_empty());
        verify_structure("translation", Shared, &ir, &defined.collect::<Vec<_>>());

        // Rust never makes a misaligned access without announcing it.
        if module.has_wide_addresses {
            misalignment::distrust(&mut ir);
        }
        arguments::copy_late(&mut ir);
        inlining::inline(&mut ir, &mut sites);
        let order = priority_order(&ir);
        verify_structure("inlining", Shared, &ir, &order);
        run("check elision", Shared, &mut ir, &order, |function| {
            check_elision::elide(function, &module.image, options.careful);
        });
        run(
            "fuel charges",
            Shared,
            &mut ir,
            &order,
            fuel::insert_charges,
        );
        run("check groups", Shared, &mut ir, &order, check_groups::group);

        let mut counter_count = 0;
        match options.profile {
            Profile::None => {}
            Profile::Record => counter_count = profile::add_counters(&mut ir, &order),
            Profile::Use(counts) => profile::apply(&mut ir, &order, counts, &mut sites)?,
        }
        let order = priority_order(&ir);
        verify_structure("the profile", Shared, &ir, &order);

        nan_checks::drop_needless(&mut ir, &order);
        verify_structure("the checks for NaN", Shared, &ir, &order);

        // These decide what a frame costs, which is the same on every engine.
        run("cold calls", Shared, &mut ir, &order, cold_calls::split);
        run("yields", Shared, &mut ir, &order, yields::insert);
        run("fuel tests", Shared, &mut ir, &order, fuel::insert_tests);
        // A profile must count every job's whole run.
        let snapshot_points = match options.profile {
            Profile::Record => SnapshotPoints::new(),
            _ => snapshot_points::insert(&mut ir, &order),
        };
        verify_structure("snapshot points", Shared, &ir, &order);
        verify_definitions("the shared passes", Shared, &ir, &order);

        let maps = |&id: &FunctionId| ir.functions[id].uses(Primitive::SharedAddress);
        Ok(Self {
            image: Image {
                maps_files: order.iter().any(maps),
                ..module.image
            },
            ir,
            order,
            sites: sites.finish(),
            counter_count,
            snapshot_points,
        })
    }
}
