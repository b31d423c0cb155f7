#include "tool/analysis/delays.h"

#include "tool/analysis/meetings.h"

#include <float.h>
#include <math.h>

/* Waiting is passed on to its largest causes, and a cause with less than one part in so many of a
 * wait is noise. The others get its share. */
enum { MOST_KEPT_BLAMES = 8, NOISE_PART = 128 };

/* Once a table has this many entries, only what is large compared to all so far gets a new one. */
enum { FREE_ENTRIES = 1 << 18 };

enum { PAIRS_PER_LOCATION = 64, MOST_PAIRS = 1 << 20 };

/* The waiting side has had no work if it has less than one part in this many of the late side's. */
enum { IDLE_PART = 10 };

/* Where ranks work in turn, each waits for its own work to come round. Noise would replace that
 * work in the causes that circle, unless a part of it is taken to stand for more. */
#define RETURN_GAIN 2

/* In one comparison. A traced path's key also has the sums over its frames. */
struct ut_key_times {
    float all_late, all_early;
    float spent; /* the part of all_early that the late side has waited for */
    float scale; /* from the excess to its cost */
    float late, early;
    uint32_t delay;
    bool is_seen;   /* as a frame */
    bool is_unseen; /* as a traced path */
    bool is_call;
};

/* fmaxf is a call, for the sake of NaNs. */
UT_INLINE float positive(float value)
{
    return value > 0 ? value : 0;
}

void ut_delays_start(struct ut_delays *delays, const struct ut_pass *pass)
{
    const struct ut_trace *trace = &pass->index->trace;
    size_t pairs = PAIRS_PER_LOCATION;
    uint32_t present = 0;

    while (pairs < UT_MIN((size_t)PAIRS_PER_LOCATION * pass->location_count, MOST_PAIRS))
        pairs *= 2;
    *delays = (struct ut_delays){
        .pass = pass,
        .locations = UT_NEW(struct ut_delay_location, pass->location_count),
        .pairs = UT_NEW(struct ut_map_slot, pairs),
        .pair_mask = pairs - 1,
        .is_of_all = UT_NEW(bool, trace->comms.count),
        .times = UT_NEW(struct ut_key_times, pass->key_count),
        .timed_keys = UT_NEW(uint32_t, pass->key_count),
    };
    delays->timed_keys[UT_STALL_KEY] = UT_STALL_KEY;
    for (uint32_t key = UT_PATHLESS_KEYS; key < pass->key_count; key++) {
        delays->timed_keys[key] = UT_PIECE_KEY(pass->traced[UT_PIECE_PATH(key)], false);
        delays->times[key].is_call = !pass->is_work[UT_PIECE_PATH(key)];
    }
    for (uint32_t key = 0; key < pass->key_count; key++)
        delays->times[key].is_unseen = true;
    ut_must(UT_EXTEND(&delays->seen_timed, pass->key_count + 1));
    delays->seen_timed.count = 0;
    for (uint32_t i = 0; i < pass->location_count; i++) {
        ut_history_start(&delays->locations[i].history);
        delays->locations[i].owner = pass->locations[i].owner;
        if (pass->locations[i].is_main && trace->uses_mpi)
            delays->locations[i].began_ns = pass->locations[i].times.began_ns;
        present += pass->locations[i].times.has_events;
    }
    for (size_t i = 0; i < trace->comms.count; i++)
        delays->is_of_all[i] = trace->comms.items[i].group->size == present;
    ut_history_room_start(&delays->room, delays->timed_keys, pass->location_count);
}

static void add_frame(struct ut_delays *delays, uint32_t key, float ns, bool is_late)
{
    struct ut_key_times *own = &delays->times[key];

    *(is_late ? &own->late : &own->early) += ns;
    if (!own->is_seen)
        *UT_NEXT(&delays->seen_keys) = key;
    own->is_seen = true;
}

UT_INLINE void add_waiting(struct ut_delays *delays, uint32_t number, float ns)
{
    struct ut_delay *delay = &delays->all.items[number];

    if (!delay->is_in_comparison)
        *UT_NEXT(&delays->seen_delays) = number;
    delay->is_in_comparison = true;
    delay->excess += ns;
}

