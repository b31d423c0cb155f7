/* Intervals and phases. They need not nest, so each open one has a track: a location that belongs
 * to no thread. */
#include "common.h"
#include "core/locations.h"
#include "core/nesting.h"
#include "spool/writer.h"

enum { MOST_TRACKS = 64 }; /* each costs two files in the archive */

/* The caller's own thread is in an event while it holds the lock, which keeps its signal handlers
 * out. */
static struct {
    struct ut_lock lock;
    struct ut_thread *tracks[MOST_TRACKS], *phases;
    struct ut_map places; /* open interval -> region|track */
    struct ut_map starts; /* one that found no track -> ticks */
    uint64_t count, inherited;
    struct ut_clock_reading recent;
} intervals;

/* The parent's open intervals do not go on in a forked child, where it is no error to end them. */
void ut_intervals_fork_child(void)
{
    uint64_t count = intervals.count;

    memset(&intervals, 0, sizeof intervals);
    intervals.count = intervals.inherited = count;
}

static bool is_free(const struct ut_thread *track)
{
    return !track || track->tree.current == track->tree.root;
}

static bool enter(struct ut_thread **track, enum ut_location_kind kind, uint32_t region,
                  uint64_t now)
{
    if (!*track)
        *track = ut_locations_add_track(kind);

    struct ut_spool_node *node = *track ? ut_thread_child(*track, region) : NULL;

    if (node)
        ut_thread_step_in(*track, node, now);
    return node != NULL;
}

static uint64_t begin(uint32_t region)
{
    uint64_t interval = ++intervals.count, now = ut_clock_now();
    struct ut_map_slot *place = ut_map_obtain(&intervals.places, interval), *start;
    uint32_t track = 0;

    while (track < MOST_TRACKS && !is_free(intervals.tracks[track]))
        track++;
    if (place)
        place->number = UT_PAIR(region, track);
    if (place && track < MOST_TRACKS &&
        enter(&intervals.tracks[track], UT_LOCATION_INTERVALS, region, now))
        return interval;
    if (place && track == MOST_TRACKS && (start = ut_map_obtain(&intervals.starts, interval))) {
        start->number = now;
        return interval;
    }
    ut_spool_note_gap(UT_GAP_NO_MEMORY);
    return 0;
}

/* The first track may be timing a visit of the same node. */
static void add_untraced(uint32_t region, uint32_t detail, uint64_t ticks)
{
    static bool is_noted;
    struct ut_thread *track = intervals.tracks[0];
    struct ut_spool_node *node = track->tree.root;

    for (; region && (node = ut_thread_child_of(track, node, region));
         region = detail, detail = 0) {
        node->visits++;
        node->min = UT_MIN(node->min, ticks);
        node->max = UT_MAX(node->max, ticks);
        ut_node_add_ticks(node, (int64_t)ticks);
    }
    if (!is_noted)
        ut_note("more than %d intervals were open at once; the others are in the profile only",
                MOST_TRACKS);
    is_noted = true;
}

static bool end(uint64_t interval)
{
    struct ut_map_slot *place = ut_map_find(&intervals.places, interval);
    struct ut_map_slot *start = ut_map_find(&intervals.starts, interval);
    uint64_t now = ut_clock_now();

    if (!place)
        return false;
    if (start) {
        add_untraced(UT_HIGH(place->number), 0, now - UT_MIN(start->number, now));
        ut_map_remove(&intervals.starts, start);
    } else {
        ut_thread_step_out(intervals.tracks[UT_LOW(place->number)], now);
    }
    ut_map_remove(&intervals.places, place);
    return true;
}

static struct ut_thread *begin_and_lock(void)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);

    if (thread) {
        ut_meter_stop(thread);
        ut_lock_take(&intervals.lock);
    }
    return thread;
}

static void unlock_and_end(struct ut_thread *thread)
{
    ut_lock_drop(&intervals.lock);
    ut_event_end(thread);
}

