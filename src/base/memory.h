/* Memory that does not come from malloc: an event may arrive from inside the program's
 * allocator or from a signal handler. All of it starts zeroed. None of these change errno.
 * MPI is not told when these pages go, so they must never be the buffer of a message. */
#ifndef UT_MEMORY_H
#define UT_MEMORY_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *ut_pages_alloc(size_t size);
void ut_pages_free(void *pages, size_t size);

void *ut_pages_grow(void *items, size_t *capacity, size_t item_size);

/* Gives an array with room for more than `count` items, which may have moved. It starts as NULL.
 * On failure this gives NULL, and the array stays as it was. */
static inline void *ut_pages_make_room(void *items, size_t *capacity, size_t count,
                                       size_t item_size)
{
    return UT_LIKELY(count < *capacity) ? items : ut_pages_grow(items, capacity, item_size);
}

/* Whether so much could be had now. Ask before calling a library that crashes without it. */
bool ut_pages_are_available(size_t size);

/* Whether `ulimit -v` leaves that much. It maps nothing, which could make a mapping of another
 * thread fail. It may change errno. */
bool ut_address_space_has(size_t size);

/* Whether reading a page, of anyone's, would not fault. */
enum { UT_SMALLEST_PAGE = 4096 };
bool ut_page_is_readable(uintptr_t page);

/* Copies memory that may not be readable, or that another thread may unmap at any time. Unless
 * ut_memory_allow_kernel_copies has succeeded, an unmapping during the copy is still a fault. */
bool ut_memory_copy(void *target, uintptr_t source, size_t size);
bool ut_memory_allow_kernel_copies(void);

/* Memory for the rest of the process's life. Takes no lock. */
void *ut_arena_alloc(size_t size);

#endif
