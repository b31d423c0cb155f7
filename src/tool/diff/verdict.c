/* A gate's checks and its outcome in words. */
#include "tool/diff/output.h"

#include "tool/report/wording.h"

#include <math.h>

enum { ADVISED_RUNS = 5 };

#define NEARLY_ALL 0.9
#define VISIBLE 0.005 /* of a figure */

static int worst_first(const void *one, const void *other)
{
    const struct ut_check *a = *(const struct ut_check *const *)one,
                          *b = *(const struct ut_check *const *)other;
    int order = UT_COMPARE(ut_part_is_whole_run(b->part), ut_part_is_whole_run(a->part));

    order = order ? order : UT_COMPARE(b->outcome, a->outcome);
    order = order ? order : UT_COMPARE(a->view, b->view);
    order = order ? order : UT_COMPARE(b->share_of_whole, a->share_of_whole);
    return order ? order : UT_COMPARE(a, b);
}

/* Whether it only repeats a function that it calls. */
static bool is_mere_caller(const struct ut_check *check, const struct ut_check *next)
{
    return check->part->is_frame && check->view == next->view && check->outcome == next->outcome &&
           ut_part_is_within(next->part, check->part) &&
           next->means[UT_AFTER] > NEARLY_ALL * check->means[UT_AFTER];
}

static bool is_worth_showing(const struct ut_gate *gate, const struct ut_check *check)
{
    const struct ut_check *next = check + 1, *end = gate->checks.items + gate->checks.count;

    if (check == gate->decisive)
        return true;
    if (check->is_open && (check->outcome == UT_PASSED || gate->outcome == UT_REGRESSED))
        return false;
    if (check > gate->checks.items && check[-1].part == check->part)
        return check->outcome > check[-1].outcome;
    while (next < end && next->part == check->part)
        next++;
    return next == end || !is_mere_caller(check, next);
}

struct ut_check_list ut_checks_list(const struct ut_gate *gate, bool shows_all)
{
    struct ut_check_list list = { 0 };

    UT_FOR_EACH(check, gate->checks) {
        if (shows_all || is_worth_showing(gate, check))
            *UT_APPEND(&list) = check;
    }
    UT_VECTOR_SORT(&list, worst_first);
    return list;
}

static void put_part(struct ut_bytes *text, const struct ut_part *part)
{
    if (ut_part_is_whole_run(part))
        ut_bytes_printf(text, "%s", part->profile->program);
    else if (part->is_function)
        ut_put_name(text, ut_region_on(part->profile, part->path)->name);
    else
        ut_put_path(text, part->profile, part->path);
}

/* The thread that is the busiest in every later run; or NULL. */
static const struct ut_location *busiest_of(const struct ut_compared_runs *runs,
                                            const struct ut_part *part)
{
    const struct ut_location *found = NULL;

    for (size_t i = runs->on_side[UT_BEFORE]; i < runs->count; i++) {
        const struct ut_location *location =
            &runs->items[i].profile->locations.items[part->readings[i].busiest];

        if (found && UT_COMPARE_LOCATIONS(found, location) != 0)
            return NULL;
        found = location;
    }
    return found;
}

/* How the check's values differ from those of the headline. */
static void put_view_of_run(struct ut_bytes *text, const struct ut_parts *parts,
                            const struct ut_check *check, const char *noun)
{
    bool is_shared = check->view == UT_VIEW_BUSIEST && check->part->profile->selected_threads > 1;
    bool omits_waiting = false, omits_unwatched = false;

    for (enum ut_side side = UT_BEFORE; side < UT_SIDES; side++) {
        omits_waiting |=
            check->view == UT_VIEW_BUSIEST &&
            UT_MEAN_READING(parts, check->part, waiting, side) > VISIBLE * check->means[side];
        omits_unwatched |=
            UT_MEAN_READING(parts, check->part, unwatched, side) >
            (parts->measure->kind == UT_MEASURE_CPU ? VISIBLE : UT_SHARE_THAT_MATTERS) *
                check->means[side];
    }
    if (is_shared)
        ut_bytes_printf(text, " on its busiest %s", noun);
    if (omits_waiting)
        ut_bytes_printf(text, "%s without MPI and waiting", is_shared ? "," : "");
    if (omits_unwatched)
        ut_bytes_printf(text, ", less the time that no region or sample accounts for");
}

