#include "tool/scaling/verdict.h"

#include "tool/report/wording.h"

#define STOPS_SCALING 0.2 /* the share of a run's time that is lost */
#define USUAL_NOISE 0.03
#define MOST_NOISE 0.1
#define ON_ONE_RANK 0.8 /* of a part's time on all ranks */
#define CHANGE 1.25     /* a smaller factor counts as none */

enum reason {
    SERIAL,
    IMBALANCE,
    IN_TURN,
    CONSTANT,
    SLOW,
    GROWING,
    COMMUNICATION,
    WAITING,
    THREADS,
    IO,
    CORES,
    REASONS
};

/* The usual noise counts as one more repeat, so that it serves if there is none. */
static double noise_of_repeats(const struct ut_study *study, const struct ut_part *part)
{
    double squares = USUAL_NOISE * USUAL_NOISE, count = 1;

    for (size_t i = 0; i < study->points.count; i++) {
        const struct ut_point *point = &study->points.items[i];
        double mean = ut_cost(&part->of_points[i]);

        for (uint32_t run = 0; mean > 0 && run < point->run_count; run++)
            squares += pow(ut_cost(&part->of_runs[point->first_run + run]) / mean - 1, 2);
        count += mean > 0 ? point->run_count - 1 : 0;
    }
    return sqrt(squares / count);
}

/* The standard deviation of a loss. A fit's noise also holds what no law explains, such as a jump,
 * so it is limited. */
static double error_of_loss(const struct ut_study *study, const struct ut_part *part, size_t point)
{
    const struct ut_point *first = study->points.items, *later = &first[point];
    double noise =
        part->forecasts ? fmin(part->fit.noise, MOST_NOISE) : noise_of_repeats(study, part);
    double before = ut_cost(part->of_points), after = ut_cost(&part->of_points[point]);
    double scale = ut_ideal(study, 1, later->size);

    return sqrt(
        scale * scale * (pow(noise * before, 2) + ut_sampling_variance(part, first, before)) /
            first->run_count +
        (pow(noise * after, 2) + ut_sampling_variance(part, later, after)) / later->run_count);
}

/* Waiting is timed exactly, so much of it counts even if the part's own time is noisy. */
static bool loses_time(const struct ut_study *study, const struct ut_part *part, size_t point)
{
    double loss = ut_loss_at(study, part, point), seconds = ut_time_with_cores(study, point);
    double more_waiting = part->of_points[point].caused - ut_ideal(study, part->of_points[0].caused,
                                                                   study->points.items[point].size);

    return loss > UT_LEAST_LOSS * seconds && (loss > 2 * error_of_loss(study, part, point) ||
                                              more_waiting > UT_NOTABLE_SHARE * seconds);
}

static bool may_be_named(const struct ut_part *part)
{
    return part->name.kind != UT_PART_NO_CORE;
}

static const struct ut_part *worst_at(const struct ut_study *study, size_t point)
{
    const struct ut_part *worst = NULL;

    UT_FOR_EACH(part, study->parts) {
        if (may_be_named(part) && loses_time(study, part, point) &&
            (!worst || ut_loss_at(study, part, point) > ut_loss_at(study, worst, point)))
            worst = part;
    }
    return worst;
}

static bool is_on_one_rank(const struct ut_study *study, const struct ut_part *part, size_t point)
{
    const struct ut_part_times *times = &part->of_points[point];
    uint32_t ranks = study->points.items[point].ranks;

    return ranks > 1 && times->most > ON_ONE_RANK * times->own * ranks;
}

static enum reason reason_of(const struct ut_study *study, const struct ut_part *part, size_t point)
{
    const struct ut_part_times *first = part->of_points, *later = &first[point];
    const struct ut_point *points = study->points.items;
    double loss = ut_loss_at(study, part, point);

    switch (part->name.kind) {
    case UT_PART_NO_CORE:
        return CORES;
    case UT_PART_THREAD_CALL:
        return THREADS;
    case UT_PART_MPI:
    case UT_PART_EARLY_END:
        return later->waiting > loss / 2 ? WAITING : COMMUNICATION;
    default:
        break;
    }
    if (part->name.kind == UT_PART_OTHERS)
        return ut_cost(later) > ut_cost(first) ? GROWING : SLOW;
    if (is_on_one_rank(study, part, point) && later->caused > 0)
        return SERIAL;
    if (later->caused - ut_ideal(study, first->caused, points[point].size) > loss / 2)
        return later->in_turn > later->caused / 2 ? IN_TURN : IMBALANCE;
    if (part->name.kind == UT_PART_IO)
        return IO;
    if (study->mode == UT_WEAK || later->own > CHANGE * first->own)
        return GROWING;
    if (later->own * CHANGE < first->own)
        return SLOW;
    return points[point].ranks == points[0].ranks && points[point].threads > points[0].threads
               ? SERIAL
               : CONSTANT;
}

