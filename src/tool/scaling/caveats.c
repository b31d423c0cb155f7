/* What a reader must know before trusting a study's figures. */
#include "tool/scaling/verdict.h"

#define POOR_FIT 0.15 /* noise */
#define LARGE_PART 0.1
#define FAR 16 /* times the largest size */

static void add_startup(const struct ut_study *study, struct ut_field *notes)
{
    const struct ut_point *worst = study->points.items;

    UT_FOR_EACH(point, study->points)
        worst = point->startup / point->seconds > worst->startup / worst->seconds ? point : worst;
    if (worst->startup >= UT_NOTABLE_SHARE * worst->seconds)
        UT_ADD(notes,
               ut_field_printf(NULL,
                               "The times leave out MPI_Init and MPI_Finalize, which add %s "
                               "to the %s on %s.",
                               UT_SECONDS_TEXT(worst->startup), UT_SECONDS_TEXT(worst->seconds),
                               UT_SIZE_NAME(study, worst->size)));
}

static bool lacks_causes(const struct ut_measurement *run)
{
    return run->ranks > 1 && !run->has_causes;
}

static bool lacks_ranks(const struct ut_measurement *run)
{
    return run->recorded_ranks < run->ranks;
}

static bool was_paused(const struct ut_measurement *run)
{
    return run->was_paused;
}

static bool has_failed(const struct ut_measurement *run)
{
    return run->exit_status != 0;
}

static void add_about_runs(const struct ut_study *study, struct ut_field *notes,
                           bool (*applies)(const struct ut_measurement *run), const char *words)
{
    const char *first = NULL;
    size_t count = 0;

    UT_FOR_EACH(run, study->runs) {
        if (applies(run) && count++ == 0)
            first = run->name;
    }
    if (count == 1)
        UT_ADD(notes, ut_field_printf(NULL, "In %s, %s", first, words));
    else if (count > 1)
        UT_ADD(notes, ut_field_printf(NULL, "In %zu runs, such as %s, %s", count, first, words));
}

static void add_mixed_layouts(const struct ut_study *study, struct ut_field *notes)
{
    for (size_t i = 1; i < study->runs.count; i++) {
        const struct ut_measurement *run = &study->runs.items[i];

        if (run->size == run[-1].size && run->ranks != run[-1].ranks) {
            UT_ADD(notes, ut_field_printf(NULL,
                                          "%s and %s count as repeats of one size, although their "
                                          "numbers of ranks differ.",
                                          run[-1].name, run->name));
            return;
        }
    }
}

static void add_doubt_about_cores(const struct ut_study *study, struct ut_field *notes)
{
    for (size_t i = study->points.count; i-- > 0;) {
        const struct ut_point *point = &study->points.items[i];
        double doubt = 0;

        UT_FOR_EACH(part, study->parts)
            doubt += part->of_points[i].maybe_less + part->of_points[i].maybe_more;
        if (doubt >= UT_NOTABLE_SHARE * point->seconds) {
            UT_ADD(notes, ut_field_printf(
                              NULL,
                              "On %s, %.0f%% of the run is time in MPI that may be due to the "
                              "program or to a lack of cores. Only a trace of the whole run "
                              "tells those apart.%s",
                              UT_SIZE_NAME(study, point->size), 100 * doubt / point->seconds,
                              study->forecasts ? " The forecast's interval allows for both." : ""));
            return;
        }
    }
}

static void add_about_forecast(const struct ut_study *study, struct ut_field *notes)
{
    size_t last = study->forecast_sizes.count - 1;

    if (study->points.count == UT_LEAST_SIZES_TO_FORECAST)
        UT_ADD(notes, ut_field_text(NULL, "The forecast rests on only three sizes. A fourth size, "
                                          "or repeated runs, would test it."));
    if (UT_LAST(study->forecast_sizes) > FAR * (double)UT_LAST(study->points).size)
        UT_ADD(notes, ut_field_text(NULL, "The forecast reaches far beyond the runs, where costs "
                                          "that they do not show yet may take over."));
    UT_FOR_EACH(part, study->parts) {
        if (part->forecasts && part->fit.noise >= POOR_FIT &&
            part->forecasts[last].high >= LARGE_PART * study->forecasts[last].seconds) {
            UT_ADD(notes, ut_field_printf(NULL,
                                          "No law fits %s well: its times are off by about %.0f%%. "
                                          "Repeat the runs to see whether that is noise.",
                                          part->label, 100 * part->fit.noise));
            return;
        }
    }
}

void ut_add_caveats(const struct ut_study *study, struct ut_field *notes)
{
    for (size_t i = 0; i < study->notes.count; i++)
        UT_ADD(notes, ut_field_item(NULL, &study->notes, i));
    add_about_runs(study, notes, has_failed, "the program exited with an error.");
    add_about_runs(study, notes, lacks_ranks,
                   "some ranks recorded nothing, so the means are those of the others.");
    add_about_runs(study, notes, was_paused,
                   "recording was paused, and that time counts for the part that paused it.");
    add_mixed_layouts(study, notes);
    add_startup(study, notes);
    add_about_runs(study, notes, lacks_causes,
                   "the causes of waiting are estimated from each rank's totals, and not from a "
                   "trace.");
    add_doubt_about_cores(study, notes);
    if (study->forecasts)
        add_about_forecast(study, notes);
}
