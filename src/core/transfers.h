/* What each call path has done with each file. */
#ifndef UT_TRANSFERS_H
#define UT_TRANSFERS_H

#include "core/calls.h"

/* Adds what a call has done with a file, and the time that it has taken, to its path. The call has
 * returned. `counts` may be zero. Gives the block that it has added to, which never moves, or NULL.
 */
struct ut_spool_transfers *ut_call_count_file(struct ut_call *call, uint32_t file,
                                              struct ut_file_counts counts);

/* 0 if the handle is. */
uint32_t ut_file_of_handle(uint32_t handle);

#endif
