/* An announcement tells of a message that a recorded MPI call may carry too, before or after it.
 * Each thread pairs its announcements with its MPI messages, so that such a message counts once. */
#ifndef UT_ANNOUNCEMENTS_H
#define UT_ANNOUNCEMENTS_H

#include "core/calls.h"

struct ut_message_facts {
    bool is_sent;
    uint32_t comm;     /* of an MPI message; 0 in an announcement */
    uint64_t envelope; /* peer|tag */
    uint64_t bytes;
};

extern UT_HIDDEN atomic_bool ut_announcements_are_expected;

/* Whether an MPI call has carried the message already. The call must be shown. */
bool ut_announcement_is_redundant(const struct ut_call *call, struct ut_message_facts message);

/* If not, this follows its record, which is taken back if an MPI call carries the message later. */
void ut_announcement_recorded(const struct ut_call *call, struct ut_message_facts message);

void ut_announcements_pair(struct ut_call *call, struct ut_message_facts message);

/* For each message that MPI has sent or received. */
UT_INLINE void ut_announcements_note_mpi(struct ut_call *call, bool is_sent, uint32_t comm,
                                         uint64_t envelope, uint64_t bytes)
{
    if (UT_UNLIKELY(atomic_load_explicit(&ut_announcements_are_expected, memory_order_relaxed)))
        ut_announcements_pair(call, (struct ut_message_facts){ is_sent, comm, envelope, bytes });
}

#endif
