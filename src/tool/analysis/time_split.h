/* Splits the time of the selected threads into parts that add up. The profile tells what each
 * thread was in, and when it was off its core; the analysis tells when it was waiting.
 * docs/reference/analysis.md has the definitions. */
#ifndef UT_TIME_SPLIT_H
#define UT_TIME_SPLIT_H

#include "tool/analysis/analysis.h"

enum ut_time_part {
    UT_COMPUTING,
    UT_WITHOUT_CORE,
    UT_STALLED, /* by unitrace's writing of the spool */
    UT_MPI_WAITING,
    UT_MPI_TRANSFER,
    UT_MPI_STARTUP,
    UT_THREAD_WAITING,
    UT_DEVICE_WAITING,
    UT_FILE_IO,
    UT_SLEEPING,
    UT_MPI_UNSPLIT, /* waiting or transfer */
    UT_UNSEEN,      /* computing, sleeping or without a core */
    UT_TIME_PARTS
};

/* What the exclusive time of a path is spent on. */
enum ut_activity {
    UT_IN_PROGRAM,
    UT_IN_MPI,
    UT_IN_UNRECORDED_MPI, /* only samples show it */
    UT_IN_MPI_INIT,
    UT_IN_MPI_FINALIZE,
    UT_IN_THREAD_CALL, /* one that can block */
    UT_IN_IO,
};

enum ut_activity ut_activity_of(const struct ut_region *region, enum ut_activity of_caller);

/* Of one path, over the threads that count. */
struct ut_path_split {
    bool is_stuck; /* a call of MPI, much of whose time is in visits that have not returned */
    enum ut_activity activity;
    uint64_t ns;                      /* exclusive */
    struct ut_thread_states states;   /* parts of that */
    uint64_t unseen_ns;               /* a part too, on threads whose states were not measured */
    uint64_t waiting_ns;              /* a part too */
    uint64_t transfer_ns, unsplit_ns; /* of a call of MPI */
    uint64_t between_polls_ns;        /* the waiting of such a call that is in its caller's time */
};

/* Of one thread that counts. */
struct ut_thread_split {
    const struct ut_location *location;
    uint64_t ns;         /* without MPI's start-up */
    uint64_t awake_ns;   /* a part of that */
    uint64_t running_ns; /* a part of that */
    uint64_t no_core_ns; /* while it was not waiting anyway */
};

struct ut_time_split {
    uint64_t all_ns; /* the base of every share */
    uint64_t of[UT_TIME_PARTS];
    uint64_t workers_ns; /* the part of all_ns that OpenMP's workers have */
    uint64_t joining_ns; /* the part of UT_THREAD_WAITING that only lasts as long as others work */
    uint64_t unsampled_ns; /* the part of all_ns on threads without samples */
    struct ut_path_split *paths;
    struct UT_VECTOR(struct ut_thread_split) threads; /* in the order of the profile's locations */
};

/* The profile is that of the selection. The analysis may be empty. */
void ut_time_split_make(struct ut_time_split *split, const struct ut_profile *profile,
                        const struct ut_analysis *analysis);
void ut_time_split_free(struct ut_time_split *split);

static inline double ut_time_share(const struct ut_time_split *split, uint64_t ns)
{
    return (double)ns / (double)UT_MAX(split->all_ns, UT_MAX(ns, 1));
}

/* What a loss weighs: its share of the time apart from MPI's start-up. Workers stand still with
 * their rank, so they count only for a loss of threads. */
static inline double ut_time_weight(const struct ut_time_split *split, uint64_t ns, bool of_threads)
{
    uint64_t whole = ut_minus(split->all_ns, split->of[UT_MPI_STARTUP]);

    if (!of_threads && split->workers_ns < whole)
        whole -= split->workers_ns;
    return (double)ns / (double)UT_MAX(whole, UT_MAX(ns, 1));
}

/* Of the program's own code. A thread waits there asleep first, and else spinning, with or without
 * its core. This is the part of some time awake that is not spinning. */
static inline uint64_t ut_path_without_spinning(const struct ut_path_split *path, uint64_t ns)
{
    uint64_t awake_ns = path->ns - path->states.asleep_ns;

    return ut_share_of(ns, ut_minus(awake_ns, ut_minus(path->waiting_ns, path->states.asleep_ns)),
                       awake_ns);
}

static inline uint64_t ut_path_computing_ns(const struct ut_path_split *path)
{
    return path->activity != UT_IN_PROGRAM
               ? 0
               : ut_path_without_spinning(path, ut_minus(path->ns, path->states.asleep_ns +
                                                                       path->states.no_core_ns +
                                                                       path->unseen_ns));
}

#endif
