/* The study as typed fields, and as JSON. */
#include "tool/report/json/json.h"
#include "tool/scaling/output.h"

enum { JSON_FORMAT = 1 };

static struct ut_field seconds(const char *key, double value)
{
    return isnan(value) ? UT_NULL(key) : UT_DURATION(key, ut_ns_of(value));
}

static struct ut_field share(const char *key, double value)
{
    return ut_known_if(isfinite(value), UT_SHARE(key, value));
}

static struct ut_field real(const char *key, double value)
{
    return ut_known_if(isfinite(value), UT_REAL(key, value));
}

static struct ut_field time_at(const struct ut_study *study, uint32_t size, double first,
                               double time)
{
    double ideal = ut_ideal(study, first, size);

    return UT_FIELDS(NULL, UT_COUNT("size", size), seconds("time_s", time),
                     real("speedup", ut_speedup(study, first, time, size)),
                     share("efficiency", ideal / time), real("loss_s", time - ideal));
}

static double parallel_efficiency(const struct ut_point *point)
{
    return point->factors[UT_LOAD_BALANCE] * point->factors[UT_COMMUNICATION] *
           point->factors[UT_THREAD_EFFICIENCY];
}

static struct ut_field job_at(const struct ut_study *study, size_t index)
{
    const struct ut_point *first = study->points.items, *point = &first[index];
    struct ut_field record = time_at(study, point->size, ut_base_of(study, index), point->seconds);
    struct ut_field runs = UT_EMPTY("runs", LIST);
    double parallel = parallel_efficiency(point);
    double computation =
        ut_ideal(study, ut_time_with_cores(study, 0) * parallel_efficiency(first), point->size) /
        (ut_time_with_cores(study, index) * parallel);

    for (uint32_t i = 0; i < point->run_count; i++) {
        struct ut_bytes text = { 0 };

        ut_text_put_terminated(&text, study->runs.items[point->first_run + i].name);
        UT_ADD(&runs, ut_field_take(NULL, &text));
    }
    return *UT_ADD(
        &record, UT_COUNT("ranks", point->ranks), UT_COUNT("threads", point->threads), runs,
        UT_NO_JSON(UT_COUNT("run_count", point->run_count)),
        seconds("deviation_s", point->deviation), seconds("mpi_startup_s", point->startup),
        seconds("no_core_s", ut_no_core_at(study, index)),
        share("global_efficiency", parallel * computation),
        share("computation_scaling", computation), share("parallel_efficiency", parallel),
        share("load_balance", point->factors[UT_LOAD_BALANCE]),
        share("communication", point->factors[UT_COMMUNICATION]),
        share("serialisation", point->factors[UT_SERIALISATION]),
        share("transfer", point->factors[UT_TRANSFER]),
        share("thread_efficiency", point->factors[UT_THREAD_EFFICIENCY]));
}

static struct ut_field part_at(const struct ut_study *study, const struct ut_part *part,
                               size_t index)
{
    const struct ut_point *point = &study->points.items[index];
    const struct ut_part_times *first = part->of_points, *times = &first[index];
    double base = index > 0 && part->name.kind == UT_PART_NO_CORE ? 0 : ut_cost(first);
    struct ut_field record = time_at(study, point->size, base, ut_cost(times));
    bool works = part->name.kind <= UT_PART_FUNCTION || part->name.kind == UT_PART_IO;
    double own = works ? times->own : NAN;

    return *UT_ADD(&record, share("share", ut_cost(times) / point->seconds),
                   seconds("own_s", times->own), seconds("caused_waiting_s", times->caused),
                   share("computation_scaling", ut_ideal(study, first->own, point->size) / own),
                   share("parallel_efficiency", own / ut_cost(times)),
                   share("load_balance", own / fmax(times->most, own)), real("calls", times->calls),
                   real("bytes_sent", times->bytes_sent));
}

static struct ut_field forecast_at(const struct ut_study *study, size_t index, double first,
                                   struct ut_estimate time)
{
    struct ut_field record =
        time_at(study, study->forecast_sizes.items[index], first, time.seconds);

    return *UT_ADD(&record, seconds("low_s", time.low), seconds("high_s", time.high));
}

static struct ut_field names_of(const char *key, const struct ut_part *part)
{
    static const char *const kinds[UT_PART_KINDS] = { "unnamed", "region", "function",  "mpi",
                                                      "threads", "io",     "early_end", "no_core",
                                                      "startup", "others" };

    return UT_FIELDS(
        key, ut_field_text("name", part->name.name), ut_field_text("label", part->label),
        ut_field_text("kind", kinds[part->name.kind]),
        ut_field_text("caller", part->name.callers[0]), ut_field_text("region", part->region));
}

static struct ut_field part_of(const struct ut_study *study, const struct ut_part *part)
{
    struct ut_field record = names_of(NULL, part), sizes = UT_EMPTY("sizes", LIST);
    struct ut_field forecasts = UT_EMPTY("forecast", LIST);
    struct ut_bytes law = { 0 };

