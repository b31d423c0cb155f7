/* Adds up the polls that lead to a call, which has then waited for that much longer. Between two
 * polls, spinning and sleeping are waiting, and anything else is work. */
#include "tool/index/scan/scan.h"

/* A slow poll allows a longer gap. A series of throttled polls looks like one very slow poll. */
enum { GAP_PER_POLL = 2, SLOWEST_POLL_NS = 10000 };

/* Waking up adds at most one part in this many to the time asleep. */
enum { SLEEP_PER_WAKE_UP = 4 };

static void spin(struct ut_polls *polls, uint64_t ns)
{
    polls->all_spun_ns += ns;
    polls->spun_ns =
        UT_MIN(polls->spun_ns + ns, (uint64_t)UT_REMEMBERED_POLL_GAPS * UT_POLL_GAP_NS);
}

/* Whether a gap is part of the loop's spinning. One that is not tight uses up earlier spinning. */
static bool tolerate(struct ut_polls *polls, uint64_t gap)
{
    if (gap <= UT_TIGHT_POLL_GAP_NS ||
        gap <= GAP_PER_POLL * UT_MIN(polls->last_took_ns, SLOWEST_POLL_NS)) {
        spin(polls, gap);
        return true;
    }
    if (gap > UT_POLL_GAP_NS || UT_SPIN_PER_GAP * gap > polls->spun_ns)
        return false;
    polls->spun_ns -= UT_SPIN_PER_GAP * gap;
    return true;
}

static void add_between(struct ut_polls *polls, uint64_t ns)
{
    polls->times.ns += ns;
    polls->times.between_ns += ns;
}

/* A record may stand for the short intervals of earlier gaps too, so it explains those as well. */
static uint64_t explain(struct ut_polls *polls, uint64_t ns)
{
    ns = UT_MIN(ns, polls->unexplained_ns);
    polls->unexplained_ns -= ns;
    polls->times.deferred_ns += ns;
    add_between(polls, ns);
    return ns;
}

static void explain_by_sleep(struct ut_polls *polls)
{
    polls->times.asleep_ns += explain(polls, polls->asleep_ns);
    explain(polls, UT_MIN(polls->long_gaps * UT_WAKE_UP_NS, polls->asleep_ns / SLEEP_PER_WAKE_UP));
    polls->long_gaps = 0;
}

static bool are_same_call(const struct ut_scan *scan, uint32_t one, uint32_t other)
{
    const struct ut_index_path *paths = scan->found->paths.items;

    return paths[one].region == paths[other].region && paths[one].source == paths[other].source;
}

/* Whether a spinning loop has only lost its core during a gap. The records of that miss what a
 * hypervisor takes, and there may be none, so a loop that goes on gets the benefit of the doubt. */
static bool excuse(const struct ut_scan *scan, struct ut_scan_location *location, uint64_t gap)
{
    struct ut_polls *polls = &location->polls;
    uint64_t ns = ut_minus(gap, polls->no_core_ns);

    if (polls->spun_ns < UT_POLL_GAP_NS || !ut_role_polls(location->top->role))
        return false;
    if (polls->no_core_ns > 0 && ns <= UT_POLL_GAP_NS)
        return true;
    if (ns > (uint64_t)UT_GAPS_OF_IDLE * UT_POLL_GAP_NS ||
        (location->has_off_core_records && UT_SPIN_PER_GAP * ns > polls->all_spun_ns) ||
        !are_same_call(scan, location->top->path, polls->path))
        return false;
    polls->spun_ns = 0;
    polls->all_spun_ns = ut_minus(polls->all_spun_ns, UT_SPIN_PER_GAP * ns);
    return true;
}

static void take_spinning_gap(struct ut_scan_location *location, uint64_t gap)
{
    add_between(&location->polls, gap);
    location->polls.times.no_core_between_ns += location->polls.no_core_ns;
    location->polls.times.stalled_between_ns += location->polls.stalled_ns;
    ut_add_mpi_time(&location->times, gap);
}

/* A thread that wakes up may have to wait for a core. */
static void take_long_gap(struct ut_polls *polls, uint64_t gap)
{
    polls->spun_ns = polls->all_spun_ns = 0;
    polls->unexplained_ns += gap;
    polls->long_gaps++;
    if (polls->asleep_ns > 0) {
        explain_by_sleep(polls);

        uint64_t ns = explain(polls, polls->no_core_ns);

        polls->times.no_core_between_ns += ns;
        polls->times.stalled_between_ns += UT_MIN(polls->stalled_ns, ns);
    }
}

void ut_polling_enter(struct ut_scan *scan, struct ut_scan_location *location)
{
    struct ut_polls *polls = &location->polls;
    uint64_t gap = ut_minus(scan->now - polls->last_left, polls->thread_waiting_ns);

    if (polls->asleep_ns == 0 && (tolerate(polls, gap) || excuse(scan, location, gap))) {
        take_spinning_gap(location, gap);
        ut_scan_note(scan, location, UT_NOTE_SPINNING, 0, gap);
    } else if (ut_role_polls(location->top->role)) {
        take_long_gap(polls, gap);
    } else {
        ut_step_polls(scan, location, polls->last_left);
    }
    polls->no_core_ns = polls->stalled_ns = polls->asleep_ns = 0;
}

/* Returns the part of the poll that was sleep. */
static uint64_t take_empty_poll(struct ut_polls *polls, const struct ut_open_frame *frame,
                                uint64_t ns)
{
    uint64_t asleep_ns = UT_MIN(polls->asleep_ns, ns);

    polls->is_on = true;
    polls->path = frame->path;
    polls->times.ns += ns - asleep_ns;
    polls->times.no_core_inside_ns += polls->no_core_ns;
    polls->times.stalled_inside_ns += polls->stalled_ns;
    polls->last_took_ns = ut_minus(ns - asleep_ns, polls->no_core_ns);
    spin(polls, polls->last_took_ns);
    if (asleep_ns > 0) {
        polls->unexplained_ns += asleep_ns;
        explain_by_sleep(polls);
    }
    return asleep_ns;
}

/* A query, such as MPI_Get_count between a probe and its receive, does not end them. */
uint64_t ut_polling_leave(const struct ut_scan *scan, struct ut_scan_location *location)
{
    const struct ut_open_frame *frame = location->top;
    struct ut_polls *polls = &location->polls;
    uint64_t asleep_ns = 0;

    if (frame->has_communicated) {
        polls->is_on = false;
    } else if (ut_role_polls(frame->role)) {
        if (!polls->is_on)
            *polls = (struct ut_polls){ .no_core_ns = polls->no_core_ns,
                                        .stalled_ns = polls->stalled_ns,
                                        .asleep_ns = polls->asleep_ns };
        asleep_ns = take_empty_poll(polls, frame, scan->now - frame->entered);
    }
    polls->last_left = scan->now;
    polls->thread_waiting_ns = polls->no_core_ns = polls->stalled_ns = polls->asleep_ns = 0;
    return asleep_ns;
}
