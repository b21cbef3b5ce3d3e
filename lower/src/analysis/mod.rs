//! Facts about the IR that several passes need. An analysis changes nothing.

pub(crate) mod call_graph;
pub(crate) mod frame_pointers;
pub(crate) mod liveness;
pub(crate) mod loops;
pub(crate) mod stack;
pub(crate) mod values;