static void put_view(struct ut_bytes *text, const struct ut_gate *gate,
                     const struct ut_check *check)
{
    const struct ut_parts *parts = &gate->parts;
    const char *noun = parts->threads_per_rank[UT_AFTER] > 1 ? "thread" : "rank";

    if (check->view == UT_VIEW_TOTAL && parts->measure->kind == UT_MEASURE_TIME)
        ut_bytes_printf(text, " with MPI and waiting");
    if (ut_part_is_whole_run(check->part))
        put_view_of_run(text, parts, check, noun);
    if (check->view != UT_VIEW_BUSIEST || ut_part_is_whole_run(check->part) ||
        check->part->profile->selected_threads == 1)
        return;

    const struct ut_location *busiest = busiest_of(parts->runs, check->part);

    ut_bytes_printf(text, " on its busiest %s", noun);
    if (busiest && busiest->thread > 0)
        ut_bytes_printf(text, " (thread %" PRIu32 " of rank %" PRIu32 ")", busiest->thread,
                        busiest->rank);
    else if (busiest)
        ut_bytes_printf(text, " (rank %" PRIu32 ")", busiest->rank);
}

void ut_put_check(struct ut_bytes *text, const struct ut_gate *gate, const struct ut_check *check)
{
    put_part(text, check->part);
    if (check->part->is_frame)
        ut_bytes_printf(text, check->part->changes_kind ? " (sampled on one side)" : " (sampled)");
    else if (check->part->is_function)
        ut_bytes_printf(text, " (all calls)");
    put_view(text, gate, check);
    if (check->runs_left_out > 0)
        ut_bytes_printf(text, ", leaving out %zu disturbed run%s", check->runs_left_out,
                        check->runs_left_out > 1 ? "s" : "");
}

void ut_put_noise(struct ut_bytes *text, const struct ut_gate *gate, const struct ut_check *check)
{
    double percent = 100 * check->margin / fabs(check->means[UT_BEFORE]);

    if (isfinite(percent))
        ut_bytes_printf(text, percent < 10 ? "%.1f%%" : "%.0f%%", percent);
    else
        ut_put_value(text, gate->parts.measure, check->margin);
}

#define GROWTH_OF(member)                                                                          \
    (UT_MEAN_READING(parts, part, member, UT_AFTER) -                                              \
     UT_MEAN_READING(parts, part, member, UT_BEFORE))

/* What kind of time has grown, and whether there are more calls. */
static void put_reason(struct ut_bytes *text, const struct ut_gate *gate,
                       const struct ut_check *check)
{
    const struct ut_parts *parts = &gate->parts;
    const struct ut_part *part = check->part;
    double work = GROWTH_OF(views[UT_VIEW_WORK]);
    double calls = UT_MEAN_READING(parts, part, visits, UT_BEFORE);
    double expected_calls = calls * ut_check_growth(check) / fabs(check->means[UT_BEFORE]);

    if (!part->is_frame && calls > 0 && GROWTH_OF(visits) > expected_calls / 2)
        ut_bytes_printf(text, "; it is called %.6g times per rank instead of %.6g",
                        calls + GROWTH_OF(visits), calls);
    if (parts->measure->kind != UT_MEASURE_TIME || check->view == UT_VIEW_TOTAL)
        return;
    if (check->view == UT_VIEW_BUSIEST && ut_parts_have_equal_threads(parts) &&
        work / parts->threads_per_rank[UT_AFTER] < ut_check_growth(check) / 2)
        ut_bytes_printf(text, "; the work is spread less evenly");
    else if (work > 0 && GROWTH_OF(in_files) > work / 2)
        ut_bytes_printf(text, "; it spends longer in file I/O");
    else if (work > 0 && parts->measure->knows_states)
        ut_bytes_printf(text, GROWTH_OF(asleep) > work / 2 ? "; it sleeps or is blocked for longer"
                                                           : "; it computes for longer");
}

void ut_put_check_growth(struct ut_bytes *text, const struct ut_gate *gate,
                         const struct ut_check *check)
{
    if (check->part->is_on_side[UT_BEFORE]) {
        ut_put_growth(text, gate->parts.measure, check->means[UT_BEFORE], check->means[UT_AFTER]);
    } else {
        ut_bytes_printf(text, "new, ");
        ut_put_value(text, gate->parts.measure, check->means[UT_AFTER]);
    }
}

/* Goes on after the name of the decisive check. */
static void put_predicate(struct ut_bytes *text, const struct ut_gate *gate)
{
    ut_bytes_printf(text, gate->decisive->part->is_on_side[UT_BEFORE] ? " has " : " is ");
    ut_put_check_growth(text, gate, gate->decisive);
}

/* What the later ranks wait for, if the traces were needed and show it. */
static bool put_cause_of_waiting(struct ut_bytes *text, const struct ut_gate *gate)
{
    const struct ut_compared_runs *runs = gate->parts.runs;
    const struct ut_load *load = &gate->parts.loads[runs->on_side[UT_BEFORE]];

    if (gate->decisive->view != UT_VIEW_TOTAL ||
        load->cause_ns <=
            UT_MEAN_READING(&gate->parts, gate->parts.list.items, waiting, UT_AFTER) / 2)
        return false;
    ut_bytes_printf(text, "; most of the waiting is caused by ");
    ut_put_cause(text, ut_first_run(runs, UT_AFTER)->profile, load->cause, UT_NONE);
    return true;
}

