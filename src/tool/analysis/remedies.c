/* Decides what kind of loss each one is, and with which change to the run it would be gone. */
#include "tool/analysis/losses.h"

#include "tool/analysis/cause_times.h"
#include "tool/analysis/owners.h"

#include <math.h>

/* An imbalance is fixed if one rank has caused this share of it, whatever the ranks' sums say. */
#define MOSTLY_ONE 0.75

/* A part is serial if for this share of its cost, those who waited had no work meanwhile. */
#define MOSTLY_ALONE (2.0 / 3)

/* Likewise for a pipeline that fills. As much of its cost comes later, when it drains. */
#define OFTEN_ALONE (1.0 / 3)

/* A rank takes part in some work if it has this share of the longest time in it. */
#define TAKES_PART 0.05

/* A cause with this share of the excess on a traced path has all of it, and the rest is noise. */
#define NEARLY_ALL 0.9F

/* The ranks work in turn if evening them out gains less than this share of what overlapping does.
 */
#define LITTLE (1.0 / 3)

/* A limit that samples give counts only if it is below this share of a replayed gain. */
#define CLEARLY_LESS 0.9

/* Scaling by call keeps a number for each location and call, so there may be only so many. */
enum { MOST_SCALED_CALLS = 1 << 19 };

static float *new_weights(const struct ut_pass *pass)
{
    return UT_NEW(float, pass->key_count);
}

static void set_weight(float *weights, uint32_t path, float weight)
{
    weights[UT_PIECE_KEY(path, false)] = weights[UT_PIECE_KEY(path, true)] = weight;
}

/* What the remedies of one loss start from. */
struct plan {
    const struct ut_costs *costs;
    const struct ut_loss_drafts *drafts;
    const struct ut_loss_draft **claimers; /* by part of the costs, or NULL */
    struct ut_loss_draft *draft;
    struct ut_remedies *remedies;
};

/* Whether the part is an excess of the culprits over other ranks, or one that evening out would
 * remove although it is another loss's. */
static bool competes(const struct plan *plan, size_t part, const uint8_t *roles, bool evens_out)
{
    const struct ut_costs *costs = plan->costs;
    const struct ut_delay *delay = &costs->delays->all.items[costs->parts.items[part].delay];

    if (delay->wait < UT_WAIT_AT_END &&
        costs->pass->analysis->waits.items[delay->wait].is_of_threads)
        return false;
    return roles[ut_thread_id_of(costs->pass, delay->location).rank] == UT_CULPRIT ||
           (evens_out && plan->claimers[part] && ut_is_imbalance(&plan->claimers[part]->loss));
}

/* By traced path: the share of the culprits' excess there that is the loss's. With `top`, only the
 * paths within that one count, and all the traced ones among them do. */
static float *weigh(const struct plan *plan, const uint8_t *roles, uint32_t top)
{
    const struct ut_costs *costs = plan->costs;
    const struct ut_pass *pass = costs->pass;
    const struct ut_profile *profile = pass->profile;
    double *own = UT_NEW(double, profile->paths.count), *all = UT_NEW(double, profile->paths.count);
    float *weights = new_weights(pass);

    for (size_t i = 0; i < costs->parts.count; i++) {
        const struct ut_cost *part = &costs->parts.items[i];
        const struct ut_delay *delay = &costs->delays->all.items[part->delay];
        double ns = part->share * (double)delay->caused_ns;
        bool is_own = plan->claimers[i] == plan->draft;

        if (part->kind != UT_CAUSED_BY_CODE || delay->location == UT_NONE ||
            delay->wait == UT_WAIT_AFTER_END ||
            !(is_own || (roles && competes(plan, i, roles, top == UT_NONE))))
            continue;
        all[UT_PIECE_PATH(delay->key)] += ns;
        if (is_own && (top == UT_NONE || ut_path_is_within(profile, part->path, top)))
            own[UT_PIECE_PATH(delay->key)] += ns;
    }
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        uint32_t traced = pass->traced[i];
        float share = all[traced] > 0 ? (float)(own[traced] / all[traced]) : 0;
        bool is_inside = top != UT_NONE && profile->paths.items[top].depth > 0 &&
                         ut_path_is_within(profile, traced, top) && pass->is_work[traced];

        set_weight(weights, i, is_inside || share >= NEARLY_ALL ? 1 : share);
    }
    free(own);
    free(all);
    return weights;
}

