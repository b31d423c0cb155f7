! Two ranks that call MPI from callbacks, free a receive and truncate another, with either module.
#ifdef F08
#define BINDING mpi_f08
#define HANDLE(kind) type(kind)
#else
#define BINDING mpi
#define HANDLE(kind) integer
#endif

module callbacks
    use BINDING
    use, intrinsic :: iso_c_binding
    implicit none
    integer :: peer
contains
    subroutine exchange()
        integer :: value, error
        value = 0
        call MPI_Sendrecv_replace(value, 1, MPI_INTEGER, peer, 0, peer, 0, MPI_COMM_WORLD, &
                                  MPI_STATUS_IGNORE, error)
    end subroutine

    subroutine copied(comm, key, extra, from, to, is_copied, error)
        HANDLE(MPI_Comm) :: comm
        integer :: key, error
        integer(MPI_ADDRESS_KIND) :: extra, from, to
        logical :: is_copied
        call exchange()
        to = from
        is_copied = .false.
        error = MPI_SUCCESS
    end subroutine

    subroutine deleted(comm, key, attribute, extra, error)
        HANDLE(MPI_Comm) :: comm
        integer :: key, error
        integer(MPI_ADDRESS_KIND) :: attribute, extra
        call MPI_Barrier(MPI_COMM_WORLD, error)
    end subroutine

    subroutine failed(comm, code)
        HANDLE(MPI_Comm) :: comm
        integer :: code
        call exchange()
    end subroutine

    subroutine combine(in, result, count, datatype)
#ifdef F08
        type(c_ptr), value :: in, result
#else
        integer :: in(*), result(*)
#endif
        integer :: count, size, error
        HANDLE(MPI_Datatype) :: datatype
        call MPI_Type_size(MPI_INTEGER, size, error)
    end subroutine
end module

program main
    use callbacks
    implicit none
    HANDLE(MPI_Comm) :: first, second
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_Op) :: operation
    HANDLE(MPI_Request) :: request
    integer :: rank, key, error, out(2), in(2), unseen(2)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    peer = 1 - rank
    out = rank
    call MPI_Comm_create_keyval(copied, deleted, key, 0_MPI_ADDRESS_KIND, error)
    call MPI_Comm_dup(MPI_COMM_WORLD, first, error)
    call MPI_Comm_set_attr(first, key, 7_MPI_ADDRESS_KIND, error)
    call MPI_Comm_dup(first, second, error)
    call MPI_Comm_free(first, error)

    call MPI_Op_create(combine, .true., operation, error)
    call MPI_Reduce_local(out, in, 1, MPI_INTEGER, operation, error)

    call MPI_Comm_create_errhandler(failed, handler, error)
    call MPI_Comm_set_errhandler(second, handler, error)
    call MPI_Comm_call_errhandler(second, MPI_ERR_OTHER, error)

    call MPI_Irecv(unseen, 2, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, request, error)
    call MPI_Request_free(request, error)
    if (error /= MPI_SUCCESS .or. request /= MPI_REQUEST_NULL) error stop
    call MPI_Barrier(second, error)
    call MPI_Send(out, 2, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, error)

    if (command_argument_count() > 0) then
        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)
        call MPI_Irecv(in, 1, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, request, error)
        call MPI_Send(out, 2, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        if (error == MPI_SUCCESS) error stop
        call MPI_Sendrecv(out, 2, MPI_INTEGER, peer, 0, in, 1, MPI_INTEGER, peer, 0, &
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        if (error == MPI_SUCCESS) error stop
    end if
    call exchange()
    call MPI_Finalize(error)
end program
