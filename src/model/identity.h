/* What tells one process from all others, on any machine. Nothing here calls malloc. */
#ifndef UT_RUN_IDENTITY_H
#define UT_RUN_IDENTITY_H

#include "spool/format.h"

/* Of this process. `identity` must be zeroed. */
void ut_identity_read(struct ut_process_identity *identity);

/* 0 if there is no such process. */
uint64_t ut_identity_start_time(uint64_t pid);

#endif
