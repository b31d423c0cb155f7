#include "core/hot_polls.h"

/* The clock is read before the event begins, which may take in samples. Only programs call MPI,
 * whose polls are the hot ones. */
void ut_poll_time_after_all(struct ut_call *call)
{
    uint64_t end = ut_clock_now();

    *call = (struct ut_call){ UT_CALL_THROTTLED, UT_AS_POLL,         call->node->region,
                              call->thread,      call->node,         .start = end,
                              .end = end,        .may_retract = true };

    uint64_t news_taken = call->thread->news_taken;
    struct ut_thread *thread = ut_call_begin_event_of_throttled(call);

    if (thread) {
        call->start = ut_polls_guess_start(thread, end, thread->news_taken == news_taken);
        ut_event_end(thread);
    }
}
