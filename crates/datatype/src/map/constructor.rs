//! The arguments that a derived datatype was made from.

use super::{Axis, Datatype, Kind, Order, Share};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::slice;

/// A list of integers, kept as wide as the caller gave them.
#[derive(Clone, Debug)]
pub enum Integers {
    /// From an array of `int`.
    Narrow(Box<[i32]>),
    /// From an array of `MPI_Aint` or `MPI_Count`.
    Wide(Box<[i64]>),
}

impl Integers {
    /// How many there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Narrow(values) => values.len(),
            Self::Wide(values) => values.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The one at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> i64 {
        match self {
            Self::Narrow(values) => values[index].into(),
            Self::Wide(values) => values[index],
        }
    }

    /// All, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = i64> {
        (0..self.len()).map(|index| self.get(index))
    }
}

impl From<&[i32]> for Integers {
    fn from(values: &[i32]) -> Self {
        Self::Narrow(values.into())
    }
}

impl From<&[i64]> for Integers {
    fn from(values: &[i64]) -> Self {
        Self::Wide(values.into())
    }
}

impl From<&[isize]> for Integers {
    fn from(values: &[isize]) -> Self {
        values.iter().map(|&value| value as i64).collect()
    }
}

impl FromIterator<i64> for Integers {
    fn from_iter<I: IntoIterator<Item = i64>>(values: I) -> Self {
        Self::Wide(values.into_iter().collect())
    }
}

/// The lengths of an indexed type's blocks.
#[derive(Clone, Debug)]
pub enum Lengths {
    /// One for all.
    Same(i64),
    /// One for each.
    Each(Integers),
}

impl Lengths {
    #[inline]
    pub(crate) fn get(&self, index: usize) -> i64 {
        match self {
            Self::Same(length) => *length,
            Self::Each(lengths) => lengths.get(index),
        }
    }
}

/// Evaluates `$body` with `$blocks` as an iterator over pairs of a length and a displacement.
///
/// Long lists are committed for a single message, so the usual widths get loops that need not ask at each block.
macro_rules! with_blocks {
    ($lengths:expr, $displacements:expr, |$blocks:ident| $body:expr) => {
        match ($lengths, $displacements) {
            (Lengths::Each(Integers::Narrow(lengths)), Integers::Narrow(displacements)) => {
                let $blocks =
                    lengths.iter().zip(displacements).map(|(&length, &at)| (i64::from(length), i64::from(at)));
                $body
            }
            (&Lengths::Same(length), Integers::Narrow(displacements)) => {
                let $blocks = displacements.iter().map(|&at| (length, i64::from(at)));
                $body
            }
            (lengths, displacements) => {
                let $blocks = (0..displacements.len()).map(|index| (lengths.get(index), displacements.get(index)));
                $body
            }
        }
    };
}
pub(super) use with_blocks;

/// What a stride or a displacement counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Extents of the inner type.
    Extents,
    /// Bytes, as in the constructors whose names have an `h`.
    Bytes,
}

impl Unit {
    pub(super) fn bytes(self, inner: &Datatype) -> i64 {
        if self == Self::Bytes { 1 } else { inner.extent() as i64 }
    }
}

/// One of the standard's constructors, with its arguments unchecked: see [`Datatype::new`].
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the fields are the standard's parameters")]
pub enum Constructor {
    /// `MPI_Type_dup`.
    Duplicate { inner: Datatype },
    /// `MPI_Type_contiguous`.
    Contiguous { count: i64, inner: Datatype },
    /// `MPI_Type_vector` and `MPI_Type_create_hvector`.
    Vector { count: i64, length: i64, stride: i64, unit: Unit, inner: Datatype },
    /// `MPI_Type_indexed` and its `h` and `_block` forms.
    Indexed { lengths: Lengths, displacements: Integers, unit: Unit, inner: Datatype },
    /// `MPI_Type_create_struct`.
    Struct { lengths: Integers, displacements: Integers, fields: Vec<Datatype> },
    /// `MPI_Type_create_subarray`.
    Subarray { axes: Vec<Axis>, order: Order, inner: Datatype },
    /// `MPI_Type_create_darray`.
    Distributed { processes: i64, rank: i64, shares: Vec<Share>, order: Order, inner: Datatype },
    /// `MPI_Type_create_resized`.
    Resized { lower_bound: i64, extent: i64, inner: Datatype },
    /// `MPI_Type_create_f90_real`, `_complex` and `_integer`.
    Fortran(Kind),
}

macro_rules! inner_types {
    ($constructor:expr, $one:path, $none:expr) => {
        match $constructor {
            Self::Duplicate { inner }
            | Self::Contiguous { inner, .. }
            | Self::Vector { inner, .. }
            | Self::Indexed { inner, .. }
            | Self::Subarray { inner, .. }
            | Self::Distributed { inner, .. }
            | Self::Resized { inner, .. } => $one(inner),
            Self::Struct { fields, .. } => fields,
            Self::Fortran(_) => $none,
        }
    };
}

impl Constructor {
    /// The datatypes among its arguments.
    pub fn inner_types(&self) -> &[Datatype] {
        inner_types!(self, slice::from_ref, &[])
    }

    /// The datatypes among its arguments, to be replaced.
    pub fn inner_types_mut(&mut self) -> &mut [Datatype] {
        inner_types!(self, slice::from_mut, &mut [])
    }

    /// Calls `visit` once for each constructor below this one, inner ones first, without recursion. `of` gives the
    /// constructor of a type, if it is to be entered.
    pub(super) fn for_each_inner<'a>(
        &'a self,
        of: impl Fn(&'a Datatype) -> Option<&'a Self>,
        mut visit: impl FnMut(&'a Self),
    ) {
        let unvisited = |outer: &'a Self| outer.inner_types().iter().filter_map(&of).map(|inner| (inner, false));
        let (mut waiting, mut seen): (SmallVec<[_; 8]>, _) = (unvisited(self).collect(), FxHashSet::default());
        while let Some((constructor, ready)) = waiting.pop() {
            if ready {
                visit(constructor);
            } else if seen.insert(std::ptr::from_ref(constructor)) {
                waiting.push((constructor, true));
                waiting.extend(unvisited(constructor));
            }
        }
    }
}
