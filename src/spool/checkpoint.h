/* Copies this process's state while its threads go on recording. */
#ifndef UT_CHECKPOINT_H
#define UT_CHECKPOINT_H

#include "spool/format.h"

#include <stdbool.h>

/* The copy is a state file too. It ends in `checkpoint`, unless that is NULL. False with errno. */
bool ut_checkpoint_write(int fd, const struct ut_spool_checkpoint *checkpoint);

#endif
