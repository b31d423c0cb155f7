/* The order of the passes, and which of them run side by side. */
#include "base/text.h"
#include "tool/analysis/causes.h"
#include "tool/analysis/losses.h"
#include "tool/analysis/stored.h"
#include "tool/index/cores.h"
#include "tool/index/linker.h"
#include "tool/index/progress.h"

#include <inttypes.h>

struct work {
    struct ut_pass pass;
    struct ut_wait_sums sums;
    struct ut_delays delays;
    struct ut_remedies remedies;
};

struct task {
    void (*run)(struct work *work);
    struct work *work;
};

static void *run_task(void *item)
{
    const struct task *task = item;

    task->run(task->work);
    return NULL;
}

static void run_both(struct work *work, void (*first)(struct work *), void (*second)(struct work *))
{
    struct task tasks[] = { { first, work }, { second, work } };

    ut_run_side_by_side(run_task, tasks, UT_COUNT_OF(tasks), sizeof *tasks);
}

static void link_graph(struct work *work)
{
    if (!work->pass.graph.is_complete)
        ut_link_steps(work->pass.index, &work->pass.graph, NULL);
}

static void find_waits(struct work *work)
{
    ut_delays_start(&work->delays, &work->pass);
    ut_find_waits(&work->pass, &work->sums, &work->delays);
    ut_delays_end(&work->delays);
}

static void find_critical_path(struct work *work)
{
    ut_find_critical_path(&work->pass);
}

static void replay(struct work *work)
{
    ut_replay(&work->pass, &work->remedies);
}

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

static void find_gains(struct work *work, const struct ut_costs *costs)
{
    struct ut_analysis *analysis = work->pass.analysis;
    struct ut_loss_drafts drafts = { 0 };
    struct ut_gain on_ideal_network = { 0 };
    float *network = weigh_network(&work->pass);

    ut_draft_losses(costs, &drafts);
    if (analysis->ranks.count > 0)
        *UT_APPEND(&work->remedies) =
            (struct ut_remedy){ UT_SHORTEN, network, .gain = &on_ideal_network };
    ut_plan_remedies(costs, &drafts, &work->remedies);
    run_both(work, find_critical_path, replay);
    ut_conclude_losses(analysis, &drafts);
    analysis->ideal_runtime_ns =
        UT_MAX(ut_minus(analysis->runtime_ns, on_ideal_network.ns), analysis->most_useful_ns);
    UT_VECTOR_FREE(&work->remedies);
    free(network);
}

static int longest_first(const void *one, const void *other)
{
    const struct ut_wait *a = one, *b = other;

    return a->ns != b->ns ? UT_COMPARE(b->ns, a->ns)
                          : UT_COMPARE(UT_PAIR(a->path, 2 * a->kind + a->is_of_threads),
                                       UT_PAIR(b->path, 2 * b->kind + b->is_of_threads));
}

/* The waits of locations that are not selected have no time, and go. */
static void order_waits(struct ut_analysis *analysis)
{
    struct ut_wait *shown = UT_NEW(struct ut_wait, analysis->losses.count);

    for (size_t i = 0; i < analysis->losses.count; i++) {
        if (analysis->losses.items[i].wait != UT_NONE)
            shown[i] = analysis->waits.items[analysis->losses.items[i].wait];
    }
    UT_VECTOR_SORT(&analysis->waits, longest_first);
    while (analysis->waits.count > 0 && UT_LAST(analysis->waits).ns == 0)
        analysis->waits.count--;
    for (size_t i = 0; i < analysis->losses.count; i++) {
        const struct ut_wait *found =
            shown[i].ns == 0 ? NULL
                             : bsearch(&shown[i], analysis->waits.items, analysis->waits.count,
                                       sizeof *found, longest_first);

        analysis->losses.items[i].wait =
            found ? (uint32_t)(found - analysis->waits.items) : UT_NONE;
    }
    free(shown);
}

