/* Adds up the polls that lead to a call, which has then waited for that much longer. */
#include "tool/analysis/pass.h"

/* A long gap is work, unless a loop that was spinning has only lost its core for a while. */
void ut_polling_enter(const struct ut_pass *pass, struct ut_pass_location *location)
{
    struct ut_polls *polls = &location->polls;
    uint64_t gap = pass->now - polls->last_left;
    bool is_short = gap <= UT_POLL_GAP_NS;
    bool was_away = location->top->path == polls->path && polls->spun_ns >= UT_POLL_GAP_NS &&
                    gap <= (uint64_t)UT_GAPS_OF_IDLE * UT_POLL_GAP_NS;

    polls->spun_ns = is_short ? polls->spun_ns + gap : 0;
    if (is_short || was_away) {
        gap -= UT_MIN(polls->thread_waiting_ns, gap);
        polls->ns += gap;
        location->mpi_ns += location->has_finalized ? 0 : gap;
    } else if (location->top->role != UT_TRACE_POLL) {
        ut_blocking_keep_polls(pass, location, polls->last_left);
        polls->is_on = false;
    }
}

/* A query, such as MPI_Get_count between a probe and its receive, does not end them. */
void ut_polling_leave(const struct ut_pass *pass, struct ut_pass_location *location)
{
    const struct ut_open_frame *frame = location->top;
    struct ut_polls *polls = &location->polls;

    if (frame->has_communicated && polls->is_on && !frame->call)
        ut_blocking_keep_polls(pass, location, frame->entered);
    if (frame->has_communicated || !polls->is_on)
        *polls = (struct ut_polls){ 0 };
    if (!frame->has_communicated && frame->role == UT_TRACE_POLL) {
        polls->is_on = true;
        polls->path = frame->path;
        polls->ns += pass->now - frame->entered;
        polls->spun_ns += pass->now - frame->entered;
    }
    polls->last_left = pass->now;
    polls->thread_waiting_ns = 0;
}
