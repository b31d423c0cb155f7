/* The collectives in which threads wait, and the ranks that each lacks. */
#ifndef UT_STATUS_COLLECTIVES_H
#define UT_STATUS_COLLECTIVES_H

#include "tool/status/job_state.h"

/* One collective, or MPI_Finalize. The lists of ranks are ascending. */
struct ut_awaited_collective {
    uint32_t comm;
    uint32_t path;       /* the call of the first rank that waits */
    uint32_t other_path; /* that of a rank which has made another call in its place; or 0 */
    struct ut_ids waiting, missing;
    bool needs_all; /* no one can leave before everyone has come */
    bool is_open;   /* while cycles are sought: those who wait may yet go on */
};

struct ut_awaited_collectives {
    struct UT_VECTOR(struct ut_awaited_collective) list; /* some lack no one */
    struct ut_map places; /* communicator|place in its tally -> index plus 1 */
};

static inline bool ut_wait_is_collective(const struct ut_spool_wait *wait)
{
    return wait->kind == UT_WAIT_FINALIZE || (wait->kind == UT_WAIT_COLLECTIVE && wait->tag != 0);
}

/* Call this for threads in the order of their ranks. */
void ut_awaited_join(struct ut_awaited_collectives *collectives, const struct ut_job_state *job,
                     const struct ut_thread_status *thread, const struct ut_spool_wait *wait);

/* The collective that a wait has joined. */
const struct ut_awaited_collective *
ut_awaited_find(const struct ut_awaited_collectives *collectives, const struct ut_spool_wait *wait);
void ut_awaited_free(struct ut_awaited_collectives *collectives);

/* Appends the ranks in ascending order, of both groups if there are two. A communicator of a single
 * rank gives none. */
void ut_list_members(const struct ut_job_state *job, uint32_t comm, struct ut_ids *members);

#endif
