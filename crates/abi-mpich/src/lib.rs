//! `libmpi.so.12`, the library for MPICH's ABI.

use tutti_capi::{Flavor, Word, constants};

/// The exported functions, generated from the API table.
#[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
mod exports {
    use tutti_capi::Mpich as This;
    include!(concat!(env!("OUT_DIR"), "/exports.rs"));
}

// The variables that MPICH's header declares.

#[unsafe(no_mangle)]
static MPI_UNWEIGHTED: Word = constants::MPI_UNWEIGHTED.word(Flavor::Mpich);
#[unsafe(no_mangle)]
static MPI_WEIGHTS_EMPTY: Word = constants::MPI_WEIGHTS_EMPTY.word(Flavor::Mpich);
#[unsafe(no_mangle)]
static MPI_T_PVAR_ALL_HANDLES: Word = constants::MPI_T_PVAR_ALL_HANDLES.word(Flavor::Mpich);

// These hold addresses of the Fortran library's, which stores them here.
#[unsafe(no_mangle)]
static mut MPI_F_STATUS_IGNORE: Word = 0;
#[unsafe(no_mangle)]
static mut MPI_F_STATUSES_IGNORE: Word = 0;
#[unsafe(no_mangle)]
static mut MPI_F08_STATUS_IGNORE: Word = 0;
#[unsafe(no_mangle)]
static mut MPI_F08_STATUSES_IGNORE: Word = 0;

/// What `MPI_COMM_DUP_FN` and its kin stand for.
#[unsafe(no_mangle)]
extern "C" fn MPIR_Dup_fn(_: i32, _: i32, _: Word, value: Word, copy: &mut Word, is_copied: &mut i32) -> i32 {
    (*copy, *is_copied) = (value, 1);
    0
}
