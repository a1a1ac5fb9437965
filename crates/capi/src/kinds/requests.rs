//! Request handles: the engine's ids, moved by an offset. The engine tells whether an id is still in use.

use super::handles::{HandleCell, invalid_handle};
use super::{Argument, Output};
use crate::constants::MPI_REQUEST_NULL;
use crate::objects::ObjectKind;
use crate::{Flavor, Word};
use std::ptr::NonNull;
use tutti_base::Result;
use tutti_engine::Request;

const FIRST_HANDLE: Word = 0x7000_0000;
const ID_BITS: u32 = 28;

impl Output for Request {
    #[inline]
    unsafe fn store(self, place: NonNull<u8>, flavor: Flavor) {
        HandleCell::new(place, ObjectKind::Request, flavor).set(FIRST_HANDLE + Word::from(self.to_bits()));
    }
}

/// A request, or None for `MPI_REQUEST_NULL`.
#[inline]
pub fn request(argument: Argument) -> Result<Option<Request>> {
    let bits = argument.word.wrapping_sub(FIRST_HANDLE);
    if bits >> ID_BITS == 0 {
        Ok(Some(Request::from_bits(bits as u32)))
    } else if argument.is(MPI_REQUEST_NULL) {
        Ok(None)
    } else {
        Err(invalid_handle(argument.name, ObjectKind::Request, argument.word, argument.flavor))
    }
}

/// A request's handle in the caller's memory.
#[derive(Clone, Copy)]
pub struct RequestSlot {
    cell: HandleCell,
    argument: Argument,
}

/// See [`RequestSlot`].
#[inline]
pub unsafe fn request_slot(argument: Argument) -> Result<RequestSlot> {
    // SAFETY: the same contract.
    Ok(RequestSlot { cell: unsafe { HandleCell::at(argument, ObjectKind::Request) }?, argument })
}

impl RequestSlot {
    /// The request, or None for `MPI_REQUEST_NULL`.
    #[inline]
    pub fn get(self) -> Result<Option<Request>> {
        request(self.argument.with(self.cell.get()))
    }

    /// Stores `MPI_REQUEST_NULL`.
    #[inline]
    pub fn clear(self) {
        self.cell.set(MPI_REQUEST_NULL.word(self.argument.flavor));
    }
}

/// An array of requests' handles in the caller's memory.
#[derive(Clone, Copy)]
pub struct Requests {
    first: RequestSlot,
    length: usize,
}

/// See [`Requests`].
#[inline]
pub unsafe fn requests(argument: Argument, length: usize) -> Result<Requests> {
    // SAFETY: the same contract.
    let cell = unsafe { HandleCell::array(argument, ObjectKind::Request, length) }?;
    Ok(Requests { first: RequestSlot { cell, argument }, length })
}

impl Requests {
    /// How many there are.
    #[inline]
    pub fn len(self) -> usize {
        self.length
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// The one at `index`.
    #[inline]
    pub fn slot(self, index: usize) -> RequestSlot {
        assert!(index < self.length);
        // SAFETY: the index is within the array.
        RequestSlot { cell: unsafe { self.first.cell.add(index) }, ..self.first }
    }

    /// Each in turn.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = RequestSlot> + Clone {
        (0..self.length).map(move |index| self.slot(index))
    }
}
