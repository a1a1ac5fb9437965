! A section that must be copied, when there is no memory for the copy.
program no_memory
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  interface
    integer(c_int) function setrlimit(resource, limits) bind(c)
      import
      integer(c_int), value :: resource
      integer(c_long) :: limits(2)
    end function
    integer(c_int) function getrlimit(resource, limits) bind(c)
      import
      integer(c_int), value :: resource
      integer(c_long) :: limits(2)
    end function
  end interface
  integer(c_int), parameter :: address_space = 9
  integer, parameter :: many = 2**25
  integer(c_long) :: limits(2)
  integer, allocatable :: pairs(:, :)
  integer :: ierror, class

  call MPI_Init()
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
  allocate(pairs(2, many))
  if (getrlimit(address_space, limits) /= 0) error stop 1
  if (setrlimit(address_space, [0_c_long, limits(2)]) /= 0) error stop 2
  call MPI_Allreduce(MPI_IN_PLACE, pairs(1, :), many, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  if (setrlimit(address_space, limits) /= 0) error stop 3
  call MPI_Error_class(ierror, class)
  if (class /= MPI_ERR_NO_MEM) error stop 4
  call MPI_Finalize()
end program
