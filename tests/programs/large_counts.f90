! With counts of this kind, mpi_f08 chooses MPI 4's procedures for large counts.
program large_counts
  use mpi_f08
  implicit none
  integer :: rank, values(3)
  integer(MPI_COUNT_KIND), parameter :: count = 3

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  values = rank
  call MPI_Sendrecv_replace(values, count, MPI_INTEGER, 1 - rank, 5, 1 - rank, 5, &
                            MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  call MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (any(values /= 1)) error stop
  call MPI_Finalize()
end program
