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

bool ut_thread_waits_in_runtime(struct ut_thread *thread)
{
    bool is_waiting = false;

    UT_EACH_SOURCE(source, is_waiting)
        is_waiting |= source->is_waiting(thread);
    return is_waiting;
}

/* The thread is not busy while it catches up, so that no signal handler's event is dropped. */
bool ut_thread_claim_after_news(struct ut_thread *thread)
{
    while (ut_thread_claim(thread)) {
        if (!ut_thread_has_news(thread))
            return true;
        ut_event_end_quickly(thread);
        UT_EACH_SOURCE(source, catch_up)
            source->catch_up(thread);
    }
    return false;
}
