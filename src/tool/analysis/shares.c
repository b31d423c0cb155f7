#include "tool/analysis/shares.h"

#include "base/floats.h"
#include "tool/cores/cores.h"

#include <stdatomic.h>

/* Of all samples together. A longer run is compared by its sums. */
enum { MOST_STRETCHES = 1 << 22 };
enum { BUFFER_BYTES = 64 << 10 };

/* Cuts are scaled if the profile shows this much more excess. A large scale would magnify noise. */
#define LEAST_HIDDEN 0.1
#define MOST_CUT_SCALE 10

struct sums_of_calls {
    int64_t ns; /* a whole number, so that the order of adding does not matter */
    uint64_t count;
};

struct call_sums {
    struct ut_map numbers; /* see ut_owner_of_calls */
    struct UT_VECTOR(struct sums_of_calls) sums;
};

/* A thread's own copy of what it adds to for one location, since others write beside the original.
 */
struct measure {
    struct ut_share share;
    struct ut_stretches samples;
    size_t most_samples;
    const float *weights;    /* NULL if they are those of the measure before */
    struct call_sums *calls; /* or NULL */
    uint32_t owner_of_calls;
};

/* Each thread reads the steps of some locations. */
struct worker {
    const struct ut_pass *pass;
    struct ut_shares **all;
    size_t count;
    _Atomic uint32_t *next;
    struct call_sums *calls; /* by the shares */
};

/* Threads are compared within their process. Ranks are compared thread by thread. */
static void choose_groups(const struct ut_pass *pass, struct ut_shares *shares)
{
    uint32_t partners = 0, passed = 0;

    shares->of = UT_NEW(struct ut_share, pass->location_count);
    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_pass_location *own = &pass->locations[i];
        const struct ut_thread_times *thread = &own->times.thread;
        bool takes_part = own->is_present && UT_IS_THREAD(thread->kind) &&
                          (!shares->roles || (thread->process == 0 && shares->roles[thread->rank]));

        shares->of[i].group = !takes_part ? UT_NONE : shares->roles ? thread->thread : own->owner;
        partners += shares->roles && own->is_main && shares->roles[thread->rank] == UT_PARTNER;
    }
    shares->sample_count = 1;
    for (uint32_t i = 0; shares->roles && shares->culprit != UT_NONE && i < pass->location_count;
         i++) {
        uint32_t rank = pass->locations[i].times.thread.rank;

        if (pass->locations[i].is_main && rank == shares->culprit)
            shares->of[i].sample = 1;
        else if (pass->locations[i].is_main && shares->roles[rank] == UT_PARTNER &&
                 (uint64_t)passed++ * (UT_MOST_SAMPLES - 1) >=
                     (uint64_t)(shares->sample_count - 1) * partners)
            shares->of[i].sample = ++shares->sample_count;
    }
}

static void add_to_calls(struct call_sums *calls, uint64_t key, struct sums_of_calls more)
{
    uint32_t number = UT_INDEX_IN(&calls->sums, &calls->numbers, key, (struct sums_of_calls){ 0 });

    calls->sums.items[number].ns += more.ns;
    calls->sums.items[number].count += more.count;
}

UT_INLINE void add_step(struct measure *measures, size_t count, const uint32_t *keys,
                        const struct ut_step *step, uint32_t calls)
{
    struct ut_stretch stretch = { calls, 0 };

    for (struct measure *own = measures; own < measures + count; own++) {
        if (own->weights) {
            stretch.ns = 0;
            UT_WHILE_PIECES(at, step->work) {
                float weight = own->weights[ut_take_key(keys, &at)];

                stretch.ns += weight * (float)ut_take_difference(&at);
            }
        }
        if (own->calls)
            add_to_calls(own->calls, UT_PAIR(own->owner_of_calls, calls),
                         (struct sums_of_calls){ (int64_t)stretch.ns, 1 });
        own->share.ns += stretch.ns;
        own->share.busy_steps += stretch.ns > 0;
        if (UT_UNLIKELY(own->samples.count < own->most_samples))
            *UT_NEXT(&own->samples) = stretch;
    }
}

/* Gives their number. */
static uint64_t add_steps(const struct ut_pass *pass, uint32_t location, struct measure *measures,
                          size_t count)
{
    const uint32_t *keys = ut_keys_of(pass, location);
    struct ut_column_reader column;
    struct ut_step step = { 0 };
    uint64_t steps = 0;
    uint32_t before = 0;

    ut_index_read_column(pass->index, location, UT_STEPS_COLUMN, BUFFER_BYTES, &column);
    while (ut_column_has(&column, UT_MOST_ITEM_BYTES)) {
        if (*column.at != UT_ITEM_END) {
            ut_item_skip(&column);
            continue;
        }
        ut_step_take(&column, &step, step.left);

        uint32_t call = ut_path_by(keys, step.path);

        add_step(measures, count, keys, &step, ut_hash_of_calls(before, call));
        steps++;
        before = call;
        /* A call that takes no time may start when the rank ends. */
        if (step.flags & UT_STEP_UNCOUNTED &&
            step.entered >= ut_end_of_rank(&pass->locations[location]))
            break;
    }
    ut_column_reader_close(&column);
    UT_VECTOR_FREE(&step.no_core);
    return steps;
}

