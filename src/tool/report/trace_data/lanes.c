/* A lane's `spans` have a length, a path and a code each. A code from 0 up is a kind of time, plus
 * IS_CRITICAL; the wait state and the awaited location follow if it is waiting. A negative code is
 * -1 less the set of kinds in a mixed span, whose thousandths follow. Its `calls` have the time
 * since the change before, and the path that is entered or -1. A path is a row of the page, or else
 * one of `otherPaths`. */
#include "tool/report/trace_data/trace_data.h"

#include "tool/cores/cores.h"
#include "tool/report/wording.h"

#include <time.h>

enum { IS_CRITICAL = 16, WHOLE = 1000, MOST_OTHER_PATHS = 10000 };

/* For all the lanes of several locations together; see `work` in a lane. */
enum { MOST_WORK = 4000000, WORK_OF_SPAN = 3, WORK_OF_CELL = 1 };

/* A slow disk or a busy machine ends their reading early too, once each has a few members. */
enum { MOST_NS = 60000000, FEWEST_MEMBERS = 8 };

struct lane {
    struct ut_lane read;
    uint32_t members; /* that it has the mean of */
};

struct reading {
    const struct ut_tracks *tracks;
    struct ut_resolution resolution;
    const struct ut_lane_requests *requests;
    struct lane *lanes;
    uint64_t work_per_group, ns_per_group;
};

struct cell {
    float of[UT_TIME_KINDS + 1];
    uint32_t path; /* of one member, plus 1 */
};

struct cells {
    struct cell *items;
    uint64_t first_ns, ns, count;
};

static void spread(const struct cells *cells, const struct ut_time_span *span, uint32_t member)
{
    uint64_t to_ns = span->from_ns + span->ns;

    for (uint64_t i = ut_minus(span->from_ns, cells->first_ns) / cells->ns;
         i < cells->count && cells->first_ns + i * cells->ns < to_ns; i++) {
        uint64_t start_ns = cells->first_ns + i * cells->ns;
        float part =
            (float)(UT_MIN(to_ns, start_ns + cells->ns) - UT_MAX(span->from_ns, start_ns)) /
            (float)span->ns;
        struct cell *cell = &cells->items[i];

        for (int kind = 0; kind <= UT_TIME_KINDS; kind++)
            cell->of[kind] += part * (float)(int64_t)span->of[kind];
        if (span->from_ns <= start_ns &&
            (uint32_t)ut_hash_word(start_ns + member) <= UINT32_MAX / (member + 1))
            cell->path = span->sample.path + 1;
    }
}

static size_t greatest_common_divisor(size_t one, size_t other)
{
    for (size_t rest; other > 0; other = rest) {
        rest = one % other;
        one = other;
    }
    return one;
}

/* With this stride, the first members are spread evenly, and all come once. */
static size_t golden_stride(size_t count)
{
    size_t stride = (size_t)(0.618 * (double)count);

    while (greatest_common_divisor(stride, count) > 1)
        stride++;
    return stride;
}

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void read_mean(const struct reading *reading, const struct ut_ids *locations,
                      struct lane *lane)
{
    struct ut_time_range range = reading->resolution.range;
    struct cells cells = { .ns = UT_MAX(reading->resolution.cell_ns, 1) };
    struct ut_lane member = { 0 };
    uint64_t deadline_ns = now_ns() + reading->ns_per_group;
    size_t stride = golden_stride(locations->count);

    cells.first_ns = range.from_ns - range.from_ns % cells.ns;
    cells.count = (range.to_ns - cells.first_ns) / cells.ns + 1;
    cells.items = UT_NEW(struct cell, cells.count);
    for (uint64_t work = 0; lane->members < locations->count && work < reading->work_per_group;) {
        uint32_t location = locations->items[lane->members * stride % locations->count];

        ut_lane_read(&member, ut_calls_of(reading->tracks, location), reading->resolution, 0);
        UT_FOR_EACH(span, member.spans)
            spread(&cells, span, lane->members);
        work += member.work + WORK_OF_SPAN * member.spans.count + WORK_OF_CELL * cells.count;
        if (++lane->members >= FEWEST_MEMBERS && now_ns() > deadline_ns)
            break;
    }
    for (uint64_t i = 0; i < cells.count; i++) {
        struct ut_time_span *span = UT_APPEND(&lane->read.spans);

        /* The times are thousandths at once, since a mean may be less than a nanosecond. */
        *span = (struct ut_time_span){ cells.first_ns + i * cells.ns, cells.ns, true,
                                       .sample.path = cells.items[i].path - 1 };
        for (int kind = 0; kind <= UT_TIME_KINDS; kind++)
            span->of[kind] = (uint64_t)(WHOLE * cells.items[i].of[kind] / (float)cells.ns /
                                            (float)UT_MAX(lane->members, 1) +
                                        0.5f);
    }
    ut_lane_free(&member);
    free(cells.items);
}

