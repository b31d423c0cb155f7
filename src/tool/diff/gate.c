#include "tool/diff/gate.h"

#include "tool/diff/noise.h"

#include <math.h>

/* The chance of a false alarm from the whole run. A part gets as much of it as it has of the run,
 * so that many small parts together alarm no more often than one large part. */
#define FALSE_ALARMS 0.01
#define OF_LESSER_VIEW 0.25 /* of that chance, for a part's second and third views */
#define PLAUSIBLE 0.05      /* the chance at which one comparison alone would be believed */

/* A growth below these is never an alarm. The shares are of the whole run, and the limit takes
 * their place if it is lower. */
#define LEAST_NS 1e6
#define LEAST_SHARE 0.01
#define LEAST_SHARE_WITH_WAITING 0.05

/* Standard deviations on a shared machine: of each kind of time from one run to the next, and of
 * the processor's speed from one series of runs to the next. */
#define COMPUTING_SCATTER 0.03
#define SLEEP_SCATTER 0.01
#define FILE_SCATTER 0.05
#define SPEED_DRIFT 0.02

/* Further ones, as shares of a thread's time without a core. Taking that out leaves an error, most
 * of all in sleep: the wait for a core after a wake-up is charged to one of the next sleeps. */
#define PREEMPTION_SCATTER 0.005
#define WAKING_SCATTER 0.05

#define SAMPLE_PERIOD_NS 8e6 /* the default; a profile does not have it */
#define LEAST_OF_SAMPLING_VARIANCE 0.0625

#define MOST_OF_GROWTH (2.0 / 3)
#define SAME_SIZE 0.9

struct judge {
    struct ut_gate *gate;
    const struct ut_parts *parts;
    double limit;                   /* as a share */
    bool wants_traces;              /* they may change the outcome */
    struct ut_load loads[UT_SIDES]; /* the means over a side's runs */
    bool is_alternated;             /* the runs of the two sides were made in turns */
    bool has_lost_part;             /* whose time samples may now find in any function */
    bool has_new_part;              /* which may have taken its time from any function */
    double *values;                 /* by run */
};

double ut_mean_reading(const struct ut_parts *parts, const struct ut_part *part, size_t offset,
                       enum ut_side side)
{
    double sum = 0, value;

    for (size_t i = 0; i < parts->runs->count; i++) {
        memcpy(&value, (const char *)&part->readings[i] + offset, sizeof value);
        sum += parts->runs->items[i].side == side ? value : 0;
    }
    return sum / (double)parts->runs->on_side[side];
}

static double mean_view(const struct ut_parts *parts, const struct ut_part *part, enum ut_view view,
                        enum ut_side side)
{
    return ut_mean_reading(parts, part,
                           offsetof(struct ut_part_reading, views) + view * sizeof(double), side);
}

/* Whether each side has a run between two of the other side. */
static bool are_alternated(const struct ut_compared_runs *runs)
{
    uint64_t first[UT_SIDES] = { UINT64_MAX, UINT64_MAX }, last[UT_SIDES] = { 0 };

    UT_FOR_EACH(run, *runs) {
        first[run->side] = UT_MIN(first[run->side], run->profile->job.start_real_ns);
        last[run->side] = UT_MAX(last[run->side], run->profile->job.start_real_ns);
    }
    return first[UT_BEFORE] < last[UT_AFTER] && first[UT_AFTER] < last[UT_BEFORE] &&
           runs->on_side[UT_BEFORE] > 1 && runs->on_side[UT_AFTER] > 1;
}

static void note_loads(struct judge *judge)
{
    const struct ut_parts *parts = judge->parts;

    judge->loads[UT_BEFORE] = judge->loads[UT_AFTER] = (struct ut_load){ .is_traced = true };
    for (size_t i = 0; parts->measure->knows_states && i < parts->runs->count; i++) {
        enum ut_side side = parts->runs->items[i].side;
        double count = (double)parts->runs->on_side[side];

        judge->loads[side].is_traced &= parts->loads[i].is_traced;
        judge->loads[side].main_at_work_ns += parts->loads[i].main_at_work_ns / count;
        judge->loads[side].most_delay_ns += parts->loads[i].most_delay_ns / count;
        judge->loads[side].most_no_core_ns += parts->loads[i].most_no_core_ns / count;
        judge->loads[side].most_waking_ns += parts->loads[i].most_waking_ns / count;
    }
}

