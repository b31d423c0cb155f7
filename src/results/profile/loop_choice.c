#include "results/profile/loop_choice.h"

#include "base/amounts.h"
#include "profile/timeseries.h"

enum { MOST_CALLS_IN_ITERATION = 8, QUARTERS = 4 };

static uint64_t square_root(uint64_t value)
{
    uint64_t root = value;

    for (uint64_t next = value / 2 + 1; next < root; next = (root + value / root) / 2)
        root = next;
    return root;
}

/* A time step comes more often than what is done only now and then. The program's own regions and
 * its communication say more than its output does. */
static uint64_t weight_of(const struct ut_loop_candidate *candidate)
{
    enum { FINER = 100 };

    return square_root(UT_MIN(candidate->iterations, UINT32_MAX) * FINER) *
           (candidate->paradigm == UT_PARADIGM_IO     ? 1
            : candidate->paradigm == UT_PARADIGM_USER ? 64
                                                      : 32);
}

/* An iteration makes most of its calls once, and some a few times. So the count with the most
 * votes is that of which the most others are a small multiple. */
static uint64_t votes_for(const struct ut_loop_candidates *all,
                          const struct ut_loop_candidate *candidate)
{
    static const uint8_t by_multiple[MOST_CALLS_IN_ITERATION + 1] = { 0, 10, 8, 7, 6, 4, 4, 4, 4 };
    uint64_t visits = candidate->iterations, votes = 0;

    UT_FOR_EACH(other, *all) {
        uint64_t count = other->iterations, multiple = (count + visits / 2) / visits;
        uint64_t off = UT_MAX(count, multiple * visits) - UT_MIN(count, multiple * visits);

        if (multiple <= MOST_CALLS_IN_ITERATION && off <= multiple + count / 100)
            votes += by_multiple[multiple] * weight_of(other);
    }
    return votes;
}

/* The outermost region that holds the loop's time is best, and the user's own before a function,
 * unless it has too few visits for any finding. Of calls with the same count, the last in the
 * iteration is. */
static bool is_better(const struct ut_loop_candidates *all, const struct ut_loop_candidate *one,
                      const struct ut_loop_candidate *other)
{
    uint32_t node = one->visits.loop.node, other_node = other->visits.loop.node;
    int order = UT_COMPARE(one->is_region, other->is_region);

    if (order == 0 && one->is_region) {
        order = UT_COMPARE(one->paradigm == UT_PARADIGM_USER, other->paradigm == UT_PARADIGM_USER);
        order = order ? order
                      : UT_COMPARE(one->iterations >= UT_FEWEST_JUDGED_ITERATIONS,
                                   other->iterations >= UT_FEWEST_JUDGED_ITERATIONS);
        order = order ? order : UT_COMPARE(other->iterations, one->iterations);
        return (order ? order : UT_COMPARE(other_node, node)) > 0;
    }
    order = order ? order : UT_COMPARE(votes_for(all, one), votes_for(all, other));
    order = order ? order : UT_COMPARE(other->burst, one->burst);
    order = order ? order : UT_COMPARE(weight_of(one), weight_of(other));
    return (order ? order : UT_COMPARE(node, other_node)) > 0;
}

/* Of those that are not minor; or NULL. */
static const struct ut_loop_candidate *best_of(const struct ut_loop_candidates *all)
{
    const struct ut_loop_candidate *best = NULL;

    UT_FOR_EACH(candidate, *all) {
        if (!candidate->is_minor && (!best || is_better(all, candidate, best)))
            best = candidate;
    }
    return best;
}

static void drop_minor(struct ut_loop_candidates *all)
{
    size_t kept = 0;

    UT_FOR_EACH(candidate, *all) {
        if (!candidate->is_minor)
            all->items[kept++] = *candidate;
    }
    all->count = kept;
}

/* What one iteration has in a quarter of the loop's points: its ticks, or an inner path's visits.
 */
static double mean_in(const struct ut_loop_candidate *candidate, size_t quarter,
                      const struct ut_path_visits *inner)
{
    const struct ut_spool_loop *loop = &candidate->visits.loop;
    size_t last = loop->point_count - 1U;
    struct ut_loop_point from = loop->points[last * quarter / QUARTERS],
                         to = loop->points[last * (quarter + 1) / QUARTERS];
    uint64_t amount = inner ? ut_visits_by(inner, to.ticks) - ut_visits_by(inner, from.ticks)
                            : to.ticks - from.ticks;

    return (double)amount / (double)UT_MAX(to.visit - from.visit, 1);
}

static bool grows(const struct ut_loop_candidate *candidate, const struct ut_path_visits *inner)
{
    return candidate->iterations >= UT_FEWEST_JUDGED_ITERATIONS &&
           candidate->visits.loop.point_count > QUARTERS &&
           mean_in(candidate, QUARTERS - 1, inner) > 1.5 * mean_in(candidate, 0, inner);
}

/* Of two loops that follow each other, the longer counts. The later counts double if it slows down,
 * since a program's set-up may well take longer than a short trial of its steps. */
