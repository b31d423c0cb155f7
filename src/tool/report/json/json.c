/* The report as JSON. Scripts rely on its keys: add, but never rename or remove. */
#include "tool/report/json/json_parts.h"
#include "tool/report/metric_columns.h"

#include <stdlib.h>

enum { JSON_FORMAT = 1 };

static json_t *place_of(const struct ut_site *site)
{
    return json_pack("{ss ss? so ss*}", "function", site->function, "file",
                     site->line ? site->place : NULL, "line",
                     ut_json_integer_if(site->line > 0, site->line), "address",
                     site->line ? NULL : site->place);
}

json_t *ut_json_site(const struct ut_profile *profile, const struct ut_site *site)
{
    json_t *object = site ? place_of(site) : json_null();
    json_t *hosts = site && site->host != UT_NO_SITE ? json_array() : NULL;

    while (hosts && (site = ut_profile_site(profile, site->host)))
        json_array_append_new(hosts, place_of(site));
    if (hosts)
        json_object_set_new(object, "inlined_at", hosts);
    return object;
}

static json_t *value_of(const struct ut_metric_column *column, long double value)
{
    if (ut_column_is_integer(column) && value < (long double)INT64_MAX)
        return json_integer((json_int_t)value);
    return ut_json_real_if(true, (double)value);
}

/* NULL if there are none. What was not counted is left out. */
static json_t *columns_of(const struct ut_report *report, const struct ut_row *row, bool derived)
{
    json_t *object = NULL;

    UT_FOR_EACH(column, report->columns) {
        struct ut_metric_values values = ut_metric_values_of(report, column, row);

        if ((column->kind == UT_COLUMN_DERIVED) != derived || isnan(values.inclusive))
            continue;
        object = object ? object : json_object();
        json_object_set_new(object, column->name,
                            json_pack("{so so so*}", "inclusive",
                                      value_of(column, values.inclusive), "exclusive",
                                      value_of(column, values.exclusive), "partial",
                                      values.is_partial ? json_true() : NULL));
    }
    return object;
}

static json_t *path_at(const struct ut_report *report, size_t index)
{
    const struct ut_row *row = &report->rows[index];
    const struct ut_sums *sums = row->sums;
    bool timed = sums->min_ns <= sums->max_ns;
    bool has_io =
        sums->statistics.of[UT_BYTES_READ] > 0 || sums->statistics.of[UT_BYTES_WRITTEN] > 0;

    /* clang-format off */
    return json_pack("{sI so ss ss* ss? so so sI sf sf so* so so sI sI so* so* s{sf sf sf sI} so so* so* so* so*}",
        "id", (json_int_t)index,
        "parent", ut_json_integer_if(row->parent != UT_NO_PARENT, row->parent),
        "name", row->region->name,
        "group", *row->region->group ? row->region->group : NULL,
        "file", ut_row_file(row),
        "line", ut_json_integer_if(row->region->line > 0, row->region->line),
        "site", ut_json_site(report->profile, row->site),
        "visits", (json_int_t)sums->visits,
        "inclusive_s", ut_seconds(sums->inclusive_ns),
        "exclusive_s", ut_seconds(sums->exclusive_ns),
        "sampled_s", sums->sampled_ns > 0 ? json_real(ut_seconds(sums->sampled_ns)) : NULL,
        "min_s", ut_json_real_if(timed, ut_seconds(sums->min_ns)),
        "max_s", ut_json_real_if(timed, ut_seconds(sums->max_ns)),
        "bytes_sent", (json_int_t)sums->statistics.of[UT_BYTES_SENT],
        "bytes_received", (json_int_t)sums->statistics.of[UT_BYTES_RECEIVED],
        "bytes_read", has_io ? json_integer((json_int_t)sums->statistics.of[UT_BYTES_READ]) : NULL,
        "bytes_written", has_io ? json_integer((json_int_t)sums->statistics.of[UT_BYTES_WRITTEN]) : NULL,
        "per_rank",
            "min_s", ut_seconds(sums->spread.min_ns),
            "mean_s", ut_seconds(ut_row_mean_ns(report, row)),
            "max_s", ut_seconds(sums->spread.max_ns),
            "slowest_rank", (json_int_t)sums->spread.slowest_rank,
        "overhead_s", ut_json_real_if(report->profile->cost.is_known, ut_seconds(ut_row_overhead_ns(report, row))),
        "mostly_overhead", ut_row_is_mostly_overhead(report, row) ? json_true() : NULL,
        "throttled", sums->throttled ? json_true() : NULL,
        "metrics", columns_of(report, row, false),
        "derived", columns_of(report, row, true));
    /* clang-format on */
}