/* Clocks and cycles depend on the machine as time does. Other counts are taken to be exact. */
static bool follows_machine(const struct ut_measure *measure)
{
    return ut_measure_is_time(measure)
               ? measure->knows_states
               : measure->kind == UT_MEASURE_EVENT &&
                     (strcasestr(measure->name, "CLOCK") || strcasestr(measure->name, "CYC"));
}

static double square(double value)
{
    return value * value;
}

/* Adds the errors that are left when the time without a core is taken out. */
static void add_load_noise(const struct judge *judge, struct ut_expected_noise *noise,
                           double computing, double asleep, double share)
{
    const struct ut_load *before = &judge->loads[UT_BEFORE], *after = &judge->loads[UT_AFTER];

    if (!ut_measure_is_time(judge->parts->measure) || computing + asleep <= 0)
        return;

    double sleeping = asleep / (computing + asleep);

    noise->variance +=
        square(PREEMPTION_SCATTER * (1 - sleeping) * share *
               fmax(before->most_no_core_ns, after->most_no_core_ns)) +
        square(WAKING_SCATTER * sleeping * fmax(before->most_waking_ns, after->most_waking_ns));
    /* The error in sleep is partly systematic, and cancels only between equal loads. */
    if (judge->parts->runs->count > UT_SIDES)
        noise->load_variance =
            square(WAKING_SCATTER * sleeping * (after->most_waking_ns - before->most_waking_ns));
}

static struct ut_expected_noise expected_noise(const struct judge *judge,
                                               const struct ut_part *part, enum ut_view view,
                                               double share)
{
    const struct ut_parts *parts = judge->parts;
    struct ut_expected_noise noise = { 0 };

    if (!follows_machine(parts->measure))
        return noise;

    /* Waiting echoes the noise of all the work. */
    const struct ut_part *source = view == UT_VIEW_TOTAL ? parts->list.items : part;
    double work = UT_MEAN_READING(parts, source, views[UT_VIEW_WORK], UT_BEFORE);
    double scale =
        view == UT_VIEW_BUSIEST && work > 0 ? mean_view(parts, source, view, UT_BEFORE) / work : 1;
    double in_files = scale * UT_MEAN_READING(parts, source, in_files, UT_BEFORE);
    double asleep = scale * UT_MEAN_READING(parts, source, asleep, UT_BEFORE);
    double computing = fmax(scale * work - asleep - in_files, 0);

    if (part->is_frame) {
        double ranks = view == UT_VIEW_BUSIEST ? 1 : UT_MAX(part->profile->selected_ranks, 1);
        double sampled = fmin(computing, mean_view(parts, part, view, UT_BEFORE));

        /* The number of samples in a function is binomial. */
        noise.variance = (sampled * (1 - share) + SAMPLE_PERIOD_NS) * SAMPLE_PERIOD_NS / ranks;
        noise.least_variance = LEAST_OF_SAMPLING_VARIANCE * noise.variance;
    }
    noise.variance += square(COMPUTING_SCATTER * computing) + square(SLEEP_SCATTER * asleep) +
                      square(FILE_SCATTER * in_files);
    if (!judge->is_alternated && parts->runs->count > UT_SIDES)
        noise.drift_variance = square(SPEED_DRIFT * computing);
    add_load_noise(judge, &noise, computing, asleep, share);
    return noise;
}

static struct ut_scatter scatter_of(const struct judge *judge, const struct ut_part *part,
                                    enum ut_view view, double least_variance)
{
    for (size_t i = 0; i < judge->parts->runs->count; i++)
        judge->values[i] = part->readings[i].views[view];
    return ut_scatter_of(judge->parts->runs, judge->values, least_variance);
}

/* A slow machine slows all parts of a run alike. That noise cancels if a part is measured against
 * the rest of its own run. */
static bool outgrows_the_rest(const struct judge *judge, const struct ut_part *part,
                              struct ut_expected_noise noise, double chance)
{
    const struct ut_parts *parts = judge->parts;
    const struct ut_part *whole = parts->list.items;
    double own = mean_view(parts, part, UT_VIEW_WORK, UT_BEFORE);
    double rest = mean_view(parts, whole, UT_VIEW_WORK, UT_BEFORE) - own;

