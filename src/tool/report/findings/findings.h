/* The few things about a run that are worth a sentence. Each kind of finding is one file in this
 * folder, and one line in findings.c. docs/reference/analysis.md has their rules. */
#ifndef UT_FINDINGS_H
#define UT_FINDINGS_H

#include "tool/report/field.h"
#include "tool/report/wording.h"

/* What is known from samples needs more time to stand out than what calls have timed. */
enum { UT_LEAST_LOSS_NS = 20000000, UT_LEAST_HOT_NS = 100000000 };

/* Weights, as ut_time_weight and ut_analysis_weight give them. */
#define UT_UNHEALTHY 0.05
#define UT_WORTH_NAMING 0.02

/* Work is what a program is for, so it weighs less than a loss of the same length. */
#define UT_WEIGHT_OF_WORK 0.2

struct ut_finding {
    const char *kind;           /* its name in JSON */
    uint64_t ns;                /* the part of all time that it is about */
    double weight;              /* orders the findings */
    uint32_t path;              /* or UT_NONE */
    uint32_t culprit_rank;      /* or UT_NONE */
    uint32_t cause;             /* the path of the program's code that is to blame, or UT_NONE */
    const struct ut_site *site; /* a place in that code, if one is known */
    const struct ut_wait
        *wait; /* that shows it; without a cause, its culprit and cause are named */
    struct ut_bytes sentence, advice; /* are shown in every format */
    struct ut_field extra;            /* a record of further values for the JSON, such as a file */
    bool is_withdrawn;                /* by a later detector, whose finding explains it */
};

struct ut_findings UT_VECTOR(struct ut_finding);

/* Gives the weightiest findings first. */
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

/* Blames the function of the program that has led to the finding's path. */
void ut_finding_blame_caller(const struct ut_report *report, struct ut_finding *finding);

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

/* Of the waits of that kind in the same call, under whatever frames. */
uint64_t ut_wait_in_call_ns(const struct ut_report *report, const struct ut_wait *longest);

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
