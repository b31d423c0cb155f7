/* What a scaling study keeps of one run: its time, split into the costs of its parts. Its size does
 * not grow with the number of ranks. Times are in seconds, and are means over the ranks. */
#ifndef UT_SCALING_MEASUREMENT_H
#define UT_SCALING_MEASUREMENT_H

#include "tool/scaling/parts.h"

#include <math.h>

/* The time that one sample stands for with the default settings. */
#define UT_SAMPLE_SECONDS 0.01

struct ut_part_times {
    double own;     /* in the part itself; of a call of MPI, without the waiting for other parts */
    double caused;  /* the waiting of other ranks that it causes */
    double most;    /* the own time of the rank that has the most */
    double waiting; /* of a call of MPI: the part of `own` that is known to be waiting */
    double in_turn; /* the part of `caused` that is known to come from ranks working in turn */
    double before_init; /* the part of `own` before MPI_Init */
    /* Of a call of MPI without a trace: how much less and more `own` may be, since it is not known
     * how much of the call's time is due to a lack of cores. */
    double maybe_less, maybe_more;
    double calls, bytes_sent;
    uint32_t busiest_rank;
};

/* The costs of all parts add up to the run's time. */
static inline double ut_cost(const struct ut_part_times *times)
{
    return times->own + times->caused;
}

/* POP's factors, apart from the time without a core. The last two need a trace, and are NaN without
 * one. */
enum ut_factor {
    UT_LOAD_BALANCE,
    UT_COMMUNICATION,
    UT_THREAD_EFFICIENCY,
    UT_SERIALISATION,
    UT_TRANSFER,
    UT_FACTORS
};

struct ut_measurement {
    const char *name; /* as the user has given it */
    char *program;
    const char *why_incomplete; /* or NULL */
    int64_t exit_status;
    uint64_t identity; /* the same for copies of one run */
    uint32_t size;     /* 0 until the study sets it, unless the user has */
    uint32_t ranks, recorded_ranks;
    uint32_t team_threads; /* of a rank: its main thread and its workers of OpenMP */
    uint32_t all_threads;  /* with the other threads that work for long */
    bool is_sampled, has_causes, was_paused;
    double seconds;   /* without MPI's start-up */
    double startup;   /* in MPI_Init and MPI_Finalize, apart from waiting for the last rank */
    double most_work; /* in the program's own code, on the rank that has the most */
    double factors[UT_FACTORS];
    double busy_threads; /* how many of a rank's threads work, on average, while it is not in MPI */
    struct UT_VECTOR(struct ut_part_times) parts; /* by number; later parts have no time */
};

/* The report must be prepared, and be of all locations. */
void ut_measure(struct ut_measurement *run, struct ut_part_names *names,
                const struct ut_report *report);
void ut_measurement_free(struct ut_measurement *run);

#endif
