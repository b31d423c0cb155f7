/* The locations and counters of the viewer's timeline. A page that is a file also gets their data,
 * as finely as its size allows. */
#include "tool/report/findings/findings.h"
#include "tool/report/sections/sections.h"
#include "tool/report/trace_data/trace_data.h"

/* Of a file. docs/reference/viewer.md states these. */
enum { MOST_LOCATIONS = 1 << 15, MOST_LANES = 4096, MOST_SERIES = 8192 };
enum { MOST_LANE_NUMBERS = 2500000, MOST_MESSAGES = 40000, MOST_READINGS = 150000 };

/* Typical figures, for a first guess of the resolution. */
enum { NUMBERS_PER_PIECE = 5, NUMBERS_PER_CELL = 14, READINGS_PER_CELL = 4 };

enum { MOST_DEPTH = 256 };
enum { IS_CHOSEN = 1, IS_IDLE = 2, COUNTS = 4, HAS_CALLS = 8 };

static bool is_chosen(const struct ut_report *report, uint32_t index)
{
    const struct ut_trace_location *location = &report->tracks->trace->locations.items[index];

    return ut_extract_has_rank(report->extract, location->rank) &&
           ut_selects(report->selection, location->rank, location->process, location->thread);
}

static bool has_calls(const struct ut_tracks *tracks, uint32_t location)
{
    return tracks->locations.items[location].pieces > 0 &&
           ut_location_kind(tracks->trace->locations.items[location].kind)->has_call_tree;
}

static bool is_idle(const struct ut_report *report, uint32_t location)
{
    return report->tracks->locations.items[location].is_idle &&
           report->selection.thread == UT_SELECT_ALL;
}

/* Another tool's name for a location may say more than its number, as that of a GPU's stream does.
 */
static bool has_own_name(const struct ut_report *report, const struct ut_trace_location *location)
{
    return !*report->profile->run_id && location->thread > 0 && UT_IS_THREAD(location->kind) &&
           *location->name && !strcasestr(location->name, "thread");
}

/* Each has its number, rank, process, thread, kind, host, depth and flags. Those that are not
 * chosen are there only as the partners of others. Lists those that are. */
static struct ut_field locations_of(const struct ut_report *report, struct ut_ids *chosen)
{
    const struct ut_tracks *tracks = report->tracks;
    size_t most = report->is_served ? SIZE_MAX : MOST_LOCATIONS, left_out = 0;
    struct ut_field hosts = UT_EMPTY("hosts", LIST), kinds = UT_EMPTY("kinds", LIST);
    struct ut_field names = UT_EMPTY("names", LIST);
    struct ut_integers numbers = { 0 };
    struct ut_map host_numbers = { 0 };

    for (uint32_t i = 0; i < tracks->locations.count; i++) {
        const struct ut_trace_location *location = &tracks->trace->locations.items[i];
        const char *host = tracks->trace->hosts.items[location->rank];
        bool is_listed = is_chosen(report, i) && chosen->count < most;

        left_out += is_chosen(report, i) && !is_listed;
        if (!is_listed && tracks->locations.count > most)
            continue;
        host = host ? host : "";

        struct ut_map_slot *slot = ut_map_slot(&host_numbers, ut_key_of_name(host));

        if (slot->number == 0)
            slot->number = UT_ADD(&hosts, ut_field_cut(NULL, host, UT_LONGEST_PAGE_NAME))->count;

        int64_t row[] = { i,
                          location->rank,
                          location->process,
                          location->thread,
                          location->kind,
                          (int64_t)slot->number - 1,
                          UT_MIN(tracks->locations.items[i].depth, MOST_DEPTH),
                          is_listed * IS_CHOSEN | is_idle(report, i) * IS_IDLE |
                              ut_location_kind(location->kind)->is_system_thread * COUNTS |
                              has_calls(tracks, i) * HAS_CALLS };

        ut_must(UT_PUSH_ALL(&numbers, row, UT_COUNT_OF(row)) ? &numbers : NULL);
        if (has_own_name(report, location))
            UT_ADD(&names, UT_LIST(NULL, UT_COUNT(NULL, i), ut_page_name(NULL, location->name)));
        if (is_listed)
            *UT_APPEND(chosen) = i;
    }
    for (uint32_t kind = 0; kind < UT_LOCATION_KINDS; kind++)
        UT_ADD(&kinds, ut_field_text(NULL, ut_location_kind(kind)->noun));
    ut_map_free(&host_numbers);
    return UT_FIELDS("locations", ut_field_integers("list", &numbers), hosts, kinds, names,
                     UT_COUNT("leftOut", left_out));
}

