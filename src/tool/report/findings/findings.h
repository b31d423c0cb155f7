/* The few things about a run that are worth a sentence. Each kind of finding is one file in this
 * folder, and one line in findings.c. docs/reference/analysis.md has their rules. */
#ifndef UT_FINDINGS_H
#define UT_FINDINGS_H

#include "tool/report/field.h"
#include "tool/report/wording.h"

enum { UT_LEAST_LOSS_NS = 20000000 };

/* Shares of all the time that the ranks had. */
#define UT_UNHEALTHY 0.05
#define UT_WORTH_NAMING 0.02

struct ut_finding {
    const char *kind;      /* its name in JSON */
    uint64_t ns;           /* the time that is lost */
    double weight;         /* orders the findings; usually that time's share of all time */
    uint32_t path;         /* or UT_NONE */
    uint32_t culprit_rank; /* or UT_NONE */
    const struct ut_wait
        *wait;                /* if a wait state shows it, that one's path and culprit are named */
    struct ut_bytes sentence; /* is shown in every format */
    struct ut_field extra; /* a record of further values for the JSON, such as a file or advice */
};

struct ut_findings UT_VECTOR(struct ut_finding);

/* Gives the weightiest findings first. An empty analysis has none. */
struct ut_findings ut_findings_detect(const struct ut_analysis *analysis);
void ut_findings_free(struct ut_findings *findings);

/* Writes the sentence for a run without findings. */
void ut_put_verdict(struct ut_bytes *text, const struct ut_analysis *analysis);

/* The rest is for the kinds of finding. A detector adds those of its kind, and sees the earlier
 * ones. */
typedef void ut_detector(const struct ut_analysis *analysis, struct ut_findings *findings);

struct ut_finding *ut_finding_add(struct ut_findings *findings, const char *kind, uint64_t ns,
                                  double weight, uint32_t path);

/* The selected ranks' time in MPI apart from waiting, or 0 if that is only a small share. */
uint64_t ut_much_mpi_ns(const struct ut_analysis *analysis);

static inline bool ut_loss_reaches(const struct ut_analysis *analysis, uint64_t ns, double share)
{
    return ns >= UT_LEAST_LOSS_NS && (double)ns >= share * (double)analysis->capacity_ns;
}

/* The file I/O of a call path or of a rank. */
struct ut_io_sum {
    struct ut_file_counts counts;
    uint64_t ns;
    const struct ut_transfers *longest; /* of its parts; NULL if it has none */
};

void ut_io_sum_add(struct ut_io_sum *sum, const struct ut_transfers *transfers);

#endif
