//! Fortran's arguments as C wants them. A view that has a result to hand back does so when it is dropped.

use crate::routines::constants::*;
use crate::{Word, sentinels};
use std::slice;

pub use crate::staging::{request, requests};
pub use crate::strings::{name, sized_string, string, string_out};

/// An argument, ready for C.
pub trait View {
    /// What to pass.
    fn word(&mut self) -> Word;
}

impl View for Word {
    #[inline]
    fn word(&mut self) -> Word {
        *self
    }
}

impl<T> View for Vec<T> {
    fn word(&mut self) -> Word {
        self.as_mut_ptr() as Word
    }
}

/// The `length` elements at `address`. A negative length, which C will refuse, gives none.
pub unsafe fn array<'a, T>(address: Word, length: Word) -> &'a mut [T] {
    if length > 0 { slice::from_raw_parts_mut(address as *mut T, length as usize) } else { &mut [] }
}

/// Stores the error code, unless `mpi_f08`'s optional `ierror` is absent.
#[inline]
pub unsafe fn report(code: i32, ierror: Word) {
    if ierror != 0 {
        *(ierror as *mut i32) = code;
    }
}

#[inline]
pub unsafe fn value<T: Copy + Into<Word>>(reference: Word) -> Word {
    (*(reference as *const T)).into()
}

#[inline]
pub fn choice(address: Word) -> Word {
    if !(sentinels::bottom()..=sentinels::in_place()).contains(&address) && address != sentinels::buffer_automatic() {
        return address;
    }
    std::hint::cold_path();
    match address {
        _ if address == sentinels::bottom() => MPI_BOTTOM,
        _ if address == sentinels::in_place() => MPI_IN_PLACE,
        _ if address == sentinels::buffer_automatic() => MPI_BUFFER_AUTOMATIC,
        _ => address,
    }
}

/// One status or an array. Programs mix up the two constants, which C cannot tell apart.
#[inline]
pub fn status(address: Word) -> Word {
    let is_ignored = address == sentinels::status_ignore() || address == sentinels::statuses_ignore();
    if is_ignored { MPI_STATUS_IGNORE } else { address }
}

pub fn weights(address: Word) -> Word {
    match address {
        _ if address == sentinels::unweighted() => MPI_UNWEIGHTED,
        _ if address == sentinels::weights_empty() => MPI_WEIGHTS_EMPTY,
        _ => address,
    }
}

/// Room for a pointer that the old bindings do not return.
pub fn discarded() -> Vec<Word> {
    vec![0]
}

/// MPI-1's displacements, which are default integers.
pub unsafe fn old_addresses(address: Word, length: Word) -> Vec<Word> {
    array::<i32>(address, length).iter().map(|&one| one.into()).collect()
}

/// A default integer that stands for 64 bits in C.
pub struct Narrow {
    place: *mut i32,
    wide: Word,
}

pub unsafe fn old_address_out(reference: Word) -> Narrow {
    Narrow { place: reference as *mut i32, wide: value::<i32>(reference) }
}

/// C's `MPI_File` is a pointer.
pub unsafe fn file(reference: Word) -> Narrow {
    Narrow { place: reference as *mut i32, wide: value::<u32>(reference) }
}

impl View for Narrow {
    fn word(&mut self) -> Word {
        &raw mut self.wide as Word
    }
}

impl Drop for Narrow {
    fn drop(&mut self) {
        // SAFETY: it is an argument of the call in progress.
        unsafe { *self.place = self.wide as i32 };
    }
}

/// Results that count from 0 in C and from 1 in Fortran.
pub struct Indices {
    first: Word,
    /// Where C says how many there are, unless there is just one.
    count: Option<Word>,
}

#[inline]
pub unsafe fn index(reference: Word) -> Indices {
    *(reference as *mut i32) = MPI_UNDEFINED as i32;
    Indices { first: reference, count: None }
}

#[inline]
pub unsafe fn indices(first: Word, count: Word) -> Indices {
    // A call that fails may store no count.
    *(count as *mut i32) = 0;
    Indices { first, count: Some(count) }
}

impl View for Indices {
    #[inline]
    fn word(&mut self) -> Word {
        self.first
    }
}

impl Drop for Indices {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: they are arguments of the call in progress, which stored that many.
        let indices = unsafe { array::<i32>(self.first, self.count.map_or(1, |count| value::<i32>(count))) };
        indices.iter_mut().filter(|index| **index >= 0).for_each(|index| *index += 1);
    }
}
