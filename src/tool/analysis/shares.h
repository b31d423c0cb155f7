/* How some work is shared among ranks or threads, and what it would be if they shared it better. */
#ifndef UT_SHARES_H
#define UT_SHARES_H

#include "base/floats.h"
#include "tool/analysis/replay.h"

#include <math.h>

enum ut_rank_role { UT_BYSTANDER, UT_PARTNER, UT_CULPRIT };

/* The work that has come before one step. */
struct ut_stretch {
    uint32_t calls; /* a hash of the step's call and of the one before */
    float ns;
};

struct ut_stretches UT_VECTOR(struct ut_stretch);

struct ut_share {
    uint32_t group;  /* the locations that it is compared with; UT_NONE if there are none */
    uint32_t sample; /* its place among those whose stretches are kept, plus 1; or 0 */
    double ns;
    uint64_t steps, busy_steps;
    double cut, mean_ns; /* the part of its work that is excess, and the mean work of its group */
    bool follows_targets;
};

enum { UT_MOST_SAMPLES = 9 };

struct ut_shares {
    /* The caller sets these. */
    float *weights;
    float weight_after_end; /* of the work after MPI_Finalize, which is in no step */
    uint8_t *roles;         /* by rank; NULL if the threads of each process are compared instead */
    uint32_t culprit;       /* the main one's rank; UT_NONE if no excess is to be cut */
    bool is_moving;         /* each rank is a culprit whenever it takes longer than most */
    bool is_by_call;        /* a remedy of them is UT_EVEN_BY_CALL */
    bool keeps_jitter; /* that remedy scales each location's stretches, and does not replace them */
    double excess_ns, error_ns; /* the main culprit's in the cause, by the profile; or 0 */

    bool weighs_like_last;                        /* of those that are measured together */
    struct ut_share *of;                          /* by location */
    struct ut_map by_calls;                       /* see ut_shares_cut_to_mean */
    struct ut_stretches samples[UT_MOST_SAMPLES]; /* the culprit's first */
    uint32_t sample_count;
    double
        cut_scale; /* above 1 if the partners have other work, which hides a part of the excess */

    /* What the partners take at each of the culprit's steps, or at each in which it has work. */
    struct UT_VECTOR(float) targets;
    bool counts_busy_steps;
    float usual_excess, noise,
        usual_cut; /* an excess within the noise of the usual is cut by so much */
};

/* Reads the steps once for all of them. */
void ut_shares_measure(const struct ut_pass *pass, struct ut_shares **all, size_t count);

/* Finds the targets from the samples. */
void ut_shares_align(struct ut_shares *shares);

/* How much less work a location would have before a step: a factor of it, plus an offset if it has
 * any. Or else each step is cut by one of the two functions below. */
struct ut_cut_rule {
    double factor, offset;
    bool is_single;
};

struct ut_cut_rule ut_shares_rule(const struct ut_shares *shares, enum ut_remedy_kind kind,
                                  uint32_t location);

/* For a step with work. The steps and the busy steps before it are counted. */
UT_INLINE double ut_shares_cut_to_target(const struct ut_shares *shares, float ns, uint64_t steps,
                                         uint64_t busy_steps)
{
    uint64_t number = shares->counts_busy_steps ? busy_steps : steps;

    if (number >= shares->targets.count)
        return 0;

    float excess = ns - shares->targets.items[number];

    return shares->cut_scale * (fabsf(excess - shares->usual_excess) <= shares->noise
                                    ? UT_MIN(shares->usual_cut, ns)
                                    : UT_MAX(excess, 0));
}

/* The high half of the keys in `by_calls`. */
static inline uint32_t ut_owner_of_calls(const struct ut_shares *shares, uint32_t location)
{
    return 1 + (shares->keeps_jitter ? location : shares->of[location].group);
}

/* The map has the bits of a group's mean stretch, or of the part of a location's that is excess. */
UT_INLINE double ut_shares_cut_to_mean(const struct ut_shares *shares, uint32_t location,
                                       struct ut_stretch stretch)
{
    const struct ut_map_slot *slot =
        ut_map_find(&shares->by_calls, UT_PAIR(ut_owner_of_calls(shares, location), stretch.calls));
    double value = slot ? ut_value_as_double(UT_VALUE_DOUBLE, slot->number) : 0;

    return shares->keeps_jitter || !slot ? stretch.ns * value : stretch.ns - value;
}

void ut_shares_free(struct ut_shares *shares);

static inline uint32_t ut_hash_of_calls(uint32_t before, uint32_t call)
{
    return (uint32_t)(ut_hash_word(UT_PAIR(before + 1, call)) >> 32);
}

#endif
