/* Finds out through files, and so without MPI, whether every rank of a job has the library. A rank
 * registers before MPI_Init, and one file holds the decision, so that all ranks agree. */
#ifndef UT_ROLL_CALL_H
#define UT_ROLL_CALL_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ut_roll_call {
    char answers[PATH_MAX];   /* a directory; empty if this rank could not answer */
    char decisions[PATH_MAX]; /* another, which stays small enough for all ranks to list it */
    long rank;
    unsigned patience_ms;
};

/* `shared` is a directory that all hosts are likely to see. */
void ut_roll_call_answer(struct ut_roll_call *call, const char *shared);

/* After MPI_Init. It waits for a few seconds at most. */
bool ut_roll_call_has_all(struct ut_roll_call *call, uint32_t rank, uint32_t size);

/* These let the registered ranks agree on a value: the first to ask leads, and tells the others. */
bool ut_roll_call_leads(const struct ut_roll_call *call);
void ut_roll_call_tell(const struct ut_roll_call *call, const void *news, size_t size);
bool ut_roll_call_hear(const struct ut_roll_call *call, void *news, size_t size);

/* The last to leave removes the directories. */
void ut_roll_call_leave(struct ut_roll_call *call);

#endif
