//! `libmpifort.so.12`: `mpif.h`, `use mpi` and `use mpi_f08`, with MPICH's linkage for the first two.
//!
//! It only forwards to the C library, so there is one copy of the state, and C profilers see Fortran's calls. The C
//! library makes every check. All `unsafe` here has one reason: an argument is the reference that the standard asks
//! for, or the hidden length of a string.
#![allow(unsafe_op_in_unsafe_fn, reason = "nearly every line reads an argument, for the reason above")]

mod by_hand;
mod helpers;
mod sections;
mod sentinels;
mod staging;
mod strings;
mod views;

/// An argument: for Fortran an address or a length, and for C also an integer or a handle.
type Word = i64;

/// The routines, the C library's functions and its constants, generated from the API table.
#[allow(dead_code, unused, non_snake_case, clippy::all)]
mod routines {
    use crate::views::View;
    use crate::{Word, by_hand, sections, views};
    include!(concat!(env!("OUT_DIR"), "/routines.rs"));
}
