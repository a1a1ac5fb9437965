! Tutti: the modules mpi and mpi_f08, for gfortran. Generated from the API table. Do not edit.

! What both modules have.
module mpi_f08_types
use, intrinsic :: iso_c_binding, only: c_int
implicit none
private :: c_int

@SIZES@

type, bind(C) :: MPI_Status
  integer(c_int) :: count_lo, count_hi_and_cancelled
  integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
end type
@HANDLES@

interface
  subroutine MPI_Sizeof(x, size, ierror)
    type(*), intent(in) :: x(..)
    integer, intent(out) :: size
    integer, optional, intent(out) :: ierror
  end subroutine
  subroutine MPI_F_sync_reg(buf)
    type(*), asynchronous :: buf(..)
  end subroutine
end interface
end module

module mpi
use mpi_f08_types
implicit none

@OLD_CONSTANTS@
@OLD_VARIABLES@

@OLD_ROUTINES@
end module

module mpi_f08
use, intrinsic :: iso_c_binding, only: c_ptr
use mpi_f08_types
implicit none
private :: c_ptr

@CONSTANTS@
logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .true., MPI_ASYNC_PROTECTS_NONBLOCKING = .true.

! The library knows these by their addresses, which are those of the older bindings.
integer :: MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
type(MPI_Status) :: MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE(1)
integer :: MPI_ERRCODES_IGNORE(1), MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
character(len=1) :: MPI_ARGVS_NULL(1, 1), MPI_ARGV_NULL(1)
@COMMON@

abstract interface
  subroutine MPI_User_function(invec, inoutvec, len, datatype)
    import
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
  end subroutine
  subroutine MPI_Datarep_conversion_function(userbuf, datatype, count, filebuf, position, extra_state, ierror)
    import
    type(c_ptr), value :: userbuf, filebuf
    type(MPI_Datatype) :: datatype
    integer :: count
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer :: ierror
  end subroutine
  subroutine MPI_User_function_c(invec, inoutvec, len, datatype)
    import
    type(c_ptr), value :: invec, inoutvec
    integer(MPI_COUNT_KIND) :: len
    type(MPI_Datatype) :: datatype
  end subroutine
  subroutine MPI_Datarep_conversion_function_c(userbuf, datatype, count, filebuf, position, extra_state, ierror)
    import
    type(c_ptr), value :: userbuf, filebuf
    type(MPI_Datatype) :: datatype
    integer(MPI_COUNT_KIND) :: count
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer :: ierror
  end subroutine
  subroutine MPI_Datarep_extent_function(datatype, extent, extra_state, ierror)
    import
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, extra_state
    integer :: ierror
  end subroutine
  subroutine MPI_Comm_copy_attr_function(object, keyval, extra_state, value_in, value_out, flag, ierror)
    import
    type(MPI_Comm) :: object
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
    logical :: flag
  end subroutine
  subroutine MPI_Comm_delete_attr_function(object, keyval, attribute_val, extra_state, ierror)
    import
    type(MPI_Comm) :: object
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: attribute_val, extra_state
  end subroutine
  subroutine MPI_Type_copy_attr_function(object, keyval, extra_state, value_in, value_out, flag, ierror)
    import
    type(MPI_Datatype) :: object
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
    logical :: flag
  end subroutine
  subroutine MPI_Type_delete_attr_function(object, keyval, attribute_val, extra_state, ierror)
    import
    type(MPI_Datatype) :: object
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: attribute_val, extra_state
  end subroutine
  subroutine MPI_Win_copy_attr_function(object, keyval, extra_state, value_in, value_out, flag, ierror)
    import
    type(MPI_Win) :: object
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
    logical :: flag
  end subroutine
  subroutine MPI_Win_delete_attr_function(object, keyval, attribute_val, extra_state, ierror)
    import
    type(MPI_Win) :: object
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: attribute_val, extra_state
  end subroutine
  subroutine MPI_Comm_errhandler_function(object, error_code)
    import
    type(MPI_Comm) :: object
    integer :: error_code
  end subroutine
  subroutine MPI_File_errhandler_function(object, error_code)
    import
    type(MPI_File) :: object
    integer :: error_code
  end subroutine
  subroutine MPI_Session_errhandler_function(object, error_code)
    import
    type(MPI_Session) :: object
    integer :: error_code
  end subroutine
  subroutine MPI_Win_errhandler_function(object, error_code)
    import
    type(MPI_Win) :: object
    integer :: error_code
  end subroutine
  subroutine MPI_Grequest_query_function(extra_state, status, ierror)
    import
    integer(MPI_ADDRESS_KIND) :: extra_state
    type(MPI_Status) :: status
    integer :: ierror
  end subroutine
  subroutine MPI_Grequest_free_function(extra_state, ierror)
    import
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer :: ierror
  end subroutine
  subroutine MPI_Grequest_cancel_function(extra_state, complete, ierror)
    import
    integer(MPI_ADDRESS_KIND) :: extra_state
    logical :: complete
    integer :: ierror
  end subroutine
end interface

procedure(MPI_Comm_copy_attr_function) :: MPI_COMM_DUP_FN, MPI_COMM_NULL_COPY_FN
procedure(MPI_Comm_delete_attr_function) :: MPI_COMM_NULL_DELETE_FN
procedure(MPI_Type_copy_attr_function) :: MPI_TYPE_DUP_FN, MPI_TYPE_NULL_COPY_FN
procedure(MPI_Type_delete_attr_function) :: MPI_TYPE_NULL_DELETE_FN
procedure(MPI_Win_copy_attr_function) :: MPI_WIN_DUP_FN, MPI_WIN_NULL_COPY_FN
procedure(MPI_Win_delete_attr_function) :: MPI_WIN_NULL_DELETE_FN
procedure(MPI_Datarep_conversion_function) :: MPI_CONVERSION_FN_NULL
procedure(MPI_Datarep_conversion_function_c) :: MPI_CONVERSION_FN_NULL_C

@ROUTINES@
end module