static void add_warnings(const struct ut_pass *pass)
{
    const struct ut_index_facts *facts = &pass->index->contents.facts;
    struct ut_analysis *analysis = pass->analysis;
    uint64_t faults[UT_FAULTS];
    char time[UT_NUMBER_SIZE];

    analysis->is_paired = pass->graph.facts.is_paired && !facts->has_cuts;
    analysis->has_pauses = facts->has_pauses;
    if (facts->cut_ns != UINT64_MAX)
        UT_BYTES_ADD_TEXT(&analysis->warnings,
                          "the analysis covers only the first %s, after which rank %" PRIu32
                          " has no trace",
                          ut_text_duration(time, facts->cut_ns), facts->cut_rank);
    for (int fault = 0; fault < UT_FAULTS; fault++)
        faults[fault] = facts->faults[fault] + pass->graph.facts.faults[fault];
    ut_trace_put_faults(faults, &analysis->warnings);
}

static void conclude(struct work *work)
{
    struct ut_pass *pass = &work->pass;
    struct ut_costs costs;

    ut_find_totals(pass, &work->sums);
    ut_find_efficiency(pass);
    ut_costs_find(&costs, pass, &work->delays);
    ut_find_causes(&costs, &work->sums);
    ut_find_parallel_times(pass, costs.owners);
    find_gains(work, &costs);
    ut_costs_free(&costs);
    order_waits(pass->analysis);
    add_warnings(pass);
}

/* Sets the errno if the graph could not be written. */
static const char *analyse(struct ut_analysis *analysis, int *error)
{
    struct work work = { 0 };
    const char *problem =
        ut_pass_open(&work.pass, analysis->index, analysis->profile, analysis->selection);

    if (!problem) {
        work.pass.analysis = analysis;
        run_both(&work, link_graph, find_waits);
        if (!(*error = work.pass.graph.error))
            conclude(&work);
        ut_wait_sums_free(&work.sums);
        ut_delays_free(&work.delays);
    }
    ut_pass_close(&work.pass);
    return problem;
}

static const char *show(const struct ut_analysis *analysis, struct ut_listener *listener)
{
    struct ut_pass pass;
    const char *problem = ut_pass_open(&pass, analysis->index, analysis->profile, UT_EVERYTHING);

    if (!problem) {
        ut_timeline_show(pass.index, pass.paths, listener);
        ut_link_steps(pass.index, NULL, listener);
    }
    ut_pass_close(&pass);
    return problem;
}

const char *ut_analyse(struct ut_analysis *analysis, struct ut_index *index,
                       struct ut_listener *listener)
{
    const char *problem = NULL;

    analysis->index = index;
    for (int error = 0; !problem && !ut_analysis_load(analysis); error = 0) {
        if (!(problem = analyse(analysis, &error)) && !error) {
            ut_analysis_store(analysis);
            break;
        }
        ut_analysis_free(analysis);
        if (error && !ut_index_move_on(index))
            problem = ut_index_lacks_room(error);
    }
    ut_progress_end();
    return problem || !listener ? problem : show(analysis, listener);
}

void ut_analysis_free(struct ut_analysis *analysis)
{
    UT_FOR_EACH(wait, analysis->waits) {
        UT_VECTOR_FREE(&wait->ranks);
        UT_VECTOR_FREE(&wait->culprits);
    }
    UT_FOR_EACH(loss, analysis->losses)
        UT_VECTOR_FREE(&loss->culprits);
    UT_VECTOR_FREE(&analysis->waits);
    UT_VECTOR_FREE(&analysis->causes);
    UT_VECTOR_FREE(&analysis->losses);
    UT_VECTOR_FREE(&analysis->ranks);
    UT_VECTOR_FREE(&analysis->threads);
    UT_VECTOR_FREE(&analysis->critical);
    UT_VECTOR_FREE(&analysis->parallel_regions);
    UT_VECTOR_FREE(&analysis->rank_pairs);
    free(analysis->partnerless_ns);
    free(analysis->no_core_ns);
    ut_bytes_free(&analysis->warnings);
    *analysis = (struct ut_analysis){ analysis->profile, analysis->index,
                                      .selection = analysis->selection };
}