static bool has_id(const struct ut_ids *ids, uint32_t id)
{
    return ids->count > 0 && bsearch(&id, ids->items, ids->count, sizeof id, ut_ascending);
}

/* Lists the series that the counters have. */
static struct ut_field counters_of(const struct ut_report *report, const struct ut_ids *chosen,
                                   struct ut_metric_tracks *series)
{
    struct ut_field counters = UT_EMPTY("counters", LIST);
    size_t left_out = 0;

    UT_FOR_EACH(track, report->tracks->metrics) {
        if (has_id(chosen, track->location) && (report->is_served || series->count < MOST_SERIES))
            *UT_APPEND(series) = *track;
        else
            left_out += has_id(chosen, track->location);
    }
    for (size_t i = 0; i < series->count;) {
        uint32_t number = series->items[i].metric;
        const struct ut_trace_metric *metric = &report->tracks->trace->metrics.items[number];
        struct ut_integers locations = { 0 };

        for (; i < series->count && series->items[i].metric == number; i++)
            *UT_APPEND(&locations) = series->items[i].location;
        UT_ADD(&counters, UT_FIELDS(NULL, UT_COUNT("metric", number),
                                    ut_field_cut("name", metric->name, UT_LONGEST_PAGE_NAME),
                                    ut_field_cut("unit", metric->unit, UT_LONGEST_PAGE_NAME),
                                    UT_FLAG("isTotal", metric->is_total),
                                    ut_field_integers("locations", &locations)));
    }
    return UT_FIELDS("counters", UT_COUNT("leftOut", left_out), (counters.key = "list", counters));
}

static bool is_culprit(const struct ut_report *report, uint32_t rank)
{
    UT_FOR_EACH(finding, *report->findings) {
        if (finding->culprit_rank == rank)
            return true;
    }
    return false;
}

/* Of too many, it takes those of evenly spread ranks, and of the ranks that findings blame. */
static struct ut_ids choose_lanes(const struct ut_report *report, const struct ut_ids *locations)
{
    const struct ut_trace *trace = report->tracks->trace;
    size_t stride = UT_ROUND_UP(locations->count, MOST_LANES) / MOST_LANES, ranks = 0;
    struct ut_ids lanes = { 0 };

    for (size_t i = 0; i < locations->count && lanes.count < (size_t)2 * MOST_LANES; i++) {
        uint32_t rank = trace->locations.items[locations->items[i]].rank;

        ranks += i > 0 && rank != trace->locations.items[locations->items[i - 1]].rank;
        if (ranks % stride == 0 || is_culprit(report, rank))
            *UT_APPEND(&lanes) = locations->items[i];
    }
    return lanes;
}

/* Tries coarser and coarser cells. The first is a guess from the number of pieces in the range. */
static struct ut_field lanes_within_limit(const struct ut_report *report,
                                          struct ut_time_range range, const struct ut_ids *lanes)
{
    struct ut_lane_requests requests = { 0 };
    struct ut_resolution resolution = { .range = range };
    uint64_t pieces = 0, ns = range.to_ns - range.from_ns;
    uint64_t least_cell_ns =
        ns / (MOST_LANE_NUMBERS / NUMBERS_PER_CELL / UT_MAX(lanes->count, 1)) + 1;
    uint32_t depth = MOST_DEPTH;

