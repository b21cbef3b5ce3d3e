//! The ids by which parts of the IR refer to each other. Each kind is a type of its own.

use fixedbitset::FixedBitSet;
use index_vec::Idx;
use std::marker::PhantomData;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        index_vec::define_index_type! {
            $(#[$doc])*
            pub(crate) struct $name = u32;
            DISPLAY_FORMAT = "{}";
        }
    )*};
}

ids! {
    /// A function of the program. It has the number that the module gave it.
    FunctionId;
    /// A basic block of a function.
    BlockId;
    /// A parameter, local or temporary of a function.
    VariableId;
    /// A loop of a function, as `analysis::loops` numbers them.
    LoopId;
    /// An 8-byte slot of a function's control frame.
    SlotId;
    /// A place in the user's source.
    SiteId;
    /// A yield point of the program, as the scheduler knows it.
    PointId;
    /// A reconvergence point of a function.
    ReconvergenceId;
}

impl BlockId {
    /// The block where a function starts.
    pub(crate) const ENTRY: Self = Self::from_usize_unchecked(0);
}

impl SlotId {
    /// The slot that holds the point to which the function returns.
    pub(crate) const RETURN_POINT: Self = Self::from_usize_unchecked(0);
}

/// A set of ids of one kind, with a bit for each.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IdSet<I>(FixedBitSet, PhantomData<I>);

impl<I> Default for IdSet<I> {
    fn default() -> Self {
        Self(FixedBitSet::new(), PhantomData)
    }
}

impl<I: Idx> IdSet<I> {
    /// An empty set that can hold the ids below `capacity`.
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self(FixedBitSet::with_capacity(capacity), PhantomData)
    }

    pub(crate) fn capacity(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub(crate) fn contains(&self, id: I) -> bool {
        self.0.contains(id.index())
    }

    /// Returns whether the id is new to the set.
    pub(crate) fn insert(&mut self, id: I) -> bool {
        !self.0.put(id.index())
    }

    pub(crate) fn remove(&mut self, id: I) {
        self.0.remove(id.index());
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// The members, in ascending order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = I> {
        self.0.ones().map(I::from_usize)
    }

    /// The members that `other` lacks, in ascending order.
    pub(crate) fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = I> {
        self.0.difference(&other.0).map(I::from_usize)
    }

    pub(crate) fn is_disjoint(&self, other: &Self) -> bool {
        self.0.is_disjoint(&other.0)
    }

    pub(crate) fn union_with(&mut self, other: &Self) {
        self.0.union_with(&other.0);
    }

    pub(crate) fn intersect_with(&mut self, other: &Self) {
        self.0.intersect_with(&other.0);
    }

    pub(crate) fn difference_with(&mut self, other: &Self) {
        self.0.difference_with(&other.0);
    }
}

impl<I: Idx> Extend<I> for IdSet<I> {
    fn extend<T: IntoIterator<Item = I>>(&mut self, ids: T) {
        self.0.extend(ids.into_iter().map(I::index));
    }
}