    if (!follows_machine(parts->measure) || rest <= UT_SHARE_THAT_MATTERS * own)
        return false;
    for (size_t i = 0; i < parts->runs->count; i++) {
        double work = part->readings[i].views[UT_VIEW_WORK];

        judge->values[i] = work - own / rest * (whole->readings[i].views[UT_VIEW_WORK] - work);
    }
    /* A sample that the part gains is one that the rest loses. */
    noise.variance *= square(1 + own / rest);
    noise.least_variance *= square(1 + own / rest);
    noise.drift_variance = 0;

    struct ut_scatter scatter = ut_scatter_of(parts->runs, judge->values, noise.least_variance);

    return ut_scatter_growth(&scatter) > ut_noise_margin(&scatter, &noise, chance);
}

/* The view in which the whole run's own work is checked. Sums over threads can grow although a run
 * ends sooner. */
static enum ut_view main_view(const struct ut_parts *parts)
{
    return parts->measure->kind == UT_MEASURE_TIME      ? UT_VIEW_BUSIEST
           : parts->measure->kind == UT_MEASURE_ELAPSED ? UT_VIEW_TOTAL
                                                        : UT_VIEW_WORK;
}

static bool has_waiting(const struct ut_parts *parts, const struct ut_part *part)
{
    return mean_view(parts, part, UT_VIEW_TOTAL, UT_AFTER) >
           mean_view(parts, part, ut_part_is_whole_run(part) ? UT_VIEW_BUSIEST : UT_VIEW_WORK,
                     UT_AFTER) *
               (1 + 1e-9);
}

static bool is_checked(const struct ut_parts *parts, const struct ut_part *part, enum ut_view view)
{
    if (parts->measure->kind != UT_MEASURE_TIME)
        return view == main_view(parts);
    if (view == UT_VIEW_WORK)
        return !ut_part_is_whole_run(part) && ut_parts_have_equal_threads(parts);
    if (view == UT_VIEW_BUSIEST)
        return ut_part_is_whole_run(part) || !ut_parts_have_equal_threads(parts) ||
               part->profile->selected_threads > 1;
    return !part->is_frame && has_waiting(parts, part);
}

/* The time of a new part may only have moved there, by a new name, a new region or less inlining.
 */
static bool may_have_moved(const struct judge *judge, const struct ut_part *part)
{
    return !part->is_on_side[UT_BEFORE] ||
           (part->is_frame && (judge->has_lost_part || part->changes_kind));
}

static double growth_of(const struct ut_parts *parts, const struct ut_part *part, enum ut_view view)
{
    return mean_view(parts, part, view, UT_AFTER) - mean_view(parts, part, view, UT_BEFORE);
}

static const char *name_of(const struct ut_part *part)
{
    return part->profile->regions.items[part->profile->paths.items[part->path].region].name;
}

/* Whether the growth of the first is no mere consequence of the second's being new. */
static bool grows_apart(const struct judge *judge, const struct ut_part *old,
                        const struct ut_part *fresh)
{
    return !ut_part_is_whole_run(old) && old->is_on_side[UT_BEFORE] &&
           (old->changes_kind || !may_have_moved(judge, old)) && !ut_part_is_within(fresh, old) &&
           (old->changes_kind || strcmp(name_of(old), name_of(fresh)) != 0);
}

/* Whether most of a part's change does not show in the whole run. Its values then say only that
 * the program is divided in another way. */
static bool has_mostly_moved(const struct judge *judge, const struct ut_part *part,
                             enum ut_view view)
{
    const struct ut_parts *parts = judge->parts;
    const struct ut_part *run = parts->list.items;

    /* The growths of the busiest threads do not add up. */
    if (view == UT_VIEW_BUSIEST && ut_parts_have_equal_threads(parts))
        view = UT_VIEW_WORK;

    double own = growth_of(parts, part, view), of_run = growth_of(parts, run, view), of_others = 0;

    if (part->is_on_side[UT_BEFORE])
        return part->is_frame && (own > 0 ? may_have_moved(judge, part) : judge->has_new_part) &&
               fabs(own) > UT_SHARE_THAT_MATTERS * mean_view(parts, run, view, UT_BEFORE) &&
               of_run / own < 0.5;
    UT_FOR_EACH(other, parts->list) {
        if (grows_apart(judge, other, part))
            of_others = fmax(of_others, growth_of(parts, other, view));
    }
    return of_run - of_others < own / 2;
}

