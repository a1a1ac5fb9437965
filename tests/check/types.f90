! ranks: 2
! finds: error: data are sent as one type and received as another
! says: rank 0 sends 3 MPI_INTEGER to rank 1
program types
    use mpi_f08
    implicit none
    integer :: rank

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call exchange(rank)
    call MPI_Finalize()
end program

subroutine exchange(rank)
    use mpi_f08
    implicit none
    integer :: rank, values(6)

    values = 0
    if (rank == 0) call MPI_Send(values(1:6:2), 3, MPI_INTEGER, 1, 0, MPI_COMM_WORLD) ! here: rank 0
    if (rank == 1) call MPI_Recv(values, 3, MPI_REAL, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! here: rank 1
end subroutine
