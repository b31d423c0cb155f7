/* The changes of the call paths: which of them to list, and in what words. */
#include "tool/diff/output.h"

#include "tool/diff/noise.h"
#include "tool/report/wording.h"

#include <math.h>

#define WORTH_SHOWING 0.005 /* of the longer run */
#define CHANCE_OF_NOISE 0.025

void ut_put_value(struct ut_bytes *text, const struct ut_measure *measure, double value)
{
    if (ut_measure_is_time(measure))
        ut_bytes_printf(text, "%s", UT_DURATION_TEXT((uint64_t)fmin(value, 0x1p63)));
    else
        ut_bytes_printf(text, fabs(value) >= 1e3 && fabs(value) < 1e6 ? "%.0f" : "%.4g", value);
}

void ut_put_signed_value(struct ut_bytes *text, const struct ut_measure *measure, double value)
{
    ut_bytes_printf(text, value < 0 ? "-" : "+");
    ut_put_value(text, measure, fabs(value));
}

void ut_put_percent(struct ut_bytes *text, double before, double after)
{
    double percent = after == before ? 0 : 100 * (after - before) / fabs(before);

    if (isfinite(percent))
        ut_bytes_printf(text, "%+.0f%%", fabs(percent) <= 0.5 ? 0 : percent);
    else
        ut_bytes_printf(text, "new");
}

void ut_put_growth(struct ut_bytes *text, const struct ut_measure *measure, double before,
                   double after)
{
    ut_put_value(text, measure, before);
    ut_bytes_printf(text, " -> ");
    ut_put_value(text, measure, after);
    if (before != 0) {
        ut_bytes_printf(text, ", ");
        ut_put_percent(text, before, after);
    }
}

static void put_measure(struct ut_bytes *text, const struct ut_measure *measure)
{
    if (ut_measure_is_time(measure))
        ut_bytes_printf(text, measure->kind == UT_MEASURE_CPU ? "processor time" : "time");
    else
        ut_bytes_printf(text, *measure->unit ? "%s (%s)" : "%s", measure->name, measure->unit);
}

void ut_put_checked_measure(struct ut_bytes *text, const struct ut_measure *measure)
{
    put_measure(text, measure);
    if (ut_measure_omits_load(measure))
        ut_bytes_printf(text, ", less the time without a core");
}

void ut_put_headline(struct ut_bytes *text, const struct ut_comparison *comparison)
{
    const struct ut_compared_runs *runs = comparison->runs;
    const struct ut_profile *before = ut_first_run(runs, UT_BEFORE)->profile;
    const struct ut_profile *after = ut_first_run(runs, UT_AFTER)->profile;
    const double *threads = comparison->threads_per_rank;
    bool is_elapsed = comparison->measure->kind <= UT_MEASURE_ELAPSED;
    const double *whole = is_elapsed ? comparison->whole_ns : comparison->whole_value;

    ut_bytes_printf(text, "%s: ", after->program);
    ut_put_growth(text, comparison->measure, whole[UT_BEFORE], whole[UT_AFTER]);
    if (!is_elapsed) {
        ut_bytes_printf(text, " in ");
        put_measure(text, comparison->measure);
    } else if (ut_measure_omits_load(comparison->measure)) {
        ut_bytes_printf(text, " in elapsed time, which includes the time without a core");
    }
    if (runs->count > UT_SIDES)
        ut_bytes_printf(text, "; means of %zu and %zu runs", runs->on_side[UT_BEFORE],
                        runs->on_side[UT_AFTER]);
    if (before->selected_ranks != after->selected_ranks)
        ut_bytes_printf(text, "; %" PRIu32 " -> %" PRIu32 " ranks", before->selected_ranks,
                        after->selected_ranks);
    if (threads[UT_BEFORE] != threads[UT_AFTER])
        ut_bytes_printf(text, "; %.4g -> %.4g threads per rank", threads[UT_BEFORE],
                        threads[UT_AFTER]);
    if (is_elapsed && (before->job.ranks > 1 || after->job.ranks > 1))
        ut_bytes_printf(text, "; without starting and ending MPI");
}

bool ut_put_incomplete(struct ut_bytes *text, const struct ut_compared_runs *runs,
                       const struct ut_compared_run *run)
{
    struct ut_bytes why = { 0 };
    bool is_incomplete = ut_put_why_incomplete(&why, runs, run);
    bool is_alone = runs->on_side[run->side] == 1;

    if (is_incomplete)
        ut_bytes_printf(text, "The %s run%s%s is incomplete: %s.", ut_side_word(run->side),
                        is_alone ? "" : " ", is_alone ? "" : run->name, ut_bytes_text(&why));
    ut_bytes_free(&why);
    return is_incomplete;
}

static double margin_of(const struct ut_compared_runs *runs, const struct ut_change *change)
{
    struct ut_scatter scatter = { 0 };

    if (runs->count == UT_SIDES)
        return 0;
    for (int side = 0; side < UT_SIDES; side++) {
        const struct ut_change_side *of = &change->of[side];

        scatter.counts[side] = (double)runs->on_side[side];
        scatter.variance += fmax(of->mean_square - of->value * of->value, 0) *
                            scatter.counts[side] / (double)(runs->count - UT_SIDES);
    }
    return ut_noise_margin(&scatter, &(struct ut_expected_noise){ 0 }, CHANCE_OF_NOISE);
}

static int largest_first(const void *one, const void *other)
{
    const struct ut_change *a = *(const struct ut_change *const *)one,
                           *b = *(const struct ut_change *const *)other;
    int order = UT_COMPARE(fabs(ut_change_growth(b)), fabs(ut_change_growth(a)));

    return order ? order : UT_COMPARE(a, b);
}

struct ut_change_list ut_changes_list(const struct ut_comparison *comparison, double sign,
                                      bool shows_all)
{
    const double *whole = comparison->measure->kind == UT_MEASURE_ELAPSED
                              ? comparison->summed_whole_ns
                              : comparison->whole_value;
    double least = shows_all ? 0 : WORTH_SHOWING * fmax(fabs(whole[0]), fabs(whole[1]));
    struct ut_change_list list = { 0 };

    UT_FOR_EACH(change, comparison->changes) {
        double growth = sign * ut_change_growth(change);

        if (growth > least && (shows_all || growth > margin_of(comparison->runs, change)))
            *UT_APPEND(&list) = change;
    }
    UT_VECTOR_SORT(&list, largest_first);
    return list;
}

void ut_put_list_title(struct ut_bytes *text, const struct ut_comparison *comparison, double sign)
{
    const struct ut_measure *measure = comparison->measure;
    const double *threads = comparison->threads_per_rank;

    ut_bytes_printf(text, "%s, in exclusive ",
                    ut_measure_is_time(measure) ? sign > 0 ? "Slower" : "Faster"
                    : sign > 0                  ? "More"
                                                : "Less");
    put_measure(text, measure);
    ut_bytes_printf(text, " per rank");
    if (ut_measure_omits_load(measure))
        ut_bytes_printf(text, ", less the time without a core");
    if (fmax(threads[UT_BEFORE], threads[UT_AFTER]) > 1)
        ut_bytes_printf(text, ", summed over its threads");
}

void ut_put_change(struct ut_bytes *text, const struct ut_change *change)
{
    ut_put_path(text, ut_change_newest(change)->profile, ut_change_newest(change)->path);
}