/* A program may spend nearly all its time in MPI, and its little work then hardly matters. */
static double length_of_run(const struct ut_parts *parts, enum ut_view view)
{
    return fmax(fabs(mean_view(parts, parts->list.items, view, UT_BEFORE)),
                mean_view(parts, parts->list.items, UT_VIEW_TOTAL, UT_BEFORE));
}

static double least_growth(const struct judge *judge, const struct ut_part *part, enum ut_view view)
{
    double whole = length_of_run(judge->parts, view);
    bool is_loose = view == UT_VIEW_TOTAL || !part->is_on_side[UT_BEFORE];
    double least = fmin(judge->limit, is_loose ? LEAST_SHARE_WITH_WAITING : LEAST_SHARE) * whole;

    return ut_measure_is_time(judge->parts->measure) ? fmax(least, LEAST_NS) : least;
}

/* How much of a part's total on one side may still be due to a lack of cores. */
static double delay_left(const struct judge *judge, const struct ut_part *part, enum ut_side side)
{
    const struct ut_parts *parts = judge->parts;
    double threads = parts->threads_per_rank[side];
    double left = judge->loads[side].most_delay_ns * (ut_part_is_whole_run(part) ? 1 : threads) -
                  UT_MEAN_READING(parts, part, delay, side);

    return fmax(threads > 1 ? left : fmin(left, UT_MEAN_READING(parts, part, waiting, side)), 0);
}

/* How much longer a main thread has lacked a core at work in the earlier runs. */
static double load_gone(const struct judge *judge)
{
    return fmax(judge->loads[UT_BEFORE].main_at_work_ns - judge->loads[UT_AFTER].main_at_work_ns,
                0);
}

/* The earlier total may also be too low: a rank with time to spare waits less if it loses its core,
 * and the delay that was taken from a part may have been that of another. */
static double total_explained_by_load(const struct judge *judge, const struct ut_part *part)
{
    const struct ut_parts *parts = judge->parts;

    return delay_left(judge, part, UT_AFTER) +
           fmin(load_gone(judge), UT_MEAN_READING(parts, part, waiting, UT_AFTER)) +
           (ut_part_is_whole_run(part) ? 0 : UT_MEAN_READING(parts, part, delay, UT_BEFORE));
}

/* How much of a growth may come from threads that had no core. The others wait for such a thread,
 * and those of its own process may take over its work. */
static double explained_by_load(const struct judge *judge, const struct ut_part *part,
                                enum ut_view view, double growth)
{
    const struct ut_parts *parts = judge->parts;
    double threads = parts->threads_per_rank[UT_AFTER];

    if (parts->measure->kind != UT_MEASURE_TIME || view == UT_VIEW_WORK)
        return 0;
    if (view == UT_VIEW_TOTAL)
        return total_explained_by_load(judge, part);
    if (threads == 1)
        return 0;

    double in_proportion = mean_view(parts, part, view, UT_BEFORE) *
                           (mean_view(parts, part, UT_VIEW_WORK, UT_AFTER) /
                                mean_view(parts, part, UT_VIEW_WORK, UT_BEFORE) -
                            1);

    return fmin(judge->loads[UT_AFTER].most_delay_ns, fmax(growth - in_proportion, 0));
}

/* The larger of the two sides' shares of the whole run. */
static double share_of(const struct ut_parts *parts, const struct ut_part *part, enum ut_view view)
{
    double share = ut_part_is_whole_run(part);

    for (enum ut_side side = UT_BEFORE; side < UT_SIDES; side++)
        share = fmax(share, fabs(mean_view(parts, part, view, side) /
                                 mean_view(parts, parts->list.items, view, side)));
    return fmin(share, 1);
}

/* A growth of the whole run's total that load may explain, or hide, has not passed. */
static void doubt_total(struct judge *judge, struct ut_check *check, double allowed)
{
    const struct ut_parts *parts = judge->parts;
    double growth = ut_check_growth(check), in_earlier = delay_left(judge, check->part, UT_BEFORE);
    /* Without traces, equal loads are taken to cause equal delays. */
    double hidden =
        judge->loads[UT_BEFORE].is_traced
            ? 0
            : fmin(in_earlier, load_gone(judge) * parts->list.items->profile->selected_threads);

    if (check->outcome == UT_REGRESSED ||
        in_earlier + total_explained_by_load(judge, check->part) == 0)
        return;
    judge->wants_traces = growth + in_earlier > allowed;
    if (check->outcome == UT_PASSED && growth + hidden > allowed && judge->limit > 0) {
        check->is_open = true;
        check->outcome = UT_UNDECIDED;
    }
}

