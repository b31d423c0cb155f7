#include "runtimes.h"

#include "base/guest.h"
#include "base/memory.h"
#include "base/say.h"
#include "base/trie.h"
#include "code/linkage.h"
#include "code/objects.h"
#include "loader/dlclose.h"

#include <dlfcn.h>
#include <unistd.h>

#define NAME_AND_VERSION(name, version, ...) { #name, version },

struct known {
    struct ut_trie_entry entry;
    _Atomic(const struct ut_gomp_runtime *) runtime;
    atomic_uint epoch;
};

_Atomic(const struct ut_gomp_runtime *) ut_first_runtime;
UT_THREAD_LOCAL const void *ut_gomp_runtime_caller;
UT_THREAD_LOCAL const struct ut_gomp_runtime *ut_running_runtime;

static struct ut_trie by_caller, by_object; /* struct known */

/* A call at the end of a function may be a jump, and then seems to come from anywhere. */
static UT_THREAD_LOCAL const struct ut_gomp_runtime *newest;
static _Atomic(const struct ut_gomp_runtime *) newest_of_any_thread;

#define QUERY(name) __extension__(int (*)(void)) ut_linkage_find_in(library, name, NULL)

static const struct ut_gomp_runtime *read_runtime(void *library)
{
    static const char *const names[][2] = { UT_GOMP_FUNCTIONS(NAME_AND_VERSION) };
    struct ut_gomp_runtime *runtime = library ? ut_arena_alloc(sizeof *runtime) : NULL;

    if (!runtime)
        return NULL;
    for (size_t i = 0; i < UT_GOMP_FUNCTION_COUNT; i++) {
        void *function = ut_linkage_find_in(library, names[i][0], names[i][1]);

        runtime->functions[i] = __extension__(void (*)(void))(
            function ? function : ut_linkage_find_in(library, names[i][0], NULL));
    }
    runtime->thread_number = QUERY("omp_get_thread_num");
    runtime->team_size = QUERY("omp_get_num_threads");
    runtime->most_threads = QUERY("omp_get_max_threads");
    runtime->may_cancel = QUERY("omp_get_cancellation");
    runtime->has_ompt = ut_linkage_find_in(library, "__kmpc_fork_call", NULL);
    return runtime;
}

/* The runtime among some libraries, by a function that we do not wrap. It stays loaded. */
static const struct ut_gomp_runtime *runtime_among(void *libraries)
{
    void *function = ut_linkage_find_in(libraries, "GOMP_atomic_start", NULL);
    struct known *known =
        function ? ut_trie_obtain(&by_object, (uintptr_t)function, sizeof *known) : NULL;
    Dl_info info;

    if (known && !known->runtime && dladdr(function, &info))
        known->runtime = read_runtime(dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
    return known ? known->runtime : NULL;
}

static const struct ut_gomp_runtime *runtime_of_plug_in(const void *caller)
{
    Dl_info info;
    void *library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    const struct ut_gomp_runtime *runtime = library ? runtime_among(library) : NULL;

    if (library)
        ut_real_dlclose(library);
    else
        dlerror();
    return runtime;
}

/* With our static library, the linker drops libgomp from a program that only calls what we wrap. */
static const struct ut_gomp_runtime *runtime_that_was_dropped(void)
{
    const struct ut_gomp_runtime *runtime =
        dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL) ? runtime_among(RTLD_DEFAULT) : NULL;

    if (!runtime) {
        ut_say("the program calls libgomp, which cannot be loaded: %s", dlerror());
        _exit(127); /* as the loader would have */
    }
    return runtime;
}

static const struct ut_gomp_runtime *likeliest(void)
{
    return ut_running_runtime ? ut_running_runtime : newest ? newest : newest_of_any_thread;
}

const struct ut_gomp_runtime *ut_gomp_runtime_find(const void *caller)
{
    struct known *known = ut_trie_obtain(&by_caller, (uintptr_t)caller, sizeof *known);
    unsigned epoch = ut_objects_epoch;
    const struct ut_gomp_runtime *runtime = NULL;
    struct ut_guest guest;

    if (known && known->epoch == epoch && (known->runtime || likeliest()))
        return newest = known->runtime ? known->runtime : likeliest();
    ut_guest_begin_long(&guest);
    if (!(runtime = runtime_among(RTLD_DEFAULT)))
        runtime = runtime_of_plug_in(caller);
    if (known) {
        known->runtime = runtime;
        known->epoch = epoch;
    }
    newest = runtime ? runtime : likeliest() ? likeliest() : runtime_that_was_dropped();
    newest_of_any_thread = newest;
    ut_guest_end(&guest);
    return newest;
}

__attribute__((constructor(101))) static void find_first(void)
{
    struct ut_guest guest;

    ut_guest_begin_long(&guest);
    ut_first_runtime = runtime_among(RTLD_DEFAULT);
    ut_guest_end(&guest);
}