const char *ut_reason_key(const struct ut_study *study, const struct ut_part *part, size_t point)
{
    static const char *const keys[] = { "serial",    "imbalance", "serialisation", "constant",
                                        "sublinear", "growing",   "communication", "waiting",
                                        "threads",   "io",        "no_core" };

    return loses_time(study, part, point) ? keys[reason_of(study, part, point)] : NULL;
}

static void put_traffic(struct ut_bytes *text, const struct ut_part_times *first,
                        const struct ut_part_times *later)
{
    if (first->calls > 0 && later->calls > CHANGE * first->calls)
        ut_bytes_printf(text, "; each rank calls it %.3g times as often",
                        later->calls / first->calls);
    else if (first->bytes_sent > 0 && later->bytes_sent > CHANGE * first->bytes_sent)
        ut_bytes_printf(text, "; each rank sends %.3g times as much",
                        later->bytes_sent / first->bytes_sent);
}

static void put_reason(struct ut_bytes *text, const struct ut_study *study,
                       const struct ut_part *part, size_t point)
{
    static const char *const texts[REASONS] = {
        [SERIAL] = "it is serial, and takes as long with more threads",
        [IMBALANCE] = "now one rank and now another takes longer in it, and the others wait",
        [IN_TURN] = "the ranks work in turn in it, and not at the same time",
        [CONSTANT] = "it is not shared out, and takes as long on each rank however many there are",
        [SLOW] = "its time shrinks more slowly than the job grows",
        [GROWING] = "its time grows with the size of the job",
        [WAITING] = "the ranks wait there for each other, and no single part causes that",
        [THREADS] = "the main threads wait there for other threads",
        [IO] = "its file I/O does not keep up with the size of the job",
        [CORES] = "the machine has too few cores",
    };
    const struct ut_part_times *first = part->of_points, *later = &first[point];
    enum reason reason = reason_of(study, part, point);
    bool has_causes = study->runs.items[study->points.items[point].first_run].has_causes;

    if (reason == SERIAL && is_on_one_rank(study, part, point)) {
        ut_bytes_printf(text,
                        "it is serial, and the other ranks wait while rank %" PRIu32 " runs it",
                        later->busiest_rank);
    } else if (reason == IMBALANCE && later->most - later->own > later->caused / 2) {
        ut_bytes_printf(text,
                        "the ranks take uneven times in it, and wait for each other; rank %" PRIu32
                        " takes %.3g times the mean",
                        later->busiest_rank, later->most / later->own);
    } else if (reason == WAITING && !has_causes) {
        ut_bytes_printf(text, "the ranks wait there for each other, and only a trace of the whole "
                              "run could tell why");
    } else if (reason == COMMUNICATION) {
        ut_bytes_printf(text, "it is communication%s, and its time %s",
                        has_causes ? "" : ", or waiting that only a trace could explain",
                        ut_cost(later) > ut_cost(first) ? "grows with the size of the job"
                                                        : "does not shrink as the work does");
        put_traffic(text, first, later);
    } else {
        ut_bytes_printf(text, "%s", texts[reason]);
    }
}