static void add_check(struct judge *judge, const struct ut_part *part, enum ut_view view)
{
    const struct ut_parts *parts = judge->parts;
    const struct ut_part *run = parts->list.items;
    double share = share_of(parts, part, view);
    double whole = fabs(mean_view(parts, run, view, UT_BEFORE));

    if (share < UT_SHARE_THAT_MATTERS || has_mostly_moved(judge, part, view))
        return;

    bool is_main = view == UT_VIEW_WORK || (view == main_view(parts) && part == run);
    double chance = FALSE_ALARMS * share * (is_main ? 1 : OF_LESSER_VIEW);
    struct ut_expected_noise noise = expected_noise(judge, part, view, share);
    struct ut_scatter scatter = scatter_of(judge, part, view, noise.least_variance);
    double growth = ut_scatter_growth(&scatter), margin = ut_noise_margin(&scatter, &noise, chance);
    double plausible = ut_noise_margin(&scatter, &noise, PLAUSIBLE);
    double counted = growth - explained_by_load(judge, part, view, growth);

    if (view == UT_VIEW_WORK && growth > plausible && outgrows_the_rest(judge, part, noise, chance))
        margin = plausible;
    if (may_have_moved(judge, part)) {
        struct ut_expected_noise of_run = expected_noise(judge, run, view, 1);
        struct ut_scatter all = scatter_of(judge, run, view, 0);

        counted = fmin(counted, ut_scatter_growth(&all) - (growth - counted));
        margin = fmax(margin, ut_noise_margin(&all, &of_run, chance));
        plausible = fmax(plausible, ut_noise_margin(&all, &of_run, PLAUSIBLE));
    }

    double allowed =
        fmax(judge->limit * fabs(scatter.means[UT_BEFORE]), least_growth(judge, part, view));
    /* With one run a side, the noise is only a guess. Samples do scatter as expected, though. */
    bool is_suspect =
        counted > plausible || (parts->runs->count == UT_SIDES && !part->is_frame) || part == run;
    bool is_in_doubt =
        counted > allowed ? is_suspect : counted > margin && counted + plausible > allowed;

    *UT_APPEND(&judge->gate->checks) = (struct ut_check){
        part,
        view,
        { scatter.means[UT_BEFORE], scatter.means[UT_AFTER] },
        margin + growth - counted,
        whole > 0 ? growth / whole : growth > 0,
        counted > allowed && counted > margin ? UT_REGRESSED
        : is_in_doubt && judge->limit > 0     ? UT_UNDECIDED
                                              : UT_PASSED,
        .runs_left_out =
            parts->runs->count - (size_t)(scatter.counts[UT_BEFORE] + scatter.counts[UT_AFTER]),
        .is_open = growth > allowed &&
                   growth - explained_by_load(judge, part, view, growth) <= allowed &&
                   view == UT_VIEW_TOTAL,
    };
    if (part == run && view == UT_VIEW_TOTAL && ut_measure_omits_load(parts->measure))
        doubt_total(judge, &UT_LAST(judge->gate->checks), allowed);
}

/* Work comes before waiting, which is its consequence. */
static int rank_of(const struct ut_check *check)
{
    return 2 * (int)check->outcome + (check->view != UT_VIEW_TOTAL);
}

static double size_of(const struct ut_check *check)
{
    return fabs(check->means[UT_BEFORE] * check->share_of_whole / ut_check_growth(check));
}

/* Whether the first is clearly the smaller part; or as large, but named more exactly. */
static bool is_narrower(const struct ut_check *one, const struct ut_check *other)
{
    if (ut_part_is_whole_run(other->part) || ut_part_is_whole_run(one->part))
        return ut_part_is_whole_run(other->part);
    if (one->part == other->part)
        return one->view < other->view;
    if (fmin(size_of(one), size_of(other)) < SAME_SIZE * fmax(size_of(one), size_of(other)))
        return size_of(one) < size_of(other);
    if (one->part->is_frame != other->part->is_frame)
        return other->part->is_frame;
    return one->part->profile->paths.items[one->part->path].depth >
           other->part->profile->paths.items[other->part->path].depth;
}

