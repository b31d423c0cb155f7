#include "fortran.h"

#include "base/guest.h"
#include "common.h"

static _Atomic(const void *) in_place[2], ignored_statuses[4];

static const void *pointer_in(const char *symbol)
{
    const void *const *variable = ut_mpi_find(symbol);

    return variable ? *variable : NULL;
}

void ut_fortran_start(void)
{
    /* MPICH takes the addresses in the first Fortran call, which is too late for us. */
    ut_any_function take_addresses = __extension__(ut_any_function) ut_mpi_find("mpirinitf_");

    if (take_addresses)
        take_addresses();
    in_place[0] =
        take_addresses ? pointer_in("MPIR_F_MPI_IN_PLACE") : ut_mpi_find("mpi_fortran_in_place_");
    in_place[1] = ut_mpi_find("MPIR_F08_MPI_IN_PLACE");
    ignored_statuses[0] = pointer_in("MPI_F_STATUS_IGNORE");
    ignored_statuses[1] = pointer_in("MPI_F_STATUSES_IGNORE");
    ignored_statuses[2] = pointer_in("MPI_F08_STATUS_IGNORE");
    ignored_statuses[3] = pointer_in("MPI_F08_STATUSES_IGNORE");
}

static bool is_among(const void *address, _Atomic(const void *) *sentinels, size_t count)
{
    for (size_t i = 0; address && i < count; i++) {
        if (address == atomic_load_explicit(&sentinels[i], memory_order_relaxed))
            return true;
    }
    return false;
}

bool ut_fortran_is_in_place(const void *buffer)
{
    return is_among(buffer, in_place, UT_COUNT_OF(in_place));
}

bool ut_fortran_ignores_status(const void *status)
{
    return is_among(status, ignored_statuses, UT_COUNT_OF(ignored_statuses));
}

/* A generalized request needs no communicator, and a program with only sessions may have none. */
static int query_nothing(UT_UNUSED void *state, UT_UNUSED MPI_Status *status)
{
    return MPI_SUCCESS;
}

static int free_nothing(UT_UNUSED void *state)
{
    return MPI_SUCCESS;
}

static int cancel_nothing(UT_UNUSED void *state, UT_UNUSED int is_complete)
{
    return MPI_SUCCESS;
}

/* The standard says 1, but the mpi_f08 of MPICH 4.0 says 0. So it is tried out. */
int ut_fortran_2008_first_index(void)
{
    static atomic_int known = -1;

    if (known < 0) {
        int one = 1, index = 1, error;
        struct ut_guest guest;
        MPI_Request request;
        MPI_Status status;

        ut_guest_begin_long(&guest);

        void (*waitany)(int *, int *, int *, MPI_Status *, int *) =
            __extension__(__typeof__(waitany)) ut_mpi_find("mpi_waitany_f08_");

        PMPI_Grequest_start(query_nothing, free_nothing, cancel_nothing, NULL, &request);
        PMPI_Grequest_complete(request);
        waitany(&one, &(int){ UT_TO_FORTRAN(request) }, &index, &status, &error);
        known = index != 0;
        ut_guest_end(&guest);
    }
    return known;
}
