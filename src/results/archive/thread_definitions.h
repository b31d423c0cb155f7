/* The groups and communicators of threads: all of each process, and OpenMP's teams. */
#ifndef UT_ARCHIVE_THREAD_DEFINITIONS_H
#define UT_ARCHIVE_THREAD_DEFINITIONS_H

#include "results/archive/definition_pen.h"

/* `first` is the id of the first of these groups. */
void ut_write_thread_groups(struct pen *pen, OTF2_GroupRef first);
void ut_write_thread_communicators(struct pen *pen, OTF2_GroupRef first);

#endif
