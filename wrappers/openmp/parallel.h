/* OpenMP's parallel regions. The thread that forks calls fork, begin, end and join. A worker calls
 * only begin: it is parked in the runtime when the region ends, and catches up later. */
#ifndef UT_PARALLEL_H
#define UT_PARALLEL_H

#include "core/thread.h"

struct ut_fork;

/* NULL if the region is not recorded. No team may have more than `most` threads. The place
 * may be NULL. */
struct ut_fork *ut_parallel_fork(const void *place, uint32_t most);

/* Gives a copy of the data that the workers already have in their caches if the last fork had the
 * same. It lasts until the join. Without a fork, gives the data itself. */
enum { UT_MOST_SHARED_WORDS = 6 };
void *ut_parallel_share(struct ut_fork *fork, void *data, size_t size);

/* `fork` may be NULL. The place only counts then. */
void ut_parallel_begin(struct ut_fork *fork, const void *place, uint32_t number, uint32_t size);

/* Once all members are past the last barrier, and before any can be in another team. A worker
 * may call it too, later. */
void ut_parallel_end(void);
void ut_parallel_join(struct ut_fork *fork);

/* During an event: if the thread's team has ended, records that. */
void ut_parallel_catch_up_now(struct ut_thread *thread);

UT_INLINE void ut_parallel_catch_up(struct ut_thread *thread)
{
    if (UT_UNLIKELY(atomic_load_explicit(&thread->tree.location->dismissed, memory_order_acquire)))
        ut_parallel_catch_up_now(thread);
}

/* For a thread that ends. */
void ut_parallel_end_thread(struct ut_thread *thread);

#endif
