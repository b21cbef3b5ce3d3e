//! The passes that only a GPU's plain calls need.

pub(crate) mod costs;
pub(crate) mod flattening;
pub(crate) mod fuel_tests;
pub(crate) mod gathering;
pub(crate) mod read_only;
