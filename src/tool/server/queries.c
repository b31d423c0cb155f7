#include "tool/server/queries.h"

#include "tool/report/json/json.h"
#include "tool/report/trace_data/trace_data.h"
#include "tool/server/source_lines.h"

#include <jansson.h>
#include <pthread.h>

/* These bound the memory of an answer, far above what a screen shows. */
enum { MOST_CELLS = 1 << 14, MOST_CELLS_IN_ALL = 1 << 19, MOST_LANES = 1024, MOST_DEPTH = 256 };
enum { MOST_MESSAGES = 20000, MOST_SERIES = 64 };

/* The members of a request. Once one is missing or wrong, it is unsound, and all read as 0. */
struct query {
    const struct ut_report *report;
    json_t *object;
    bool is_sound;
};

static uint64_t number_in(struct query *query, const json_t *value, uint64_t most)
{
    query->is_sound &= json_is_integer(value) && (uint64_t)json_integer_value(value) <= most;
    return query->is_sound ? (uint64_t)json_integer_value(value) : 0;
}

static uint64_t number_of(struct query *query, const char *key, uint64_t most)
{
    return number_in(query, json_object_get(query->object, key), most);
}

/* Each is below `limit`. */
static struct ut_ids ids_in(struct query *query, const json_t *list, size_t limit)
{
    struct ut_ids ids = { 0 };

    query->is_sound &= json_is_array(list) && json_array_size(list) <= limit;
    for (size_t i = 0; query->is_sound && i < json_array_size(list); i++)
        *UT_NEXT(&ids) = (uint32_t)number_in(query, json_array_get(list, i), limit - 1);
    return ids;
}

static struct ut_ids locations_in(struct query *query, const json_t *object)
{
    return ids_in(query, json_object_get(object, "locations"),
                  query->report->tracks->locations.count);
}

static struct ut_time_range range_of(struct query *query)
{
    uint64_t to_ns = number_of(query, "to", UT_LONGEST_NS + 1);

    return (struct ut_time_range){ number_of(query, "from", to_ns), to_ns };
}

static struct ut_resolution resolution_of(struct query *query, size_t lines)
{
    struct ut_resolution resolution = { range_of(query), number_of(query, "cell", UT_LONGEST_NS) };
    uint64_t cells =
        (resolution.range.to_ns - resolution.range.from_ns) / UT_MAX(resolution.cell_ns, 1);

    query->is_sound &= cells <= MOST_CELLS && cells * lines <= MOST_CELLS_IN_ALL;
    return resolution;
}

/* By path: whether the row that shows it is among the request's. The caller frees it. */
static bool *paths_of_rows(struct query *query)
{
    const struct ut_report *report = query->report;
    struct ut_ids rows = ids_in(query, json_object_get(query->object, "rows"), report->count);
    bool *by_row = UT_NEW(bool, report->count),
         *by_path = UT_NEW(bool, report->profile->paths.count);

    UT_FOR_EACH(row, rows)
        by_row[*row] = true;
    for (uint32_t path = 0; path < report->profile->paths.count; path++)
        by_path[path] = by_row[UT_MIN(ut_report_page_row_of(report, path), report->count)];
    UT_VECTOR_FREE(&rows);
    free(by_row);
    return by_path;
}

static struct ut_field answer_lanes(struct query *query)
{
    json_t *lanes = json_object_get(query->object, "lanes");
    struct ut_resolution resolution = resolution_of(query, json_array_size(lanes));
    struct ut_lane_requests requests = { 0 };

    query->is_sound &= json_array_size(lanes) <= MOST_LANES;
    for (size_t i = 0; query->is_sound && i < json_array_size(lanes); i++) {
        json_t *lane = json_array_get(lanes, i);

        *UT_APPEND(&requests) =
            (struct ut_lane_request){ locations_in(query, lane),
                                      (uint32_t)number_in(query, json_object_get(lane, "depth"),
                                                          MOST_DEPTH) };
    }

    struct ut_field answer =
        query->is_sound ? ut_lanes_field(query->report, resolution, &requests, &(size_t){ 0 })
                        : UT_NULL(NULL);

    UT_FOR_EACH(request, requests)
        UT_VECTOR_FREE(&request->locations);
    UT_VECTOR_FREE(&requests);
    return answer;
}

static struct ut_field answer_messages(struct query *query)
{
    struct ut_ids locations = locations_in(query, query->object);
    struct ut_time_range range = range_of(query);
    uint64_t most = number_of(query, "most", MOST_MESSAGES);
    struct ut_field answer = query->is_sound && most > 0
                                 ? ut_messages_field(query->report, range, &locations, most)
                                 : UT_NULL(NULL);

    UT_VECTOR_FREE(&locations);
    return answer;
}

