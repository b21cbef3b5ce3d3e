//! The passes that only the CPU's code needs.

pub(crate) mod guards;