/* Goes on after the start of a sentence that names the part. */
static struct ut_field explain(struct ut_bytes *text, const struct ut_study *study,
                               const struct ut_part *part, size_t point)
{
    const struct ut_point *first = study->points.items, *later = &first[point];
    double before = ut_cost(part->of_points), after = ut_cost(&part->of_points[point]);

    put_reason(text, study, part, point);
    ut_bytes_printf(text, ". It costs %s on %s and %s on %s, where that is %.0f%% of the run.",
                    ut_ns_of(before) ? UT_SECONDS_TEXT(before) : "nothing",
                    UT_SIZE_NAME(study, first->size), UT_SECONDS_TEXT(after),
                    UT_SIZE_NAME(study, later->size), 100 * after / later->seconds);
    if (!part->is_before_init &&
        part->of_points[point].before_init > UT_NOTABLE_SHARE * later->seconds)
        ut_bytes_printf(text, " A rank spends %s in it before MPI_Init, on average.",
                        UT_SECONDS_TEXT(part->of_points[point].before_init));
    if (part->name.kind == UT_PART_FUNCTION && part->name.callers[0]) {
        ut_bytes_printf(text, " It is called from ");
        for (int i = UT_MOST_CALLERS; i-- > 0;) {
            if (part->name.callers[i]) {
                ut_put_name(text, part->name.callers[i]);
                ut_bytes_printf(text, "%s", i > 0 ? " > " : ".");
            }
        }
    }
    return ut_field_take(NULL, text);
}

/* The first size at which the program's own losses are large, or else the largest. */
static size_t point_to_judge(const struct ut_study *study)
{
    size_t point = 1;

    for (; point + 1 < study->points.count; point++) {
        double ideal =
            ut_ideal(study, ut_time_with_cores(study, 0), study->points.items[point].size);

        if (ideal < (1 - STOPS_SCALING) * ut_time_with_cores(study, point) &&
            worst_at(study, point))
            break;
    }
    return point;
}

static struct ut_field tell_of_no_limit(const struct ut_study *study)
{
    size_t last = study->points.count - 1;
    uint32_t size = study->points.items[last].size;
    const struct ut_part *first = study->parts.items;
    double loss = ut_loss_at(study, first, last), seconds = ut_time_with_cores(study, last);

    if (may_be_named(first) && loss > UT_NOTABLE_SHARE * seconds)
        return ut_field_printf(
            NULL,
            "No part clearly stops scaling up to %s. %s loses the most, "
            "%.0f%% of the run, but that may be noise. Repeated runs would tell.",
            UT_SIZE_NAME(study, size), first->label, 100 * loss / seconds);
    return ut_field_printf(NULL,
                           "No part of the program stops scaling up to %s: none loses more "
                           "than %.0f%% of the run.",
                           UT_SIZE_NAME(study, size), 100 * UT_NOTABLE_SHARE);
}

static void add_limits(const struct ut_study *study, struct ut_verdict *verdict)
{
    size_t last = study->points.count - 1;
    uint32_t largest = study->points.items[last].size;
    const struct ut_part *at_last = worst_at(study, last);
    struct ut_bytes text = { 0 };

    if (!verdict->part) {
        UT_ADD(&verdict->sentences, tell_of_no_limit(study));
        return;
    }
    verdict->told_point = at_last == verdict->part ? last : verdict->point;
    ut_bytes_printf(&text, "%s stops scaling first: ", verdict->part->label);
    UT_ADD(&verdict->sentences, explain(&text, study, verdict->part, verdict->told_point));
    if (at_last && at_last != verdict->part) {
        ut_bytes_printf(&text, "On %s, %s loses more: ", UT_SIZE_NAME(study, largest),
                        at_last->label);
        UT_ADD(&verdict->sentences, explain(&text, study, at_last, last));
    }
}

/* In weak scaling, a serial part of a fixed length loses no time, but leaves ever more ranks idle.
 */
static void add_harmless_serial_part(const struct ut_study *study, struct ut_verdict *verdict)
{
    size_t last = study->points.count - 1;

    UT_FOR_EACH(part, study->parts) {
        double share = ut_cost(&part->of_points[last]) / study->points.items[last].seconds;

        if (may_be_named(part) && share >= UT_NOTABLE_SHARE && !loses_time(study, part, last) &&
            reason_of(study, part, last) == SERIAL && is_on_one_rank(study, part, last)) {
            UT_ADD(&verdict->sentences,
                   ut_field_printf(NULL,
                                   "%s is serial: the other ranks wait for it for %.0f%% of the "
                                   "run, but that does not grow with the size of the job.",
                                   part->label, 100 * share));
            return;
        }
    }
}