    UT_FOR_EACH(location, *lanes) {
        *UT_APPEND(&requests) = (struct ut_lane_request){ { location, .count = 1 }, depth };
        pieces += ut_track_count(ut_calls_of(report->tracks, *location), range);
    }
    resolution.cell_ns = pieces <= MOST_LANE_NUMBERS / NUMBERS_PER_PIECE ? 0 : least_cell_ns;
    for (;; resolution.cell_ns = UT_MAX(resolution.cell_ns * 3 / 2 + 1, least_cell_ns)) {
        size_t size = 0;
        struct ut_field field = ut_lanes_field(report, resolution, &requests, &size);

        if (size <= MOST_LANE_NUMBERS || resolution.cell_ns > ns) {
            UT_VECTOR_FREE(&requests);
            return *UT_ADD(&field, UT_COUNT("cell", resolution.cell_ns),
                           ut_field_ids("locations", lanes));
        }
        ut_field_free(&field);
    }
}

static struct ut_field series_within_limit(const struct ut_report *report,
                                           struct ut_time_range range,
                                           const struct ut_metric_tracks *series)
{
    struct ut_resolution resolution = { .range = range };
    struct ut_field list = UT_EMPTY("series", LIST);
    uint64_t readings = 0;
    size_t size = 0;

    UT_FOR_EACH(track, *series)
        readings += ut_track_count((struct ut_track){ report->tracks->fd, track->readings }, range);
    if (readings > MOST_READINGS)
        resolution.cell_ns =
            (range.to_ns - range.from_ns) / (MOST_READINGS / READINGS_PER_CELL / series->count) + 1;
    UT_FOR_EACH(track, *series)
        UT_ADD(&list, ut_series_field(report, resolution, track->metric, track->location, &size));
    return list;
}

static struct ut_field held_data(const struct ut_report *report, struct ut_time_range range,
                                 const struct ut_ids *chosen, const struct ut_metric_tracks *series)
{
    struct ut_ids drawn = { 0 }, summed = { 0 };

    UT_FOR_EACH(location, *chosen) {
        if (has_calls(report->tracks, *location))
            *UT_APPEND(&drawn) = *location;
        if (has_calls(report->tracks, *location) && !is_idle(report, *location))
            *UT_APPEND(&summed) = *location;
    }

    struct ut_ids lanes = choose_lanes(report, &drawn);
    struct ut_time_range with_end = { range.from_ns,
                                      range.to_ns + (range.to_ns == report->tracks->length_ns) };
    struct ut_field held = UT_FIELDS("held", lanes_within_limit(report, range, &lanes),
                                     ut_messages_field(report, range, &lanes, MOST_MESSAGES),
                                     series_within_limit(report, range, series),
                                     ut_sums_field(report, with_end, &summed, NULL));

    UT_VECTOR_FREE(&drawn);
    UT_VECTOR_FREE(&summed);
    UT_VECTOR_FREE(&lanes);
    return held;
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    UT_ADD(data, ut_field_text("whyNoTimeline", report->why_no_tracks));
    if (!report->tracks)
        return;

    uint64_t length_ns = report->tracks->length_ns;
    struct ut_time_range range = { UT_MIN(report->extract->from_ns, length_ns),
                                   UT_MIN(report->extract->to_ns, length_ns) };
    struct ut_field states = UT_EMPTY("waitStates", LIST);
    struct ut_metric_tracks series = { 0 };
    struct ut_ids chosen = { 0 };
    struct ut_field trace = UT_FIELDS(
        "trace", UT_COUNT("from", range.from_ns), UT_COUNT("to", range.to_ns),
        UT_COUNT("length", length_ns),
        UT_FLAG("hasMessages", report->analysis->rank_pairs.count > 0),
        UT_FLAG("hasAllThreads", ut_selects_everything(report->selection)),
        UT_FLAG("hasAllRanks", report->extract->ranks.count == 0), locations_of(report, &chosen));

    for (int state = 0; state < UT_WAIT_STATES; state++)
        UT_ADD(&states, ut_field_text(NULL, ut_wait_names[state].title));
    UT_ADD(&trace, states, counters_of(report, &chosen, &series));
    if (!report->is_served)
        UT_ADD(&trace, held_data(report, range, &chosen, &series));
    UT_ADD(data, trace);
    UT_VECTOR_FREE(&series);
    UT_VECTOR_FREE(&chosen);
}

const struct ut_report_section ut_timeline_section = { .page_data = page_data };
