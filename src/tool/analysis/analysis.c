/* The order of the passes. */
#include "base/text.h"
#include "tool/analysis/causes.h"
#include "tool/analysis/gains.h"
#include "tool/analysis/stored.h"
#include "tool/index/link/linking.h"
#include "tool/index/linker.h"
#include "tool/index/progress.h"

#include <inttypes.h>

struct ut_unfinished {
    struct ut_pass pass;
    struct ut_wait_sums sums;
    struct ut_delays delays;
    struct ut_costs costs;
};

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

/* In a job that still runs, some messages and collectives are under way. */
static bool lacks_only_newest_partners(const struct ut_pass *pass)
{
    enum { NEWEST_PART = 100 };
    uint64_t length_ns = ut_index_length_ns(pass->index);

    return pass->index->is_of_running_job &&
           pass->graph->facts.unpaired.from_ns >=
               length_ns - pass->profile->job.wall_ns / NEWEST_PART;
}

static void add_warnings(const struct ut_pass *pass)
{
    const struct ut_index_facts *facts = &pass->index->contents.facts;
    struct ut_analysis *analysis = pass->analysis;
    bool is_only_under_way = lacks_only_newest_partners(pass);
    uint64_t faults[UT_FAULTS];
    char time[UT_NUMBER_SIZE];

    analysis->is_paired = (pass->graph->facts.is_paired || is_only_under_way) && !facts->has_cuts &&
                          ut_range_length(facts->gap) == 0;
    analysis->has_pauses = facts->has_pauses;
    if (facts->cut_ns != UINT64_MAX)
        UT_BYTES_ADD_TEXT(&analysis->warnings,
                          "the analysis covers only the first %s, after which rank %" PRIu32
                          " has no trace",
                          ut_text_duration(time, facts->cut_ns), facts->cut_rank);
    for (int fault = 0; fault < UT_FAULTS; fault++)
        faults[fault] = facts->faults[fault] + pass->graph->facts.faults[fault];
    if (pass->index->is_of_running_job)
        faults[UT_FAULT_UNRECEIVED] = faults[UT_FAULT_UNSENT] = faults[UT_FAULT_COLLECTIVE] = 0;
    ut_trace_put_faults(faults, &analysis->warnings);
}

static void free_unfinished(struct ut_analysis *analysis)
{
    struct ut_unfinished *work = analysis->unfinished;

    if (!work)
        return;
    ut_costs_free(&work->costs);
    ut_delays_free(&work->delays);
    ut_wait_sums_free(&work->sums);
    ut_pass_close(&work->pass);
    free(work);
    analysis->unfinished = NULL;
}

/* Sets the errno if the graph could not be written. */
static const char *analyse(struct ut_analysis *analysis, int *error)
{
    struct ut_unfinished *work = analysis->unfinished = UT_NEW(struct ut_unfinished, 0);
    struct ut_pass *pass = &work->pass;
    const char *problem =
        ut_pass_open(pass, analysis->index, analysis->profile, analysis->selection);

    if (problem)
        return problem;
    pass->analysis = analysis;
    pass->graph = ut_linking_begin(pass->index);
    ut_delays_start(&work->delays, pass);
    ut_find_waits(pass, &work->sums, &work->delays);
    ut_delays_end(&work->delays);
    if ((*error = ut_linking_end(pass->index)))
        return NULL;
    ut_find_totals(pass, &work->sums);
    ut_find_efficiency(pass);
    ut_costs_find(&work->costs, pass, &work->delays);
    ut_find_causes(&work->costs, &work->sums);
    ut_find_parallel_times(pass, work->costs.owners);
    ut_find_gaps(pass);
    add_warnings(pass);
    return NULL;
}

static const char *show(const struct ut_analysis *analysis, struct ut_listener *listener)
{
    struct ut_pass pass;
    const char *problem = ut_pass_open_whole(&pass, analysis);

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
        if (!(problem = analyse(analysis, &error)) && !error)
            break;
        ut_analysis_free(analysis);
        ut_linking_free(index);
        if (error && !ut_index_move_on(index))
            problem = ut_index_lacks_room(error);
    }
    ut_progress_end();
    return problem || !listener ? problem : show(analysis, listener);
}

void ut_analysis_finish(struct ut_analysis *analysis, struct ut_shortening *const *shortenings,
                        size_t count)
{
    if (analysis->unfinished) {
        ut_find_gains(&analysis->unfinished->pass, &analysis->unfinished->costs, shortenings,
                      count);
        free_unfinished(analysis);
        order_waits(analysis);
        ut_analysis_store(analysis);
    }
    for (size_t i = 0; i < UT_MIN(count, analysis->gains.count); i++)
        shortenings[i]->gain = analysis->gains.items[i];
}

void ut_analysis_free(struct ut_analysis *analysis)
{
    free_unfinished(analysis);
    UT_FOR_EACH(wait, analysis->waits) {
        UT_VECTOR_FREE(&wait->ranks);
        UT_VECTOR_FREE(&wait->culprits);
    }
    UT_FOR_EACH(loss, analysis->losses)
        UT_VECTOR_FREE(&loss->culprits);
    UT_VECTOR_FREE(&analysis->waits);
    UT_VECTOR_FREE(&analysis->causes);
    UT_VECTOR_FREE(&analysis->losses);
    UT_VECTOR_FREE(&analysis->gains);
    UT_VECTOR_FREE(&analysis->ranks);
    UT_VECTOR_FREE(&analysis->threads);
    UT_VECTOR_FREE(&analysis->critical);
    UT_VECTOR_FREE(&analysis->parallel_regions);
    UT_VECTOR_FREE(&analysis->rank_pairs);
    UT_VECTOR_FREE(&analysis->gaps);
    free(analysis->partnerless_ns);
    free(analysis->no_core_ns);
    free(analysis->overslept_ns);
    ut_bytes_free(&analysis->warnings);
    *analysis = (struct ut_analysis){ analysis->profile, analysis->index,
                                      .selection = analysis->selection };
}
