#include "tool/analysis/gains.h"

#include "tool/analysis/losses.h"
#include "tool/cores/cores.h"

/* The replay cannot tell what a network would have saved in the time that the trace lacks. */
enum { NOTABLE_UNTRACED_PART = 100 };

/* A replay, or without remedies the walk of the critical path. */
struct task {
    struct ut_pass *pass;
    struct ut_remedy *remedies;
    size_t count;
};

/* No network gives a thread its core back. */
static float *weigh_network(const struct ut_pass *pass)
{
    float *weights = UT_NEW(float, pass->key_count);

    for (uint32_t i = 0; i < pass->profile->paths.count; i++) {
        const struct ut_region *region =
            &pass->profile->regions.items[pass->profile->paths.items[i].region];

        weights[UT_PIECE_KEY(i, false)] =
            UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_MPI &&
            !ut_region_starts_or_ends_mpi(region);
    }
    return weights;
}

/* The time between samples is on an outer frame, and shrinks by the share that the paths have of
 * the profile's time below that frame. */
static float *weigh(const struct ut_pass *pass, const struct ut_shortening *shortening)
{
    const struct ut_profile *profile = pass->profile;
    float *weights = UT_NEW(float, pass->key_count);
    double *own = UT_NEW(double, profile->paths.count), *all = UT_NEW(double, profile->paths.count);

    weights[UT_NO_CORE_KEY] = shortening->gives_cores;
    UT_FOR_EACH(path, shortening->paths)
        weights[UT_PIECE_KEY(*path, true)] = (float)shortening->share;
    for (uint32_t i = (uint32_t)profile->paths.count; i-- > 0;) {
        const struct ut_path *path = &profile->paths.items[i];
        float weight = weights[UT_PIECE_KEY(i, true)];

        all[i] += (double)ut_work_time_of(path);
        own[i] += weight * (double)ut_work_time_of(path);
        weights[UT_PIECE_KEY(i, false)] = all[i] > 0 ? (float)(own[i] / all[i]) : weight;
        if (pass->traced[i] != i) {
            all[path->parent] += all[i];
            own[path->parent] += own[i];
        }
    }
    free(own);
    free(all);
    return weights;
}

/* A throttled call is partly in the trace, so its share of the time around it is too large. */
static uint64_t most_gain_of(const struct ut_profile *profile,
                             const struct ut_shortening *shortening)
{
    double ns = 0;

    UT_FOR_EACH(path, shortening->paths)
        ns += shortening->share * (double)profile->paths.items[*path].sums.exclusive_ns;
    return shortening->gives_cores || shortening->has_polls ? UINT64_MAX : (uint64_t)(ns + 0.5);
}

static void measure_shares(const struct ut_pass *pass, const struct ut_remedies *remedies)
{
    struct UT_VECTOR(struct ut_shares *) all = { 0 };

    UT_FOR_EACH(remedy, *remedies) {
        if (remedy->shares && (all.count == 0 || UT_LAST(all) != remedy->shares))
            *UT_APPEND(&all) = remedy->shares;
    }
    if (all.count > 0)
        ut_shares_measure(pass, all.items, all.count);
    UT_VECTOR_FREE(&all);
}

static void *run_task(void *item)
{
    const struct task *task = item;

    if (task->count > 0)
        ut_replay(task->pass, task->remedies, task->count);
    else
        ut_find_critical_path(task->pass);
    return NULL;
}

static void run_tasks(struct ut_pass *pass, const struct ut_remedies *remedies)
{
    struct UT_VECTOR(struct task) tasks = { 0 };

    *UT_APPEND(&tasks) = (struct task){ .pass = pass };
    for (size_t first = 0; first < remedies->count; first += UT_MOST_REMEDIES)
        *UT_APPEND(&tasks) = (struct task){ pass, remedies->items + first,
                                            UT_MIN(remedies->count - first, UT_MOST_REMEDIES) };
    ut_run_side_by_side(run_task, tasks.items, tasks.count, sizeof *tasks.items);
    UT_VECTOR_FREE(&tasks);
    UT_FOR_EACH(remedy, *remedies) {
        if (!remedy->gain->is_known || remedy->result.ns > remedy->gain->ns)
            *remedy->gain = remedy->result;
    }
}

void ut_find_gains(struct ut_pass *pass, const struct ut_costs *costs,
                   struct ut_shortening *const *shortenings, size_t count)
{
    struct ut_analysis *analysis = pass->analysis;
    struct ut_gain *gains = ut_must(UT_EXTEND(&analysis->gains, count + 1)),
                   *of_network = &gains[count];
    struct ut_loss_drafts drafts = { 0 };
    struct ut_remedies remedies = { 0 };

    for (size_t i = 0; i < count + (analysis->ranks.count > 0); i++)
        *UT_APPEND(&remedies) =
            (struct ut_remedy){ UT_SHORTEN,
                                i < count ? weigh(pass, shortenings[i]) : weigh_network(pass),
                                .gain = &gains[i] };
    ut_draft_losses(costs, &drafts);
    ut_plan_remedies(costs, &drafts, &remedies);
    measure_shares(pass, &remedies);
    run_tasks(pass, &remedies);
    for (size_t i = 0; i < count; i++)
        gains[i].ns = UT_MIN(gains[i].ns, most_gain_of(pass->profile, shortenings[i]));
    ut_conclude_losses(analysis, &drafts);
    if (analysis->untraced_ns <= analysis->capacity_ns / NOTABLE_UNTRACED_PART)
        analysis->ideal_runtime_ns =
            UT_MAX(ut_minus(analysis->runtime_ns, of_network->ns), analysis->most_useful_ns);
    UT_FOR_EACH(remedy, remedies) {
        if (remedy->kind == UT_SHORTEN)
            free((float *)remedy->weights);
    }
    UT_VECTOR_FREE(&remedies);
}
