/* Chooses the parts that a study shows, and gathers their times from all its runs. */
#include "tool/scaling/study.h"

#include "tool/report/wording.h"

#define LEAST_SHARE 0.005 /* of some run's time */
#define MOST_OF_REGION (2.0 / 3)
#define NEARLY_ALL 0.9

enum { MOST_PARTS = 100 };

static void add_times(struct ut_part_times *sum, const struct ut_part_times *times, double weight)
{
    if (times->most * weight > sum->most)
        sum->busiest_rank = times->busiest_rank;
    sum->own += weight * times->own;
    sum->caused += weight * times->caused;
    sum->most += weight * times->most;
    sum->waiting += weight * times->waiting;
    sum->in_turn += weight * times->in_turn;
    sum->before_init += weight * times->before_init;
    sum->maybe_less += weight * times->maybe_less;
    sum->maybe_more += weight * times->maybe_more;
    sum->calls += weight * times->calls;
    sum->bytes_sent += weight * times->bytes_sent;
}

/* By part: its largest share of a run, apart from the time without a core. The caller frees it. */
static double *find_shares(const struct ut_study *study, uint32_t no_core)
{
    double *shares = UT_NEW(double, study->names.all.count);

    UT_FOR_EACH(run, study->runs) {
        double seconds = run->seconds - ut_cost(&run->parts.items[no_core]);

        for (size_t i = 0; i < run->parts.count; i++)
            shares[i] = fmax(shares[i], ut_cost(&run->parts.items[i]) / seconds);
    }
    return shares;
}

/* A region is timed exactly and has the user's name, so it stands for its functions if they are
 * mostly one, or mostly asleep. So it does if only some runs have samples. */
static void join_functions_to_regions(struct ut_study *study)
{
    const struct ut_part_name *names = study->names.all.items;
    size_t count = study->names.all.count, sampled = 0;
    double *sums = UT_NEW(double, count), *all = UT_NEW(double, count);
    double *largest = UT_NEW(double, count);

    UT_FOR_EACH(run, study->runs) {
        sampled += run->is_sampled;
        for (size_t i = 0; i < run->parts.count; i++)
            sums[i] += ut_cost(&run->parts.items[i]) / run->seconds;
    }
    for (size_t i = 0; i < count; i++) {
        size_t region = names[i].kind == UT_PART_FUNCTION ? names[i].region : i;

        all[region] += sums[i];
        largest[region] = fmax(largest[region], sums[i]);
    }

    bool is_mixed = sampled > 0 && sampled < study->runs.count;

    UT_FOR_EACH(run, study->runs) {
        for (size_t i = 0; i < run->parts.count; i++) {
            uint32_t region = names[i].region;

            if (names[i].kind == UT_PART_FUNCTION &&
                (is_mixed ||
                 (names[region].is_marked && largest[region] >= MOST_OF_REGION * all[region]))) {
                add_times(&run->parts.items[region], &run->parts.items[i], 1);
                run->parts.items[i] = (struct ut_part_times){ 0 };
            }
        }
    }
    if (is_mixed)
        UT_ADD(&study->notes,
               ut_field_text(NULL, "Only some runs have samples, so the time of functions stays "
                                   "with the regions around them."));
    free(sums);
    free(all);
    free(largest);
}

/* Moves up to that much of the calls' waiting to a part. */
static void blame_work_in_turn(const struct ut_study *study, struct ut_measurement *run,
                               struct ut_part_times *part, double seconds)
{
    double waiting = 0;

    for (size_t i = 0; i < run->parts.count; i++)
        waiting += study->names.all.items[i].kind == UT_PART_MPI ? run->parts.items[i].waiting : 0;
    for (size_t i = 0; waiting > 0 && i < run->parts.count; i++) {
        struct ut_part_times *call = &run->parts.items[i];

        if (study->names.all.items[i].kind != UT_PART_MPI || call->own <= 0)
            continue;

        double moved = call->waiting * fmin(seconds / waiting, 1);
        double doubt = call->maybe_less * moved / call->own;

        call->own -= moved;
        call->waiting -= moved;
        call->maybe_less -= doubt;
        part->caused += moved;
        part->in_turn += moved;
        part->maybe_less += doubt;
    }
}

/* If one run's trace shows that the ranks work in turn in a part, they do so in the runs without
 * causes too. Otherwise that waiting would move between parts from size to size, and fit no law. */
static void share_work_in_turn(struct ut_study *study)
{
    double *shares = UT_NEW(double, study->names.all.count); /* of the most that a part can cause */

    UT_FOR_EACH(run, study->runs) {
        for (size_t i = 0; i < run->parts.count; i++) {
            const struct ut_part_times *part = &run->parts.items[i];

            if (part->in_turn > 0 && part->own > 0 && run->recorded_ranks > 1)
                shares[i] = fmin(part->in_turn / part->own / (run->recorded_ranks - 1), 1);
        }
    }
    UT_FOR_EACH(run, study->runs) {
        for (size_t i = 0; !run->has_causes && i < run->parts.count; i++) {
            struct ut_part_times *part = &run->parts.items[i];
            double seconds = shares[i] * part->own * (run->recorded_ranks - 1) - part->caused;

            if (seconds > 0 && part->in_turn == 0)
                blame_work_in_turn(study, run, part, seconds);
        }
    }
    free(shares);
}