static void measure_location(const struct worker *worker, uint32_t location,
                             struct measure *measures)
{
    for (size_t i = 0; i < worker->count; i++) {
        const struct ut_shares *shares = worker->all[i];
        struct ut_share share = shares->of[location];

        measures[i] = (struct measure){
            share,
            .most_samples =
                share.sample ? MOST_STRETCHES / shares->sample_count / worker->count : 0,
            .weights = shares->weighs_like_last ? NULL : shares->weights,
            .calls = shares->is_by_call && share.group != UT_NONE ? &worker->calls[i] : NULL,
            .owner_of_calls = ut_owner_of_calls(shares, location),
        };
    }

    uint64_t steps = add_steps(worker->pass, location, measures, worker->count);

    for (size_t i = 0; i < worker->count; i++) {
        measures[i].share.steps = steps;
        worker->all[i]->of[location] = measures[i].share;
        if (measures[i].share.sample > 0)
            worker->all[i]->samples[measures[i].share.sample - 1] = measures[i].samples;
    }
}

static void *measure_locations(void *item)
{
    const struct worker *worker = item;
    struct measure *measures = UT_NEW(struct measure, worker->count);

    for (uint32_t next; (next = atomic_fetch_add(worker->next, 1)) < worker->pass->location_count;)
        measure_location(worker, next, measures);
    free(measures);
    return NULL;
}

static double mean_of(const struct call_sums *calls, const struct ut_map_slot *slot)
{
    const struct sums_of_calls *sums = &calls->sums.items[slot->number - 1];

    return (double)sums->ns / (double)sums->count;
}

static void free_calls(struct call_sums *calls)
{
    ut_map_free(&calls->numbers);
    UT_VECTOR_FREE(&calls->sums);
}

static uint64_t key_of_group(const struct ut_shares *shares, uint64_t key_of_location)
{
    return UT_PAIR(shares->of[UT_HIGH(key_of_location) - 1].group + 1, UT_LOW(key_of_location));
}

static void find_call_means(struct ut_shares *shares, struct worker *workers, size_t count,
                            size_t number)
{
    struct call_sums *all = &workers->calls[number], groups = { 0 };

    for (size_t i = 1; i < count; i++) {
        struct call_sums *own = &workers[i].calls[number];

        UT_EACH_SLOT(slot, own->numbers)
            add_to_calls(all, slot->key, own->sums.items[slot->number - 1]);
        free_calls(own);
    }
    UT_EACH_SLOT(slot, all->numbers) {
        if (shares->keeps_jitter)
            add_to_calls(&groups, key_of_group(shares, slot->key),
                         all->sums.items[slot->number - 1]);
    }
    UT_EACH_SLOT(slot, all->numbers) {
        double value = mean_of(all, slot);

        if (shares->keeps_jitter && value > 0)
            value = 1 - mean_of(&groups,
                                ut_map_slot(&groups.numbers, key_of_group(shares, slot->key))) /
                            value;
        slot->number = ut_bits_of(value);
    }
    shares->by_calls = all->numbers;
    UT_VECTOR_FREE(&all->sums);
    free_calls(&groups);
}

struct group {
    double ns, partners_ns;
    uint32_t members, partners, busy_members;
};

static bool is_culprit(const struct ut_pass *pass, const struct ut_shares *shares, uint32_t index)
{
    return !shares->roles || shares->is_moving ||
           shares->roles[pass->locations[index].times.thread.rank] == UT_CULPRIT;
}

/* A thread's partners are the others that do such work. If there are none, all could. */
static void compare(const struct ut_pass *pass, struct ut_shares *shares, uint32_t index,
                    const struct group *group)
{
    struct ut_share *share = &shares->of[index];
    uint32_t members =
        shares->roles || group->busy_members < 2 ? group->members : group->busy_members;
    double partners_ns = group->partners > 0 ? group->partners_ns / group->partners
                         : members > 1       ? (group->ns - share->ns) / (members - 1)
                                             : (shares->roles ? 0 : share->ns);

    share->mean_ns = group->ns / members;
    if (!is_culprit(pass, shares, index))
        return;
    share->cut = share->ns > 0 && share->ns > partners_ns ? 1 - partners_ns / share->ns : 0;
    share->follows_targets =
        pass->locations[index].is_main && shares->targets.count > 0 &&
        (shares->counts_busy_steps ? share->busy_steps : share->steps) == shares->targets.count;
}

