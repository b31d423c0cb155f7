/* One imbalance shows on all the paths that the same ranks take longer in. Those paths are one
 * loss. What no imbalance explains, and waiting among threads, is grouped by the call that waits.
 */
#include "tool/analysis/losses.h"

#include "tool/analysis/owners.h"

#include <math.h>

enum { MOST_IMBALANCES = 4, MOST_PLAIN_WAITS = 5 };
enum { LONGEST_CYCLE = 3 }; /* of functions that call each other */
enum { LITTLE_PART = 4 };

/* Two paths have the same culprits if their costs by rank have this cosine. */
#define ALIKE 0.8

/* Of a loss's first path: a path with less is noise, whoever takes it. */
#define SMALL 0.1

/* Ranks share a path if each has this part of the longest time in it. */
#define SHARED 0.05

/* A part of the program's code that has cost other ranks. */
struct entry {
    uint32_t path, rank; /* the path is an owner */
    uint32_t part;
    double ns;
};

struct work {
    const struct ut_costs *costs;
    const struct ut_profile *profile;
    struct ut_analysis *analysis;
    struct ut_loss_drafts *drafts;
    struct ut_tally tally;
    bool *is_claimed;                       /* by part */
    struct UT_VECTOR(struct entry) entries; /* by path and rank */
    uint64_t at_end_ns;
    bool ends_in_finalize;
};

static double weight_of(const struct work *work, double ns, bool of_threads)
{
    uint64_t whole = work->analysis->capacity_ns + work->at_end_ns +
                     (of_threads ? work->analysis->workers_ns : 0);

    return ns / fmax((double)whole, fmax(ns, 1));
}

static const struct ut_wait *direct_wait_of(const struct work *work, uint32_t delay)
{
    uint32_t wait = work->costs->delays->all.items[delay].wait;

    return wait < UT_WAIT_AT_END ? &work->analysis->waits.items[wait] : NULL;
}

/* A thread that is joined works for its rank. */
static bool is_among_ranks(const struct work *work, uint32_t delay)
{
    const struct ut_wait *wait = direct_wait_of(work, delay);

    return work->analysis->ranks.count > 1 && (!wait || wait->kind == UT_AT_JOIN ||
                                               (!wait->is_of_threads && wait->kind != UT_AT_LOCK));
}

static int by_path_and_rank(const void *one, const void *other)
{
    const struct entry *a = one, *b = other;
    int order = UT_COMPARE(UT_PAIR(a->path, a->rank), UT_PAIR(b->path, b->rank));

    return order ? order : UT_COMPARE(a->part, b->part);
}

static void list_entries(struct work *work)
{
    const struct ut_costs *costs = work->costs;

    for (uint32_t i = 0; i < costs->parts.count; i++) {
        const struct ut_cost *part = &costs->parts.items[i];
        uint32_t location = costs->delays->all.items[part->delay].location;

        if (part->kind == UT_CAUSED_BY_CODE && location != UT_NONE && ut_loss_in(costs, part) > 0 &&
            is_among_ranks(work, part->delay))
            *UT_APPEND(&work->entries) =
                (struct entry){ costs->owners[part->path],
                                ut_thread_id_of(costs->pass, location).rank, i,
                                ut_loss_in(costs, part) };
    }
    UT_VECTOR_SORT(&work->entries, by_path_and_rank);
}

/* The entries of one path. */
struct run {
    size_t first, end;
    double ns, squares, product; /* over the ranks' sums; the last with the given costs by rank */
};

static struct run run_at(const struct work *work, size_t first, const double *by_rank)
{
    const struct entry *entries = work->entries.items;
    struct run run = { first, .end = first };
    double of_rank = 0;

    for (; run.end < work->entries.count && entries[run.end].path == entries[first].path;
         run.end++) {
        const struct entry *entry = &entries[run.end];
        double ns = work->is_claimed[entry->part] ? 0 : entry->ns;

        of_rank = run.end > first && entry[-1].rank == entry->rank ? of_rank : 0;
        run.ns += ns;
        run.squares += ns * (2 * of_rank + ns);
        run.product += ns * by_rank[entry->rank];
        of_rank += ns;
    }
    return run;
}

