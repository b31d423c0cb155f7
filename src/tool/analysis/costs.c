/* The time on a traced path is exact, but only samples tell its frames apart. A thread that has an
 * excess over the whole run shows it best in the profile, which has every sample. For one that has
 * it only at times, the samples between the meetings decide. */
#include "tool/analysis/costs.h"

#include "tool/analysis/owners.h"

#include <math.h>

/* A frame with less than one part in this many of a delay is noise. */
enum { NOISE_PART = 64 };

/* Of a thread's excess: the others may have so much in code that it never runs. */
#define FOREIGN_SHARE 0.25

struct frame {
    uint32_t delay, key;
    int64_t ns;
};

struct place {
    uint32_t location, delay;
};

struct part {
    uint32_t path;
    double ns;
};

struct work {
    struct ut_costs *costs;
    const struct ut_profile *profile;
    struct UT_VECTOR(struct frame) frames; /* by delay and key */
    size_t *first_frames;                  /* by delay */
    bool *has_frames;                      /* by traced path */
    uint64_t *traced_ns;                   /* by traced path: the time of all threads on it */
    uint64_t *own_samples_ns; /* by path: its samples that are in none of its children */
    uint32_t *threads;        /* by root: how many have it */
    uint32_t location;        /* whose `times` these are */
    struct ut_path_times times;
    struct UT_VECTOR(struct part) parts;
};

static int by_pair(const void *one, const void *other)
{
    const uint32_t *a = one, *b = other;

    return UT_COMPARE(UT_PAIR(a[0], a[1]), UT_PAIR(b[0], b[1]));
}

static void start(struct work *work)
{
    const struct ut_profile *profile = work->profile;
    const struct ut_delays *delays = work->costs->delays;
    const uint32_t *traced = work->costs->pass->traced;

    work->has_frames = UT_NEW(bool, profile->paths.count);
    work->traced_ns = UT_NEW(uint64_t, profile->paths.count);
    work->own_samples_ns = UT_NEW(uint64_t, profile->paths.count);
    work->threads = UT_NEW(uint32_t, profile->paths.count);
    work->first_frames = UT_NEW(size_t, delays->all.count + 1);
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];

        work->has_frames[traced[i]] |= traced[i] != i;
        work->traced_ns[traced[i]] += ut_work_time_of(path);
        work->own_samples_ns[i] = path->sums.sampled_ns;
        if (path->parent != UT_NO_PARENT)
            work->own_samples_ns[path->parent] =
                ut_minus(work->own_samples_ns[path->parent], path->sums.sampled_ns);
    }
    UT_FOR_EACH(location, profile->locations) {
        if (location->root != UT_NO_PARENT)
            work->threads[location->root]++;
    }
    UT_EACH_SLOT(slot, delays->frames) {
        *UT_APPEND(&work->frames) =
            (struct frame){ UT_HIGH(slot->key) - 1, UT_LOW(slot->key), (int64_t)slot->number };
        work->first_frames[UT_HIGH(slot->key)]++;
    }
    UT_VECTOR_SORT(&work->frames, by_pair);
    for (size_t i = 0; i < delays->all.count; i++)
        work->first_frames[i + 1] += work->first_frames[i];
}

static void add_part(struct work *work, uint32_t path, double ns)
{
    if (ns > 0)
        *UT_NEXT(&work->parts) = (struct part){ path, ns };
}

/* About how many threads take a path. */
static double count_peers(const struct work *work, uint32_t path)
{
    const struct ut_path *paths = work->profile->paths.items;
    uint64_t ns = paths[path].sums.inclusive_ns, main_ns = ns - paths[path].sums.other_threads_ns;
    uint32_t root = path;

    while (paths[root].parent != UT_NO_PARENT)
        root = paths[root].parent;
    return work->threads[root] * (root != path && main_ns > 0 ? (double)ns / (double)main_ns : 1);
}

static bool was_compared(const struct work *work, uint32_t delay, uint32_t path)
{
    size_t first = work->first_frames[delay], count = work->first_frames[delay + 1] - first;

    for (int is_sample = 0; count > 0 && is_sample < 2; is_sample++) {
        if (bsearch(&(struct frame){ delay, UT_PIECE_KEY(path, is_sample), 0 },
                    work->frames.items + first, count, sizeof(struct frame), by_pair))
            return true;
    }
    return count == 0;
}

