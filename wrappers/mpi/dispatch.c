#include "dispatch.h"

#include "base/guest.h"
#include "base/say.h"
#include "claims.h"
#include "code/linkage.h"
#include "code/objects.h"
#include "core/process.h"
#include "core/warn.h"
#include "dropped.h"
#include "layers.h"
#include "modules.h"
#include "rebinding.h"
#include "spool/format.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PINNED_AT_ONCE = 16 };

_Atomic(const struct ut_mpi_module *) ut_mpi_module;

static _Atomic(void *) library; /* the PMPI_Init of the process's MPI */
static atomic_bool is_started, knows_fortran;

/* The objects that targets lead into, which must outlast a dlclose. */
struct definers {
    const char *paths[MOST_PINNED_AT_ONCE];
    size_t count;
};

static bool yields_to_static_copy(void)
{
    return !ut_linkage_is_static() && ut_objects_have_static_copy();
}

static int compare(const void *name, const void *function)
{
    return strcmp(name, ((const struct ut_mpi_function *)function)->name);
}

static struct ut_mpi_function *function_of(int place)
{
    return bsearch(ut_mpi_name_in_c(ut_mpi_entry_of(place)), ut_mpi_module->functions,
                   ut_mpi_module->function_count, sizeof *ut_mpi_module->functions, compare);
}

/* All spellings of a name share one wrapper. A C wrapper calls the outermost of its originals, so
 * that no tool is passed over. */
static void *connect_wrapper(struct ut_mpi_function *function, int place, void *original)
{
    enum ut_language language = ut_mpi_entry_of(place)->language;
    struct ut_mpi_wrapper *wrapper = &function->wrappers[UT_MIN(language, UT_FORTRAN_2008)];
    bool takes_descriptors = language == UT_FORTRAN_DESCRIPTORS;

    if (!wrapper->function || (wrapper->real && wrapper->takes_descriptors != takes_descriptors))
        return original;
    if (!wrapper->real || (language == UT_C && !ut_mpi_stub_is_profiling(place))) {
        wrapper->takes_descriptors = takes_descriptors;
        wrapper->real = __extension__(ut_any_function) original;
    }
    return __extension__(void *) wrapper->function;
}

/* NULL if the stub's own first call must decide. */
static void *choose_target(const struct ut_scopes *scopes, const struct ut_elf *definer, int place)
{
    void *original = ut_mpi_claims[place].original;

    if (!ut_mpi_module || ut_mpi_claims[place].library != library)
        return NULL;
    if (ut_mpi_entry_of(place)->language != UT_C && !knows_fortran)
        return NULL;
    if (!ut_mpi_may_wrap(scopes, definer, place))
        return original;

    struct ut_mpi_function *function = function_of(place);

    return function ? connect_wrapper(function, place, original) : NULL;
}

static bool add_definer(struct definers *definers, const struct ut_elf *definer)
{
    for (size_t i = 0; i < definers->count; i++) {
        if (definers->paths[i] == definer->path)
            return true;
    }
    if (definers->count == MOST_PINNED_AT_ONCE)
        return false;
    definers->paths[definers->count++] = definer->path;
    return true;
}

static void set_targets(struct ut_scopes *scopes, void *definers)
{
    for (int place = 0; place < (int)ut_mpi_stub_count; place++) {
        const struct ut_elf *definer = ut_mpi_claims[place].original && !ut_mpi_targets[place]
                                           ? ut_scopes_around(scopes, ut_mpi_claims[place].original)
                                           : NULL;
        void *target = definer ? choose_target(scopes, definer, place) : NULL;

        if (target && add_definer(definers, definer))
            ut_mpi_targets[place] = target;
    }
}

void ut_mpi_settle_targets(void)
{
    struct definers definers = { 0 };

    if (ut_mpi_module)
        ut_scopes_visit(set_targets, &definers);
    for (size_t i = 0; i < definers.count; i++)
        ut_linkage_pin(definers.paths[i]);
}

/* Threads that come at once all do this, and get the same module. */
static void start(void *first_library)
{
    void *none = NULL;

    atomic_compare_exchange_strong(&library, &none, first_library);
    /* MPI_Init may make MPI's symbols global. If we came in with a plug-in, ours must be first. */
    ut_linkage_make_global(&library);
    ut_mpi_module = ut_mpi_load_module(library);
    is_started = true;
}