    for (size_t i = 0; i < study->points.count; i++)
        UT_ADD(&sizes, part_at(study, part, i));
    for (size_t i = 0; part->forecasts && i < study->forecast_sizes.count; i++)
        UT_ADD(&forecasts, forecast_at(study, i, ut_cost(part->of_points), part->forecasts[i]));
    ut_put_law(&law, &part->fit);
    return *UT_ADD(&record,
                   ut_field_text("reason", ut_reason_key(study, part, study->points.count - 1)),
                   ut_known_if(part->forecasts, ut_field_take("law", &law)),
                   ut_known_if(part->forecasts, share("noise", part->fit.noise)), sizes, forecasts);
}

static struct ut_field bottleneck_of(const struct ut_study *study, const struct ut_verdict *verdict)
{
    if (!verdict->part)
        return UT_NULL("bottleneck");

    struct ut_field record = names_of("bottleneck", verdict->part);

    return *UT_ADD(
        &record, ut_field_text("reason", ut_reason_key(study, verdict->part, verdict->told_point)),
        UT_COUNT("size", study->points.items[verdict->point].size),
        real("loss_s", ut_loss_at(study, verdict->part, verdict->point)),
        ut_field_text("text", verdict->sentences.items[verdict->sentence].text));
}

/* The names of runs, which the sentences may hold, need not be UTF-8. */
static struct ut_field copy_of(const struct ut_field *sentences)
{
    struct ut_field copy = UT_EMPTY(sentences->key, TABLE);

    for (size_t i = 0; i < sentences->count; i++) {
        struct ut_bytes text = { 0 };

        ut_text_put_terminated(&text, sentences->items[i].text);
        UT_ADD(&copy, ut_field_take(NULL, &text));
    }
    return copy;
}

struct ut_field ut_scaling_record(const struct ut_scaling_output *output)
{
    static const char *const sources[] = { "flag", "data", "assumed" };
    const struct ut_study *study = output->study;
    struct ut_field sizes = UT_EMPTY("sizes", TABLE), forecasts = UT_EMPTY("forecast", TABLE);
    struct ut_field parts = UT_EMPTY("parts", TABLE);

    for (size_t i = 0; i < study->points.count; i++)
        UT_ADD(&sizes, job_at(study, i));
    for (size_t i = 0; i < study->forecast_sizes.count; i++) {
        struct ut_field one =
            forecast_at(study, i, ut_time_with_cores(study, 0), study->forecasts[i]);
        const struct ut_part *limit = ut_forecast_limit(study, i);

        UT_ADD(&forecasts, *UT_ADD(&one, ut_field_text("limit", limit ? limit->label : NULL)));
    }
    UT_FOR_EACH(part, study->parts)
        UT_ADD(&parts, part_of(study, part));
    return UT_FIELDS(NULL, UT_COUNT("format", JSON_FORMAT),
                     ut_field_text("program", study->runs.items[0].program),
                     ut_field_text("mode", study->mode == UT_WEAK ? "weak" : "strong"),
                     ut_field_text("mode_source", sources[study->mode_source]),
                     ut_field_text("unit", study->unit), copy_of(&output->verdict->sentences),
                     bottleneck_of(study, output->verdict), sizes,
                     UT_SHARE("confidence", UT_CONFIDENCE), forecasts, parts,
                     copy_of(&output->verdict->notes));
}

struct ut_field ut_scaling_heading(const struct ut_study *study)
{
    bool is_weak = study->mode == UT_WEAK;
    const struct ut_point *first = study->points.items, *last = &UT_LAST(study->points);
    double base = ut_base_of(study, study->points.count - 1);
    struct ut_bytes text = { 0 };

    ut_bytes_printf(&text, "%s on %" PRIu32 " to %s: %s scaling, ", study->runs.items[0].program,
                    first->size, UT_SIZE_NAME(study, last->size), is_weak ? "weak" : "strong");
    if (study->mode_source == UT_MODE_GIVEN)
        ut_bytes_printf(&text, "as the flag says.");
    else if (study->mode_source == UT_MODE_ASSUMED)
        ut_bytes_printf(&text, "which is assumed, since the runs do not tell; --%s changes that.",
                        is_weak ? "strong" : "weak");
    else
        ut_bytes_printf(&text, "since the work of each %s %s (--%s if that is wrong).", study->unit,
                        is_weak ? "does not shrink" : "shrinks", is_weak ? "strong" : "weak");
    ut_bytes_printf(&text, " The speed-up is %.2f of an ideal %.4g, an efficiency of %.0f%%.",
                    ut_speedup(study, base, last->seconds, last->size),
                    (double)last->size / first->size,
                    100 * ut_ideal(study, base, last->size) / last->seconds);
    return ut_field_take(NULL, &text);
}

bool ut_scaling_write_json(const struct ut_scaling_output *output, FILE *stream)
{
    return ut_json_write(NULL, ut_scaling_record(output), UT_JSON_ROWS, stream);
}
