/* A rank and the processes below it. They share a small piece of memory, which tells a descendant
 * where its spool belongs. A forked child inherits the mapping. A new program finds it among the
 * descriptors of its ancestors, so the environment needs no change.
 *
 * Call these inside a ut_guest bracket. */
#ifndef UT_FAMILY_H
#define UT_FAMILY_H

#include "run/handle.h"
#include "spool/queue.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

enum ut_family_place {
    UT_PLACE_OPEN,   /* the rank has no run yet, and no descendant has needed a place */
    UT_PLACE_EARLY,  /* one has, so all use `early`, to which the run will have a link */
    UT_PLACE_IN_RUN, /* in the rank's directory of processes */
    UT_PLACE_NONE,   /* the rank will have no results */
};

struct ut_family {
    uint64_t output_hash; /* of UNITRACE_OUTPUT as the rank got it */
    uint32_t mode;        /* enum ut_mode */
    atomic_uint place;    /* enum ut_family_place */
    atomic_uint started;  /* the descendants that have asked for a place */
    atomic_bool has_lost_one, has_other_job;
    atomic_bool has_new_rank; /* a descendant has become a rank of an MPI job */

    /* These three are valid once `has_run` is set. */
    atomic_bool has_run;
    uint32_t rank;
    char run_id[UT_RUN_ID_SIZE], run[PATH_MAX];

    struct ut_results_progress results;
    /* Once those are written: when they took the descendants, and when they were done. */
    uint64_t taken_ticks, written_ticks;
    bool ticks_are_counter;

    char early[PATH_MAX];
};

/* NULL if this process has none. */
extern UT_HIDDEN struct ut_family *ut_family;

/* Of a descendant. */
extern UT_HIDDEN struct ut_spool_ancestors ut_ancestors;

/* Makes this process a descendant if a recorded process of the same job is above it, or has spawned
 * it. */
void ut_family_find(void);
bool ut_family_is_by_spawn(void);

/* Otherwise, this makes it the head of a family. */
void ut_family_create(void);

/* For the head: its run, or a new name for that; and that there will be none. */
void ut_family_set_run(const char *directory, const char *id, uint32_t rank);
void ut_family_dissolve(void);

/* For the head, once the results have the descendants as they were at that time. */
void ut_family_note_results(uint64_t taken_ticks);

/* For the head: tells an outer job's family, if there is one, that this job has its own run. */
void ut_family_tell_outer_job(void);

/* For a descendant that has turned out to be a rank. It becomes a head. */
void ut_family_leave(void);

/* For a descendant: counts it, and gives the directory for its spool. NULL if it is not to be
 * recorded. It may be called in an event. */
char *ut_family_admit(void);

/* The run's directory, which a later job may have moved aside. False if there is none. */
bool ut_family_find_run(char directory[PATH_MAX]);

/* The directory of the descendants' spools. False if there is none. */
bool ut_family_find_directory(char directory[PATH_MAX]);

/* Removes that directory, and the run's entry for it, if it is empty. */
void ut_family_tidy(void);

/* In a forked child. It is async-signal-safe. */
void ut_family_fork_child(pid_t parent);

/* Around a call that spawns MPI processes. These two need no bracket. */
void ut_family_begin_spawn(void);
void ut_family_end_spawn(void);

#endif