/* The loss's share of the waiting for work after MPI_Finalize. */
static float weigh_after_end(const struct plan *plan)
{
    const struct ut_costs *costs = plan->costs;
    double own = 0, all = 0;

    for (size_t i = 0; i < costs->parts.count; i++) {
        const struct ut_cost *part = &costs->parts.items[i];
        double ns = part->share * (double)costs->of[part->delay].after_end_ns;

        all += ns;
        own += plan->claimers[i] == plan->draft ? ns : 0;
    }

    float share = all > 0 ? (float)(own / all) : 0;

    return share >= NEARLY_ALL ? 1 : share;
}

/* Ranks that do not take part in the work are left out, unless only the culprits do. */
static void choose_roles(const struct ut_pass *pass, struct ut_loss_draft *draft, const double *ns,
                         uint8_t *roles)
{
    const struct ut_analysis *analysis = pass->analysis;
    struct ut_loss *loss = &draft->loss;
    uint32_t top = loss->culprit.rank, workers = 0, partners = 0;
    double longest = 0, mean = 0, partners_ns = 0;

    UT_FOR_EACH(times, analysis->ranks) {
        longest = fmax(longest, ns[times->rank]);
        mean += ns[times->rank] / (double)analysis->ranks.count;
    }

    bool has_excess =
        ns[top] > (longest + mean) / 2 && 2 * (longest - mean) * (double)analysis->ranks.count >=
                                              (double)(loss->ns + loss->unused_ns);

    draft->may_be_in_turn =
        !has_excess && (draft->alone >= OFTEN_ALONE || 2 * (double)(loss->ns + loss->unused_ns) >=
                                                           mean * (double)analysis->ranks.count);
    loss->pattern =
        has_excess || draft->top_share >= MOSTLY_ONE ? UT_FIXED_IMBALANCE : UT_MOVING_IMBALANCE;
    if (loss->pattern == UT_FIXED_IMBALANCE)
        loss->culprits.count = 0;
    UT_FOR_EACH(times, analysis->ranks) {
        uint32_t rank = times->rank;

        roles[rank] = rank == top || (has_excess && ns[rank] > (longest + mean) / 2) ? UT_CULPRIT
                      : ns[rank] >= TAKES_PART * longest                             ? UT_PARTNER
                                                                                     : UT_BYSTANDER;
        workers += roles[rank] == UT_PARTNER;
        if (roles[rank] == UT_CULPRIT && loss->pattern == UT_FIXED_IMBALANCE)
            *UT_APPEND(&loss->culprits) = rank;
    }
    UT_FOR_EACH(times, analysis->ranks) {
        if (roles[times->rank] == UT_BYSTANDER &&
            (workers == 0 || loss->pattern != UT_FIXED_IMBALANCE))
            roles[times->rank] = UT_PARTNER;
        partners += roles[times->rank] == UT_PARTNER;
        partners_ns += roles[times->rank] == UT_PARTNER ? ns[times->rank] : 0;
    }
    loss->has_many_culprits =
        loss->pattern == UT_FIXED_IMBALANCE && loss->culprits.count > partners;
    loss->culprit_ns = (uint64_t)ns[top];
    loss->partners_ns = (uint64_t)(partners_ns / UT_MAX(partners, 1));
    if (has_excess && workers == 0 && loss->culprits.count == 1 && draft->alone >= MOSTLY_ALONE)
        loss->pattern = UT_SERIAL_PART;
}

static void add(struct ut_remedies *remedies, enum ut_remedy_kind kind, struct ut_shares *shares,
                struct ut_gain *gain)
{
    *UT_APPEND(remedies) = (struct ut_remedy){ kind, shares->weights, shares, .gain = gain };
    shares->is_by_call |= kind == UT_EVEN_BY_CALL;
}

