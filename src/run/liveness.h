/* Whether a process on this machine is still there. Nothing here calls malloc. One thread at a time
 * may call in. */
#ifndef UT_RUN_LIVENESS_H
#define UT_RUN_LIVENESS_H

#include "model/identity.h"

#include <stdbool.h>

const struct ut_process_identity *ut_this_process(void);
bool ut_is_this_machine(const struct ut_process_identity *identity);

/* Whether the process has a file mapped whose name holds `name`. Unless `path` is NULL, it must be
 * that very file. A zombie has none, and neither has a process that has become another program. */
bool ut_process_maps(uint64_t pid, uint64_t start_time, const char *name, const char *path);

/* A state's writer holds a record lock on it until it has written its results, or has left them to
 * 'unitrace recover'. The lock is also seen from other containers. `state` may be NULL. */
bool ut_state_is_locked(const char *state);

/* Of a process that records. Unless `state` is NULL, it must still be writing that file. False does
 * not mean that a process on another machine has ended. */
bool ut_process_lives(const struct ut_process_identity *identity, const char *state);

#endif
