//! What Fortran has and C has not: predefined callbacks, comparisons of handles, and two routines.
//!
//! The names with `_MOD_` are procedures of MPICH's module `mpi`, which programs built with it call.

use crate::Word;
use crate::sections::Descriptor;
use crate::views::report;

/// Exports one definition under each of several names.
macro_rules! export {
    ($($name:ident)* => $parameters:tt -> $result:ty $body:block) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $parameters -> $result $body
    )*};
}

type Unused = Word;

export! {
    mpi_comm_dup_fn mpi_comm_dup_fn_ mpi_comm_dup_fn__ MPI_COMM_DUP_FN
    mpi_type_dup_fn mpi_type_dup_fn_ mpi_type_dup_fn__ MPI_TYPE_DUP_FN
    mpi_win_dup_fn mpi_win_dup_fn_ mpi_win_dup_fn__ MPI_WIN_DUP_FN
    => (_: Unused, _: Unused, _: Unused, value: &i64, copy: &mut i64, is_copied: &mut i32, ierror: &mut i32) -> () {
        (*copy, *is_copied, *ierror) = (*value, 1, 0);
    }
}

export! {
    mpi_dup_fn mpi_dup_fn_ mpi_dup_fn__ MPI_DUP_FN
    => (_: Unused, _: Unused, _: Unused, value: &i32, copy: &mut i32, is_copied: &mut i32, ierror: &mut i32) -> () {
        (*copy, *is_copied, *ierror) = (*value, 1, 0);
    }
}

export! {
    mpi_null_copy_fn mpi_null_copy_fn_ mpi_null_copy_fn__ MPI_NULL_COPY_FN
    mpi_comm_null_copy_fn mpi_comm_null_copy_fn_ mpi_comm_null_copy_fn__ MPI_COMM_NULL_COPY_FN
    mpi_type_null_copy_fn mpi_type_null_copy_fn_ mpi_type_null_copy_fn__ MPI_TYPE_NULL_COPY_FN
    mpi_win_null_copy_fn mpi_win_null_copy_fn_ mpi_win_null_copy_fn__ MPI_WIN_NULL_COPY_FN
    => (_: Unused, _: Unused, _: Unused, _: Unused, _: Unused, is_copied: &mut i32, ierror: &mut i32) -> () {
        (*is_copied, *ierror) = (0, 0);
    }
}

export! {
    mpi_null_delete_fn mpi_null_delete_fn_ mpi_null_delete_fn__ MPI_NULL_DELETE_FN
    mpi_comm_null_delete_fn mpi_comm_null_delete_fn_ mpi_comm_null_delete_fn__ MPI_COMM_NULL_DELETE_FN
    mpi_type_null_delete_fn mpi_type_null_delete_fn_ mpi_type_null_delete_fn__ MPI_TYPE_NULL_DELETE_FN
    mpi_win_null_delete_fn mpi_win_null_delete_fn_ mpi_win_null_delete_fn__ MPI_WIN_NULL_DELETE_FN
    => (_: Unused, _: Unused, _: Unused, _: Unused, ierror: &mut i32) -> () {
        *ierror = 0;
    }
}

macro_rules! null_conversions {
    ($($name:ident)*) => {
        // They are never called. Their addresses stand for no conversion, so the body is one that no other has.
        export!($($name)* => () -> () { unreachable!("MPI_CONVERSION_FN_NULL is not for calling") });

        pub fn is_null_conversion(address: Word) -> bool {
            [$($name as *const () as Word),*].contains(&address)
        }
    };
}

null_conversions! {
    mpi_conversion_fn_null mpi_conversion_fn_null_ mpi_conversion_fn_null__ MPI_CONVERSION_FN_NULL
    mpi_conversion_fn_null_c_
}

export! {
    mpi_comm_same_ mpi_datatype_same_ mpi_errhandler_same_ mpi_file_same_ mpi_group_same_ mpi_info_same_
    mpi_message_same_ mpi_op_same_ mpi_request_same_ mpi_session_same_ mpi_win_same_
    __mpi_constants_MOD_commeq __mpi_constants_MOD_datatypeeq __mpi_constants_MOD_errhandlereq
    __mpi_constants_MOD_fileeq __mpi_constants_MOD_groupeq __mpi_constants_MOD_infoeq
    __mpi_constants_MOD_messageeq __mpi_constants_MOD_opeq __mpi_constants_MOD_requesteq
    __mpi_constants_MOD_wineq
    => (left: &i32, right: &i32) -> i32 { (left == right).into() }
}

export! {
    mpi_comm_differ_ mpi_datatype_differ_ mpi_errhandler_differ_ mpi_file_differ_ mpi_group_differ_
    mpi_info_differ_ mpi_message_differ_ mpi_op_differ_ mpi_request_differ_ mpi_session_differ_ mpi_win_differ_
    __mpi_constants_MOD_commneq __mpi_constants_MOD_datatypeneq __mpi_constants_MOD_errhandlerneq
    __mpi_constants_MOD_fileneq __mpi_constants_MOD_groupneq __mpi_constants_MOD_infoneq
    __mpi_constants_MOD_messageneq __mpi_constants_MOD_opneq __mpi_constants_MOD_requestneq
    __mpi_constants_MOD_winneq
    => (left: &i32, right: &i32) -> i32 { (left != right).into() }
}

// The compiler cannot see that it does nothing, so it stores and reloads the buffer around it.
export!(mpi_f_sync_reg mpi_f_sync_reg_ mpi_f_sync_reg__ MPI_F_SYNC_REG => (_: Unused) -> () {});

export! {
    mpi_sizeof_ => (variable: &Descriptor, size: &mut i32, ierror: Word) -> () {
        *size = variable.element_bytes as i32;
        report(0, ierror);
    }
}

macro_rules! sizes {
    ($($bytes:literal $scalar:ident $array:ident)*) => {$(
        export!($scalar $array => (_: Unused, size: &mut i32, ierror: &mut i32) -> () { (*size, *ierror) = ($bytes, 0) });
    )*};
}

sizes! {
    1 __mpi_sizeofs_MOD_mpi_sizeof_ch __mpi_sizeofs_MOD_mpi_sizeof_chv
    1 __mpi_sizeofs_MOD_mpi_sizeof_i1 __mpi_sizeofs_MOD_mpi_sizeof_i1v
    2 __mpi_sizeofs_MOD_mpi_sizeof_i2 __mpi_sizeofs_MOD_mpi_sizeof_i2v
    4 __mpi_sizeofs_MOD_mpi_sizeof_i __mpi_sizeofs_MOD_mpi_sizeof_iv
    4 __mpi_sizeofs_MOD_mpi_sizeof_l __mpi_sizeofs_MOD_mpi_sizeof_lv
    4 __mpi_sizeofs_MOD_mpi_sizeof_r __mpi_sizeofs_MOD_mpi_sizeof_rv
    8 __mpi_sizeofs_MOD_mpi_sizeof_i8 __mpi_sizeofs_MOD_mpi_sizeof_i8v
    8 __mpi_sizeofs_MOD_mpi_sizeof_d __mpi_sizeofs_MOD_mpi_sizeof_dv
    8 __mpi_sizeofs_MOD_mpi_sizeof_cx __mpi_sizeofs_MOD_mpi_sizeof_cxv
}