/* Of the checks with the same outcome that have most of its growth, that of the smallest part. */
static const struct ut_check *narrowest_like(const struct ut_gate *gate,
                                             const struct ut_check *model)
{
    const struct ut_check *best = model;

    UT_FOR_EACH(check, gate->checks) {
        if (rank_of(check) == rank_of(model) &&
            check->share_of_whole >= MOST_OF_GROWTH * model->share_of_whole &&
            is_narrower(check, best))
            best = check;
    }
    return best;
}

/* A clearly smaller part inside it that has over half of its growth, whatever its outcome. */
static const struct ut_check *narrowest_within(const struct ut_gate *gate,
                                               const struct ut_check *outer)
{
    const struct ut_check *best = NULL;

    UT_FOR_EACH(check, gate->checks) {
        if (check->view == outer->view && ut_part_is_within(check->part, outer->part) &&
            ut_check_growth(check) > ut_check_growth(outer) / 2 &&
            (ut_part_is_whole_run(outer->part) ||
             check->means[UT_BEFORE] < SAME_SIZE * outer->means[UT_BEFORE]) &&
            (!best || is_narrower(check, best)))
            best = check;
    }
    return best;
}

static void conclude(struct ut_gate *gate)
{
    const struct ut_check *worst = gate->checks.items;

    UT_FOR_EACH(check, gate->checks) {
        if (rank_of(check) > rank_of(worst) ||
            (rank_of(check) == rank_of(worst) && check->share_of_whole > worst->share_of_whole))
            worst = check;
    }
    gate->outcome = worst->outcome;
    if (worst->outcome == UT_PASSED)
        return;
    gate->decisive = narrowest_like(gate, worst);
    gate->within = narrowest_within(gate, gate->decisive);
}

/* A run that has ended early looks fast, and makes the others look slow. */
static bool are_comparable(const struct ut_compared_runs *runs, struct ut_bytes *why)
{
    UT_FOR_EACH(run, *runs) {
        ut_bytes_printf(why, "the %s run, %s, is incomplete: ", ut_side_word(run->side), run->name);
        if (ut_put_why_incomplete(why, runs, run))
            return false;
        why->size = 0;
    }
    return !ut_put_why_unrelated(why, runs);
}

static void check_parts(struct judge *judge)
{
    const struct ut_parts *parts = judge->parts;

    judge->gate->checks.count = 0;
    note_loads(judge);
    UT_FOR_EACH(part, parts->list) {
        judge->has_lost_part |= !part->is_frame && !part->is_on_side[UT_AFTER];
        judge->has_new_part |= !part->is_frame && !part->is_on_side[UT_BEFORE];
    }
    UT_FOR_EACH(part, parts->list) {
        for (enum ut_view view = UT_VIEW_WORK; view < UT_VIEWS; view++) {
            if (part->is_on_side[UT_AFTER] && is_checked(parts, part, view))
                add_check(judge, part, view);
        }
    }
}

static bool has_regressed(const struct ut_gate *gate)
{
    UT_FOR_EACH(check, gate->checks) {
        if (check->outcome == UT_REGRESSED)
            return true;
    }
    return false;
}

void ut_gate_decide(struct ut_gate *gate, const struct ut_compared_runs *runs,
                    const struct ut_measure *measure, double percent)
{
    *gate = (struct ut_gate){ percent, { runs, .measure = measure }, .outcome = UT_INCOMPARABLE };
    if (!are_comparable(runs, &gate->why_incomparable))
        return;
    ut_parts_find(&gate->parts);

    struct judge judge = { gate, &gate->parts, percent / 100, .is_alternated = are_alternated(runs),
                           .values = UT_NEW(double, runs->count) };

    check_parts(&judge);
    /* Analysing long traces takes a while. */
    if (judge.wants_traces && !has_regressed(gate)) {
        ut_parts_use_traces(&gate->parts);
        check_parts(&judge);
    }
    free(judge.values);

    /* Repeated runs that could not show a growth of twice the limit have shown nothing. */
    struct ut_check *whole = gate->checks.items;
    double allowed = judge.limit * length_of_run(&gate->parts, whole->view);

    if (whole->outcome == UT_PASSED && runs->count > UT_SIDES && allowed > 0 &&
        whole->margin > 2 * allowed && ut_check_growth(whole) + whole->margin > allowed)
        whole->outcome = UT_UNDECIDED;
    conclude(gate);
}

void ut_gate_free(struct ut_gate *gate)
{
    ut_parts_free(&gate->parts);
    UT_VECTOR_FREE(&gate->checks);
    ut_bytes_free(&gate->why_incomparable);
}
