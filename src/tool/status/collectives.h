/* The collectives in which threads wait, and the ranks that each lacks. */
#ifndef UT_MEETINGS_H
#define UT_MEETINGS_H

#include "tool/status/job_state.h"

/* One collective, or MPI_Finalize. Lists hold rising ranks. */
struct ut_meeting {
    uint32_t comm, path; /* the call of the first who waits */
    uint32_t other_path; /* of one who has made another call in its place; or 0 */
    struct ut_ids waiting, missing;
    bool needs_all; /* no one can leave before everyone has come */
    bool is_open;   /* while cycles are sought: those who wait may yet go on */
};

struct ut_meetings {
    struct UT_VECTOR(struct ut_meeting) list; /* some lack no one */
    struct ut_map places;                     /* communicator|place in its tally -> index plus 1 */
};

static inline bool ut_wait_is_meeting(const struct ut_spool_wait *wait)
{
    return wait->kind == UT_WAIT_FINALIZE || (wait->kind == UT_WAIT_COLLECTIVE && wait->tag != 0);
}

/* For threads in the order of their ranks. False if memory has run out. */
bool ut_meetings_join(struct ut_meetings *meetings, const struct ut_scene *scene,
                      const struct ut_scene_thread *thread, const struct ut_spool_wait *wait);

/* The one that a wait has joined. */
const struct ut_meeting *ut_meeting_of(const struct ut_meetings *meetings,
                                       const struct ut_spool_wait *wait);
void ut_meetings_free(struct ut_meetings *meetings);

/* Appends rising ranks, of both groups of an inter-communicator. One of a single rank has
 * none. */
void ut_list_members(const struct ut_scene *scene, uint32_t comm, struct ut_ids *members);

#endif
