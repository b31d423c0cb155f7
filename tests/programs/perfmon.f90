! The explicit pair of CSC's perfmon, as Fortran programs call it.
program perfmon
  use mpi
  implicit none
  external :: csc_perfmon_begin, csc_perfmon_end
  integer :: error

  call MPI_Init(error)
  call csc_perfmon_begin()
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call csc_perfmon_end()
  call MPI_Finalize(error)
end program perfmon
