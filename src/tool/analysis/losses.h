/* Groups the costs into losses, each with one root, and finds what removing that would gain. */
#ifndef UT_LOSSES_H
#define UT_LOSSES_H

#include "run/settings.h"
#include "tool/analysis/shares.h"
#include "tool/analysis/tally.h"

#define UT_USUAL_SAMPLE_NS (1e9 / UT_AUTOMATIC_RATE)

/* A loss, until its remedies have been replayed. */
struct ut_loss_draft {
    struct ut_loss loss;
    struct ut_ids parts; /* of the costs */
    double alone;        /* the share of its cost while the waiting side has had no work */
    double top_share;    /* that of its main culprit's rank */
    uint64_t from_ns, to_ns;
    bool may_be_in_turn;
    double
        most_even_ns; /* that evening out can gain, since the others get more work; or HUGE_VAL */
    uint32_t twin;    /* if the cause only holds calls of one function: the costliest; else 0 */

    struct ut_shares excess, even; /* their weights are NULL if they are not used */
    float *waiting_calls;          /* weights, or NULL */
    double own_part;               /* of the waiting in those calls */
    struct ut_gain overlap_gain;
};

struct ut_loss_drafts UT_VECTOR(struct ut_loss_draft);

/* Finds the losses that are worth a finding. */
void ut_draft_losses(const struct ut_costs *costs, struct ut_loss_drafts *drafts);

/* What a part has cost the run. A join only lasts as long as others work, and does not count. */
static inline double ut_loss_in(const struct ut_costs *costs, const struct ut_cost *part)
{
    const struct ut_delay_costs *of = &costs->of[part->delay];

    return part->share *
           (double)(of->waiting_ns - of->joining_ns + of->at_end_ns + of->after_end_ns);
}

/* Tells a fixed imbalance from one that moves, and appends the remedies of all drafts. */
void ut_plan_remedies(const struct ut_costs *costs, struct ut_loss_drafts *drafts,
                      struct ut_remedies *remedies);

/* After the replay, this moves the losses into the analysis, and frees the drafts. */
void ut_conclude_losses(struct ut_analysis *analysis, struct ut_loss_drafts *drafts);

#endif