static bool outlasts(const struct ut_loop_candidate *one, const struct ut_loop_candidate *other)
{
    bool is_later = ut_first_visit(&one->visits).ticks > ut_first_visit(&other->visits).ticks;
    const struct ut_loop_candidate *earlier = is_later ? other : one,
                                   *later = is_later ? one : other;
    uint64_t shorter = UT_MIN(ut_visits_span(&one->visits), ut_visits_span(&other->visits));

    return ut_visits_overlap(&one->visits, &other->visits) < shorter / 10 &&
           is_later == (later->span > earlier->span / (grows(later, NULL) ? 2 : 1));
}

/* A loop must last for a third of the work, and nearly as long as any other. */
static void keep_longest(struct ut_loop_candidates *all, uint64_t working)
{
    uint64_t longest = 0;

    UT_FOR_EACH(candidate, *all)
        candidate->is_minor = candidate->span < working / 3;
    drop_minor(all);
    UT_FOR_EACH(candidate, *all) {
        UT_FOR_EACH(other, *all)
            candidate->is_minor |= outlasts(other, candidate);
        longest = candidate->is_minor ? longest : UT_MAX(longest, candidate->span);
    }
    UT_FOR_EACH(candidate, *all)
        candidate->is_minor |=
            candidate->span < (candidate->is_region ? longest / 2 : longest - longest / 4);
    drop_minor(all);
}

/* Output whose interval is changed once grows too, but not from each quarter to the next. */
static bool needs_ever_more(const struct ut_loop_candidate *step,
                            const struct ut_path_visits *inner)
{
    for (size_t i = 1; i < QUARTERS; i++) {
        if (mean_in(step, i, inner) < 1.08 * mean_in(step, i - 1, inner))
            return false;
    }
    return grows(step, inner);
}

/* Only the inner visits count that have surely begun in the long step. */
static bool needs_far_more_once(const struct ut_loop_candidate *step,
                                const struct ut_path_visits *inner)
{
    enum { FACTOR = 3 };
    const struct ut_loop_stall *stalls = step->visits.loop.stalls;

    for (const struct ut_loop_stall *stall = stalls; stall < stalls + UT_LOOP_STALLS; stall++) {
        uint64_t first = 0, last = 0;

        for (size_t i = 0; stall->start.visit > 0 && i < inner->loop.point_count; i++) {
            struct ut_loop_point point = inner->loop.points[i];

            if (point.ticks >= stall->start.ticks &&
                point.ticks - stall->start.ticks <= stall->ticks) {
                first = first ? first : point.visit;
                last = point.visit;
            }
        }
        if (last - first > FACTOR * ut_minus(inner->count, last - first) / (step->iterations - 1))
            return true;
    }
    return false;
}

static bool have_same_count(const struct ut_loop_candidate *one,
                            const struct ut_loop_candidate *other)
{
    return UT_MAX(one->iterations, other->iterations) -
               UT_MIN(one->iterations, other->iterations) <=
           1 + one->iterations / 100;
}

static bool is_collective(const struct ut_loop_candidate *candidate)
{
    return candidate->paradigm == UT_PARADIGM_MPI &&
           (candidate->role == UT_ROLE_BARRIER || candidate->role == UT_ROLE_COLL_ONE2ALL ||
            candidate->role == UT_ROLE_COLL_ALL2ONE || candidate->role == UT_ROLE_COLL_ALL2ALL);
}

/* A solver tests its convergence with a reduction. Its own iterations stay alike when a time step
 * needs more of them. A call that comes with file I/O is taken for output, and ends no step. */
static bool is_step_around(const struct ut_loop_candidates *all,
                           const struct ut_loop_candidate *step,
                           const struct ut_loop_candidate *solver)
{
    bool has_reduction = false;

    if (!is_collective(step) || step->iterations < UT_FEWEST_JUDGED_ITERATIONS ||
        step->iterations > solver->iterations / 2)
        return false;
    UT_FOR_EACH(other, *all) {
        if (other->paradigm == UT_PARADIGM_IO && have_same_count(step, other))
            return false;
        has_reduction |= other->role == UT_ROLE_COLL_ALL2ALL &&
                         other->iterations >= solver->iterations - solver->iterations / 4;
    }
    return has_reduction &&
           (needs_ever_more(step, &solver->visits) || needs_far_more_once(step, &solver->visits));
}

/* A loop around the best one or inside it takes its place if it shows what that one hides. */
static bool shows_more(const struct ut_loop_candidates *all, const struct ut_loop_candidate *other,
                       const struct ut_loop_candidate *best)
{
    if (best->iterations < UT_FEWEST_JUDGED_ITERATIONS)
        return other->paradigm != UT_PARADIGM_IO && grows(other, NULL);
    return !best->is_region && is_step_around(all, other, best);
}

const struct ut_loop_candidate *ut_loop_choose(struct ut_loop_candidates *all, uint64_t working)
{
    keep_longest(all, working);

    const struct ut_loop_candidate *best = best_of(all);

    if (!best)
        return NULL;
    UT_FOR_EACH(other, *all)
        other->is_minor = !shows_more(all, other, best);

    const struct ut_loop_candidate *better = best_of(all);

    return better ? better : best;
}