static bool is_wanted(const struct ut_thread *thread, uint32_t region, const char *function)
{
    return ut_nesting_accepts(region, function) && !ut_thread_is_paused(thread);
}

uint64_t unitrace_interval_begin(uint32_t region)
{
    struct ut_thread *thread = begin_and_lock();

    if (!thread)
        return 0;

    uint64_t interval = is_wanted(thread, region, "unitrace_interval_begin") ? begin(region) : 0;

    unlock_and_end(thread);
    return interval;
}

void unitrace_interval_end(uint64_t interval)
{
    struct ut_thread *thread = interval ? begin_and_lock() : NULL;

    if (!thread)
        return;
    if (interval > intervals.inherited && !end(interval))
        ut_warn("unitrace_interval_end got an interval that is not open; it was ignored");
    unlock_and_end(thread);
}

void unitrace_phase_switch(uint32_t region)
{
    struct ut_thread *thread = begin_and_lock();

    if (!thread)
        return;

    uint64_t now = ut_clock_now();

    if (!is_free(intervals.phases))
        ut_thread_step_out(intervals.phases, now);
    if (region && is_wanted(thread, region, "unitrace_phase_switch"))
        enter(&intervals.phases, UT_LOCATION_PHASES, region, now);
    unlock_and_end(thread);
}

/* A later reading is taken only when the last is too early to give the rate well. */
static uint64_t ticks_at(uint64_t ns)
{
    struct ut_clock_reading first = ut_clock_first_reading, *recent = &intervals.recent;
    uint64_t since = ns - UT_MIN(ns, first.monotonic_ns), ticks = first.monotonic_ns + since;

    if (ut_clock_is_counter) {
        if (since / 2 >= recent->monotonic_ns - UT_MIN(recent->monotonic_ns, first.monotonic_ns))
            *recent = ut_clock_read_all();
        ticks = first.counter + ut_clock_scale(since, recent->counter - first.counter,
                                               recent->monotonic_ns - first.monotonic_ns);
    }
    return UT_MIN(ticks, ut_clock_now());
}

static void add_ended(uint32_t region, uint32_t detail, uint64_t begin, uint64_t end)
{
    struct ut_thread **track = intervals.tracks;

    while (track < intervals.tracks + MOST_TRACKS && *track &&
           !(is_free(*track) && (*track)->last <= begin))
        track++;
    if (track == intervals.tracks + MOST_TRACKS) {
        add_untraced(region, detail, end - begin);
        return;
    }
    if (enter(track, UT_LOCATION_INTERVALS, region, begin) && detail)
        enter(track, UT_LOCATION_INTERVALS, detail, begin);
    while (!is_free(*track))
        ut_thread_step_out(*track, end);
}

void unitrace_interval_add(uint32_t region, uint32_t detail, uint64_t begin_ns, uint64_t end_ns)
{
    static const char function[] = "unitrace_interval_add";
    struct ut_thread *thread = begin_and_lock();

    if (!thread)
        return;
    if (is_wanted(thread, region, function)) {
        uint64_t end = ticks_at(end_ns), begin = ticks_at(begin_ns);

        add_ended(region, detail && is_wanted(thread, detail, function) ? detail : 0,
                  UT_MIN(begin, end), end);
    }
    unlock_and_end(thread);
}

void unitrace_phase_add(uint32_t region, uint64_t begin_ns, uint64_t end_ns)
{
    struct ut_thread *thread = begin_and_lock();

    if (!thread)
        return;

    uint64_t end = ticks_at(end_ns), begin = ticks_at(begin_ns);

    if (!is_free(intervals.phases))
        ut_thread_step_out(intervals.phases, begin);
    if (is_wanted(thread, region, "unitrace_phase_add") &&
        enter(&intervals.phases, UT_LOCATION_PHASES, region, begin))
        ut_thread_step_out(intervals.phases, end);
    unlock_and_end(thread);
}