/* False if the parts do not explain the delay. They cannot if the others run much code that this
 * thread does not, since their mean is then no measure for those that have waited. */
static bool split_by_profile(struct work *work, uint32_t number)
{
    const struct ut_pass *pass = work->costs->pass;
    const struct ut_delay *delay = &work->costs->delays->all.items[number];
    uint32_t traced = UT_PIECE_PATH(delay->key);
    double peers = count_peers(work, traced), sum = 0;
    uint64_t foreign_ns = delay->wait == UT_WAIT_AFTER_END ? 0 : work->traced_ns[traced];

    if (work->location != delay->location)
        ut_read_work_times(work->profile, pass->locations[delay->location].stored, &work->times);
    work->location = delay->location;
    UT_FOR_EACH(time, work->times) {
        const struct ut_path *path = &work->profile->paths.items[time->path];
        double of_others_ns = (double)ut_minus(ut_work_time_of(path), time->ns);
        double ns = peers > 1.5 ? (double)time->ns - of_others_ns / (peers - 1) : 0;
        bool is_after_end = delay->wait == UT_WAIT_AFTER_END;

        foreign_ns =
            ut_minus(foreign_ns, pass->traced[time->path] == traced ? ut_work_time_of(path) : 0);
        if (is_after_end ? work->costs->pass->is_work[time->path]
                         : pass->traced[time->path] == traced &&
                               (time->path == traced || path->sums.throttled ||
                                was_compared(work, number, time->path))) {
            add_part(work, time->path, ns);
            sum += ns;
        }
    }
    return sum > delay->own_ns / 2 &&
           (peers < 2.5 || (double)foreign_ns < FOREIGN_SHARE * sum * (peers - 1));
}

/* Most of the time lies between samples, where the trace shows only an outer frame. Neither can it
 * show a sample in a frame that is open anyway, but the profile has those. */
static void split_by_samples(struct work *work, uint32_t number)
{
    const struct ut_delay *delay = &work->costs->delays->all.items[number];
    size_t first = work->first_frames[number], end = work->first_frames[number + 1];
    double sampled_ns = 0, between_ns = 0, rest_ns = (double)delay->caused_ns;

    for (size_t i = first; i < end; i++) {
        const struct frame *frame = &work->frames.items[i];

        sampled_ns += UT_PIECE_IS_SAMPLE(frame->key) ? (double)ut_positive(frame->ns) : 0;
        rest_ns -= (double)frame->ns;
    }
    for (size_t i = first; i <= end; i++) {
        uint32_t key = i < end ? work->frames.items[i].key : delay->key, path = UT_PIECE_PATH(key);
        double ns = fmax(i < end ? (double)work->frames.items[i].ns : rest_ns, 0);
        uint64_t all_ns = work->profile->paths.items[path].sums.sampled_ns;
        double own =
            sampled_ns == 0 ? 1 : (double)work->own_samples_ns[path] / (double)UT_MAX(all_ns, 1);

        if (!UT_PIECE_IS_SAMPLE(key)) {
            add_part(work, path, ns * own);
            between_ns += ns * (1 - own);
        }
    }
    for (size_t i = first; i < end && sampled_ns > 0; i++) {
        const struct frame *frame = &work->frames.items[i];

        if (UT_PIECE_IS_SAMPLE(frame->key))
            add_part(work, UT_PIECE_PATH(frame->key),
                     (double)frame->ns * (1 + between_ns / sampled_ns));
    }
}

static bool may_show_in_profile(const struct work *work, const struct ut_delay *delay)
{
    const struct ut_pass *pass = work->costs->pass;

    return delay->location != UT_NONE && pass->locations[delay->location].is_present &&
           *work->profile->run_id &&
           (delay->wait >= UT_WAIT_AT_END ||
            pass->analysis->waits.items[delay->wait].kind != UT_AT_LOCK);
}