static void put_addition(struct ut_bytes *text, const struct ut_gate *gate)
{
    const struct ut_measure *measure = gate->parts.measure;

    ut_bytes_printf(text, " is new, and adds ");
    ut_put_value(text, measure, gate->decisive->means[UT_AFTER]);
    if (measure->kind > UT_MEASURE_ELAPSED) {
        ut_bytes_printf(text, " in ");
        ut_put_checked_measure(text, measure);
    }
    put_view(text, gate, gate->decisive);
}

static void put_slowdown(struct ut_bytes *text, const struct ut_gate *gate)
{
    const struct ut_measure *measure = gate->parts.measure;

    if (measure->kind <= UT_MEASURE_ELAPSED)
        ut_bytes_printf(text, " is more than %g%% slower", gate->percent);
    else
        ut_bytes_printf(text, " has grown by more than %g%% in %s", gate->percent,
                        measure->kind == UT_MEASURE_CPU ? "processor time" : measure->name);
    put_view(text, gate, gate->decisive);
    ut_bytes_printf(text, ": ");
    ut_put_check_growth(text, gate, gate->decisive);
    put_reason(text, gate, gate->decisive);
}

static void put_regression(struct ut_bytes *text, const struct ut_gate *gate)
{
    put_part(text, gate->decisive->part);
    if (gate->decisive->part->is_on_side[UT_BEFORE])
        put_slowdown(text, gate);
    else
        put_addition(text, gate);
    if (!put_cause_of_waiting(text, gate) && gate->within) {
        ut_bytes_printf(text, "; most of the growth is in ");
        put_part(text, gate->within->part);
        ut_bytes_printf(text, " (");
        ut_put_check_growth(text, gate, gate->within);
        ut_bytes_printf(text, ")");
    }
}

static void put_open_waiting(struct ut_bytes *text, const struct ut_gate *gate)
{
    bool are_traced = true;

    for (size_t i = 0; i < gate->parts.runs->count; i++)
        are_traced &= gate->parts.loads[i].is_traced;
    ut_bytes_printf(text, "the machine was too busy to decide on a limit of %g%%: ", gate->percent);
    ut_put_check(text, gate, gate->decisive);
    put_predicate(text, gate);
    ut_bytes_printf(text, ", but the waiting may be due to the program or to a lack of cores; %s",
                    are_traced ? "make the runs on a quieter machine"
                               : "record whole traces, which tell the two apart");
}

static void put_doubt(struct ut_bytes *text, const struct ut_gate *gate)
{
    const size_t *counts = gate->parts.runs->on_side;
    bool are_few = UT_MIN(counts[UT_BEFORE], counts[UT_AFTER]) < ADVISED_RUNS;

    ut_bytes_printf(text,
                    "the runs are too %s to decide on a limit of %g%%: ", are_few ? "few" : "noisy",
                    gate->percent);
    ut_put_check(text, gate, gate->decisive);
    put_predicate(text, gate);
    ut_bytes_printf(text, ", but the noise is ");
    ut_put_noise(text, gate, gate->decisive);
    if (are_few)
        ut_bytes_printf(text, "; give %d runs on each side of --vs", ADVISED_RUNS);
    else
        ut_bytes_printf(text, "; make more or longer runs, of the two versions in turns");
}

static void put_pass(struct ut_bytes *text, const struct ut_gate *gate)
{
    const struct ut_check *whole = gate->checks.items;

    ut_bytes_printf(text, "nothing has grown by more than both %g%% and its noise", gate->percent);
    if (100 * whole->margin > gate->percent * fabs(whole->means[UT_BEFORE])) {
        ut_bytes_printf(text, ", which is ");
        ut_put_noise(text, gate, whole);
        ut_bytes_printf(text, " for the whole run; more runs would lower that");
    }
}

void ut_put_gate_verdict(struct ut_bytes *text, const struct ut_gate *gate)
{
    if (gate->outcome == UT_INCOMPARABLE) {
        ut_bytes_printf(text, "the runs cannot be compared, since %s",
                        ut_bytes_text(&gate->why_incomparable));
    } else if (gate->outcome == UT_REGRESSED) {
        put_regression(text, gate);
    } else if (gate->outcome == UT_UNDECIDED && gate->decisive->is_open) {
        put_open_waiting(text, gate);
    } else if (gate->outcome == UT_UNDECIDED) {
        put_doubt(text, gate);
    } else {
        put_pass(text, gate);
    }
}
