/* Decides whether the later runs are worse than the earlier ones by more than a limit, and by more
 * than their noise. docs/reference/diff.md gives the rules. */
#ifndef UT_DIFF_GATE_H
#define UT_DIFF_GATE_H

#include "tool/diff/parts.h"

/* The worst outcome of any check is the gate's. */
enum ut_outcome { UT_PASSED, UT_UNDECIDED, UT_REGRESSED, UT_INCOMPARABLE };

/* One view of one part. */
struct ut_check {
    const struct ut_part *part;
    enum ut_view view;
    double means[UT_SIDES];
    double margin;         /* the growth that may be noise */
    double share_of_whole; /* the growth, as a share of the earlier whole run */
    enum ut_outcome outcome;
    size_t runs_left_out; /* of the means, as disturbed */
    bool is_open; /* the outcome depends on how much of the waiting is due to a busy machine */
};

struct ut_gate {
    double percent;
    struct ut_parts parts;
    struct UT_VECTOR(struct ut_check) checks; /* the first is of the whole run */
    enum ut_outcome outcome;
    const struct ut_check *decisive; /* the one to name, unless the gate has passed or has none */
    const struct ut_check *within;   /* a smaller part that has most of its growth, or NULL */
    struct ut_bytes why_incomparable;
};

void ut_gate_decide(struct ut_gate *gate, const struct ut_compared_runs *runs,
                    const struct ut_measure *measure, double percent);
void ut_gate_free(struct ut_gate *gate);

static inline double ut_check_growth(const struct ut_check *check)
{
    return check->means[UT_AFTER] - check->means[UT_BEFORE];
}

/* The mean of one member of a part's readings over the runs of a side. */
double ut_mean_reading(const struct ut_parts *parts, const struct ut_part *part, size_t offset,
                       enum ut_side side);
#define UT_MEAN_READING(parts, part, member, side)                                                 \
    ut_mean_reading(parts, part, offsetof(struct ut_part_reading, member), side)

#endif