static void split(struct work *work, uint32_t number)
{
    struct ut_costs *costs = work->costs;
    const struct ut_delay *delay = &costs->delays->all.items[number];
    bool has_path = delay->key != UT_NONE && delay->key >= UT_PATHLESS_KEYS;
    uint32_t path = has_path ? UT_PIECE_PATH(delay->key) : UT_NONE;
    enum ut_cause_kind kind = delay->key == UT_NONE              ? UT_CAUSED_BY_UNKNOWN
                              : delay->key == UT_STALL_KEY       ? UT_CAUSED_BY_STALL
                              : !has_path                        ? UT_CAUSED_BY_NO_CORE
                              : work->costs->pass->is_work[path] ? UT_CAUSED_BY_CODE
                                                                 : UT_CAUSED_BY_CALL;
    double all = 0, kept = 0;

    work->parts.count = 0;
    if (kind == UT_CAUSED_BY_CODE && (work->has_frames[path] || delay->wait == UT_WAIT_AFTER_END) &&
        !(may_show_in_profile(work, delay) && split_by_profile(work, number))) {
        work->parts.count = 0;
        split_by_samples(work, number);
    }
    if (work->parts.count == 0)
        add_part(work, path, 1);
    UT_FOR_EACH(part, work->parts)
        all += part->ns;

    double noise = all / (double)UT_MAX(NOISE_PART, 2 * work->parts.count);

    UT_FOR_EACH(part, work->parts)
        kept += part->ns > noise ? part->ns : 0;
    costs->of[number].first = costs->parts.count;
    UT_FOR_EACH(part, work->parts) {
        if (part->ns > noise)
            *UT_APPEND(&costs->parts) =
                (struct ut_cost){ number, part->path,
                                  kind == UT_CAUSED_BY_CODE &&
                                          !work->costs->pass->is_work[part->path]
                                      ? UT_CAUSED_BY_CALL
                                      : kind,
                                  (float)(part->ns / kept) };
    }
    costs->of[number].count = costs->parts.count - costs->of[number].first;
}

static void add_charge(struct ut_costs *costs, struct ut_charge charge)
{
    struct ut_delay_costs *of = &costs->of[charge.delay];

    if (charge.wait >= UT_WAIT_AT_END) {
        *(charge.wait == UT_WAIT_AT_END ? &of->at_end_ns : &of->after_end_ns) += charge.ns;
    } else if (charge.ns > 0) {
        of->waiting_ns += charge.ns;
        if (costs->pass->analysis->waits.items[charge.wait].kind == UT_AT_JOIN)
            of->joining_ns += charge.ns;
        *UT_APPEND(&costs->charges) = charge;
    }
}

void ut_costs_find(struct ut_costs *costs, const struct ut_pass *pass,
                   const struct ut_delays *delays)
{
    struct work work = { costs, pass->profile, .location = UT_NONE };
    struct UT_VECTOR(struct place) by_location = { 0 };

    *costs = (struct ut_costs){ pass, delays, ut_owners_find(pass->profile),
                                ut_calls_find(pass->profile),
                                .of = UT_NEW(struct ut_delay_costs, delays->all.count) };
    for (uint32_t i = 0; i < delays->all.count; i++) {
        const struct ut_delay *delay = &delays->all.items[i];

        add_charge(costs, (struct ut_charge){ delay->wait, i, delay->direct_ns });
        *UT_APPEND(&by_location) = (struct place){ delay->location, i };
    }
    UT_EACH_SLOT(slot, delays->passed_on)
        add_charge(costs,
                   (struct ut_charge){ UT_HIGH(slot->key) - 1, UT_LOW(slot->key), slot->number });
    UT_VECTOR_SORT(&costs->charges, by_pair);
    UT_VECTOR_SORT(&by_location, by_pair);
    start(&work);
    UT_FOR_EACH(place, by_location)
        split(&work, place->delay);
    UT_VECTOR_FREE(&by_location);
    UT_VECTOR_FREE(&work.frames);
    UT_VECTOR_FREE(&work.times);
    UT_VECTOR_FREE(&work.parts);
    free(work.first_frames);
    free(work.has_frames);
    free(work.traced_ns);
    free(work.own_samples_ns);
    free(work.threads);
}

void ut_costs_free(struct ut_costs *costs)
{
    free(costs->owners);
    free(costs->calls);
    free(costs->of);
    UT_VECTOR_FREE(&costs->parts);
    UT_VECTOR_FREE(&costs->charges);
}