static size_t count_calls(const struct ut_pass *pass)
{
    size_t count = 0;

    for (size_t i = 0; i < pass->profile->paths.count; i++)
        count += !pass->is_work[i];
    return count;
}

/* Each way of evening out is one that the program could take, so the best of them counts. Visits
 * mean something only for a region that the user has marked. Ranks that all do that work keep their
 * own rhythm, and so their jitter, which making them take equally long would remove. */
static void add_shares(const struct ut_pass *pass, struct ut_loss_draft *draft,
                       struct ut_remedies *remedies)
{
    uint32_t cause = draft->loss.cause;
    bool is_marked = pass->traced[cause] == cause && pass->profile->paths.items[cause].depth > 0;
    bool is_shared = (double)draft->loss.partners_ns > TAKES_PART * (double)draft->loss.culprit_ns;

    add(remedies, UT_CUT_EXCESS, &draft->excess, &draft->loss.gain);
    if (!draft->even.weights)
        return;
    if (!draft->excess.is_moving)
        add(remedies, UT_EVEN_BY_SCALE, &draft->even, &draft->loss.even_gain);
    if (is_marked)
        add(remedies, UT_EVEN_BY_VISIT, &draft->even, &draft->loss.even_gain);
    draft->even.keeps_jitter = is_shared && !draft->excess.is_moving &&
                               pass->location_count * count_calls(pass) <= MOST_SCALED_CALLS;
    if (!is_marked || draft->excess.is_moving)
        add(remedies, UT_EVEN_BY_CALL, &draft->even, &draft->loss.even_gain);
}

/* For ranks that work in turn, that is each call in which they wait for such work. */
static void add_overlap(const struct ut_costs *costs, struct ut_loss_draft *draft,
                        struct ut_remedies *remedies)
{
    const struct ut_pass *pass = costs->pass;
    bool *is_waiting = UT_NEW(bool, pass->profile->paths.count); /* by the first path of a call */
    double ns = 0, own_ns = 0;

    UT_FOR_EACH(part, draft->parts) {
        uint32_t delay = costs->parts.items[*part].delay,
                 wait = costs->delays->all.items[delay].wait;

        own_ns += costs->parts.items[*part].share * (double)costs->of[delay].waiting_ns;
        if (wait < UT_WAIT_AT_END)
            is_waiting[costs->calls[pass->analysis->waits.items[wait].path]] = true;
    }
    UT_FOR_EACH(wait, pass->analysis->waits)
        ns += is_waiting[costs->calls[wait->path]] ? (double)wait->ns : 0;
    draft->own_part = own_ns < ns ? own_ns / ns : 1;
    draft->waiting_calls = new_weights(pass);
    for (uint32_t i = 0; i < pass->profile->paths.count; i++)
        set_weight(draft->waiting_calls, i, is_waiting[costs->calls[i]]);
    *UT_APPEND(remedies) =
        (struct ut_remedy){ UT_OVERLAP, draft->waiting_calls, .gain = &draft->overlap_gain };
    free(is_waiting);
}

static void plan_for_ranks(const struct plan *plan, const double *ns)
{
    const struct ut_pass *pass = plan->costs->pass;
    struct ut_loss_draft *draft = plan->draft;
    size_t ranks = ut_trace_rank_count(&pass->index->trace);
    uint8_t *roles = UT_NEW(uint8_t, ranks);

    choose_roles(pass, draft, ns, roles);

    bool is_moving = draft->loss.pattern == UT_MOVING_IMBALANCE;
    const uint8_t *culprits = is_moving ? NULL : roles;
    float after_end = weigh_after_end(plan);

    draft->excess = (struct ut_shares){ weigh(plan, culprits, draft->loss.cause), after_end, roles,
                                        draft->loss.culprit.rank, .is_moving = is_moving };
    draft->even =
        (struct ut_shares){ weigh(plan, culprits, UT_NONE), after_end,
                            memcpy(UT_NEW(uint8_t, ranks), roles, ranks), .culprit = UT_NONE };
    if (!is_moving)
        ut_consult_profile(pass, plan->drafts, draft, ns);
    add_shares(pass, draft, plan->remedies);
    if (draft->may_be_in_turn)
        add_overlap(plan->costs, draft, plan->remedies);
}