/* An MPI can be built for Fortran programs whose integers have eight bytes. */
static bool has_wide_integers(void)
{
    void (*get_version)(int32_t *, int32_t *, int32_t *) =
        __extension__(__typeof__(get_version)) ut_mpi_find("pmpi_get_version_");
    _Alignas(int64_t) int32_t results[3][2] = { { -1, -1 }, { -1, -1 }, { -1, -1 } };

    if (get_version)
        get_version(results[0], results[1], results[2]);
    return results[0][1] != -1;
}

static void start_fortran(void)
{
    if (ut_mpi_module->start_fortran && !has_wide_integers()) {
        ut_mpi_module->start_fortran();
    } else {
        ut_mpi_fortran_is_foreign = true;
        ut_mpi_rebind(UT_REBIND_ALL);
    }
    knows_fortran = true;
}

/* The claim counts if the caller sees no definition, since a call may have come by a jump. */
static void *bind(int place, const void *caller)
{
    char symbol[UT_MPI_SYMBOL_SIZE];

    ut_mpi_rebind(UT_REBIND_NEW);

    void *binding = ut_mpi_bind(place, caller, NULL);

    if (binding || ut_mpi_claims[place].original)
        return binding ? binding : ut_mpi_stub(place);

    void *anywhere = ut_mpi_find(ut_mpi_stub_symbol(place, symbol));

    return anywhere ? ut_mpi_bind(place, caller, anywhere) : NULL;
}

static void *pass_through(int place)
{
    const char *name = ut_mpi_name_in_c(ut_mpi_entry_of(place));
    void *original = ut_mpi_claims[place].original;

    if (ut_mpi_module && ut_process_records(UT_TRIGGER_PROGRAM)) {
        ut_note_gap(UT_GAP_MESSAGES | UT_GAP_EXPLAINED);
        if (ut_mpi_claims[place].library != library)
            ut_warn("the process calls two MPI libraries, and only the first is recorded");
        else
            ut_warn(
                "%s is not recorded, since the wrappers were made for an older MPI. " UT_ADD_MPI,
                name);
    }
    ut_linkage_pin_around(original);
    ut_mpi_targets[place] = original;
    return original;
}

static void *find_target(int place, const void *caller)
{
    char buffer[UT_MPI_SYMBOL_SIZE];
    const char *symbol = ut_mpi_stub_symbol(place, buffer);

    if (yields_to_static_copy() && ut_mpi_find(symbol))
        return ut_mpi_find(symbol);

    void *binding = bind(place, caller);

    if (!binding && ut_mpi_load_dropped(ut_mpi_entry_of(place)->language != UT_C, caller)) {
        ut_mpi_rebind(UT_REBIND_ALL);
        binding = bind(place, caller);
    }
    if (!binding) {
        ut_say("the program calls %s, but no library defines it. Link it with its MPI", symbol);
        _exit(127); /* as the dynamic linker would have */
    }
    if (binding != ut_mpi_stub(place))
        return binding;
    if (!is_started)
        start(ut_mpi_claims[place].library);
    if (ut_mpi_module && !knows_fortran && ut_mpi_entry_of(place)->language != UT_C)
        start_fortran();
    ut_mpi_settle_targets();
    return ut_mpi_targets[place] ? ut_mpi_targets[place] : pass_through(place);
}

__attribute__((used)) void *ut_mpi_dispatch(size_t place, UT_UNUSED void *const arguments[2],
                                            const void *returns_to)
{
    struct ut_guest guest;

    ut_guest_begin_long(&guest);

    void *target = find_target((int)place, returns_to);

    ut_guest_end(&guest);
    return target;
}

bool ut_mpi_lacks_module(void)
{
    return is_started && !ut_mpi_module;
}

void ut_mpi_warn_of_bypasses(void)
{
    ut_mpi_rebind(UT_REBIND_LATE);
    ut_mpi_warn_of_noted_bypass();
}

__attribute__((constructor(101))) static void rebind_first_objects(void)
{
    struct ut_guest guest;

    ut_guest_begin_long(&guest);
    if (!yields_to_static_copy())
        ut_mpi_rebind(UT_REBIND_NEW);
    ut_guest_end(&guest);
}
