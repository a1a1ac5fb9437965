//! Datatypes and packing.

pub(crate) mod constructors;
pub(crate) mod contents;
pub(crate) mod fortran;
pub(crate) mod measures;
pub(crate) mod packing;
pub(crate) mod regions;
