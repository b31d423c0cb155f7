#include "metrics/library.h"

#include "base/descriptors.h"
#include "base/floats.h"
#include "base/modules.h"
#include "metrics/components.h"
#include "metrics/namespace/shim.h"
#include "metrics/papi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define FIND(library, target, symbol)                                                              \
    (((target) = __extension__(__typeof__(target)) dlsym(library, symbol)) != NULL)
#define FIND_PAPI_S(name) is_whole = is_whole && FIND(library, ut_papi.name, "PAPI_" #name);
#define ADDRESS_OF(name) name,

struct ut_papi_library ut_papi;

static unsigned long thread_id(void)
{
    return pthread_self();
}

static bool open_namespace(Lmid_t *namespace)
{
    static char path[PATH_MAX];
    void *shim = dlmopen(LM_ID_NEWLM, ut_module_locate(path, UT_SHIM_FILE), RTLD_NOW);
    __typeof__(ut_shim_start) *start;

    return shim && dlinfo(shim, RTLD_DI_LMID, namespace) == 0 &&
           FIND(shim, ut_papi.enter_thread, "ut_shim_enter_thread") &&
           FIND(shim, start, "ut_shim_start") &&
           start(&(struct ut_thread_functions){ UT_THREAD_FUNCTIONS(ADDRESS_OF) });
}

static void *open_papi(Lmid_t namespace)
{
    /* By its name first, so that the user's LD_LIBRARY_PATH counts. */
    void *library = dlmopen(namespace, basename(UT_PAPI_LIBRARY), RTLD_NOW);
    bool is_whole = library || (library = dlmopen(namespace, UT_PAPI_LIBRARY, RTLD_NOW));

    UT_PAPI_FUNCTIONS(FIND_PAPI_S)
    return is_whole ? library : NULL;
}

/* Starting a component may load a device's library and open the device. */
static void disable_unwanted_components(void *library, const char *event_names)
{
    __typeof__(PAPI_disable_component) *disable;
    const PAPI_component_info_t *info;

    if (!FIND(library, disable, "PAPI_disable_component"))
        return;
    for (int index = UT_PROCESSOR_COMPONENT + 1; (info = ut_papi.get_component_info(index));
         index++) {
        if (!ut_component_is_wanted(info->name, event_names))
            disable(index);
    }
}

static const char *start_papi(const char *event_names)
{
    Lmid_t namespace;
    void *library = open_namespace(&namespace) ? open_papi(namespace) : NULL;

    if (library)
        disable_unwanted_components(library, event_names);

    const char *cause = dlerror();

    if (!library)
        return cause ? cause : "memory has run out";

    int result = ut_papi.library_init(PAPI_VER_CURRENT);

    if (result == PAPI_VER_CURRENT && (result = ut_papi.thread_init(thread_id)) == PAPI_OK)
        return NULL;
    cause = result < 0 ? ut_papi.strerror(result) : NULL;
    return cause ? cause : "it is of another release";
}

const char *ut_papi_load(const char *event_names)
{
    static char problem[512];
    unsigned control = ut_floats_begin();

    ut_descriptors_watch();

    const char *cause = start_papi(event_names);

    ut_floats_end(control);
    if (!cause)
        return NULL;
    snprintf(problem, sizeof problem, "PAPI cannot be used: %s", cause);
    return problem;
}
