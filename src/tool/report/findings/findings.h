/* The few things about a run that are worth a sentence. Each kind of finding is one file in this
 * folder, and one line in findings.c. docs/reference/analysis.md has their rules. */
#ifndef UT_FINDINGS_H
#define UT_FINDINGS_H

#include "tool/report/field.h"
#include "tool/report/wording.h"

/* What is known from samples needs more time to stand out than what calls have timed. */
enum { UT_LEAST_HOT_NS = 100000000 };

/* Work is what a program is for, so its gain is that of making this part of it unnecessary. */
#define UT_PART_OF_WORK 0.1

struct ut_finding {
    const char *kind;           /* its name in JSON */
    uint64_t ns;                /* the part of all time that it is about */
    double weight;              /* stands in for the gain where that is unknown */
    uint32_t path;              /* or UT_NONE */
    uint32_t culprit_rank;      /* or UT_NONE */
    uint32_t cause;             /* the path of the program's code that is to blame, or UT_NONE */
    const struct ut_site *site; /* a place in that code, if one is known */
    const struct ut_loss *loss; /* that it is about, or NULL */
    const struct ut_wait *wait; /* that shows it, or NULL */
    struct ut_bytes sentence, advice; /* are shown in every format */
    struct ut_field extra;            /* a record of further values for the JSON, such as a file */
    bool is_of_iterations;            /* the viewer shows it among those */
    bool is_withdrawn;                /* by a later detector, whose finding explains it */

    const char *remedy; /* how the sentence about its gain starts; NULL if it can have none */
    struct ut_shortening shortening; /* from which the gain is found, unless that is known */
    struct ut_gain gain, even_gain;
    bool gains_in_trace; /* those are only what the traced time would gain */
};

struct ut_findings UT_VECTOR(struct ut_finding);

/* Finishes the report's analysis, and gives those first that would gain the most. */
struct ut_findings ut_findings_detect(const struct ut_report *report);
void ut_findings_free(struct ut_findings *findings);

/* A function's line with the most samples, of those that come after `previous` in that order.
 * Either line may be NULL. */
const struct ut_site *ut_next_hottest_line(const struct ut_profile *profile, const char *function,
                                           const struct ut_site *previous);

/* The rest is for the kinds of finding. A detector adds those of its kind, and sees the earlier
 * ones. The report's analysis may be empty. */
typedef void ut_detector(const struct ut_report *report, struct ut_findings *findings);

struct ut_finding *ut_finding_add(struct ut_findings *findings, const char *kind, uint64_t ns,
                                  double weight, uint32_t path);

/* It has the loss's time, culprit, cause and gains. */
struct ut_finding *ut_finding_of_loss(const struct ut_report *report, struct ut_findings *findings,
                                      const char *kind, const struct ut_loss *loss);

/* The wait that shows a loss, or NULL if none has a notable part of it. */
const struct ut_wait *ut_wait_of_loss(const struct ut_report *report, const struct ut_loss *loss);

/* Gives a finding the remedy, the advice and the JSON's values of one kind of imbalance. */
void ut_finding_set_pattern(struct ut_finding *finding, enum ut_loss_pattern pattern,
                            const struct ut_ids *culprits);

/* Appends sentences on the waiting that an imbalance leads to. */
void ut_put_consequences(struct ut_bytes *text, const struct ut_report *report,
                         const struct ut_loss *loss);

/* The gain is to be that of taking a share of the time away from the paths that follow. */
static inline void ut_finding_shorten(struct ut_finding *finding, const char *remedy, double share)
{
    finding->remedy = remedy;
    finding->shortening.share = share;
}

static inline void ut_finding_add_path(struct ut_finding *finding, uint32_t path)
{
    *UT_APPEND(&finding->shortening.paths) = path;
}

/* Those are all the paths of the finding's own call. */
void ut_finding_add_call(const struct ut_report *report, struct ut_finding *finding);

/* Blames the function of the program that has led to the finding's path. */
void ut_finding_blame_caller(const struct ut_report *report, struct ut_finding *finding);

/* The share of the run of which a finding tells its gains. */
static inline double ut_gain_scale(const struct ut_report *report, const struct ut_finding *finding)
{
    return finding->gains_in_trace ? ut_covered_share(report->analysis) : 1;
}

static inline bool ut_loss_reaches(const struct ut_report *report, uint64_t ns, double weight)
{
    return ns >= UT_LEAST_LOSS_NS && ut_time_weight(&report->time, ns, false) >= weight;
}

/* The time of several paths, such as those of one function or one call. */
struct ut_path_group {
    uint64_t ns;
    struct ut_path_time longest;
};

static inline void ut_path_group_add(struct ut_path_group *group, uint32_t path, uint64_t ns)
{
    group->ns += ns;
    if (ns > group->longest.ns)
        group->longest = (struct ut_path_time){ path, ns };
}

struct ut_idle_times {
    uint64_t asleep_ns, spinning_ns;
};

/* By path that owns itself: its sleep, and its spinning between polls that wait. Sleep between such
 * polls is in neither. The caller frees it. */
struct ut_idle_times *ut_idle_times_by_owner(const struct ut_report *report);

/* The file I/O of a call path or of a rank. */
struct ut_io_sum {
    struct ut_file_counts counts;
    uint64_t ns;
    const struct ut_transfers *longest; /* of its parts; NULL if it has none */
};

void ut_io_sum_add(struct ut_io_sum *sum, const struct ut_transfers *transfers);

#endif
