#include "core/source.h"

#include <stdalign.h>

size_t ut_sources_lay_out(void)
{
    size_t size = sizeof(struct ut_thread);

    UT_EACH_SOURCE(source, state_size) {
        source->state_offset = UT_ROUND_UP(size, alignof(void *));
        size = source->state_offset + source->state_size;
    }
    return size;
}

enum ut_activity ut_thread_activity(struct ut_thread *thread)
{
    enum ut_activity activity = UT_RUNS_PROGRAM;

    UT_EACH_SOURCE(source, activity) {
        enum ut_activity own = source->activity(thread);

        activity = UT_MAX(activity, own);
    }
    return activity;
}
