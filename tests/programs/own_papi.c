/* Counts its own page faults with PAPI, shuts PAPI down, and goes on. */
#include "check.h"

#include <papi.h>
#include <unitrace.h>

static void touch(const char *name, volatile char (*pages)[4096], int count)
{
    unitrace_begin(name);
    for (int i = 0; i < count; i++)
        pages[i][0] = 1;
    unitrace_end(name);
}

int main(void)
{
    static volatile char pages[1500][4096];
    int set = PAPI_NULL;
    long long faults = 0;

    CHECK(PAPI_is_initialized() == PAPI_NOT_INITED);
    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    CHECK(PAPI_create_eventset(&set) == PAPI_OK);
    CHECK(PAPI_add_named_event(set, "perf::PAGE-FAULTS") == PAPI_OK);
    CHECK(PAPI_start(set) == PAPI_OK);
    touch("during", pages, 1000);
    CHECK(PAPI_stop(set, &faults) == PAPI_OK);
    PAPI_shutdown();
    touch("after", pages + 1000, 500);
    printf("%lld\n", faults);
    return 0;
}
