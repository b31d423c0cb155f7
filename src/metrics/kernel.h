/* The kernel's software events, without PAPI. PAPI refuses even these on a processor that is newer
 * than its libpfm. */
#ifndef UT_KERNEL_H
#define UT_KERNEL_H

#include "metrics/papi.h"

enum { UT_KERNEL_COMPONENT = -1 };

/* Fills in an event whose name is set, if it is one of these. */
bool ut_kernel_find(struct ut_papi_event *event);
void ut_kernel_list(void (*visit)(const char *name, void *context), void *context);

/* Starts one more on the calling thread. Returns an errno. */
int ut_kernel_add(struct ut_kernel_group *group, const struct ut_papi_event *event);

/* In the order in which they were added. Any thread may read. */
bool ut_kernel_read(const struct ut_kernel_group *group, long long values[UT_MAX_EVENTS]);
void ut_kernel_stop(struct ut_kernel_group *group);

#endif
