//! Turns a linked guest module into resumable segments of portable C-family source.
//!
//! The passes, in the order that data flows: `module` reads the sections, `translate` builds a
//! typed control-flow graph for each function, with the calls that `replacements` redirects,
//! `tasklets` inlines the small ones, `proofs` finds
//! the accesses that need no check, `fuel` fixes the costs, `checks` groups the other accesses,
//! `profile` counts or inlines what is hot, `rare_calls` frees loops of their calls, `yields` settles
//! the yield points, `segments` keeps live values across them, in `slots` that they share, `resume` lets loops stop at the end
//! of a time slice, `layout` numbers the points, and `emit` prints, with the loads that `preloads`
//! moves ahead and the ways that `meetings` plans for a warp's lanes. Nothing here does I/O.

mod call_graph;
mod checks;
mod emit;
mod fuel;
mod ir;
mod layout;
mod liveness;
mod loops;
mod meetings;
mod module;
mod operations;
mod preloads;
mod profile;
mod proofs;
mod rare_calls;
mod replacements;
mod resume;
mod segments;
mod sites;
mod slots;
mod tasklets;
mod translate;
mod yields;

/// Choices that change the generated source but never a job's result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Distrust every alignment hint, so that a GPU handles misaligned accesses itself.
    pub careful: bool,
    pub profile: Profile<'a>,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Profile<'a> {
    #[default]
    None,
    /// Count where jobs go, in `hal_counts`. Only a CPU can run this.
    Record,
    /// Make the program fast for jobs like those that gave these counts.
    Use(&'a [u64]),
}

/// A program as source text and data.
#[derive(Debug)]
pub struct Lowered {
    /// The text of `program.h`, which the units and the runtime include.
    pub header: String,
    /// Translation units, which compile separately.
    pub units: Vec<String>,
    /// The initial memory.
    pub image: Image,
    /// Places in the source, indexed by the numbers that the generated code reports.
    pub sites: Vec<Site>,
    /// Yield points, indexed by their numbers.
    pub points: Vec<Point>,
    /// How many bytes of control stack a function may touch beyond the start of its frame.
    pub frame_reach: u32,
}

/// The memory above the top of the stack, as a job finds it.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// Read-only data, then initialised data. The length is a multiple of 8.
    pub bytes: Vec<u8>,
    /// How many of the bytes are read-only.
    pub read_only_size: u32,
    /// The size of all static data, zeroed data included. The heap starts here.
    pub static_size: u32,
}

/// A place in the program's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: String,
    /// The file and line. Code without debug information, which is the libc, has none.
    pub position: Option<(String, u32)>,
    /// The site of the call that this function was inlined into.
    pub caller: Option<u32>,
}

/// A place where a context can wait for the scheduler.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    pub site: u32,
    /// For the point that a call returns to, the size in bytes of the caller's control frame.
    pub caller_frame: u32,
}

/// Why a module could not be lowered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the linker's output is not a valid module: {0}")]
    Invalid(#[from] wasmparser::Error),
    #[error("the linker's debug information cannot be read: {0}")]
    DebugInformation(#[from] gimli::Error),
    #[error("the program uses {0}, which Haliotis does not support")]
    Unsupported(String),
    #[error("{0}")]
    Limit(String),
    #[error("the profile belongs to another program, or to another version of Haliotis")]
    ForeignProfile,
}

/// Lowers a wasm64 module that was linked with the guest libc, or a wasm32 one that was linked with
/// the guest crate.
pub fn lower(bytes: &[u8], options: Options) -> Result<Lowered, Error> {
    let module = module::Module::read(bytes)?;
    let mut sites = sites::Sites::new(&module)?;
    let mut program = translate::program(&module, &mut sites)?;
    tasklets::inline(&mut program, &mut sites);
    let order = call_graph::priority_order(&program);
    for &index in &order {
        let function = &mut program.functions[index];
        proofs::prove(function, &module.image, options.careful);
        fuel::charge(function);
        checks::group(function);
    }
    let mut counter_count = 0;
    match options.profile {
        Profile::None => {}
        Profile::Record => counter_count = profile::add_counters(&mut program, &order),
        Profile::Use(counts) => profile::apply(&mut program, &order, counts, &mut sites)?,
    }
    let order = call_graph::priority_order(&program);
    let indirect_arity = program.indirect_arity();
    for &index in &order {
        let address_taken = program.table.contains(&Some(index));
        let function = &mut program.functions[index];
        rare_calls::move_out(function);
        yields::settle(function);
        segments::split(function, indirect_arity, address_taken);
    }
    let layout = layout::Layout::new(&program, &order);
    let sites = sites.finish();
    let printer = emit::Printer {
        program: &program,
        layout: &layout,
        sites: &sites,
    };
    let header = printer.header(&module.image, counter_count);
    let units = (0..layout.units.len())
        .map(|unit| printer.unit(unit))
        .collect();
    Ok(Lowered {
        header,
        units,
        image: module.image,
        sites,
        frame_reach: layout.frame_reach,
        points: layout.points,
    })
}