/* The list of traced paths that were seen has room for all. */
UT_INLINE void add_side(struct ut_delays *delays, uint32_t location, uint64_t from, uint64_t to,
                        bool is_late)
{
    const uint32_t *timed_keys = delays->timed_keys;
    struct ut_key_times *times = delays->times;
    uint32_t *seen = delays->seen_timed.items + delays->seen_timed.count;

    UT_EACH_ENTRY_SINCE(entry, &delays->locations[location].history, from) {
        uint32_t key = entry->key;
        float ns = entry->ns;

        if (UT_UNLIKELY(entry->from < from || entry->to > to) &&
            (ns = ut_history_within(entry, from, to)) == 0)
            continue;
        if (UT_IS_WAITING_KEY(key)) {
            add_waiting(delays, UT_DELAY_OF_KEY(key), is_late ? ns : -ns);
            continue;
        }

        struct ut_key_times *timed = &times[timed_keys[key]];

        *seen = timed_keys[key];
        if (UT_UNLIKELY(*seen != key))
            add_frame(delays, key, ns, is_late);
        seen += timed->is_unseen;
        timed->is_unseen = false;
        *(is_late ? &timed->all_late : &timed->all_early) += ns;
    }
    delays->seen_timed.count = (size_t)(seen - delays->seen_timed.items);
}

/* Work that the other side has waited for is no excess, and has not run beside that side's own. The
 * rest of one side's waiting makes up for that of the other. Gives the late side's excess of it. */
static float settle_waiting(struct ut_delays *delays, const struct ut_waiting *waiting,
                            float *scale)
{
    float more = 0, less = 0, amplified_ns = 0;
    struct ut_key_times *amplified = NULL;

    UT_FOR_EACH(number, delays->seen_delays) {
        struct ut_delay *delay = &delays->all.items[*number];
        struct ut_key_times *times = delay->key == UT_NONE ? NULL : &delays->times[delay->key];

        if (times && delay->excess > 0 && delay->location == waiting->location) {
            float ns =
                positive(UT_MIN(RETURN_GAIN * delay->excess, times->all_early - times->spent));

            delay->excess -= ns;
            times->spent += ns;
            if (-delay->excess > amplified_ns)
                amplified = times, amplified_ns = -delay->excess;
        } else if (times && delay->excess < 0 && delay->location == waiting->awaited.location) {
            float ns = positive(UT_MIN(-delay->excess, times->all_late));

            delay->excess += ns;
            times->all_late -= ns;
        }
        more += positive(delay->excess);
        less += positive(-delay->excess);
    }
    /* No more can have been waited for than the late side has waited. */
    if (amplified && less > more)
        amplified->spent -= UT_MIN(less - more, amplified_ns);
    *scale = more > less ? (more - less) / more : 0;
    return more * *scale;
}

static bool admits(const struct ut_delays *delays, size_t count, float ns)
{
    return count < FREE_ENTRIES || fabsf(ns) * FREE_ENTRIES > 16 * (float)delays->all_ns;
}

UT_INLINE uint64_t key_of_delay(uint32_t location, uint32_t key, uint32_t wait)
{
    return (UT_PAIR(location, key) + ut_hash_word(ut_hash_word(wait + 1))) << 1 | 1;
}

static uint32_t look_up_delay(struct ut_delays *delays, uint32_t location, uint32_t key,
                              uint32_t wait, float ns)
{
    const struct ut_map_slot *found =
        ut_map_find(&delays->numbers, key_of_delay(location, key, wait));

    if (UT_LIKELY(found))
        return (uint32_t)found->number - 1;
    location = admits(delays, delays->all.count, ns) ? location : UT_NONE;
    return UT_INDEX_IN(&delays->all, &delays->numbers, key_of_delay(location, key, wait),
                       ((struct ut_delay){ location, key, wait, .call = UT_NONE }));
}

UT_INLINE uint32_t find_delay(struct ut_delays *delays, uint32_t location, uint32_t key,
                              uint32_t wait, float ns)
{
    if (UT_UNLIKELY(location == UT_NONE))
        return look_up_delay(delays, location, key, wait, ns);

    struct ut_recent_delay *recent =
        &delays->locations[location].recent[(key / 2 + wait) % UT_RECENT_DELAYS];

    if (UT_LIKELY(recent->key == key && recent->wait == wait && recent->number > 0))
        return recent->number - 1;

    uint32_t number = look_up_delay(delays, location, key, wait, ns);

    if (delays->all.items[number].location == location)
        *recent = (struct ut_recent_delay){ key, wait, number + 1 };
    return number;
}

static void note_instance(const struct ut_delays *delays, struct ut_delay *delay,
                          const struct ut_waiting *waiting, uint64_t since)
{
    float most = 0;

    delay->from = waiting->from;
    delay->to = waiting->to;
    if (waiting->awaited.location == UT_NONE)
        return;

    const struct ut_delay_location *late = &delays->locations[waiting->awaited.location];

    UT_EACH_ENTRY_SINCE(entry, &late->history, since) {
        float ns = ut_history_within(entry, since, waiting->awaited.ns);

        if (!UT_IS_WAITING_KEY(entry->key) && delays->timed_keys[entry->key] == delay->key &&
            ns > most) {
            most = ns;
            delay->from = UT_MIN(UT_MAX(entry->from, since), waiting->from);
            delay->call = entry->to == waiting->awaited.ns ? late->call : UT_NONE;
        }
    }
}

