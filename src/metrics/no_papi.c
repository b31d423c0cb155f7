/* Stands for the other files of this folder in a build without PAPI. Loading fails, so nothing else
 * is ever called. */
#include "metrics/papi.h"

#include "base/compiler.h"

const char *ut_papi_load(UT_UNUSED const char *event_names)
{
    return "this unitrace was built without PAPI";
}

const char *ut_papi_find(UT_UNUSED struct ut_papi_event *event, UT_UNUSED const char *name)
{
    return ut_papi_load(NULL);
}

void ut_papi_list(UT_UNUSED void (*visit)(const char *name, void *context), UT_UNUSED void *context)
{
}

const char *ut_papi_start(UT_UNUSED struct ut_papi_counters *counters,
                          UT_UNUSED const struct ut_papi_event *events, UT_UNUSED size_t count,
                          UT_UNUSED bool for_others)
{
    return ut_papi_load(NULL);
}

bool ut_papi_read(UT_UNUSED const struct ut_papi_counters *counters,
                  UT_UNUSED uint64_t values[UT_MAX_EVENTS])
{
    return false;
}

void ut_papi_stop(UT_UNUSED struct ut_papi_counters *counters)
{
}

void ut_papi_end_thread(void)
{
}

const char *ut_papi_try(UT_UNUSED const struct ut_papi_event *events, UT_UNUSED size_t count)
{
    return ut_papi_load(NULL);
}
