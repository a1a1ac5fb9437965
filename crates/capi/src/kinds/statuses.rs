//! `MPI_Status`, which is an array of `int` in both ABIs, in different orders.

use super::Argument;
use crate::constants::*;
use crate::errors::code_for;
use crate::{Constant, Flavor};
use std::ptr::NonNull;
use tutti_base::{Class, Error, Result};
use tutti_engine::{Outcome, Status};
use tutti_world::Source;

/// A status in the caller's memory. C's, Fortran's and Fortran 2008's have the same layout.
///
/// Beside the public fields it has the count of bytes: 32 low bits, then the high bits above the cancelled flag.
#[derive(Clone, Copy)]
pub struct UserStatus {
    first: NonNull<i32>,
    flavor: Flavor,
}

/// A status that must be given.
#[inline]
pub unsafe fn status(argument: Argument) -> Result<UserStatus> {
    if argument.is(MPI_STATUS_IGNORE) {
        return Err(argument.refuse(Class::Arg, format_args!("MPI_STATUS_IGNORE is not allowed here; give a status")));
    }
    Ok(UserStatus { first: argument.pointer()?, flavor: argument.flavor })
}

impl UserStatus {
    /// Runs `work` on an empty status of the library's own, for a callback to fill.
    pub fn with_scratch<R>(flavor: Flavor, work: impl FnOnce(UserStatus) -> R) -> R {
        let mut fields = [0; MPI_F_STATUS_SIZE.int(Flavor::Standard) as usize];
        let status = Self { first: NonNull::from(&mut fields).cast(), flavor };
        StatusOut(Some(status)).set_empty();
        work(status)
    }

    /// Its address, for a callback.
    pub fn as_ptr(self) -> *mut i32 {
        self.first.as_ptr()
    }

    /// The public field at `index`: `MPI_F_SOURCE`, `MPI_F_TAG` or `MPI_F_ERROR`.
    #[inline]
    pub fn field(self, index: Constant) -> i32 {
        self.read(index.int(self.flavor) as usize)
    }

    /// Sets a [field](Self::field).
    #[inline]
    pub fn set_field(self, index: Constant, value: i32) {
        self.write(index.int(self.flavor) as usize, value);
    }

    /// The bytes that were transferred.
    #[inline]
    pub fn bytes(self) -> usize {
        let [low, high] = [0, 1].map(|half| self.read(self.count_index() + half) as u32 as usize);
        (high >> 1) << 32 | low
    }

    /// Whether the operation was cancelled.
    #[inline]
    pub fn is_cancelled(self) -> bool {
        self.read(self.count_index() + 1) & 1 != 0
    }

    /// Sets the bytes, and keeps the rest.
    pub fn set_bytes(self, bytes: usize) {
        self.set_private(bytes, self.is_cancelled());
    }

    /// Sets the cancelled flag, and keeps the rest.
    pub fn set_cancelled(self, cancelled: bool) {
        self.set_private(self.bytes(), cancelled);
    }

    /// Overwrites it with `other`.
    pub fn copy_from(self, other: UserStatus) {
        (0..self.ints()).for_each(|index| self.write(index, other.read(index)));
    }

    #[inline]
    fn set_private(self, bytes: usize, cancelled: bool) {
        self.write(self.count_index(), bytes as i32);
        self.write(self.count_index() + 1, ((bytes >> 32) << 1 | usize::from(cancelled)) as i32);
    }

    #[inline]
    fn count_index(self) -> usize {
        if self.flavor == Flavor::Mpich { 0 } else { 3 }
    }

    #[inline]
    fn ints(self) -> usize {
        MPI_F_STATUS_SIZE.int(self.flavor) as usize
    }

    #[inline]
    fn read(self, index: usize) -> i32 {
        assert!(index < self.ints());
        // SAFETY: the kind's contract, and the index is within the status.
        unsafe { self.first.add(index).read() }
    }

    #[inline]
    fn write(self, index: usize, value: i32) {
        assert!(index < self.ints());
        // SAFETY: as for `read`.
        unsafe { self.first.add(index).write(value) }
    }
}

/// A status to fill, or None for `MPI_STATUS_IGNORE`.
#[derive(Clone, Copy)]
pub struct StatusOut(pub Option<UserStatus>);

/// See [`StatusOut`].
#[inline]
pub unsafe fn status_out(argument: Argument) -> Result<StatusOut> {
    // SAFETY: the same contract.
    Ok(StatusOut(if argument.is(MPI_STATUS_IGNORE) { None } else { Some(unsafe { status(argument) }?) }))
}

impl StatusOut {
    /// Fills everything but the error field. A `tag` of None is `MPI_ANY_TAG`.
    #[inline]
    pub fn set(self, source: Source, tag: Option<i32>, bytes: usize, cancelled: bool) {
        let Some(status) = self.0 else { return };
        let source = match source {
            Source::Rank(rank) => rank as i32,
            Source::Any => MPI_ANY_SOURCE.int(status.flavor),
            Source::Null => MPI_PROC_NULL.int(status.flavor),
        };
        status.set_field(MPI_F_SOURCE, source);
        status.set_field(MPI_F_TAG, tag.unwrap_or(MPI_ANY_TAG.int(status.flavor)));
        status.set_private(bytes, cancelled);
    }

    /// Fills everything but the error field from the engine's `status`.
    #[inline(always)]
    pub fn fill(self, status: &Status) {
        self.set(
            Source::of(status),
            Some(status.tag).filter(|&tag| tag != Status::NONE),
            status.bytes,
            status.cancelled,
        );
    }

    /// Fills it from `outcome`, and gives that one's error.
    #[inline(always)]
    pub fn report(self, outcome: Outcome) -> Result<()> {
        self.fill(&outcome.status);
        outcome.result().map(drop)
    }

    /// Makes it the standard's empty status.
    #[inline]
    pub fn set_empty(self) {
        self.set(Source::Any, None, 0, false);
        self.set_error(None);
    }

    /// Sets the error field, to `MPI_SUCCESS` for None.
    #[inline]
    pub fn set_error(self, error: Option<&Error>) {
        if let Some(status) = self.0 {
            status.set_field(MPI_F_ERROR, error.map_or(0, |error| code_for(error, status.flavor)));
        }
    }
}

/// An array of statuses to fill, or `MPI_STATUSES_IGNORE`.
#[derive(Clone, Copy)]
pub struct Statuses {
    first: StatusOut,
    length: usize,
}

/// See [`Statuses`].
#[inline]
pub unsafe fn statuses(argument: Argument, length: usize) -> Result<Statuses> {
    // SAFETY: the same contract.
    Ok(Statuses { first: if length == 0 { StatusOut(None) } else { unsafe { status_out(argument) }? }, length })
}

impl Statuses {
    /// The one at `index`.
    #[inline]
    pub fn get(self, index: usize) -> StatusOut {
        StatusOut(self.first.0.map(|status| {
            assert!(index < self.length);
            // SAFETY: the index is within the array.
            UserStatus { first: unsafe { status.first.add(index * status.ints()) }, ..status }
        }))
    }
}
