#include "lookups.h"

#include "base/guest.h"
#include "base/syscalls.h"
#include "claims.h"
#include "code/linkage.h"
#include "dispatch.h"
#include "rebinding.h"
#include "stubs.h"

extern UT_HIDDEN char ut_lookup_stub[];

/* It stays NULL, so that each call asks ut_lookup_choose. */
__attribute__((used)) void *ut_lookup_target;

void *ut_lookup_choose(size_t place, void *const arguments[2], const void *returns_to);

/* A jump keeps the caller's address, on which RTLD_DEFAULT and RTLD_NEXT depend. */
UT_DEFINE_STUBS(ut_lookup_stub, ut_lookup_target, 1, ut_lookup_choose);

static _Atomic(void *) real_dlsym;
static _Atomic pid_t first_process;

void ut_mpi_watch_lookups(struct ut_scopes *scopes, struct ut_elf *object,
                          const struct ut_import *import, bool is_unbound)
{
    bool is_us = ut_elf_has(object, ut_lookup_stub) && !ut_elf_is_executable(object);

    if (!real_dlsym) {
        first_process = ut_sys_getpid();
        real_dlsym = ut_scopes_find(scopes, NULL, "dlsym", __extension__(void *) dlsym);
    }
    if (!is_us && !ut_elf_has(object, real_dlsym) && import->type != UT_RELOCATION_OF_VARIABLE &&
        (is_unbound || *import->slot == real_dlsym))
        ut_elf_write(object, import->slot, ut_lookup_stub);
}

static void *give_stub(UT_UNUSED void *library, const char *symbol)
{
    return ut_mpi_stub(ut_mpi_stub_for(symbol));
}

static bool finds_stub(void *library, const char *symbol, int place, const void *caller)
{
    void *found = library == RTLD_DEFAULT ? NULL : ut_linkage_find_in(library, symbol, NULL);

    return (found || library == RTLD_DEFAULT) &&
           ut_mpi_bind(place, caller, found) == ut_mpi_stub(place);
}

struct next_search {
    const void *caller;
    const char *symbol;
    bool meets_us; /* before any definition */
};

static void search_next(struct ut_scopes *scopes, void *context)
{
    struct next_search *search = context;
    const struct ut_elf *object = ut_scopes_around(scopes, search->caller);
    const struct ut_elf *us = ut_scopes_around(scopes, ut_lookup_stub);

    if (!object || object >= us)
        return;
    while (++object < us && !ut_elf_find(object, search->symbol))
        continue;
    search->meets_us = object == us;
}

/* The result is volatile so that the call is no jump, and counts as ours. */
static void *find_after_us(void *library, const char *symbol)
{
    void *volatile found = dlsym(library, symbol);

    return found;
}

/* Before glibc 2.36, RTLD_NEXT also finds our hidden stubs. A tool that our wrapper has called
 * would then call that wrapper again. */
static void *choose_for_next(const char *symbol, const void *caller)
{
    struct next_search search = { caller, symbol, false };
    struct ut_guest guest;

    if (ut_mpi_stub_for(symbol) == UT_MPI_NO_STUB)
        return real_dlsym;
    ut_guest_begin_long(&guest);
    ut_scopes_visit(search_next, &search);
    ut_guest_end(&guest);
    return search.meets_us ? __extension__(void *) find_after_us : real_dlsym;
}

__attribute__((used)) void *ut_lookup_choose(UT_UNUSED size_t unused, void *const arguments[2],
                                             const void *returns_to)
{
    void *library = arguments[0];
    const char *symbol = arguments[1];
    struct ut_guest guest;

    if (library == RTLD_NEXT && symbol)
        return choose_for_next(symbol, returns_to);
    if (ut_muted || !symbol)
        return real_dlsym;

    int place = ut_mpi_stub_for(symbol);
    bool is_mpi = place != UT_MPI_NO_STUB && !ut_mpi_stub_is_profiling(place);

    /* In a forked child, a thread that no longer exists may hold the lock on the list of objects.
     */
    if (!is_mpi && (ut_sys_getpid() != first_process || !ut_mpi_needs_rebinding()))
        return real_dlsym;
    ut_guest_begin_long(&guest);
    ut_mpi_rebind(UT_REBIND_NEW);
    if (library != RTLD_DEFAULT && ut_linkage_is_in_other_namespace(library) &&
        ut_linkage_find_in(library, "PMPI_Init", NULL))
        ut_mpi_note_second_mpi();

    bool gives_stub = is_mpi && finds_stub(library, symbol, place, returns_to);

    ut_mpi_settle_targets();
    ut_guest_end(&guest);
    return gives_stub ? __extension__(void *) give_stub : real_dlsym;
}