/* An instance in which the sum passes a power of two is chosen with a chance that goes with its
 * length, and so is typical of the cost. */
UT_INLINE uint32_t blame_directly(struct ut_delays *delays, const struct ut_waiting *waiting,
                                  uint32_t key, float ns, uint64_t since, bool is_alone)
{
    uint32_t number = find_delay(delays, waiting->awaited.location, key, waiting->wait, ns);
    struct ut_delay *delay = &delays->all.items[number];
    uint64_t before = delay->caused_ns, whole_ns = (uint64_t)(int64_t)ns;

    delay->caused_ns += whole_ns;
    delay->alone_ns += is_alone ? whole_ns : 0;
    if (UT_UNLIKELY((before ^ delay->caused_ns) > before))
        note_instance(delays, delay, waiting, since);
    return number;
}

/* Samples scatter, so the frames' differences are summed with their signs over the whole run. */
static void blame_frames(struct ut_delays *delays)
{
    UT_FOR_EACH(key, delays->seen_keys) {
        struct ut_key_times *own = &delays->times[*key];
        const struct ut_key_times *timed = &delays->times[delays->timed_keys[*key]];
        float beside = timed->spent > 0 ? 1 - timed->spent / timed->all_early : 1;
        float ns = (own->late - own->early * beside) * timed->scale;
        uint64_t pair = UT_PAIR(timed->delay + 1, *key);

        if (fabsf(ns) >= 1 &&
            (admits(delays, delays->frames.count / 4, ns) || ut_map_find(&delays->frames, pair)))
            ut_map_slot(&delays->frames, pair)->number += (uint64_t)(int64_t)ns;
        own->late = own->early = 0;
        own->is_seen = false;
    }
    delays->seen_keys.count = 0;
}

UT_INLINE void add_own_excess(struct ut_delay *delay, float ns, uint64_t from, uint64_t to)
{
    if (to <= delay->own_until)
        return;
    delay->own_ns +=
        from >= delay->own_until ? ns : ns * (float)(to - delay->own_until) / (float)(to - from);
    delay->own_until = to;
}

/* Of one comparison. */
struct excess {
    float all;
    float call_scale, waiting_scale; /* from the differences in calls and waiting to the excess */
    bool is_alone;
};

UT_INLINE float difference_of(const struct ut_key_times *times)
{
    return times->all_late - positive(times->all_early - times->spent);
}

/* The two sides of a message are in different calls, so the time in calls is compared as a whole.
 */
UT_INLINE struct excess find_excess(struct ut_delays *delays, const struct ut_waiting *waiting)
{
    struct excess excess = { 0 };
    float late_ns = 0, early_ns = 0, in_calls = 0, more_in_calls = 0;

    if (delays->seen_delays.count > 0)
        excess.all = settle_waiting(delays, waiting, &excess.waiting_scale);
    UT_FOR_EACH(key, delays->seen_timed) {
        const struct ut_key_times *times = &delays->times[*key];
        float ns = difference_of(times);

        if (times->is_call) {
            in_calls += ns;
            more_in_calls += positive(ns);
            continue;
        }
        excess.all += positive(ns);
        if (UT_LIKELY(*key >= UT_PATHLESS_KEYS)) {
            late_ns += times->all_late;
            early_ns += times->all_early;
        }
    }
    excess.all += positive(in_calls);
    excess.call_scale = positive(in_calls) / (more_in_calls + FLT_MIN);
    excess.is_alone = early_ns * IDLE_PART < late_ns;
    return excess;
}

/* Not every call is a meeting. After a gather, say, one side goes straight on to wait, while the
 * other starts some work. */
static bool begins_with_waiting(const struct ut_delays *delays, const struct ut_waiting *waiting)
{
    uint64_t ns = waiting->to - waiting->from, until = waiting->awaited.ns;

    UT_EACH_ENTRY_SINCE(entry, &delays->locations[waiting->awaited.location].history,
                        waiting->from) {
        if (entry->to <= until)
            return entry->from + ns / IDLE_PART >= waiting->from &&
                   entry->from <= waiting->from + ns / IDLE_PART;
    }
    return false;
}

