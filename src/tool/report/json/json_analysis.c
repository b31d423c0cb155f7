/* The parts of the JSON report that come from the trace. */
#include "tool/report/json/json_parts.h"
#include "tool/report/wording.h"

json_t *ut_json_text(struct ut_bytes *text)
{
    json_t *string = text->failed ? NULL : json_string(ut_bytes_text(text));

    ut_bytes_free(text);
    return string;
}

static json_t *number_or_null(uint32_t number)
{
    return ut_json_integer_if(number != UT_NONE, number);
}

static json_t *id_of(const struct ut_report *report, uint32_t path)
{
    return number_or_null(ut_report_row_of(report, path));
}

static json_t *list_of(const struct ut_ids *numbers)
{
    json_t *list = json_array();

    UT_FOR_EACH(number, *numbers)
        json_array_append_new(list, json_integer(*number));
    return list;
}

/* It has its name too, since the selected ranks may never have been there. */
static json_t *place_of(const struct ut_report *report, uint32_t path)
{
    const struct ut_profile *profile = report->profile;

    if (path == UT_NONE)
        return json_null();
    return json_pack(
        "{so ss so}", "path", id_of(report, path), "name",
        profile->regions.items[profile->paths.items[path].region].name, "site",
        ut_json_site(profile, ut_profile_site(profile, profile->paths.items[path].site)));
}

json_t *ut_json_wait(const struct ut_report *report, size_t index)
{
    const struct ut_wait *wait = &report->analysis->waits.items[index];

    /* clang-format off */
    return json_pack("{ss ss so sf sI so so so so so so}",
        "kind", ut_wait_names[wait->kind].key,
        "among", wait->is_of_threads ? "threads" : "ranks",
        "path", id_of(report, wait->path),
        "seconds", ut_seconds(wait->ns),
        "count", (json_int_t)wait->count,
        "ranks", list_of(&wait->ranks),
        "culprit_rank", number_or_null(wait->culprit.rank),
        "culprit_thread", number_or_null(wait->culprit.thread),
        "peer_rank", number_or_null(wait->peer.rank),
        "cause", place_of(report, wait->cause),
        "cause_before", place_of(report, wait->cause_before));
    /* clang-format on */
}

json_t *ut_json_finding(const struct ut_report *report, size_t index)
{
    const struct ut_analysis *analysis = report->analysis;
    const struct ut_finding *finding = &analysis->findings.items[index];
    static const char *const kinds[] = {
        [UT_FOUND_IMBALANCE] = "imbalance",       [UT_FOUND_TRANSFER] = "transfer",
        [UT_FOUND_UNEXPLAINED] = "unexplained",   [UT_FOUND_THREAD_IMBALANCE] = "thread_imbalance",
        [UT_FOUND_IDLE_THREADS] = "idle_threads", [UT_FOUND_SMALL_WRITES] = "small_writes",
        [UT_FOUND_LONE_IO] = "one_rank_io",
    };
    const struct ut_wait *wait = finding->wait;
    bool has_file = finding->kind == UT_FOUND_SMALL_WRITES || finding->kind == UT_FOUND_LONE_IO;
    struct ut_bytes text = { 0 };

    ut_put_finding(&text, report->profile, analysis, finding);
    /* clang-format off */
    return json_pack("{ss sf so so so ss* so}",
        "kind", finding->kind == UT_FOUND_WAIT ? ut_wait_names[wait->kind].key : kinds[finding->kind],
        "seconds", ut_seconds(finding->ns),
        "path", id_of(report, wait ? wait->path : finding->path),
        "culprit_rank", number_or_null(wait ? wait->culprit.rank : finding->rank),
        "wait", number_or_null(wait ? (uint32_t)(wait - analysis->waits.items)
                                    : UT_NONE),
        "file", has_file ? report->profile->files.items[finding->file].name : NULL,
        "text", ut_json_text(&text));
    /* clang-format on */
}

json_t *ut_json_traffic(const struct ut_report *report, size_t index)
{
    struct ut_rank_pair pair = report->analysis->rank_pairs.items[index];

    return json_pack("{sI sI sI sI}", "from", (json_int_t)pair.from, "to", (json_int_t)pair.to,
                     "messages", (json_int_t)pair.messages, "bytes", (json_int_t)pair.bytes);
}

json_t *ut_json_rank_times(const struct ut_report *report, size_t index)
{
    struct ut_rank_times times = report->analysis->ranks.items[index];

    return json_pack("{sI sf sf sf sf sf}", "rank", (json_int_t)times.rank, "useful_s",
                     ut_seconds(times.useful_ns), "mpi_s", ut_seconds(times.mpi_ns), "waiting_s",
                     ut_seconds(times.waiting_ns), "thread_waiting_s",
                     ut_seconds(times.thread_waiting_ns), "critical_s",
                     ut_seconds(times.critical_ns));
}

json_t *ut_json_efficiency(const struct ut_report *report)
{
    struct ut_efficiency efficiency;

    if (!report->analysis || !ut_analysis_efficiency(report->analysis, &efficiency))
        return json_null();
    return json_pack("{sf sf sf}", "parallel", efficiency.parallel, "load_balance",
                     efficiency.load_balance, "communication", efficiency.communication);
}

json_t *ut_json_openmp(const struct ut_report *report)
{
    const struct ut_analysis *analysis = report->analysis;

    if (!analysis || analysis->parallel_regions.count == 0)
        return json_null();

    json_t *regions = json_array();

    UT_FOR_EACH(team, analysis->parallel_regions)
        json_array_append_new(regions,
                              json_pack("{so sI sI sf sf}", "path", id_of(report, team->path),
                                        "forks", (json_int_t)team->forks, "members",
                                        (json_int_t)team->members, "seconds", ut_seconds(team->ns),
                                        "imbalance_s", ut_seconds(team->imbalance_ns)));
    return json_pack("{so so so so}", "most_threads",
                     ut_json_integer_if(analysis->most_threads > 0, analysis->most_threads),
                     "idle_s",
                     ut_json_real_if(analysis->most_threads > 0, ut_seconds(analysis->idle_ns)),
                     "idle_during", place_of(report, analysis->idle_path), "regions", regions);
}

json_t *ut_json_critical_path(const struct ut_report *report)
{
    if (!report->analysis)
        return json_null();

    json_t *parts = json_array();

    UT_FOR_EACH(part, report->analysis->critical) {
        json_t *place = place_of(report, part->path);

        json_object_set_new(place, "seconds", json_real(ut_seconds(part->ns)));
        json_array_append_new(parts, place);
    }
    return parts;
}

json_t *ut_json_message_sizes(const struct ut_report *report)
{
    if (!report->analysis)
        return json_null();

    json_t *classes = json_array();

    for (int i = 0; i < UT_SIZE_CLASSES; i++) {
        if (report->analysis->sizes[i].messages > 0)
            json_array_append_new(
                classes, json_pack("{sI sI sI}", "up_to_bytes", (json_int_t)ut_size_class_most(i),
                                   "messages", (json_int_t)report->analysis->sizes[i].messages,
                                   "bytes", (json_int_t)report->analysis->sizes[i].bytes));
    }
    return classes;
}
