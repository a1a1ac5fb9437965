! The Fortran half of fortran.c. It uses mpif.h, which every library has for any compiler.

subroutine bounce_in_fortran(out, back, bytes, rank) bind(C)
  implicit none
  include 'mpif.h'
  double precision :: out(*), back(*)
  integer, value :: bytes, rank
  integer :: ierror
  if (rank == 0) then
    call MPI_Send(out, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, ierror)
    call MPI_Recv(back, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
  else
    call MPI_Recv(out, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
    call MPI_Send(back, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, ierror)
  end if
end subroutine

subroutine sum_in_fortran(from, to, count) bind(C)
  implicit none
  include 'mpif.h'
  double precision :: from(*), to(*)
  integer, value :: count
  integer :: ierror
  call MPI_Allreduce(from, to, count, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
end subroutine
