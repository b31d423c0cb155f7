/* Looks through the processes above this one. Not for two threads at once. */
#ifndef UT_ANCESTORS_H
#define UT_ANCESTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ut_ancestor_search {
    const char *memory_name; /* as given to memfd_create */
    bool passes_launchers;   /* it goes on above the daemon that has started this process's rank */
    uint32_t *pids;          /* NULL, or it gets the first ancestors, nearest first */
    size_t most_pids;
};

/* Opens the memory of that name of the nearest ancestor that has one; or gives -1. For an orphan,
 * the leader of its process group counts as an ancestor. */
int ut_ancestors_open_memory(const struct ut_ancestor_search *search);

/* The same for one process. */
int ut_process_open_memory(long pid, const char *name);

/* Whether this process is one that a launcher's daemon has started itself. */
bool ut_is_child_of_launcher(void);

#endif