static void read_lane(void *context, UT_UNUSED uint32_t worker, size_t index)
{
    const struct reading *reading = context;
    const struct ut_lane_request *request = &reading->requests->items[index];
    struct lane *lane = &reading->lanes[index];

    if (request->locations.count != 1) {
        read_mean(reading, &request->locations, lane);
        return;
    }
    ut_lane_read(&lane->read, ut_calls_of(reading->tracks, request->locations.items[0]),
                 reading->resolution, request->depth);
    lane->members = 1;
    UT_FOR_EACH(span, lane->read.spans) {
        for (int kind = 0; span->is_mixed && kind <= UT_TIME_KINDS; kind++)
            span->of[kind] = span->of[kind] ? ut_share_of(WHOLE, span->of[kind], span->ns) : 0;
    }
}

/* Those that have no row on the page. */
struct other_paths {
    const struct ut_report *report;
    struct ut_ids paths;
    struct ut_map places;
};

static int64_t number_of(struct other_paths *others, uint32_t path)
{
    const struct ut_report *report = others->report;

    if (path == UT_NONE)
        return -1;
    if (ut_report_has_page_row(report, path) ||
        (others->paths.count == MOST_OTHER_PATHS && !ut_map_find(&others->places, path + 1)))
        return UT_MIN(ut_report_page_row_of(report, path), report->count);
    UT_INDEX_IN(&others->paths, &others->places, path + 1, path);
    return (int64_t)report->count + 1 + path;
}

static struct ut_field other_paths_field(struct other_paths *others)
{
    const struct ut_report *report = others->report;
    struct ut_field list = UT_EMPTY("otherPaths", LIST);

    UT_FOR_EACH(path, others->paths)
        UT_ADD(&list,
               UT_LIST(NULL, UT_COUNT(NULL, report->count + UINT64_C(1) + *path),
                       UT_ID(NULL, ut_report_page_row_of(report, *path)),
                       ut_page_name(NULL, ut_region_on(report->profile, *path)->name),
                       UT_COUNT(NULL, ut_kind_of_activity(report->time.paths[*path].activity))));
    UT_VECTOR_FREE(&others->paths);
    ut_map_free(&others->places);
    return list;
}

static void put_span(struct ut_integers *numbers, const struct ut_time_span *span, int64_t path)
{
    const struct ut_time_piece *piece = &span->sample;

    *UT_NEXT(numbers) = (int64_t)span->ns;
    *UT_NEXT(numbers) = path;
    if (!span->is_mixed) {
        *UT_NEXT(numbers) = piece->kind + (piece->is_critical ? IS_CRITICAL : 0);
        if (ut_kind_is_waiting(piece->kind)) {
            *UT_NEXT(numbers) = piece->wait_state;
            *UT_NEXT(numbers) = (int32_t)piece->awaited;
        }
        return;
    }

    size_t code = numbers->count;

    *UT_NEXT(numbers) = -1;
    for (int kind = 0; kind <= UT_TIME_KINDS; kind++) {
        if (span->of[kind] > 0) {
            numbers->items[code] -= 1 << kind;
            *UT_NEXT(numbers) = (int64_t)span->of[kind];
        }
    }
}

static struct ut_field lane_field(const struct lane *lane, struct other_paths *others, size_t *size)
{
    struct ut_integers spans = { 0 }, calls = { 0 };
    uint64_t ns = 0;

    UT_FOR_EACH(span, lane->read.spans)
        put_span(&spans, span, number_of(others, span->sample.path));
    UT_FOR_EACH(change, lane->read.calls) {
        *UT_NEXT(&calls) = (int64_t)(change->ns - ns);
        *UT_NEXT(&calls) = number_of(others, change->path);
        ns = change->ns;
    }
    *size += spans.count + calls.count;
    return UT_FIELDS(NULL, UT_COUNT("from", spans.count ? lane->read.spans.items->from_ns : 0),
                     UT_COUNT("members", lane->members), ut_field_integers("spans", &spans),
                     ut_field_integers("calls", &calls));
}

struct ut_field ut_lanes_field(const struct ut_report *report, struct ut_resolution resolution,
                               const struct ut_lane_requests *requests, size_t *size)
{
    struct reading reading = { report->tracks, resolution, requests,
                               .lanes = UT_NEW(struct lane, requests->count) };
    struct other_paths others = { .report = report };
    struct ut_field lanes = UT_EMPTY("lanes", LIST);
    uint64_t groups = 0;

    UT_FOR_EACH(request, *requests)
        groups += request->locations.count > 1;
    reading.work_per_group = MOST_WORK / UT_MAX(groups, 1);
    reading.ns_per_group = MOST_NS / UT_MAX(groups / ut_core_count(), 1);
    ut_share_out(requests->count, read_lane, &reading);
    for (size_t i = 0; i < requests->count; i++) {
        UT_ADD(&lanes, lane_field(&reading.lanes[i], &others, size));
        ut_lane_free(&reading.lanes[i].read);
    }
    free(reading.lanes);
    return UT_FIELDS("timeline", lanes, other_paths_field(&others));
}