static json_t *last_place_of(const struct ut_profile *profile, const struct ut_location *location)
{
    struct ut_ids inner = { 0 };
    json_t *names = json_array();

    for (uint32_t path = location->last_path; path != UT_NO_PARENT;
         path = profile->paths.items[path].parent)
        UT_PUSH(&inner, profile->paths.items[path].region);
    for (size_t i = inner.count; i-- > 0;)
        json_array_append_new(names, json_string(profile->regions.items[inner.items[i]].name));
    UT_VECTOR_FREE(&inner);
    return json_pack(
        "{so so ss?}", "path", names, "site",
        ut_json_site(profile,
                     ut_profile_site(profile, profile->paths.items[location->last_path].site)),
        "waiting_for", *location->last_waits ? location->last_waits : NULL);
}

static json_t *location_at(const struct ut_report *report, size_t index)
{
    struct ut_location location = report->profile->locations.items[index];
    const char *kind = ut_location_kind(location.kind)->noun;

    return json_pack("{sI sI ss ss so*}", "rank", (json_int_t)location.rank, "thread",
                     (json_int_t)location.thread, "host", location.host, "kind", kind, "ended_in",
                     location.last_waits ? last_place_of(report->profile, &location) : NULL);
}

static json_t *rank_at(const struct ut_report *report, size_t index)
{
    struct ut_process process = report->profile->processes.items[index];

    return json_pack("{sI ss ss? so}", "rank", (json_int_t)process.rank, "host", process.host,
                     "affinity", *process.affinity ? process.affinity : NULL, "peak_memory_bytes",
                     ut_json_integer_if(process.peak_bytes > 0, process.peak_bytes));
}

static json_t *peak_memory_of(const struct ut_report *report)
{
    struct ut_peak_memory peak = ut_report_peak_memory(report);

    if (peak.ranks == 0)
        return json_null();
    return json_pack("{sI sI sI sI}", "min_bytes", (json_int_t)peak.min, "mean_bytes",
                     (json_int_t)peak.mean, "max_bytes", (json_int_t)peak.max, "largest_rank",
                     (json_int_t)peak.largest_rank);
}

static json_t *events_of(uint64_t visits, uint64_t ns)
{
    return json_pack("{sI so}", "events", 2 * (json_int_t)UT_MIN(visits, INT64_MAX / 2), "each_s",
                     ut_json_real_if(visits > 0, ut_cost_per_event_ns(visits, ns) / 1e9));
}

static json_t *overhead_of(const struct ut_report *report)
{
    const struct ut_cost_sums *cost = &report->profile->cost;

    if (!cost->is_known)
        return json_null();
    /* clang-format off */
    return json_pack("{sf so so sf s{sf sf sI sI}}",
        "total_s", ut_seconds(ut_profile_cost_ns(&cost->all)),
        "timed", events_of(cost->all.timed_visits, cost->all.timed_ns),
        "counted", events_of(cost->all.counted_visits, cost->all.counted_ns),
        "stacks_s", ut_seconds(cost->all.unwinding_ns),
        "largest",
            "total_s", ut_seconds(cost->most_ns),
            "share", ut_report_overhead_share(report),
            "rank", (json_int_t)cost->rank,
            "thread", (json_int_t)cost->thread);
    /* clang-format on */
}

static const char *scope_of(uint32_t quantity)
{
    uint32_t scope = UT_QUANTITY_SCOPE(quantity);

    return scope == UT_PER_HOST ? "host" : scope == UT_PER_PROCESS ? "process" : NULL;
}

static json_t *reading_of(const struct ut_counter *counter, double value)
{
    bool is_integer = ut_counter_is_integer(counter) && value >= -0x1p63 && value < 0x1p63;

    return is_integer ? json_integer((json_int_t)value) : ut_json_real_if(true, value);
}

static json_t *metric_at(const struct ut_report *report, size_t index)
{
    const struct ut_metric *metric = &report->profile->metrics.items[(uint32_t)index];

    return json_pack("{ss ss? ss ss*}", "name", metric->name, "unit",
                     *metric->unit ? metric->unit : NULL, "source",
                     metric->type == UT_METRIC_EVENT ? "papi" : "program", "scope",
                     scope_of(metric->quantity));
}

static json_t *counter_at(const struct ut_report *report, size_t index)
{
    struct ut_counter counter = report->profile->counters.items[index];
    struct ut_profile_totals totals = counter.totals;

    return json_pack("{ss ss? sI so so so ss*}", "name", counter.name, "unit",
                     *counter.unit ? counter.unit : NULL, "count", (json_int_t)totals.count, "sum",
                     ut_json_real_if(true, totals.sum), "min", reading_of(&counter, totals.min),
                     "max", reading_of(&counter, totals.max), "scope", scope_of(counter.quantity));
}

