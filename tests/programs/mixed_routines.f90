! Fortran routines for mixed.c, which starts MPI and hands handles to and fro.
subroutine start_in_fortran(comm, peer, buffer, request) bind(c)
    use mpi
    implicit none
    integer, intent(in) :: comm, peer
    integer, intent(inout) :: buffer
    integer, intent(out) :: request
    integer :: error

    call MPI_Irecv(buffer, 1, MPI_INTEGER, peer, 0, comm, request, error)
end subroutine

subroutine finish_in_fortran(comm, request, error_class) bind(c)
    use mpi
    implicit none
    integer, intent(inout) :: comm, request
    integer, intent(out) :: error_class
    integer :: error, ignored, total

    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    total = 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, error)
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, error)
    call MPI_Send(total, 1, MPI_INTEGER, 0, -5, comm, error)
    call MPI_Error_class(error, error_class, ignored)
    call MPI_Comm_free(comm, error)
end subroutine
