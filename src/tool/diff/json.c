/* A comparison for scripts. */
#include "tool/diff/output.h"

#include "tool/report/json/json.h"
#include "tool/report/wording.h"

enum { JSON_FORMAT = 1 };

static struct ut_field value_of(const char *key, const struct ut_measure *measure, double value)
{
    return UT_REAL(key, ut_measure_is_time(measure) ? value / 1e9 : value);
}

static struct ut_field runs_of(const char *key, const struct ut_comparison *comparison,
                               enum ut_side side)
{
    const struct ut_compared_runs *runs = comparison->runs;
    const struct ut_compared_run *first = ut_first_run(runs, side);
    uint64_t wall_ns = 0;
    bool is_complete = true;

    for (const struct ut_compared_run *run = first; run < first + runs->on_side[side]; run++) {
        wall_ns += run->profile->job.wall_ns / runs->on_side[side];
        is_complete &= run->profile->job.complete != 0;
    }
    return UT_FIELDS(key, ut_field_text("program", first->profile->program),
                     UT_COUNT("ranks", first->profile->selected_ranks),
                     UT_FLAG("complete", is_complete), UT_DURATION("wall_s", wall_ns),
                     UT_REAL("compared_s", comparison->summed_whole_ns[side] / 1e9),
                     UT_REAL("elapsed_s", comparison->whole_ns[side] / 1e9),
                     UT_COUNT("runs", runs->on_side[side]),
                     value_of("value", comparison->measure, comparison->whole_value[side]));
}

static struct ut_field side_of(const char *key, const struct ut_measure *measure,
                               const struct ut_change_side *side)
{
    if (!side->profile)
        return UT_NULL(key);
    return UT_FIELDS(
        key, UT_REAL("visits", side->visits), UT_REAL("inclusive_s", side->inclusive_ns / 1e9),
        UT_REAL("exclusive_s", side->exclusive_ns / 1e9),
        UT_ONLY_IF(measure->kind != UT_MEASURE_ELAPSED && measure->kind != UT_MEASURE_COUNTER,
                   value_of("value", measure, side->value)));
}

static struct ut_field paths_of(const struct ut_comparison *comparison)
{
    struct ut_field paths = UT_EMPTY("paths", LIST);

    UT_FOR_EACH(change, comparison->changes) {
        const struct ut_profile *profile = ut_change_newest(change)->profile;
        const struct ut_path *path = &profile->paths.items[ut_change_newest(change)->path];

        UT_ADD(&paths, UT_FIELDS(NULL, UT_ID("id", paths.count), UT_ID("parent", change->parent),
                                 ut_field_text("name", profile->regions.items[path->region].name),
                                 ut_field_site(profile, ut_profile_site(profile, path->site)),
                                 side_of("before", comparison->measure, &change->of[UT_BEFORE]),
                                 side_of("after", comparison->measure, &change->of[UT_AFTER])));
    }
    return paths;
}

static struct ut_field check_of(const char *key, const struct ut_gate *gate,
                                const struct ut_check *check)
{
    static const char *const views[] = { "work", "busiest", "total" };
    const struct ut_measure *measure = gate->parts.measure;
    const struct ut_part *part = check->part;
    bool is_run = ut_part_is_whole_run(part);
    struct ut_bytes text = { 0 };

    ut_put_check(&text, gate, check);
    return UT_FIELDS(key,
                     ut_field_text("name", is_run ? part->profile->program
                                                  : ut_region_on(part->profile, part->path)->name),
                     ut_field_text("part", is_run              ? "run"
                                           : part->is_frame    ? "frame"
                                           : part->is_function ? "function"
                                                               : "path"),
                     ut_field_text("view", views[check->view]), ut_field_take("text", &text),
                     value_of("before", measure, check->means[UT_BEFORE]),
                     value_of("after", measure, check->means[UT_AFTER]),
                     value_of("noise", measure, check->margin),
                     ut_field_text("outcome", ut_outcome_word(check->outcome)));
}

static struct ut_field gate_of(const struct ut_gate *gate)
{
    struct ut_field checks = UT_EMPTY("checks", LIST);
    struct ut_bytes verdict = { 0 }, text = { 0 };

    UT_FOR_EACH(check, gate->checks)
        UT_ADD(&checks, check_of(NULL, gate, check));
    /* The name of a run's directory may be in any encoding. */
    ut_put_gate_verdict(&verdict, gate);
    ut_text_put_terminated(&text, ut_bytes_text(&verdict));
    ut_bytes_free(&verdict);
    return UT_FIELDS(
        "gate",
        gate->percent < 0 ? UT_NULL("limit_percent") : UT_REAL("limit_percent", gate->percent),
        ut_field_text("outcome", ut_outcome_word(gate->outcome)), ut_field_take("text", &text),
        gate->decisive ? check_of("cause", gate, gate->decisive) : UT_NULL("cause"), checks);
}

bool ut_diff_write_json_failure(const struct ut_gate *gate, FILE *stream)
{
    return ut_json_write(NULL, UT_FIELDS(NULL, UT_COUNT("format", JSON_FORMAT), gate_of(gate)),
                         UT_JSON_INDENTED, stream);
}

bool ut_diff_write_json(const struct ut_diff_output *output, FILE *stream)
{
    const struct ut_comparison *comparison = output->comparison;

    return ut_json_write(
        NULL,
        UT_FIELDS(NULL, UT_COUNT("format", JSON_FORMAT),
                  ut_field_text("measure", comparison->measure->name),
                  ut_field_text("unit", comparison->measure->unit),
                  runs_of("before", comparison, UT_BEFORE), runs_of("after", comparison, UT_AFTER),
                  output->gate ? gate_of(output->gate) : UT_NULL("gate"), paths_of(comparison)),
        UT_JSON_INDENTED, stream);
}
