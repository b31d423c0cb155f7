/* What all threads of a job are doing at one time. */
#ifndef UT_JOB_STATE_H
#define UT_JOB_STATE_H

#include "base/must.h"
#include "results/recover/spool_files.h"
#include "results/unify/current_call.h"

enum ut_rank_liveness { UT_RANK_UNKNOWN, UT_RANK_RUNNING, UT_RANK_STOPPED, UT_RANK_ENDED };

struct ut_rank_status {
    enum ut_rank_liveness state; /* stopped: it lives, but has finished recording */
    char host[sizeof((struct ut_process_identity){ 0 }).host];
    uint64_t pid;
    uint64_t age_ns;  /* of its checkpoint; 0 if it is seen directly */
    uint64_t seen_ns; /* the job's time of this state, or a little after it */
    uint64_t lag_ns;  /* how much older another rank's state may be */
    bool sends_ahead; /* it has made calls that return before a long message is sent */
    uint32_t first_thread, thread_count; /* without those of its descendants */
};

/* Its ids are those of the job's catalog. */
struct ut_thread_status {
    uint32_t rank, process, thread;
    uint64_t pid;
    bool uses_mpi;
    struct ut_current_call place;
};

struct ut_job_state {
    struct ut_catalog catalog;
    uint32_t rank_count;
    struct ut_rank_status *ranks;
    struct UT_VECTOR(struct ut_thread_status) threads; /* in order; without those that have ended */
    struct ut_map tallies; /* the ordinal of a communicator, plus 1|rank -> its collectives */
    uint64_t descendants;  /* all that the ranks have started, also if they have ended */
    uint64_t elapsed_ns;
    bool is_running;
};

/* Gives NULL, or else why it has failed. Free the state either way. */
const char *ut_job_state_read(struct ut_job_state *job, const struct ut_spool_files *spool_files);
void ut_job_state_free(struct ut_job_state *job);

static inline uint32_t ut_listed_waits(const struct ut_thread_status *thread)
{
    return UT_MIN(thread->place.wait_count, UT_MAX_WAITS);
}

/* The name of a path's last region. */
static inline const char *ut_job_state_call(const struct ut_job_state *job, uint32_t path)
{
    return ut_catalog_bytes(&job->catalog, ut_catalog_key(&job->catalog, path)->path.region);
}

static inline const char *ut_job_state_program(const struct ut_job_state *job)
{
    return ut_catalog_bytes(&job->catalog, ut_catalog_next(&job->catalog, UT_KIND_REGION, 0));
}

#endif
