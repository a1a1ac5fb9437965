! Every rank adds 1, and checks the total.
program add_up
  use mpi_f08
  implicit none
  integer :: total = 1, ranks
  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Finalize()
  if (ranks < 2 .or. total /= ranks) error stop
end program