/* What the trace lets the main culprit cut. */
static double sum_of_cuts(const struct ut_shares *shares, const struct ut_share *share)
{
    double ns = 0;
    uint64_t busy_steps = 0;

    if (!share->follows_targets)
        return share->cut * share->ns;
    for (size_t i = 0; i < shares->samples->count; i++) {
        float stretch_ns = shares->samples->items[i].ns;

        ns += stretch_ns > 0 ? ut_shares_cut_to_target(shares, stretch_ns, i, busy_steps++) : 0;
    }
    return ns;
}

/* The trace compares whole stretches, which is exact. Only the profile tells their frames apart. */
static void scale_cuts(const struct ut_pass *pass, struct ut_shares *shares)
{
    shares->cut_scale = 1;
    for (uint32_t i = 0; shares->excess_ns > 0 && i < pass->location_count; i++) {
        double ns = shares->of[i].sample == 1 ? sum_of_cuts(shares, &shares->of[i]) : 0;

        if (ns > 0 && shares->excess_ns - ns > UT_MAX(shares->error_ns, ns * LEAST_HIDDEN))
            shares->cut_scale = UT_MIN(shares->excess_ns / ns, MOST_CUT_SCALE);
    }
}

static void finish(const struct ut_pass *pass, struct ut_shares *shares)
{
    struct group *groups = UT_NEW(struct group, pass->location_count);
    bool has_all_samples = true;

    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_share *share = &shares->of[i];

        if (share->group == UT_NONE)
            continue;
        groups[share->group].ns += share->ns;
        groups[share->group].members++;
        groups[share->group].busy_members += share->busy_steps > 0;
        groups[share->group].partners_ns += is_culprit(pass, shares, i) ? 0 : share->ns;
        groups[share->group].partners += !is_culprit(pass, shares, i);
        has_all_samples &=
            share->sample == 0 || shares->samples[share->sample - 1].count == share->steps;
    }
    if (has_all_samples && shares->sample_count > 1)
        ut_shares_align(shares);
    for (uint32_t i = 0; i < pass->location_count; i++) {
        if (shares->of[i].group != UT_NONE)
            compare(pass, shares, i, &groups[shares->of[i].group]);
    }
    scale_cuts(pass, shares);
    for (size_t i = 0; i < UT_MOST_SAMPLES; i++)
        UT_VECTOR_FREE(&shares->samples[i]);
    free(groups);
}

void ut_shares_measure(const struct ut_pass *pass, struct ut_shares **all, size_t count)
{
    size_t threads = UT_MIN(ut_core_count(), pass->location_count);
    struct worker *workers = UT_NEW(struct worker, threads);
    _Atomic uint32_t next = 0;

    for (size_t i = 0; i < count; i++) {
        choose_groups(pass, all[i]);
        all[i]->weighs_like_last = i > 0 && memcmp(all[i]->weights, all[i - 1]->weights,
                                                   pass->key_count * sizeof(float)) == 0;
    }
    for (size_t i = 0; i < threads; i++)
        workers[i] = (struct worker){ pass, all, count, &next, UT_NEW(struct call_sums, count) };
    ut_run_side_by_side(measure_locations, workers, threads, sizeof *workers);
    for (size_t i = 0; i < count; i++) {
        find_call_means(all[i], workers, threads, i);
        finish(pass, all[i]);
    }
    for (size_t i = 0; i < threads; i++)
        free(workers[i].calls);
    free(workers);
}

struct ut_cut_rule ut_shares_rule(const struct ut_shares *shares, enum ut_remedy_kind kind,
                                  uint32_t location)
{
    const struct ut_share *share = &shares->of[location];

    if (share->group == UT_NONE || (kind != UT_EVEN_BY_CALL && share->ns <= 0))
        return (struct ut_cut_rule){ 0 };
    if (kind == UT_CUT_EXCESS)
        return (struct ut_cut_rule){ share->follows_targets ? 0 : share->cut * shares->cut_scale,
                                     .is_single = share->follows_targets };
    if (kind == UT_EVEN_BY_SCALE)
        return (struct ut_cut_rule){ .factor = 1 - share->mean_ns / share->ns };
    if (kind == UT_EVEN_BY_VISIT)
        return (struct ut_cut_rule){ 1, .offset = -share->mean_ns / (double)share->busy_steps };
    return (struct ut_cut_rule){ .is_single = true };
}

void ut_shares_free(struct ut_shares *shares)
{
    free(shares->weights);
    free(shares->roles);
    free(shares->of);
    ut_map_free(&shares->by_calls);
    UT_VECTOR_FREE(&shares->targets);
}