/* The outermost call of a recursion that the path's own function makes, or else the path. */
static uint32_t start_of_recursion(const struct ut_profile *profile, uint32_t path)
{
    const struct ut_path *paths = profile->paths.items;

    for (uint32_t at = paths[path].parent;
         at != UT_NO_PARENT && paths[path].depth - paths[at].depth <= LONGEST_CYCLE;
         at = paths[at].parent)
        path = paths[at].region == paths[path].region ? at : path;
    return path;
}

/* The outermost path around it that only some ranks take, or UT_NONE if all take it. Ranks that go
 * to different depths of a recursion run the same code. */
static uint32_t unshared_top_of(const struct ut_profile *profile, uint32_t path)
{
    uint32_t top = UT_NONE;

    for (; profile->paths.items[path].parent != UT_NO_PARENT;
         path = profile->paths.items[path].parent) {
        const struct ut_spread *spread = &profile->paths.items[path].sums.spread;

        if ((double)spread->min_ns >= SHARED * (double)spread->max_ns)
            break;
        top = path;
    }
    return top == UT_NONE || start_of_recursion(profile, top) != top ||
                   start_of_recursion(profile, path) != path
               ? UT_NONE
               : top;
}

/* Beside a path of which some rank has very little, one of which it has no sample is no other loss.
 */
static bool is_as_uneven(const struct ut_profile *profile, uint32_t path, uint32_t first)
{
    const struct ut_spread *own = &profile->paths.items[path].sums.spread,
                           *other = &profile->paths.items[first].sums.spread;

    return ut_region_is_frame(&profile->regions.items[profile->paths.items[path].region]) &&
           other->min_ns > 0 && other->min_ns < other->max_ns / LITTLE_PART &&
           ((double)own->min_ns + 2 * UT_USUAL_SAMPLE_NS) * (double)other->max_ns >
               (double)other->min_ns * (double)own->max_ns / 2;
}

static void claim(struct work *work, struct ut_loss_draft *draft, uint32_t number, uint32_t path)
{
    const struct ut_cost *part = &work->costs->parts.items[number];

    work->is_claimed[number] = true;
    *UT_APPEND(&draft->parts) = number;
    ut_tally_add_cost(&work->tally, part, path, ut_loss_in(work->costs, part));
}

static void claim_run(struct work *work, struct ut_loss_draft *draft, struct run run)
{
    for (size_t i = run.first; i < run.end; i++) {
        if (!work->is_claimed[work->entries.items[i].part])
            claim(work, draft, work->entries.items[i].part, work->entries.items[i].path);
    }
}

static bool is_same_call(const struct work *work, const struct ut_wait *one,
                         const struct ut_wait *other)
{
    return one->kind == other->kind &&
           work->costs->calls[one->path] == work->costs->calls[other->path];
}

/* The wait in which the loss has cost the most. */
static void find_wait(const struct work *work, struct ut_loss_draft *draft, bool is_of_threads)
{
    const struct ut_costs *costs = work->costs;
    const struct ut_wait *waits = work->analysis->waits.items;
    float *shares = UT_NEW(float, costs->delays->all.count);
    double *ns = UT_NEW(double, work->analysis->waits.count), in_call_ns = 0;
    uint32_t longest = UT_NONE;

    UT_FOR_EACH(part, draft->parts)
        shares[costs->parts.items[*part].delay] += costs->parts.items[*part].share;
    UT_FOR_EACH(charge, costs->charges)
        ns[charge->wait] += (double)charge->ns * shares[charge->delay];
    for (uint32_t i = 0; i < work->analysis->waits.count; i++) {
        if (waits[i].is_of_threads == is_of_threads &&
            ns[i] > (longest == UT_NONE ? 0 : ns[longest]))
            longest = i;
    }
    longest = draft->loss.wait == UT_NONE ? longest : draft->loss.wait;
    for (uint32_t i = 0; longest != UT_NONE && i < work->analysis->waits.count; i++)
        in_call_ns += is_same_call(work, &waits[i], &waits[longest]) ? ns[i] : 0;
    draft->loss.wait = longest;
    draft->loss.wait_ns = (uint64_t)llround(in_call_ns);
    free(shares);
    free(ns);
}

