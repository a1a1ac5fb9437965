! With mixed.c: a C profiler sees Fortran's calls, and each language reads the other's attributes.
program mixed
  use mpi_f08
  implicit none
  interface
    integer function check_in_c(key, ignored) bind(C)
      import
      integer, value :: key
      type(MPI_Status) :: ignored
    end function
  end interface
  integer :: key
  integer(MPI_ADDRESS_KIND) :: value
  logical :: flag
  type(MPI_Info) :: compiler
  character(len=8) :: text

  call MPI_Init()
  call MPI_Barrier(MPI_COMM_WORLD)
  call PMPI_Barrier(MPI_COMM_WORLD)
  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_8)
  call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 42_8)
  if (check_in_c(key, MPI_STATUS_IGNORE) /= 1) error stop 1
  call MPI_Comm_get_attr(MPI_COMM_WORLD, key, value, flag)
  if (.not. flag .or. value /= 4096) error stop 2
  call MPI_Abi_get_fortran_info(compiler)
  call MPI_Info_get(compiler, 'mpi_integer_size', len(text), text, flag)
  if (.not. flag .or. text /= '4') error stop 3
  call MPI_Finalize()
end program
