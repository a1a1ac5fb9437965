C     mpif.h in fixed form: constants known by address, strings, indices
C     and the calls of MPI-1.
      program fixed_form
      implicit none
      include 'mpif.h'
      integer ierr, rank, nranks, total, key, value, index, extent
      integer requests(2), indices(2), status(MPI_STATUS_SIZE)
      integer info, length, copy, pair, lengths(2), places(2)
      integer(kind=MPI_ADDRESS_KIND) bound
      character*12 text
      logical flag
      external negate

      call mpi_init(ierr)
      call mpi_comm_rank(MPI_COMM_WORLD, rank, ierr)
      call mpi_comm_size(MPI_COMM_WORLD, nranks, ierr)
      total = 1
      call mpi_allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &                   MPI_COMM_WORLD, ierr)
      if (total .ne. nranks .or. mpi_wtime() .le. 0) error stop 1

      requests(1) = MPI_REQUEST_NULL
      call mpi_irecv(value, 1, MPI_INTEGER, rank, 5, MPI_COMM_WORLD,
     &               requests(2), ierr)
      call mpi_send(total, 1, MPI_INTEGER, rank, 5, MPI_COMM_WORLD,
     &              ierr)
      call mpi_waitany(2, requests, index, status, ierr)
      if (index .ne. 2 .or. status(MPI_TAG) .ne. 5) error stop 2
      call mpi_waitany(2, requests, index, MPI_STATUS_IGNORE, ierr)
      if (index .ne. MPI_UNDEFINED) error stop 3
      call mpi_ibarrier(MPI_COMM_WORLD, requests(2), ierr)
      call mpi_waitsome(2, requests, length, indices,
     &                  MPI_STATUSES_IGNORE, ierr)
      if (length .ne. 1 .or. indices(1) .ne. 2) error stop 4
      if (any(MPI_STATUS_IGNORE .ne. 0)) error stop 5

      call mpi_info_create(info, ierr)
      call mpi_info_set(info, ' colour ', ' yellow  ', ierr)
      text = 'unchanged'
      call mpi_info_get(info, 'shape', 12, text, flag, ierr)
      if (flag .or. text .ne. 'unchanged') error stop 6
      length = 3
      call mpi_info_get_string(info, 'colour', length, text, flag, ierr)
      if (length .ne. 6 .or. text .ne. 'yel') error stop 7
      length = 0
      call mpi_info_get_string(info, 'colour', length, text, flag, ierr)
      if (length .ne. 6 .or. text .ne. 'yel') error stop 8
      call mpi_info_free(info, ierr)
      call mpi_comm_get_name(MPI_COMM_WORLD, text, length, ierr)
      if (text .ne. 'MPI_COMM_WOR') error stop 9

      call mpi_attr_get(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, ierr)
      if (.not. flag .or. value .lt. 32767) error stop 10
      call mpi_keyval_create(negate, MPI_NULL_DELETE_FN, key, 100, ierr)
      call mpi_attr_put(MPI_COMM_WORLD, key, 7, ierr)
      call mpi_comm_dup(MPI_COMM_WORLD, copy, ierr)
      call mpi_comm_get_attr(copy, key, bound, flag, ierr)
      if (.not. flag .or. bound .ne. -107) error stop 11
      call mpi_comm_free(copy, ierr)

      lengths = 1
      places = [0, 20]
      call mpi_type_hindexed(2, lengths, places, MPI_REAL, pair, ierr)
      call mpi_type_extent(pair, extent, ierr)
      if (extent .ne. 24) error stop 12
      call mpi_finalize(ierr)
      end

      subroutine negate(comm, key, state, value, copy, flag, ierr)
      integer comm, key, state, value, copy, ierr
      logical flag
      copy = -value - state
      flag = .true.
      ierr = 0
      end
