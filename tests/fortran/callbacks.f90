! `use mpi`, with each kind of callback.
module handlers
  use mpi
  implicit none
  integer :: last_class = MPI_SUCCESS
contains
  subroutine on_error(comm, code)
    integer :: comm, code, ierror
    if (comm /= MPI_COMM_WORLD) error stop 20
    call MPI_Error_class(code, last_class, ierror)
  end subroutine

  subroutine add(input, inout, count, datatype)
    integer :: count, datatype, input(count), inout(count)
    if (datatype /= MPI_INTEGER) error stop 21
    inout = inout + input
  end subroutine

  subroutine query(state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), ierror
    status(MPI_TAG) = int(state)
    ierror = MPI_SUCCESS
  end subroutine

  subroutine release(state, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: ierror
    state = 0
    ierror = MPI_SUCCESS
  end subroutine
end module

program callbacks
  use handlers
  use, intrinsic :: iso_c_binding
  implicit none
  integer :: ierror, handler, op, ranks, sums(2), key, copy, request, status(MPI_STATUS_SIZE), bytes
  integer(MPI_ADDRESS_KIND), volatile :: state
  integer(MPI_ADDRESS_KIND) :: value
  type(c_ptr) :: memory
  real(8), pointer :: numbers(:)
  logical :: flag

  call MPI_Init(ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  call MPI_Comm_create_errhandler(on_error, handler, ierror)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, ierror)
  call MPI_Send(ranks, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, ierror)
  if (ierror == MPI_SUCCESS .or. last_class /= MPI_ERR_RANK) error stop 1

  call MPI_Op_create(add, .true., op, ierror)
  call MPI_Allreduce([1, 2], sums, 2, MPI_INTEGER, op, MPI_COMM_WORLD, ierror)
  if (any(sums /= [ranks, 2 * ranks])) error stop 2

  state = 0
  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, state, ierror)
  call MPI_Comm_set_attr(MPI_COMM_WORLD, key, -2_8**40, ierror)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierror)
  call MPI_Comm_get_attr(copy, key, value, flag, ierror)
  if (.not. flag .or. value /= -2_8**40) error stop 3

  state = 9
  call MPI_Grequest_start(query, release, release, state, request, ierror)
  call MPI_Grequest_complete(request, ierror)
  call MPI_Wait(request, status, ierror)
  if (status(MPI_TAG) /= 9 .or. state /= 0) error stop 4

  call MPI_Alloc_mem(80_8, MPI_INFO_NULL, memory, ierror)
  call c_f_pointer(memory, numbers, [10])
  call MPI_Sizeof(numbers, bytes, ierror)
  if (bytes /= 8) error stop 5
  call MPI_Free_mem(numbers, ierror)
  if (ierror /= MPI_SUCCESS) error stop 6
  call MPI_Finalize(ierror)
end program