static void plan_for_wait(const struct plan *plan)
{
    struct ut_loss_draft *draft = plan->draft;
    const struct ut_wait *wait = &plan->costs->pass->analysis->waits.items[draft->loss.wait];

    if (!wait->is_of_threads || wait->kind == UT_AT_LOCK || draft->loss.cause == UT_NONE) {
        add_overlap(plan->costs, draft, plan->remedies);
        return;
    }
    draft->excess.weights = weigh(plan, NULL, draft->loss.cause);
    if (wait->kind != UT_AT_CONDITION)
        draft->even.weights = weigh(plan, NULL, UT_NONE);
    add_shares(plan->costs->pass, draft, plan->remedies);
}

void ut_plan_remedies(const struct ut_costs *costs, struct ut_loss_drafts *drafts,
                      struct ut_remedies *remedies)
{
    size_t ranks = ut_trace_rank_count(&costs->pass->index->trace);
    double *ns = ut_times_in_causes(costs->pass, drafts);
    struct plan plan = { costs, drafts, UT_NEW(const struct ut_loss_draft *, costs->parts.count),
                         .remedies = remedies };

    UT_FOR_EACH(draft, *drafts) {
        UT_FOR_EACH(part, draft->parts)
            plan.claimers[*part] = plan.claimers[*part] ? plan.claimers[*part] : draft;
    }
    for (size_t i = 0; i < drafts->count; i++) {
        plan.draft = &drafts->items[i];
        plan.draft->most_even_ns = HUGE_VAL;
        if (ut_is_imbalance(&plan.draft->loss))
            plan_for_ranks(&plan, ns + i * ranks);
        else
            plan_for_wait(&plan);
    }
    free(plan.claimers);
    free(ns);
}

void ut_conclude_losses(struct ut_analysis *analysis, struct ut_loss_drafts *drafts)
{
    UT_FOR_EACH(draft, *drafts) {
        struct ut_loss *loss = &draft->loss;

        draft->overlap_gain.ns = (uint64_t)((double)draft->overlap_gain.ns * draft->own_part);
        if (draft->may_be_in_turn &&
            ((double)loss->even_gain.ns < LITTLE * (double)draft->overlap_gain.ns ||
             (loss->pattern == UT_MOVING_IMBALANCE && draft->alone >= MOSTLY_ALONE))) {
            loss->pattern = UT_WORK_IN_TURN;
            loss->gain = loss->even_gain = (struct ut_gain){ 0 };
        }
        /* What hides a part of the excess hides that part of this gain too. */
        if (draft->excess.cut_scale > 1)
            loss->even_gain.ns = (uint64_t)((double)loss->even_gain.ns * draft->excess.cut_scale);
        /* The others are idle during a serial part, even if no stretch of theirs matches it. */
        if (loss->pattern == UT_SERIAL_PART)
            loss->even_gain.ns =
                UT_MAX(loss->even_gain.ns, loss->gain.ns - loss->gain.ns / analysis->ranks.count);
        if (draft->most_even_ns < CLEARLY_LESS * (double)loss->even_gain.ns)
            loss->even_gain.ns = (uint64_t)draft->most_even_ns;
        if (!loss->gain.is_known)
            loss->gain = draft->overlap_gain;
        /* Sums hide an excess that moves, so evening it out may be all that a replay can show. */
        if (loss->pattern == UT_MOVING_IMBALANCE || !ut_is_imbalance(loss))
            loss->gain.ns = UT_MAX(loss->gain.ns, loss->even_gain.ns);
        if (loss->has_many_culprits) {
            loss->gain = loss->even_gain;
            loss->even_gain.is_known = false;
        }
        loss->cause = draft->twin ? draft->twin : loss->cause;
        loss->gain.from_ns = draft->from_ns;
        loss->gain.to_ns = draft->to_ns;
        *UT_APPEND(&analysis->losses) = *loss;
        UT_VECTOR_FREE(&draft->parts);
        ut_shares_free(&draft->excess);
        ut_shares_free(&draft->even);
        free(draft->waiting_calls);
    }
    UT_VECTOR_FREE(drafts);
}