UT_INLINE void forget_times(struct ut_key_times *times)
{
    times->all_late = times->all_early = times->spent = times->scale = 0;
    times->is_unseen = true;
}

/* The blames first have the excesses above the noise, and keys in place of direct delays. */
UT_INLINE void blame(struct ut_delays *delays, const struct ut_waiting *waiting, uint64_t since)
{
    struct excess excess = find_excess(delays, waiting);
    size_t seen = delays->seen_timed.count + delays->seen_delays.count;
    float noise = UT_LIKELY(2 * seen <= NOISE_PART) ? excess.all / NOISE_PART
                                                    : excess.all / (float)(2 * seen);
    float kept = 0;
    bool has_frames = delays->seen_keys.count > 0;

    if (!excess.is_alone && waiting->worked_ns * IDLE_PART < waiting->to - waiting->from)
        excess.is_alone = begins_with_waiting(delays, waiting);
    if (UT_UNLIKELY(delays->blames.capacity <= seen))
        ut_must(UT_EXTEND(&delays->blames, seen + 1));

    struct ut_blame *end = delays->blames.items;

    UT_FOR_EACH(number, delays->seen_delays) {
        struct ut_delay *delay = &delays->all.items[*number];
        float ns = delay->excess * excess.waiting_scale;

        if (ns > noise)
            *end++ = (struct ut_blame){ *number, ns }, kept += ns;
        delay->excess = 0;
        delay->is_in_comparison = false;
    }

    struct ut_blame *direct = end;

    UT_FOR_EACH(key, delays->seen_timed) {
        struct ut_key_times *times = &delays->times[*key];
        float ns = difference_of(times) * (times->is_call ? excess.call_scale : 1);

        if (ns > noise)
            *end++ = (struct ut_blame){ *key, ns }, kept += ns;
        if (UT_LIKELY(!has_frames))
            forget_times(times);
    }
    delays->blames.count = (size_t)(end - delays->blames.items);

    float scale = (float)(int64_t)(waiting->to - waiting->from) / (kept + FLT_MIN);

    for (struct ut_blame *passed = delays->blames.items; passed < direct; passed++)
        passed->ns *= scale;
    for (; direct < end; direct++) {
        uint32_t key = direct->delay;
        float ns = direct->ns;

        direct->ns *= scale;
        direct->delay = blame_directly(delays, waiting, key, ns * scale, since, excess.is_alone);
        add_own_excess(&delays->all.items[direct->delay], ns, since, waiting->awaited.ns);
        if (UT_UNLIKELY(has_frames))
            delays->times[key].scale = scale, delays->times[key].delay = direct->delay;
    }
    if (UT_UNLIKELY(has_frames)) {
        blame_frames(delays);
        UT_FOR_EACH(key, delays->seen_timed)
            forget_times(&delays->times[*key]);
    }
    delays->seen_timed.count = delays->seen_delays.count = 0;
}

/* For a wait that has only one cause. */
static void blame_alone(struct ut_delays *delays, const struct ut_waiting *waiting, uint32_t key,
                        uint64_t since, bool is_alone)
{
    float ns = (float)(waiting->to - waiting->from);
    uint32_t number = blame_directly(delays, waiting, key, ns, since, is_alone);

    delays->blames.count = 0;
    *UT_NEXT(&delays->blames) = (struct ut_blame){ number, ns };
}

static int largest_first(const void *one, const void *other)
{
    const struct ut_blame *a = one, *b = other;

    return a->ns != b->ns ? UT_COMPARE(b->ns, a->ns) : UT_COMPARE(a->delay, b->delay);
}

UT_INLINE void keep(struct ut_delays *delays, const struct ut_waiting *waiting)
{
    size_t count = delays->blames.count;
    float scale = 1;

    if (UT_UNLIKELY(count > MOST_KEPT_BLAMES)) {
        float sum = 0;

        UT_VECTOR_SORT(&delays->blames, largest_first);
        count = MOST_KEPT_BLAMES;
        for (size_t i = 0; i < count; i++)
            sum += delays->blames.items[i].ns;
        scale = (float)(waiting->to - waiting->from) / sum;
    }
    for (size_t i = 0; i < count; i++)
        ut_history_add(&delays->locations[waiting->location].history, waiting->from, waiting->to,
                       UT_WAITING_KEY(delays->blames.items[i].delay),
                       delays->blames.items[i].ns * scale);
}

