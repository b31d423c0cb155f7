/* The collectives in which threads wait, and the ranks that each lacks. */
#ifndef UT_MEETINGS_H
#define UT_MEETINGS_H

#include "tool/status/scene.h"

/* One collective, or MPI_Finalize. Lists hold rising uint32_t ranks. */
struct ut_meeting {
    uint32_t comm, path; /* the call of the first who waits */
    uint32_t other_path; /* of one who has made another call in its place; or 0 */
    struct ut_bytes waiting, missing;
    bool needs_all; /* no one can leave before everyone has come */
    bool is_open;   /* while cycles are sought: those who wait may yet go on */
};

struct ut_meetings {
    struct ut_bytes list; /* struct ut_meeting; some lack no one */
    struct ut_map places; /* communicator|place in its tally -> index plus 1 */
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

/* Appends rising uint32_t ranks, of both groups of an inter-communicator. One of a single rank has
 * none. */
void ut_list_members(const struct ut_scene *scene, uint32_t comm, struct ut_bytes *members);

static inline size_t ut_meeting_count(const struct ut_meetings *meetings)
{
    return UT_ITEM_COUNT(meetings->list, struct ut_meeting);
}

static inline struct ut_meeting *ut_meeting_at(const struct ut_meetings *meetings, size_t index)
{
    return &UT_ITEMS(meetings->list, struct ut_meeting)[index];
}

#endif