/* Takes the rest from the tally. */
static void add_draft(struct work *work, struct ut_loss_draft *draft, bool is_of_threads)
{
    struct ut_tally *tally = &work->tally;
    struct ut_loss *loss = &draft->loss;
    double unused_ns = 0;

    UT_FOR_EACH(number, draft->parts) {
        const struct ut_cost *part = &work->costs->parts.items[*number];
        const struct ut_delay_costs *of = &work->costs->of[part->delay];

        unused_ns +=
            part->share * (double)(of->after_end_ns + (work->ends_in_finalize ? 0 : of->at_end_ns));
    }
    loss->ns = (uint64_t)llround(fmax(tally->all - unused_ns, 0));
    loss->unused_ns = (uint64_t)llround(unused_ns);
    loss->weight = weight_of(work, tally->all, is_of_threads);
    loss->no_core_ns = (uint64_t)tally->by_kind[UT_CAUSED_BY_NO_CORE];
    loss->stalled_ns = (uint64_t)tally->by_kind[UT_CAUSED_BY_STALL];
    loss->in_calls_ns = (uint64_t)tally->by_kind[UT_CAUSED_BY_CALL];
    loss->cause_before = ut_tally_call_after(tally, loss->cause);
    loss->line = UT_NO_SITE;
    loss->culprit = ut_tally_culprit(tally);
    ut_tally_culprits(tally, &loss->culprits);
    draft->alone = tally->alone / fmax(tally->all, 1);
    if (loss->culprit.rank != UT_NONE)
        draft->top_share = tally->ranks.of[loss->culprit.rank] / tally->all;
    draft->from_ns = tally->largest ? tally->largest->from : 0;
    draft->to_ns = tally->largest ? tally->largest->to : 0;
    find_wait(work, draft, is_of_threads);
    *UT_APPEND(work->drafts) = *draft;
    ut_tally_clear(tally);
}

/* Code that only the culprits run is named as a whole. Of shared code, the main part is named. */
static uint32_t name_cause(struct work *work, uint32_t top)
{
    struct ut_tally *tally = &work->tally;
    uint32_t heaviest = ut_largest_of(&tally->paths);
    uint32_t path = ut_tally_deepest(tally, top == UT_NONE ? 2.0 / 3 : 1 - SMALL);

    if (top != UT_NONE && (path == UT_NONE || !ut_path_is_within(work->profile, path, top)))
        path = ut_tally_deepest(tally, 2.0 / 3);
    if (path == UT_NONE ||
        (work->profile->paths.items[path].depth <= 1 &&
         3 * tally->paths.of[heaviest] > tally->all &&
         ut_region_is_frame(
             &work->profile->regions.items[work->profile->paths.items[path].region]) &&
         top == UT_NONE))
        path = heaviest;
    return ut_cause_on(work->profile, work->costs->owners, start_of_recursion(work->profile, path));
}

/* Ranks may call one function from different places, as the first in a chain does. */
static bool is_twin(const struct work *work, struct run run, struct run first)
{
    const struct ut_path *paths = work->profile->paths.items;
    uint32_t one = work->entries.items[run.first].path,
             other = work->entries.items[first.first].path;

    return one != other && paths[one].parent == paths[other].parent &&
           paths[one].region == paths[other].region && run.ns >= SMALL * first.ns &&
           unshared_top_of(work->profile, one) == one &&
           unshared_top_of(work->profile, other) == other;
}

/* False if no cost is left. */
static bool draft_imbalance(struct work *work)
{
    struct ut_loss_draft draft = { .loss.wait = UT_NONE };
    double *by_rank = UT_NEW(double, work->costs->pass->location_count);
    struct run first = { 0 }, run = { 0 };

    while (run.end < work->entries.count) {
        run = run_at(work, run.end, by_rank);
        first = run.ns > first.ns ? run : first;
    }
    for (size_t i = first.first; i < first.end; i++)
        by_rank[work->entries.items[i].rank] += work->entries.items[i].ns;

    uint32_t top = first.ns > 0
                       ? unshared_top_of(work->profile, work->entries.items[first.first].path)
                       : UT_NONE;

    for (run.end = 0; first.ns > 0 && run.end < work->entries.count;) {
        run = run_at(work, run.end, by_rank);

        uint32_t path = work->entries.items[run.first].path;

        if (run.ns > 0 && run.product >= ALIKE * sqrt(run.squares * first.squares) &&
            (run.ns < SMALL * first.ns || unshared_top_of(work->profile, path) == top ||
             is_as_uneven(work->profile, path, work->entries.items[first.first].path))) {
            claim_run(work, &draft, run);
        } else if (is_twin(work, run, first)) {
            claim_run(work, &draft, run);
            draft.twin = work->entries.items[first.first].path;
        }
    }
    free(by_rank);
    if (first.ns == 0)
        return false;
    draft.loss.cause =
        draft.twin ? work->profile->paths.items[draft.twin].parent : name_cause(work, top);
    add_draft(work, &draft, false);
    return true;
}