/* Whatever the holder of a lock does is in the way. It may have queued for the lock too. */
void ut_delays_explain(struct ut_delays *delays, const struct ut_waiting *waiting, bool is_kept)
{
    uint64_t since = 0;

    delays->blames.count = 0;
    delays->all_ns += waiting->to - waiting->from;
    if (UT_LIKELY(waiting->awaited.location != UT_NONE)) {
        since = waiting->locked_ns > 0 ? UT_MAX(waiting->locked_ns, waiting->from)
                                       : ut_start_of_comparison(delays, waiting);
        if (since < waiting->awaited.ns)
            add_side(delays, waiting->awaited.location, since, waiting->awaited.ns, true);
        if (waiting->locked_ns == 0 && since < waiting->from)
            add_side(delays, waiting->location, since, waiting->from, false);
        blame(delays, waiting, since);
    }
    if (UT_UNLIKELY(delays->blames.count == 0))
        blame_alone(delays, waiting, UT_NONE, since, false);
    if (is_kept)
        keep(delays, waiting);
}

UT_INLINE void charge_one(struct ut_delays *delays, uint32_t wait, uint32_t number, uint64_t ns)
{
    struct ut_delay *delay = &delays->all.items[number];

    if (delay->wait == wait)
        delay->direct_ns += ns;
    else
        ut_map_slot(&delays->passed_on, UT_PAIR(wait + 1, number))->number += ns;
}

/* The first cause gets what rounding leaves. */
void ut_delays_charge(struct ut_delays *delays, uint32_t wait, uint64_t ns)
{
    const struct ut_blame *blames = delays->blames.items;
    size_t count = delays->blames.count;
    double sum = FLT_MIN, all_ns = (double)(int64_t)ns;

    for (size_t i = 0; count > 1 && i < count; i++)
        sum += blames[i].ns;
    while (--count > 0) {
        uint64_t share = UT_MIN((uint64_t)(int64_t)(blames[count].ns * all_ns / sum), ns);

        charge_one(delays, wait, blames[count].delay, share);
        ns -= share;
    }
    charge_one(delays, wait, blames->delay, ns);
}

static void charge_ends(struct ut_delays *delays, struct ut_arrival last, struct ut_arrival longest)
{
    const struct ut_pass *pass = delays->pass;

    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_pass_location *own = &pass->locations[i];
        struct ut_waiting waiting = { i,    UT_WAIT_AT_END,      own->times.ended_ns,       last.ns,
                                      last, .is_in_group = true, .worked_ns = UT_LONGEST_NS };

        if (!own->is_main || !own->is_counted)
            continue;
        if (waiting.from < waiting.to) {
            ut_delays_explain(delays, &waiting, false);
            ut_delays_charge(delays, UT_WAIT_AT_END, waiting.to - waiting.from);
        }
        if (own->late_ns < longest.ns) {
            waiting = (struct ut_waiting){ i, UT_WAIT_AFTER_END, last.ns + own->late_ns,
                                           last.ns + longest.ns, .awaited = longest };
            blame_alone(delays, &waiting,
                        UT_PIECE_KEY(pass->locations[longest.location].stored->root, false),
                        UINT64_MAX, own->late_ns < longest.ns / IDLE_PART);
            ut_delays_charge(delays, UT_WAIT_AFTER_END, longest.ns - own->late_ns);
        }
    }
}

/* Ranks that are killed, or that do not use MPI, do not end by waiting for each other. */
void ut_delays_end(struct ut_delays *delays)
{
    const struct ut_pass *pass = delays->pass;
    struct ut_arrival last = { 0, UT_NONE }, longest = { 0, UT_NONE };

    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_pass_location *own = &pass->locations[i];

        if (own->is_main && own->times.ended_ns > last.ns)
            last = (struct ut_arrival){ own->times.ended_ns, i };
        if (own->late_ns > longest.ns)
            longest = (struct ut_arrival){ own->late_ns, i };
    }
    if (pass->index->trace.uses_mpi && pass->profile->job.complete &&
        !pass->index->contents.facts.has_cuts)
        charge_ends(delays, last, longest);
    for (uint32_t i = 0; i < pass->location_count; i++)
        UT_VECTOR_FREE(&delays->locations[i].history.entries);
    ut_history_room_free(&delays->room);
    ut_map_free(&delays->numbers);
    UT_VECTOR_FREE(&delays->seen_keys);
    UT_VECTOR_FREE(&delays->seen_timed);
    UT_VECTOR_FREE(&delays->seen_delays);
    UT_VECTOR_FREE(&delays->blames);
    free(delays->locations);
    free(delays->pairs);
    free(delays->is_of_all);
    free(delays->times);
    free(delays->timed_keys);
}

void ut_delays_free(struct ut_delays *delays)
{
    UT_VECTOR_FREE(&delays->all);
    ut_map_free(&delays->passed_on);
    ut_map_free(&delays->frames);
}
