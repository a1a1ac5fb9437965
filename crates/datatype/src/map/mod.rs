//! Datatypes as the standard describes them.

use crate::Predefined;
use std::sync::Arc;

/// An immutable type map. Clones are cheap; a predefined one has no reference count.
#[derive(Clone, Debug)]
pub struct Datatype(Predefined, Option<Arc<()>>);

impl From<Predefined> for Datatype {
    fn from(predefined: Predefined) -> Self {
        Self::predefined(predefined)
    }
}

impl Datatype {
    /// `MPI_BYTE`.
    pub const BYTE: Self = Self::predefined(Predefined::Byte);

    /// A predefined type.
    pub const fn predefined(predefined: Predefined) -> Self {
        Self(predefined, None)
    }

    /// Which predefined type this is, if any.
    pub fn as_predefined(&self) -> Option<Predefined> {
        self.1.is_none().then_some(self.0)
    }

    /// The one predefined type that this is made of, if there is only one.
    pub fn element(&self) -> Option<Predefined> {
        self.as_predefined()
    }

    /// Its bytes of data.
    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// The bytes from one to the next in an array.
    pub fn extent(&self) -> isize {
        self.0.extent() as isize
    }

    /// Where its extent starts.
    pub fn lower_bound(&self) -> isize {
        0
    }

    /// Where its lowest byte of data lies.
    pub fn true_lower_bound(&self) -> isize {
        0
    }

    /// The distance from its lowest byte of data to just past its highest.
    pub fn true_extent(&self) -> isize {
        self.extent()
    }

    /// Whether an array of it is one stretch of memory, in packed order, from the true lower bound.
    pub fn is_contiguous(&self) -> bool {
        self.0.size() == self.0.extent()
    }

    /// The lowest offset, and the length from there, of the memory that `count` of these touch.
    pub fn span(&self, count: usize) -> tutti_base::Result<(isize, usize)> {
        Ok((0, count * self.0.extent()))
    }
}