static void drop_draft(struct ut_loss_draft *draft)
{
    UT_VECTOR_FREE(&draft->parts);
    UT_VECTOR_FREE(&draft->loss.culprits);
}

static bool is_notable(const struct ut_loss *loss)
{
    return loss->ns + loss->unused_ns >= UT_LEAST_LOSS_NS && loss->weight >= UT_WORTH_NAMING;
}

/* An imbalance that is too small for a finding stays a part of the plain waiting. */
static void draft_imbalances(struct work *work)
{
    list_entries(work);
    while (work->drafts->count < MOST_IMBALANCES && draft_imbalance(work)) {
        struct ut_loss_draft *last = &UT_LAST(*work->drafts);

        if (is_notable(&last->loss))
            continue;
        UT_FOR_EACH(part, last->parts)
            work->is_claimed[*part] = false;
        drop_draft(last);
        work->drafts->count--;
        break;
    }
    UT_VECTOR_FREE(&work->entries);
}

static void draft_plain_wait(struct work *work, uint32_t number)
{
    const struct ut_costs *costs = work->costs;
    const struct ut_wait *wait = &work->analysis->waits.items[number];
    struct ut_loss_draft draft = { .loss = { UT_PLAIN_WAITING, .wait = number } };

    for (uint32_t i = 0; i < costs->parts.count; i++) {
        const struct ut_wait *direct = direct_wait_of(work, costs->parts.items[i].delay);

        if (!work->is_claimed[i] && direct && is_same_call(work, direct, wait))
            claim(work, &draft, i, costs->parts.items[i].path);
    }
    draft.loss.cause = ut_tally_cause(&work->tally);
    add_draft(work, &draft, wait->is_of_threads);
}

/* By wait: the weight of the costs that are left in its call, if it has the most of those. */
static double *weigh_calls(const struct work *work)
{
    const struct ut_costs *costs = work->costs;
    const struct ut_wait *waits = work->analysis->waits.items;
    size_t count = work->analysis->waits.count;
    double *ns = UT_NEW(double, count), *weights = UT_NEW(double, count);
    struct ut_map longest = { 0 }; /* kind + 1|call -> wait + 1 */

    for (uint32_t i = 0; i < costs->parts.count; i++) {
        const struct ut_wait *direct = direct_wait_of(work, costs->parts.items[i].delay);

        if (direct && !work->is_claimed[i] && direct->kind != UT_AT_JOIN)
            ns[direct - waits] += ut_loss_in(costs, &costs->parts.items[i]);
    }
    for (size_t i = 0; i < 2 * count; i++) {
        const struct ut_wait *wait = &waits[i % count];
        uint64_t *first =
            &ut_map_slot(&longest, UT_PAIR(wait->kind + 1, costs->calls[wait->path]))->number;

        if (i < count && (*first == 0 || wait->ns > waits[*first - 1].ns))
            *first = i + 1;
        if (i >= count && waits[*first - 1].ns > 0)
            weights[*first - 1] += weight_of(work, ns[i - count], wait->is_of_threads);
    }
    ut_map_free(&longest);
    free(ns);
    return weights;
}

/* What is left in a call beside a much larger imbalance is mostly noise. Without a cause in the
 * code, it says nothing new unless it is much larger itself. */
static bool stands_alone(const struct work *work, const struct ut_loss *loss)
{
    const struct ut_wait *waits = work->analysis->waits.items;

    UT_FOR_EACH(draft, *work->drafts) {
        const struct ut_loss *other = &draft->loss;
        uint64_t least_ns = loss->cause == UT_NONE ? loss->ns / 2 : 2 * loss->ns;

        if (other != loss && other->wait != UT_NONE && other->wait_ns > least_ns &&
            is_same_call(work, &waits[other->wait], &waits[loss->wait]))
            return false;
    }
    return is_notable(loss);
}

