/* `paths` has a row of the page and its amounts. `times` has for each location its time of each
 * kind and in the marked paths. `traffic` has a row and a column of the matrix, and `sizes` a
 * class of sizes, each with messages and bytes. */
#include "tool/report/trace_data/trace_data.h"

#include "tool/cores/cores.h"
#include "tool/tracks/messages.h"

/* A row or column of the matrix has `step` of the given ranks. One more column has all others. */
enum { MOST_MATRIX_ROWS = 128, MARKED = UT_TIME_KINDS, TIMES };

struct worker {
    struct ut_totals own; /* of one track */
    struct ut_totals paths, traffic, sizes;
};

struct addition {
    const struct ut_report *report;
    struct ut_time_range range;
    const struct ut_ids *locations;
    const bool *is_marked;
    uint32_t *places; /* by rank: in the matrix, plus 1; or 0 */
    uint32_t step;
    int64_t *times;
    struct worker *workers;
};

static uint32_t *place_of(const struct addition *addition, uint32_t location)
{
    return &addition->places[addition->report->tracks->trace->locations.items[location].rank];
}

static void place_ranks(struct addition *addition)
{
    uint32_t ranks = ut_trace_rank_count(addition->report->tracks->trace), count = 0;

    addition->places = UT_NEW(uint32_t, ranks);
    UT_FOR_EACH(location, *addition->locations)
        count += (*place_of(addition, *location))++ == 0;
    addition->step = UT_MAX(UT_ROUND_UP(count, MOST_MATRIX_ROWS) / MOST_MATRIX_ROWS, 1);
    for (uint32_t rank = 0, place = 0; rank < ranks; rank++) {
        if (addition->places[rank] > 0)
            addition->places[rank] = place++ / addition->step + 1;
    }
}

static void add_as(struct ut_totals *totals, uint64_t key, struct ut_total total)
{
    total.key = key;
    ut_totals_add(totals, &total);
}

static void add_location(void *context, uint32_t number, size_t index)
{
    const struct addition *addition = context;
    const struct ut_report *report = addition->report;
    struct worker *worker = &addition->workers[number];
    uint32_t location = addition->locations->items[index];
    int64_t *times = &addition->times[index * TIMES];

    ut_track_add_up(ut_calls_of(report->tracks, location), &ut_calls_track, addition->range,
                    &worker->own);
    UT_FOR_EACH(total, worker->own.list) {
        uint32_t path = (uint32_t)(total->key - UT_KEY_OF_PATH(0));

        if (total->key < UT_TIME_KINDS) {
            times[total->key] = (int64_t)total->amounts[UT_EXCLUSIVE_NS];
            continue;
        }
        if (addition->is_marked && addition->is_marked[path])
            times[MARKED] += (int64_t)total->amounts[UT_EXCLUSIVE_NS];
        if (!ut_report_has_page_row(report, path))
            total->amounts[UT_ENTERS] = 0;
        if (ut_report_page_row_of(report, path) != UT_NONE)
            add_as(&worker->paths, ut_report_page_row_of(report, path), *total);
    }
    ut_totals_clear(&worker->own);
    ut_track_add_up(ut_messages_of(report->tracks, location), &ut_messages_track, addition->range,
                    &worker->own);
    UT_FOR_EACH(total, worker->own.list) {
        if (total->key < UT_SIZE_CLASSES)
            ut_totals_add(&worker->sizes, total);
        else
            add_as(&worker->traffic,
                   UT_PAIR(*place_of(addition, location),
                           *place_of(addition, (uint32_t)(total->key - UT_KEY_OF_RECEIVER(0)))),
                   *total);
    }
    ut_totals_clear(&worker->own);
}

static void move_totals(struct ut_totals *to, struct ut_totals *from)
{
    UT_FOR_EACH(total, from->list)
        ut_totals_add(to, total);
    ut_totals_free(from);
}

static int by_key(const void *one, const void *other)
{
    return UT_COMPARE(((const struct ut_total *)one)->key, ((const struct ut_total *)other)->key);
}

/* Frees the totals. The column of the other ranks is -1. */
static struct ut_field list_of(const char *key, struct ut_totals *totals, bool has_pairs,
                               size_t amounts)
{
    struct ut_integers numbers = { 0 };

    UT_VECTOR_SORT(&totals->list, by_key);
    UT_FOR_EACH(total, totals->list) {
        if (has_pairs)
            *UT_NEXT(&numbers) = (int64_t)(total->key >> 32) - 1;
        *UT_NEXT(&numbers) = (int64_t)(uint32_t)total->key - has_pairs;
        for (size_t i = 0; i < amounts; i++)
            *UT_NEXT(&numbers) = (int64_t)total->amounts[i];
    }
    ut_totals_free(totals);
    return ut_field_integers(key, &numbers);
}

struct ut_field ut_sums_field(const struct ut_report *report, struct ut_time_range range,
                              const struct ut_ids *locations, const bool *is_marked)
{
    struct worker workers[UT_MOST_CORES] = { 0 };
    struct ut_integers times = { 0 };
    struct addition addition = { report, range, locations, is_marked, .workers = workers };

    addition.times = locations->count ? ut_must(UT_EXTEND(&times, locations->count * TIMES)) : NULL;
    place_ranks(&addition);
    ut_share_out(locations->count, add_location, &addition);
    for (struct worker *worker = workers + 1; worker < workers + UT_MOST_CORES; worker++) {
        move_totals(&workers->paths, &worker->paths);
        move_totals(&workers->traffic, &worker->traffic);
        move_totals(&workers->sizes, &worker->sizes);
        ut_totals_free(&worker->own);
    }
    ut_totals_free(&workers->own);
    free(addition.places);
    return UT_FIELDS("sums", list_of("paths", &workers->paths, false, UT_AMOUNTS),
                     ut_field_integers("times", &times), UT_COUNT("step", addition.step),
                     list_of("traffic", &workers->traffic, true, UT_MESSAGE_BYTES + 1),
                     list_of("sizes", &workers->sizes, false, UT_MESSAGE_BYTES + 1));
}
