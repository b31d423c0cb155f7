/* Lists the times of which the trace has nothing, on some ranks or on all. */
#include "tool/analysis/pass.h"
#include "tool/index/store/intervals.h"

enum { BUFFER_BYTES = 1 << 14, MOST_GAPS = 1000 };

static int by_start(const void *one, const void *other)
{
    return UT_COMPARE(((const struct ut_trace_gap *)one)->time.from_ns,
                      ((const struct ut_trace_gap *)other)->time.from_ns);
}

/* Joins the pauses that overlap, and those after the most that are listed. */
static void join_pauses(struct ut_analysis *analysis)
{
    struct ut_trace_gap *last = analysis->gaps.items;

    UT_VECTOR_SORT(&analysis->gaps, by_start);
    UT_FOR_EACH(gap, analysis->gaps) {
        if (gap->time.from_ns <= last->time.to_ns || last == analysis->gaps.items + MOST_GAPS - 1)
            last->time.to_ns = UT_MAX(last->time.to_ns, gap->time.to_ns);
        else
            *++last = *gap;
    }
    analysis->gaps.count = last ? (size_t)(last - analysis->gaps.items) + 1 : 0;
}

static void add_pauses(struct ut_analysis *analysis, const struct ut_index *index,
                       uint32_t location, struct ut_time_range range)
{
    struct ut_column_reader column;
    struct ut_interval absence = { 0 };

    ut_index_read_column(index, location, UT_ABSENCES_COLUMN, BUFFER_BYTES, &column);
    while (ut_interval_take(&column, &absence), absence.from_ns < range.to_ns) {
        struct ut_time_range time = { UT_MAX(absence.from_ns, range.from_ns),
                                      UT_MIN(absence.to_ns, range.to_ns) };

        if (absence.about == UT_ABSENT_UNRECORDED && time.from_ns < time.to_ns &&
            ut_range_overlap(index->contents.facts.gap, time.from_ns, time.to_ns) == 0)
            *UT_APPEND(&analysis->gaps) = (struct ut_trace_gap){ time, UT_TRACE_PAUSED };
        if (analysis->gaps.count > (size_t)2 * MOST_GAPS)
            join_pauses(analysis);
    }
    ut_column_reader_close(&column);
}

void ut_find_gaps(struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    const struct ut_index *whole = pass->index->whole ? pass->index->whole : pass->index;
    const struct ut_index_facts *facts = &pass->index->contents.facts;

    for (uint32_t i = 0; facts->has_pauses && i < pass->location_count; i++) {
        const struct ut_location_times *times = &pass->locations[i].times;

        if (pass->locations[i].is_main)
            add_pauses(analysis, whole, i,
                       (struct ut_time_range){ times->thread.first_ns,
                                               UT_MIN(times->ended_ns, facts->cut_ns) });
    }
    join_pauses(analysis);
    if (ut_range_length(facts->gap) > 0)
        *UT_APPEND(&analysis->gaps) = (struct ut_trace_gap){ facts->gap, UT_TRACE_OVERWRITTEN };
    if (facts->cut_ns != UINT64_MAX)
        *UT_APPEND(&analysis->gaps) = (struct ut_trace_gap){
            { facts->cut_ns, UT_MAX(ut_index_length_ns(whole), facts->cut_ns) }, UT_TRACE_ENDS_EARLY
        };
    UT_VECTOR_SORT(&analysis->gaps, by_start);

    /* The profile of another tool's archive is made from its trace, and has no more than that. */
    UT_FOR_EACH(gap, analysis->gaps) {
        if (gap->reason != UT_TRACE_PAUSED && *pass->profile->run_id)
            analysis->missing_ns += ut_range_length(gap->time);
    }
    analysis->covered_ns = ut_minus(ut_index_length_ns(whole), analysis->missing_ns);
}

void ut_analysis_add_gap(struct ut_analysis *analysis, struct ut_trace_gap gap)
{
    *UT_APPEND(&analysis->gaps) = gap;
    UT_VECTOR_SORT(&analysis->gaps, by_start);
}
