#include "intervals.h"

#include "base/lock.h"
#include "core/locations.h"
#include "core/nesting.h"
#include "core/warn.h"
#include "spool/writer.h"

enum { MOST_LANES = 64 }; /* each costs two files in the archive */

/* The caller's own thread is open while it holds the lock, which keeps its signal handlers out. */
static struct {
    struct ut_lock lock;
    struct ut_thread *lanes[MOST_LANES], *phases;
    struct ut_map places; /* open interval -> region|lane */
    struct ut_map starts; /* one that found no lane -> ticks */
    uint64_t count;
    struct ut_clock_reading recent;
} intervals;

static bool is_free(const struct ut_thread *lane)
{
    return !lane || lane->tree.current == lane->tree.root;
}

static bool enter(struct ut_thread **lane, enum ut_location_kind origin, uint32_t region,
                  uint64_t now)
{
    if (!*lane)
        *lane = ut_locations_add_lane(origin);

    struct ut_spool_node *node = *lane ? ut_thread_child(*lane, region) : NULL;

    if (node)
        ut_thread_step_in(*lane, node, now);
    return node != NULL;
}

static uint64_t begin(uint32_t region)
{
    uint64_t interval = ++intervals.count, now = ut_clock_now();
    struct ut_map_slot *place = ut_map_obtain(&intervals.places, interval), *start;
    uint32_t lane = 0;

    while (lane < MOST_LANES && !is_free(intervals.lanes[lane]))
        lane++;
    if (place)
        place->number = UT_PAIR(region, lane);
    if (place && lane < MOST_LANES &&
        enter(&intervals.lanes[lane], UT_LOCATION_INTERVALS, region, now))
        return interval;
    if (place && lane == MOST_LANES && (start = ut_map_obtain(&intervals.starts, interval))) {
        start->number = now;
        return interval;
    }
    ut_spool_note_gap(UT_GAP_NO_MEMORY);
    return 0;
}

/* The first lane may be timing a visit of the same node. */
static void add_untraced(uint32_t region, uint32_t detail, uint64_t ticks)
{
    static bool is_noted;
    struct ut_thread *lane = intervals.lanes[0];
    struct ut_spool_node *node = lane->tree.root;

    for (; region && (node = ut_thread_child_of(lane, node, region)); region = detail, detail = 0) {
        node->visits++;
        node->min = UT_MIN(node->min, ticks);
        node->max = UT_MAX(node->max, ticks);
        ut_node_add_ticks(node, (int64_t)ticks);
    }
    if (!is_noted)
        ut_note("more than %d intervals were open at once; the others are in the profile only",
                MOST_LANES);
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
        ut_thread_step_out(intervals.lanes[UT_LOW(place->number)], now);
    }
    ut_map_remove(&intervals.places, place);
    return true;
}

static struct ut_thread *open_and_lock(void)
{
    struct ut_thread *thread = ut_thread_open(UT_SOURCE_PROGRAM);

    if (thread) {
        ut_meter_stop(thread);
        ut_lock_take(&intervals.lock);
    }
    return thread;
}

static void unlock_and_close(struct ut_thread *thread)
{
    ut_lock_drop(&intervals.lock);
    ut_thread_close(thread);
}

static bool is_wanted(const struct ut_thread *thread, uint32_t region, const char *function)
{
    return ut_nesting_accepts(region, function) && !(thread->detour & UT_DETOUR_PAUSED);
}

uint64_t ut_interval_begin(uint32_t region)
{
    struct ut_thread *thread = open_and_lock();

    if (!thread)
        return 0;

    uint64_t interval = is_wanted(thread, region, "unitrace_interval_begin") ? begin(region) : 0;

    unlock_and_close(thread);
    return interval;
}

void ut_interval_end(uint64_t interval)
{
    struct ut_thread *thread = interval ? open_and_lock() : NULL;

    if (!thread)
        return;
    if (!end(interval))
        ut_warn("unitrace_interval_end got an interval that is not open; it was ignored");
    unlock_and_close(thread);
}

void ut_phase_switch(uint32_t region)
{
    struct ut_thread *thread = open_and_lock();

    if (!thread)
        return;

    uint64_t now = ut_clock_now();

    if (!is_free(intervals.phases))
        ut_thread_step_out(intervals.phases, now);
    if (region && is_wanted(thread, region, "unitrace_phase_switch"))
        enter(&intervals.phases, UT_LOCATION_PHASES, region, now);
    unlock_and_close(thread);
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
    struct ut_thread **lane = intervals.lanes;

    while (lane < intervals.lanes + MOST_LANES && *lane &&
           !(is_free(*lane) && (*lane)->last <= begin))
        lane++;
    if (lane == intervals.lanes + MOST_LANES) {
        add_untraced(region, detail, end - begin);
        return;
    }
    if (enter(lane, UT_LOCATION_INTERVALS, region, begin) && detail)
        enter(lane, UT_LOCATION_INTERVALS, detail, begin);
    while (!is_free(*lane))
        ut_thread_step_out(*lane, end);
}

void ut_interval_add(uint32_t region, uint32_t detail, uint64_t begin_ns, uint64_t end_ns)
{
    static const char function[] = "unitrace_interval_add";
    struct ut_thread *thread = open_and_lock();

    if (!thread)
        return;
    if (is_wanted(thread, region, function)) {
        uint64_t end = ticks_at(end_ns), begin = ticks_at(begin_ns);

        add_ended(region, detail && is_wanted(thread, detail, function) ? detail : 0,
                  UT_MIN(begin, end), end);
    }
    unlock_and_close(thread);
}

void ut_phase_add(uint32_t region, uint64_t begin_ns, uint64_t end_ns)
{
    struct ut_thread *thread = open_and_lock();

    if (!thread)
        return;

    uint64_t end = ticks_at(end_ns), begin = ticks_at(begin_ns);

    if (!is_free(intervals.phases))
        ut_thread_step_out(intervals.phases, begin);
    if (is_wanted(thread, region, "unitrace_phase_add") &&
        enter(&intervals.phases, UT_LOCATION_PHASES, region, begin))
        ut_thread_step_out(intervals.phases, end);
    unlock_and_close(thread);
}
