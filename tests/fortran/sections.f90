! `use mpi_f08`: array sections in every form of call, and large counts.
program sections
  use mpi_f08
  implicit none
  integer, asynchronous :: grid(6, 5, 4), got(6, 5, 4), line(12), sums(12)
  integer :: expected(6, 5, 4), flat(24), rank, ranks, i, count, ierror, class
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status
  type(MPI_Datatype) :: triple
  integer(MPI_COUNT_KIND) :: large

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (MPI_COMM_WORLD == MPI_COMM_SELF .or. MPI_INTEGER /= MPI_INTEGER) error stop 1
  grid = reshape([(i, i = 1, size(grid))], shape(grid))

  ! Every count, so that a message ends at each place in a section with a negative stride.
  do count = 0, 24
    got = 0
    call MPI_Irecv(got(1:2, 2:4, :), 24, MPI_INTEGER, rank, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(grid(6:1:-2, 1:5:4, :), count, MPI_INTEGER, rank, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    flat = reshape(grid(6:1:-2, 1:5:4, :), [24])
    flat(count + 1:) = 0
    expected = 0
    expected(1:2, 2:4, :) = reshape(flat, [2, 3, 4])
    if (any(got /= expected)) error stop 2
  end do

  ! An item that spans several elements.
  call MPI_Type_contiguous(3, MPI_INTEGER, triple)
  call MPI_Type_commit(triple)
  line = 0
  call MPI_Irecv(line(1::2), 2, triple, rank, 0, MPI_COMM_WORLD, requests(1))
  large = 6
  call MPI_Send(grid, large, MPI_INTEGER, rank, 0, MPI_COMM_WORLD)
  call MPI_Wait(requests(1), status)
  call MPI_Get_count(status, triple, large)
  if (large /= 2 .or. any(line(1::2) /= grid(:, 1, 1)) .or. any(line(2::2) /= 0)) error stop 3

  sums = 0
  call MPI_Allreduce(line(1::2), sums(2::2), 6, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (any(sums(2::2) /= ranks * line(1::2)) .or. any(sums(1::2) /= 0)) error stop 4
  call MPI_Iallreduce(MPI_IN_PLACE, sums(2::2), 6, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, requests(1))
  sums(1::2) = -1
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
  if (any(sums(2::2) /= ranks**2 * line(1::2)) .or. any(sums(1::2) /= -1)) error stop 5

  call MPI_Allreduce_init(line(::3), sums(::3), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1))
  do i = 1, 3
    line = i
    call MPI_Start(requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    if (any(sums(::3) /= i * ranks)) error stop 6
  end do
  sums = 0
  call MPI_Request_free(requests(1))
  if (any(sums /= 0)) error stop 7

  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
  call MPI_Send(line(::2), 7, MPI_INTEGER, rank, 0, MPI_COMM_WORLD, ierror)
  call MPI_Error_class(ierror, class)
  if (class /= MPI_ERR_BUFFER) error stop 8
  call MPI_Finalize()
end program
