//! The common blocks whose members Fortran passes as constants, such as `MPI_IN_PLACE`.
//!
//! They are known by address. A program has its own copies, which take the place of these; the two are the same to
//! this code because it reaches them through their exported names.

use crate::Word;

/// Linkers want each block to have exactly its size, and an alignment of 16. No Rust type has both, so the alignment is
/// that of a section of its own. Were that in `.bss`, a Fortran plug-in loaded later would keep its own copy.
macro_rules! blocks {
    ($($name:ident $bytes:literal)*) => {$(
        std::arch::global_asm!(concat!(".pushsection .data.", stringify!($name), ", \"aw\""), ".balign 16", ".popsection");
        #[unsafe(no_mangle)]
        #[unsafe(link_section = concat!(".data.", stringify!($name)))]
        static mut $name: [u8; $bytes] = [0; $bytes];
    )*};
}

blocks!(mpipriv1_ 28 mpipriv2_ 24 mpiprivc_ 2 mpifcmb5_ 4 mpifcmb9_ 4 mpifcmba_ 4);

macro_rules! members {
    ($($name:ident = $block:ident + $offset:literal;)*) => {$(
        #[inline]
        pub fn $name() -> Word {
            &raw const $block as Word + $offset
        }
    )*};
}

members! {
    bottom = mpipriv1_ + 0;
    in_place = mpipriv1_ + 4;
    status_ignore = mpipriv1_ + 8;
    statuses_ignore = mpipriv2_ + 0;
    errcodes_ignore = mpipriv2_ + 20;
    argvs_null = mpiprivc_ + 0;
    argv_null = mpiprivc_ + 1;
    unweighted = mpifcmb5_ + 0;
    weights_empty = mpifcmb9_ + 0;
    buffer_automatic = mpifcmba_ + 0;
}

unsafe extern "C" {
    static mut MPI_F_STATUS_IGNORE: Word;
    static mut MPI_F_STATUSES_IGNORE: Word;
    static mut MPI_F08_STATUS_IGNORE: Word;
    static mut MPI_F08_STATUSES_IGNORE: Word;
}

/// Tells C where Fortran's ignored statuses are. The loader runs it, before any thread can read them.
unsafe extern "C" fn publish() {
    (MPI_F_STATUS_IGNORE, MPI_F08_STATUS_IGNORE) = (status_ignore(), status_ignore());
    (MPI_F_STATUSES_IGNORE, MPI_F08_STATUSES_IGNORE) = (statuses_ignore(), statuses_ignore());
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: unsafe extern "C" fn() = publish;