static void draft_plain_waits(struct work *work)
{
    double *weights = weigh_calls(work);

    for (int drafted = 0; drafted < MOST_PLAIN_WAITS; drafted++) {
        uint32_t heaviest = 0;

        for (uint32_t i = 0; i < work->analysis->waits.count; i++)
            heaviest = weights[i] > weights[heaviest] ? i : heaviest;
        if (weights[heaviest] == 0)
            break;
        weights[heaviest] = 0;
        draft_plain_wait(work, heaviest);
        if (work->drafts->count > 1 && !stands_alone(work, &UT_LAST(*work->drafts).loss))
            drop_draft(&work->drafts->items[--work->drafts->count]);
    }
    free(weights);
}

/* The loss is what the threads leave unused. The join shows where the last of them is meanwhile. */
static void draft_uneven_join(struct work *work, uint32_t number)
{
    const struct ut_costs *costs = work->costs;
    const struct ut_wait *join = &work->analysis->waits.items[number];
    struct ut_loss_draft draft = { .loss = { UT_UNEVEN_JOIN, .wait = number } };
    uint64_t unused_ns = 0, ns = 0, all_ns = 0;

    UT_FOR_EACH(wait, work->analysis->waits) {
        if (!is_same_call(work, wait, join))
            continue;
        if (wait->ns > join->ns || (wait->ns == join->ns && wait < join))
            return;
        unused_ns += wait->unused_ns;
        ns += wait->ns;
    }
    for (uint32_t i = 0; unused_ns >= UT_LEAST_LOSS_NS && i < costs->pass->location_count; i++) {
        const struct ut_pass_location *own = &costs->pass->locations[i];

        if (own->is_counted && UT_IS_THREAD(own->times.thread.kind))
            all_ns += ut_minus(own->times.ended_ns, own->times.began_ns);
    }

    double weight = (double)unused_ns / (double)(all_ns + unused_ns + 1);

    if (unused_ns < UT_LEAST_LOSS_NS || weight < UT_UNHEALTHY)
        return;
    for (uint32_t i = 0; i < costs->parts.count; i++) {
        const struct ut_cost *part = &costs->parts.items[i];
        const struct ut_wait *direct = direct_wait_of(work, part->delay);

        if (direct && is_same_call(work, direct, join)) {
            *UT_APPEND(&draft.parts) = i;
            ut_tally_add_cost(&work->tally, part, part->path,
                              part->share * (double)costs->of[part->delay].joining_ns);
        }
    }
    draft.loss.cause = ut_tally_cause(&work->tally);
    add_draft(work, &draft, true);
    UT_LAST(*work->drafts).loss.ns = UT_LAST(*work->drafts).loss.wait_ns = ns;
    UT_LAST(*work->drafts).loss.unused_ns = unused_ns;
    UT_LAST(*work->drafts).loss.weight = weight;
}

static bool waits_too_long(struct work *work)
{
    const struct ut_costs *costs = work->costs;
    uint64_t ns = 0;

    for (size_t i = 0; i < costs->delays->all.count; i++)
        work->at_end_ns += costs->of[i].at_end_ns + costs->of[i].after_end_ns;

    double weight = weight_of(work, (double)work->at_end_ns, false);

    UT_FOR_EACH(wait, work->analysis->waits) {
        ns += wait->kind == UT_AT_JOIN ? 0 : wait->ns;
        weight +=
            wait->kind == UT_AT_JOIN ? 0 : weight_of(work, (double)wait->ns, wait->is_of_threads);
    }
    return ns + work->at_end_ns >= UT_LEAST_LOSS_NS && weight >= UT_UNHEALTHY;
}

void ut_draft_losses(const struct ut_costs *costs, struct ut_loss_drafts *drafts)
{
    const struct ut_pass *pass = costs->pass;
    struct work work = { costs, pass->profile, pass->analysis, drafts,
                         .is_claimed = UT_NEW(bool, costs->parts.count) };

    for (uint32_t i = 0; i < pass->location_count; i++)
        work.ends_in_finalize |=
            pass->locations[i].is_main && pass->locations[i].times.has_finalized;
    ut_tally_start(&work.tally, costs);
    if (waits_too_long(&work)) {
        draft_imbalances(&work);
        draft_plain_waits(&work);
    }
    for (uint32_t i = 0; i < pass->analysis->waits.count; i++) {
        if (pass->analysis->waits.items[i].kind == UT_AT_JOIN &&
            pass->analysis->waits.items[i].ns > 0)
            draft_uneven_join(&work, i);
    }
    ut_tally_free(&work.tally);
    free(work.is_claimed);
}
