//! Arrays of numbers, borrowed as they are.

use super::{Argument, Choice};
use crate::constants::{MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY};
use std::ptr::NonNull;
use tutti_base::{Class, Result};

/// The first of `length` elements. An empty array may be NULL.
#[inline]
pub(super) fn first<T>(argument: Argument, length: usize) -> Result<NonNull<T>> {
    if length == 0 {
        return Ok(NonNull::dangling());
    }
    if length > isize::MAX as usize / size_of::<T>() {
        return Err(argument.refuse(Class::Count, format_args!("no array has {length} elements; check its length")));
    }
    argument.pointer()
}

/// An array to read.
#[inline]
pub unsafe fn slice<'a, T>(argument: Argument, length: usize) -> Result<&'a [T]> {
    // SAFETY: the kind's contract.
    Ok(unsafe { NonNull::slice_from_raw_parts(first(argument, length)?, length).as_ref() })
}

/// An array to write.
#[inline]
pub unsafe fn slice_mut<'a, T>(argument: Argument, length: usize) -> Result<&'a mut [T]> {
    // SAFETY: the kind's contract.
    Ok(unsafe { NonNull::slice_from_raw_parts(first(argument, length)?, length).as_mut() })
}

/// An array whose elements are `int` in some forms and have 64 bits in others.
#[derive(Clone, Copy)]
pub enum Integers<'a> {
    /// Of `int`.
    Narrow(&'a [i32]),
    /// Of `MPI_Count` or `MPI_Aint`.
    Wide(&'a [i64]),
}

/// Integers that have 64 bits in the `_c` form.
#[inline]
pub unsafe fn integers<'a>(argument: Argument, length: usize) -> Result<Integers<'a>> {
    // SAFETY: the same contract.
    unsafe {
        if argument.large { wide_integers(argument, length) } else { slice(argument, length).map(Integers::Narrow) }
    }
}

/// Integers that have 64 bits in every form.
#[inline]
pub unsafe fn wide_integers<'a>(argument: Argument, length: usize) -> Result<Integers<'a>> {
    // SAFETY: the same contract.
    unsafe { slice(argument, length) }.map(Integers::Wide)
}

impl<'a> Integers<'a> {
    /// How many there are.
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Narrow(array) => array.len(),
            Self::Wide(array) => array.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The one at `index`.
    #[inline]
    pub fn get(self, index: usize) -> i64 {
        match self {
            Self::Narrow(array) => array[index].into(),
            Self::Wide(array) => array[index],
        }
    }

    /// Each in turn.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = i64> + Clone + 'a {
        (0..self.len()).map(move |index| self.get(index))
    }
}

/// [`Integers`], none of them negative.
#[derive(Clone, Copy)]
pub struct Counts<'a>(Integers<'a>);

/// See [`Counts`].
#[inline]
pub unsafe fn counts<'a>(argument: Argument, length: usize) -> Result<Counts<'a>> {
    // SAFETY: the same contract.
    let counts = unsafe { integers(argument, length) }?;
    match counts.iter().enumerate().find(|&(_, count)| count < 0) {
        None => Ok(Counts(counts)),
        Some((index, count)) => {
            Err(argument.refuse(Class::Count, format_args!("element {index} is {count}; give 0 or more")))
        }
    }
}

impl<'a> Counts<'a> {
    /// How many there are.
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The one at `index`.
    #[inline]
    pub fn get(self, index: usize) -> usize {
        self.0.get(index) as usize
    }

    /// Each in turn.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = usize> + Clone + 'a {
        self.0.iter().map(|count| count as usize)
    }
}

/// An array of [`Choice`].
#[derive(Clone, Copy)]
pub struct Choices<'a>(Argument, &'a [i32]);

/// See [`Choices`].
pub unsafe fn choices<'a>(argument: Argument, length: usize) -> Result<Choices<'a>> {
    // SAFETY: the same contract.
    Ok(Choices(argument, unsafe { slice(argument, length) }?))
}

impl Choices<'_> {
    /// The one at `index`.
    pub fn get(self, index: usize) -> Choice {
        Choice(self.0.with(self.1[index].into()))
    }
}

/// The weights of a graph's edges, or `MPI_UNWEIGHTED`.
#[derive(Clone, Copy)]
pub struct Weights(Argument);

/// See [`Weights`].
pub fn weights(argument: Argument) -> Result<Weights> {
    Ok(Weights(argument))
}

impl Weights {
    /// The weights of `edges` edges, or None for `MPI_UNWEIGHTED`. `edges` must be the caller's own number.
    pub unsafe fn get<'a>(self, edges: usize) -> Result<Option<&'a [i32]>> {
        if edges > 0 && self.0.is(MPI_WEIGHTS_EMPTY) {
            return Err(self
                .0
                .refuse(Class::Arg, format_args!("MPI_WEIGHTS_EMPTY for {edges} edges; give their weights")));
        }
        // SAFETY: the caller's.
        (!self.0.is(MPI_UNWEIGHTED)).then(|| unsafe { slice(self.0, edges) }).transpose()
    }
}

/// Room for weights, which is empty if the caller wants none.
pub unsafe fn weights_out<'a>(argument: Argument, length: usize) -> Result<&'a mut [i32]> {
    let unwanted = argument.is(MPI_UNWEIGHTED) || argument.is(MPI_WEIGHTS_EMPTY) || argument.word == 0;
    // SAFETY: the same contract.
    unsafe { slice_mut(argument, if unwanted { 0 } else { length }) }
}
