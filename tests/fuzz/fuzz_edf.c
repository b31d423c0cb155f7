/* One of TAU's event definition files. */
#include "support.h"

#include "tool/import/tau/edf.h"

#include <string.h>

static void look_up(const struct ut_edf *edf, int64_t number, size_t size)
{
    for (int64_t parameter = -1; parameter <= 1; parameter++) {
        const struct ut_edf_event *event = ut_edf_find(edf, number, parameter);

        REQUIRE(!event || strlen(event->name) + strlen(event->group) <= size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scratch_clear();

    const char *path = scratch_file("events.edf", data, size);

    for (int is_merged = 0; is_merged < 2; is_merged++) {
        struct ut_bytes problems = { 0 };
        struct ut_edf edf;

        if (ut_edf_read(&edf, path, is_merged, &problems)) {
            for (int64_t number = -1; number < 10; number++) {
                look_up(&edf, number, size);
                look_up(&edf, 60000 + number, size);
            }
        } else {
            REQUIRE(problems.size > 0);
        }
        ut_edf_free(&edf);
        ut_bytes_free(&problems);
    }
    return 0;
}