static json_t *metadata_at(const struct ut_report *report, size_t index)
{
    struct ut_metadata item = report->profile->metadata.items[index];

    return json_pack("{sI ss ss}", "rank", (json_int_t)item.rank, "key", item.key, "value",
                     item.value);
}

json_t *ut_json_file(const struct ut_report *report, size_t index)
{
    const struct ut_file *file = report->files.items[index];

    return json_pack("{ss sI sI sI sI sf sI}", "name", file->name, "reads",
                     (json_int_t)file->counts.reads, "writes", (json_int_t)file->counts.writes,
                     "bytes_read", (json_int_t)file->counts.bytes_read, "bytes_written",
                     (json_int_t)file->counts.bytes_written, "seconds", ut_seconds(file->ns),
                     "ranks", (json_int_t)file->ranks);
}

json_t *ut_json_line(const struct ut_report *report, size_t index)
{
    const struct ut_site *site = report->lines.items[index];

    return json_pack("{ss ss sI sf}", "function", site->function, "file", site->place, "line",
                     (json_int_t)site->line, "sampled_s", ut_seconds(site->sampled_ns));
}

json_t *ut_json_warning(const struct ut_report *report, size_t index)
{
    return json_string(report->warnings.items[index]);
}

/* Takes the value. One tree of the whole report would need many times the profile's memory. */
static bool put(FILE *stream, const char *before, json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    bool is_whole = text && fputs(before, stream) >= 0 && fputs(text, stream) >= 0;

    free(text);
    json_decref(value);
    return is_whole;
}

static bool put_member(FILE *stream, const char *key, json_t *value)
{
    fprintf(stream, ",\n \"%s\": ", key);
    return put(stream, "", value);
}

static bool put_list(const struct ut_report *report, FILE *stream, const char *key, size_t count,
                     ut_json_item *item_at)
{
    fprintf(stream, ",\n \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        if (!put(stream, i > 0 ? ",\n  " : "\n  ", item_at(report, i)))
            return false;
    }
    return fputs(count > 0 ? "\n ]" : "]", stream) >= 0;
}

#define PUT_LIST(key, item_at) put_list(report, stream, #key, profile->key.count, item_at)

#define PUT_FOUND(key, list, item_at)                                                              \
    put_list(report, stream, key, report->analysis ? report->analysis->list.count : 0, item_at)

static bool put_analysis(const struct ut_report *report, FILE *stream)
{
    return put_member(stream, "analysed", json_boolean(report->analysis)) &&
           PUT_FOUND("findings", findings, ut_json_finding) &&
           PUT_FOUND("waits", waits, ut_json_wait) &&
           put_member(stream, "efficiency", ut_json_efficiency(report)) &&
           PUT_FOUND("balance", ranks, ut_json_rank_times) &&
           put_member(stream, "openmp", ut_json_openmp(report)) &&
           put_member(stream, "critical_path", ut_json_critical_path(report)) &&
           PUT_FOUND("traffic", rank_pairs, ut_json_traffic) &&
           put_member(stream, "message_sizes", ut_json_message_sizes(report));
}

bool ut_report_write_json(const struct ut_report *report, FILE *stream)
{
    const struct ut_profile *profile = report->profile;
    size_t ranks = profile->processes.count;

    return put(stream, "{\n \"format\": ", json_integer(JSON_FORMAT)) &&
           put_member(stream, "program", json_string(profile->program)) &&
           put_member(stream, "complete", json_boolean(profile->job.complete)) &&
           put_member(stream, "wall_s", json_real(ut_seconds(profile->job.wall_ns))) &&
           put_member(stream, "clock_error_s",
                      json_real(ut_seconds(profile->job.clock_error_ns))) &&
           put_member(stream, "overhead", overhead_of(report)) && put_analysis(report, stream) &&
           PUT_LIST(locations, location_at) && put_list(report, stream, "ranks", ranks, rank_at) &&
           put_member(stream, "peak_memory", peak_memory_of(report)) &&
           PUT_LIST(metrics, metric_at) &&
           put_list(report, stream, "paths", report->count, path_at) &&
           put_list(report, stream, "files", report->files.count, ut_json_file) &&
           put_list(report, stream, "lines", report->lines.count, ut_json_line) &&
           PUT_LIST(counters, counter_at) && PUT_LIST(metadata, metadata_at) &&
           put_list(report, stream, "warnings", report->warnings.count, ut_json_warning) &&
           fputs("\n}\n", stream) >= 0;
}
