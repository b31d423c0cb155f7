#include "fortran.h"

#include "base/guest.h"
#include "base/say.h"
#include "code/linkage.h"
#include "code/objects.h"
#include "vendor.h"

#include <unistd.h>

struct ut_code_range ut_bindings_code;

static _Atomic(const void *) in_place[2], ignored_statuses[4];
static atomic_bool knows_sentinels;

static void note_bindings_around(const void *address)
{
    struct ut_object object = ut_objects_around(address);

    ut_bindings_code.start = object.start;
    ut_bindings_code.size = object.end - object.start;
}

/* The program's own copy of a common block comes before the library's. */
static void *find(void *library, const char *symbol)
{
    void *address = ut_linkage_find(symbol);

    return address || !library ? address : ut_linkage_find_in(library, symbol, NULL);
}

static const void *pointer_in(void *library, const char *symbol)
{
    const void *const *variable = find(library, symbol);

    return variable ? *variable : NULL;
}

static void learn_sentinels(void *library)
{
    /* MPICH takes the addresses in the first Fortran call, which is too late for us. */
    ut_any_function take_addresses = __extension__(ut_any_function) find(library, "mpirinitf_");

    if (take_addresses)
        take_addresses();
    in_place[0] = take_addresses ? pointer_in(library, "MPIR_F_MPI_IN_PLACE")
                                 : find(library, "mpi_fortran_in_place_");
    in_place[1] = find(library, "MPIR_F08_MPI_IN_PLACE");
    ignored_statuses[0] = MPI_F_STATUS_IGNORE;
    ignored_statuses[1] = MPI_F_STATUSES_IGNORE;
    ignored_statuses[2] = pointer_in(library, "MPI_F08_STATUS_IGNORE");
    ignored_statuses[3] = pointer_in(library, "MPI_F08_STATUSES_IGNORE");
    knows_sentinels = true;
}

ut_any_function ut_fortran_find(struct ut_binding *binding)
{
    struct ut_guest guest;

    ut_guest_begin_long(&guest);

    void *function = __extension__(void *) ut_next_find(binding->symbol, NULL);
    void *library = function ? NULL : dlopen(binding->library, RTLD_LAZY);

    if (library)
        function = dlsym(library, binding->symbol);
    if (!function) {
        ut_say("the program calls %s, which MPI does not have: %s", binding->symbol, dlerror());
        _exit(127); /* as the dynamic linker would have */
    }
    dlerror();
    if (!knows_sentinels) {
        ut_mpi_end_if_hidden(function);
        note_bindings_around(function);
        learn_sentinels(library);
    }
    binding->function = __extension__(ut_any_function) function;
    ut_guest_end(&guest);
    return binding->function;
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

/* The standard says 1, but the mpi_f08 of MPICH 4.0 says 0. So it is tried out. */
int ut_fortran_2008_first_index(void)
{
    static atomic_int known = -1;

    if (known < 0) {
        void (*waitany)(MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Status *, MPI_Fint *) =
            (__typeof__(waitany))ut_fortran_function(&ut_waitany_f08);
        MPI_Fint one = 1, index = 1, error;
        MPI_Request request;
        MPI_Status status;

        PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
        waitany(&one, &(MPI_Fint){ PMPI_Request_c2f(request) }, &index, &status, &error);
        known = index != 0;
    }
    return known;
}