static void add_lack_of_cores(const struct ut_study *study, struct ut_verdict *verdict)
{
    const struct ut_point *points = study->points.items;
    size_t last = study->points.count - 1, worst = last;

    for (size_t i = 0; i < last; i++) {
        if (ut_no_core_at(study, i) / points[i].seconds >
            ut_no_core_at(study, worst) / points[worst].seconds)
            worst = i;
    }

    double share = ut_no_core_at(study, worst) / points[worst].seconds;
    uint32_t size = points[worst].size;
    struct ut_bytes text = { 0 };

    if (share < UT_NOTABLE_SHARE)
        return;
    ut_bytes_printf(&text,
                    "The machine was short of cores, which cost %.0f%% of the run on %s. That time "
                    "is counted for none of the program's parts. ",
                    100 * share, UT_SIZE_NAME(study, size));
    if (worst == 0)
        ut_bytes_printf(&text, "The other sizes are compared with the rest of that run.");
    else
        ut_bytes_printf(
            &text, "Without it, the speed-up on %s would be about %.2f.", UT_SIZE_NAME(study, size),
            ut_speedup(study, ut_base_of(study, worst), ut_time_with_cores(study, worst), size));
    if (share >= STOPS_SCALING)
        ut_bytes_printf(
            &text, " All figures are rough; repeat the runs with a free core for each thread.");
    UT_ADD(&verdict->sentences, ut_field_take(NULL, &text));
}

const struct ut_part *ut_forecast_limit(const struct ut_study *study, size_t forecast)
{
    const struct ut_part *worst = NULL;
    double most = UT_LEAST_LOSS * study->forecasts[forecast].seconds;

    UT_FOR_EACH(part, study->parts) {
        double ideal =
            ut_ideal(study, ut_cost(part->of_points), study->forecast_sizes.items[forecast]);
        double error = part->fit.noise * ideal;

        if (part->forecasts && part->forecasts[forecast].low > ideal + 2 * error &&
            part->forecasts[forecast].seconds - ideal > most) {
            most = part->forecasts[forecast].seconds - ideal;
            worst = part;
        }
    }
    return worst;
}

static struct ut_field tell_forecast(const struct ut_study *study, const struct ut_verdict *verdict)
{
    if (!study->forecasts)
        return ut_field_text(NULL, "There is no forecast, since many laws fit any two sizes. Add a "
                                   "run of a third size.");

    size_t last = study->forecast_sizes.count - 1;
    uint32_t size = study->forecast_sizes.items[last];
    struct ut_estimate time = study->forecasts[last];
    const struct ut_part *limit = ut_forecast_limit(study, last);
    struct ut_bytes text = { 0 };

    ut_bytes_printf(&text, "The forecast for %s is %s, with a %.0f%% interval from %s to %s.",
                    UT_SIZE_NAME(study, size), UT_SECONDS_TEXT(time.seconds), 100 * UT_CONFIDENCE,
                    UT_SECONDS_TEXT(time.low), UT_SECONDS_TEXT(time.high));
    if (study->mode == UT_STRONG && size > UT_LAST(study->points).size &&
        time.low > ut_time_with_cores(study, study->points.count - 1))
        ut_bytes_printf(&text, " That is slower than on %s.",
                        UT_SIZE_NAME(study, UT_LAST(study->points).size));
    if (limit && limit != verdict->part)
        ut_bytes_printf(&text, " There, %s is expected to lose the most.", limit->label);
    return ut_field_take(NULL, &text);
}

struct ut_verdict ut_verdict_of(const struct ut_study *study)
{
    struct ut_verdict verdict = { .point = point_to_judge(study),
                                  .sentences = UT_EMPTY("summary", LIST),
                                  .notes = UT_EMPTY("notes", LIST) };
    size_t last = study->points.count - 1;
    bool lacks_cores_most =
        ut_no_core_at(study, last) >
        fmax(STOPS_SCALING * study->points.items[last].seconds,
             may_be_named(study->parts.items) ? ut_loss_at(study, study->parts.items, last) : 0);

    verdict.part = worst_at(study, verdict.point);
    if (lacks_cores_most)
        add_lack_of_cores(study, &verdict);
    verdict.sentence = verdict.sentences.count;
    add_limits(study, &verdict);
    if (study->mode == UT_WEAK)
        add_harmless_serial_part(study, &verdict);
    if (!lacks_cores_most)
        add_lack_of_cores(study, &verdict);
    UT_ADD(&verdict.sentences, tell_forecast(study, &verdict));
    ut_add_caveats(study, &verdict.notes);
    return verdict;
}

void ut_verdict_free(struct ut_verdict *verdict)
{
    ut_field_free(&verdict->sentences);
    ut_field_free(&verdict->notes);
}
