#include "tool/analysis/shares.h"

#include <math.h>

/* Of all samples together. A longer run is compared by its sums. */
enum { MOST_STRETCHES = 1 << 22 };

struct state {
    const uint32_t *keys;
    uint32_t call;
    bool has_ended;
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

static uint64_t key_of_calls(const struct ut_share *share, struct ut_stretch stretch)
{
    return UT_PAIR(share->group + 1, stretch.calls);
}

static void add_stretch(struct ut_shares *shares, struct ut_share *share, struct ut_stretch stretch,
                        size_t most_kept)
{
    uint32_t number = UT_INDEX_IN(&shares->call_means, &shares->call_numbers,
                                  key_of_calls(share, stretch), (struct ut_mean_of_calls){ 0 });

    shares->call_means.items[number].ns += stretch.ns;
    shares->call_means.items[number].count++;
    share->ns += stretch.ns;
    share->busy_steps += stretch.ns > 0;
    if (share->steps++ < most_kept / shares->sample_count && share->sample > 0)
        *UT_NEXT(&shares->samples[share->sample - 1]) = stretch;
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
    const struct ut_stretches *model = shares->samples;

    share->mean_ns = (float)(group->ns / members);
    if (!is_culprit(pass, shares, index))
        return;
    share->cut =
        share->ns > 0 && share->ns > partners_ns ? (float)(1 - partners_ns / share->ns) : 0;
    share->follows_targets =
        pass->locations[index].is_main && model->count > 0 &&
        (shares->counts_busy_steps ? share->busy_steps : share->steps) == shares->targets.count;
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
    for (size_t i = 0; i < UT_MOST_SAMPLES; i++)
        UT_VECTOR_FREE(&shares->samples[i]);
    free(groups);
}

static void take_arrival(const struct ut_pass *pass, struct ut_shares **all, size_t count,
                         struct state *state, uint32_t location,
                         const struct ut_graph_arrival *arrival)
{
    uint32_t call = ut_path_by(state->keys, arrival->path);

    for (size_t i = 0; i < count; i++) {
        struct ut_stretch stretch = { ut_hash_of_calls(state->call, call), 0 };

        if (all[i]->of[location].group == UT_NONE)
            continue;
        UT_WHILE_PIECES(at, arrival->work)
        {
            float weight = all[i]->weights[ut_take_key(state->keys, &at)];

            stretch.ns += weight * (float)ut_take_signed(&at);
        }
        add_stretch(all[i], &all[i]->of[location], stretch, MOST_STRETCHES / count);
    }
    state->call = call;
    state->has_ended = ut_ends_with(&pass->locations[location], arrival->ns);
}

void ut_shares_measure(const struct ut_pass *pass, struct ut_shares **all, size_t count)
{
    struct state *states = UT_NEW(struct state, pass->location_count);
    struct ut_graph_reader reader = { .graph = (struct ut_graph *)&pass->graph };
    struct ut_graph_arrival arrival;
    uint32_t location;

    for (uint32_t i = 0; i < pass->location_count; i++)
        states[i].keys = ut_keys_of(pass, i);
    for (size_t i = 0; i < count; i++)
        choose_groups(pass, all[i]);
    while (ut_graph_next_arrival(&reader, &location, &arrival)) {
        if (!states[location].has_ended)
            take_arrival(pass, all, count, &states[location], location, &arrival);
    }
    for (size_t i = 0; i < count; i++)
        finish(pass, all[i]);
    ut_bytes_free(&reader.buffer);
    free(states);
}

static float cut_excess(const struct ut_shares *shares, const struct ut_share *share, float ns,
                        uint64_t number)
{
    if (!share->follows_targets || ns <= 0)
        return ns * share->cut;

    float excess = ns - shares->targets.items[number];

    return fabsf(excess - shares->usual_excess) <= shares->noise ? fminf(shares->usual_cut, ns)
                                                                 : fmaxf(excess, 0);
}

float ut_shares_cut(const struct ut_shares *shares, enum ut_remedy_kind kind, uint32_t location,
                    struct ut_stretch stretch, uint64_t steps, uint64_t busy_steps)
{
    const struct ut_share *share = &shares->of[location];

    if (share->group == UT_NONE)
        return 0;
    if (kind == UT_CUT_EXCESS)
        return cut_excess(shares, share, stretch.ns,
                          shares->counts_busy_steps ? busy_steps : steps);
    if (kind == UT_EVEN_BY_SCALE)
        return share->ns > 0 ? stretch.ns * (1 - share->mean_ns / (float)share->ns) : 0;
    if (kind == UT_EVEN_BY_VISIT)
        return stretch.ns > 0 ? stretch.ns - share->mean_ns / (float)share->busy_steps : 0;

    const struct ut_mean_of_calls *mean =
        &shares->call_means
             .items[ut_map_find(&shares->call_numbers, key_of_calls(share, stretch))->number - 1];

    return stretch.ns - (float)(mean->ns / (double)mean->count);
}

void ut_shares_free(struct ut_shares *shares)
{
    free(shares->weights);
    free(shares->roles);
    free(shares->of);
    ut_map_free(&shares->call_numbers);
    UT_VECTOR_FREE(&shares->call_means);
    UT_VECTOR_FREE(&shares->targets);
}