static struct ut_field answer_series(struct query *query)
{
    struct ut_ids locations = locations_in(query, query->object);
    struct ut_resolution resolution = resolution_of(query, locations.count);
    uint32_t metric = (uint32_t)number_of(query, "metric", UINT32_MAX);
    struct ut_field answer = UT_EMPTY(NULL, LIST);

    query->is_sound &= locations.count <= MOST_SERIES;
    for (size_t i = 0; query->is_sound && i < locations.count; i++)
        UT_ADD(&answer, ut_series_field(query->report, resolution, metric, locations.items[i],
                                        &(size_t){ 0 }));
    UT_VECTOR_FREE(&locations);
    return answer;
}

static struct ut_field answer_sums(struct query *query)
{
    struct ut_ids locations = locations_in(query, query->object);
    struct ut_time_range range = range_of(query);
    bool *is_marked = paths_of_rows(query);
    struct ut_field answer = query->is_sound
                                 ? ut_sums_field(query->report, range, &locations, is_marked)
                                 : UT_NULL(NULL);

    UT_VECTOR_FREE(&locations);
    free(is_marked);
    return answer;
}

/* The first enter of one of the rows. */
static struct ut_field answer_next(struct query *query)
{
    struct ut_ids locations = locations_in(query, query->object);
    struct ut_time_range range = range_of(query);
    bool *is_wanted = paths_of_rows(query);
    uint32_t found = UT_NONE;

    for (size_t i = 0; query->is_sound && i < locations.count; i++) {
        uint64_t ns = ut_calls_find_enter(ut_calls_of(query->report->tracks, locations.items[i]),
                                          range, is_wanted);

        found = ns < range.to_ns ? locations.items[i] : found;
        range.to_ns = ns;
    }
    UT_VECTOR_FREE(&locations);
    free(is_wanted);
    return UT_FIELDS(NULL, UT_ID("location", found), UT_COUNT("time", range.to_ns));
}

static struct ut_field answer_source(struct query *query)
{
    return ut_source_lines_field(query->report->profile,
                                 number_of(query, "place", UINT64_MAX >> 1));
}

/* A page for the request's range and ranks. These are large, so they are made one at a time. */
static bool write_file(struct query *query, FILE *stream)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct ut_report report = *query->report;
    struct ut_extract extract = UT_WHOLE_TRACE;
    struct ut_ids ranks = { 0 };

    if (report.tracks) {
        struct ut_time_range range = range_of(query);

        extract = (struct ut_extract){ range.from_ns, .to_ns = range.to_ns };
        ranks = ids_in(query, json_object_get(query->object, "ranks"),
                       ut_trace_rank_count(report.tracks->trace));
    }
    UT_FOR_EACH(rank, ranks) {
        if (extract.ranks.count > 0 && UT_LAST(extract.ranks).last + 1 == *rank)
            UT_LAST(extract.ranks).last++;
        else
            *UT_APPEND(&extract.ranks) = (struct ut_rank_range){ *rank, *rank };
    }
    report.is_served = false;
    extract.coverage = report.extract->coverage;
    report.extract = &extract;
    report.first_view = json_string_value(json_object_get(query->object, "view"));
    pthread_mutex_lock(&lock);

    bool is_written = query->is_sound && ut_report_write_html(&report, stream);

    pthread_mutex_unlock(&lock);
    UT_VECTOR_FREE(&ranks);
    UT_VECTOR_FREE(&extract.ranks);
    return is_written;
}

static bool write_answer(struct query *query, const char *name, FILE *stream)
{
    static const struct {
        const char *name;
        struct ut_field (*answer)(struct query *query);
        bool needs_tracks;
    } kinds[] = { { "lanes", answer_lanes, true },   { "messages", answer_messages, true },
                  { "series", answer_series, true }, { "sums", answer_sums, true },
                  { "next", answer_next, true },     { "source", answer_source, false } };

    for (size_t i = 0; i < UT_COUNT_OF(kinds); i++) {
        if (strcmp(name, kinds[i].name) != 0 || (kinds[i].needs_tracks && !query->report->tracks))
            continue;

        struct ut_field answer = kinds[i].answer(query);

        return answer.type != UT_FIELD_NULL &&
               ut_json_write(query->report, answer, UT_JSON_SCRIPT, stream) && query->is_sound;
    }
    return false;
}

struct ut_reply ut_query_answer(const struct ut_report *report, const char *name,
                                const struct ut_bytes *body, FILE *stream)
{
    if (!*name)
        return (struct ut_reply){
            ut_report_write_html(report, stream) ? NULL : "The profile is damaged.\n", true
        };

    struct query query = { report, json_loadb(ut_bytes_text(body), body->size, 0, NULL), true };
    bool is_page = strcmp(name, "page") == 0;
    bool is_answered = is_page ? write_file(&query, stream) : write_answer(&query, name, stream);

    json_decref(query.object);
    return (struct ut_reply){ is_answered ? NULL : "This is not a request of the viewer's.\n",
                              is_page };
}