static int largest_first(const void *one, const void *other, void *context)
{
    const double *shares = context;
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;

    return shares[a] != shares[b] ? UT_COMPARE(shares[b], shares[a]) : UT_COMPARE(a, b);
}

static struct ut_part *add_part(struct ut_study *study, uint32_t number)
{
    const struct ut_part_name *names = study->names.all.items;
    uint32_t region = names[number].region;
    struct ut_part *part = UT_APPEND(&study->parts);

    part->name = names[number];
    if (region != UT_NONE && names[region].kind == UT_PART_REGION)
        part->region = names[region].name;
    part->of_runs = UT_NEW(struct ut_part_times, study->runs.count);
    part->of_points = UT_NEW(struct ut_part_times, study->points.count);
    return part;
}

static void add_runs(const struct ut_study *study, struct ut_part *part, uint32_t number)
{
    for (size_t i = 0; i < study->points.count; i++) {
        const struct ut_point *point = &study->points.items[i];

        for (uint32_t run = point->first_run; run < point->first_run + point->run_count; run++) {
            if (number >= study->runs.items[run].parts.count)
                continue;

            const struct ut_part_times *times = &study->runs.items[run].parts.items[number];

            add_times(&part->of_runs[run], times, 1);
            add_times(&part->of_points[i], times, 1.0 / point->run_count);
        }
    }
}

static bool are_equal(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

/* A call always has its caller in its label. Another part has the nearest caller that tells it from
 * the parts of the same name, if there are any. */
static const char *caller_to_show(const struct ut_study *study, const struct ut_part *part)
{
    int depth = part->name.kind > UT_PART_FUNCTION ? 0 : -1;

    UT_FOR_EACH(other, study->parts) {
        int same = 0;

        if (other == part || !are_equal(other->name.name, part->name.name))
            continue;
        while (same < UT_MOST_CALLERS &&
               are_equal(other->name.callers[same], part->name.callers[same]))
            same++;
        depth = same < UT_MOST_CALLERS ? UT_MAX(depth, same) : depth;
    }
    return depth < 0 ? NULL : part->name.callers[depth];
}

static bool is_before_init(const struct ut_study *study, const struct ut_part *part)
{
    struct ut_part_times sum = { 0 };

    for (size_t i = 0; i < study->points.count; i++)
        add_times(&sum, &part->of_points[i], 1);
    return sum.before_init > NEARLY_ALL * sum.own && part->name.kind != UT_PART_OTHERS;
}

static char *label_of(const struct ut_study *study, const struct ut_part *part)
{
    const char *caller = caller_to_show(study, part);
    struct ut_bytes text = { 0 };

    ut_put_name(&text, part->name.name);
    if (caller) {
        ut_bytes_printf(&text, " in ");
        ut_put_name(&text, caller);
    }
    if (part->name.kind != UT_PART_REGION && part->region && !are_equal(part->region, caller)) {
        ut_bytes_printf(&text, " in ");
        ut_put_name(&text, part->region);
    }
    if (part->is_before_init)
        ut_bytes_printf(&text, " before MPI_Init");
    return ut_field_take(NULL, &text).memory;
}

void ut_study_gather_parts(struct ut_study *study)
{
    uint32_t others_number = ut_part_of_kind(&study->names, UT_PART_OTHERS);
    uint32_t no_core_number = ut_part_of_kind(&study->names, UT_PART_NO_CORE);

    join_functions_to_regions(study);
    share_work_in_turn(study);

    double *shares = find_shares(study, no_core_number);
    struct ut_ids numbers = { 0 };
    struct ut_part *others = NULL;

    for (uint32_t i = 0; i < study->names.all.count; i++) {
        if (shares[i] > 0 && i != no_core_number)
            *UT_APPEND(&numbers) = i;
    }
    if (shares[no_core_number] > 0)
        add_runs(study, add_part(study, no_core_number), no_core_number);
    if (numbers.count > 0)
        qsort_r(numbers.items, numbers.count, sizeof *numbers.items, largest_first, shares);
    UT_FOR_EACH(number, numbers) {
        if (!others && (shares[*number] < LEAST_SHARE || study->parts.count == MOST_PARTS))
            others = add_part(study, others_number);
        add_runs(study, others ? others : add_part(study, *number), *number);
    }
    UT_FOR_EACH(part, study->parts) {
        part->is_before_init = is_before_init(study, part);
        part->label = label_of(study, part);
    }
    UT_VECTOR_FREE(&numbers);
    free(shares);
}
