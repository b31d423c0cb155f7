#include "requests.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/trie.h"

/* Keeps a long queue from costing its square. Those in it have all completed, in any order. */
enum { MOST_COMPARED = 32 };

struct queued {
    struct ut_request request;
    const MPI_Request *variable;
    struct queue *queue;
    struct queued *older, *newer;
};

struct queue {
    struct ut_trie_entry entry;
    struct ut_lock lock;
    struct queued *oldest, *newest, *spare;
    struct queue *next_used;
};

static struct ut_trie queues_by_handle;
static _Atomic(struct queue *) used_queues;
static _Atomic uint64_t last_id;

uint64_t ut_request_new_id(void)
{
    return atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
}

static bool append(struct queue *queue, const MPI_Request *variable,
                   const struct ut_request *request)
{
    struct queued *queued = queue->spare ? queue->spare : ut_arena_alloc(sizeof *queued);

    if (!queued)
        return false;
    if (!queue->spare && !queue->newest)
        queue->next_used = atomic_exchange(&used_queues, queue);
    queue->spare = queued->newer;
    *queued = (struct queued){ *request, variable, queue, queue->newest, NULL };
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = queued;
    queue->newest = queued;
    return true;
}

void ut_request_add(const MPI_Request *variable, const struct ut_request *request)
{
    struct queue *queue =
        ut_trie_obtain(&queues_by_handle, UT_HANDLE_KEY(*variable), sizeof *queue);
    bool added = false;

    if (queue) {
        ut_lock_take(&queue->lock);
        added = append(queue, variable, request);
        ut_lock_drop(&queue->lock);
    }
    if (!added)
        ut_event_lost(UT_GAP_MESSAGES | UT_GAP_NO_MEMORY);
}

static struct queued *pick(const struct queue *queue, const MPI_Request *variable)
{
    struct queued *early = queue->oldest, *late = queue->newest;

    for (int i = 0; late && i < MOST_COMPARED; i++, early = early->newer, late = late->older) {
        if (late->variable == variable)
            return late;
        if (early->variable == variable)
            return early;
    }
    return queue->oldest;
}

struct ut_request *ut_request_find(MPI_Request handle, const MPI_Request *variable)
{
    struct queue *queue =
        handle == MPI_REQUEST_NULL ? NULL : ut_trie_find(&queues_by_handle, UT_HANDLE_KEY(handle));

    if (!queue)
        return NULL;
    ut_lock_take(&queue->lock);

    struct queued *queued = pick(queue, variable);

    if (!queued)
        ut_lock_drop(&queue->lock);
    return queued ? &queued->request : NULL;
}

void ut_request_put_back(struct ut_request *request)
{
    ut_lock_drop(&((struct queued *)request)->queue->lock);
}

void ut_request_remove(struct ut_request *request)
{
    struct queued *queued = (struct queued *)request;
    struct queue *queue = queued->queue;

    *(queued->older ? &queued->older->newer : &queue->oldest) = queued->newer;
    *(queued->newer ? &queued->newer->older : &queue->newest) = queued->older;
    queued->newer = queue->spare;
    queue->spare = queued;
    ut_lock_drop(&queue->lock);
}

void ut_request_visit_all(void (*visit)(const struct ut_request *request, void *context),
                          void *context)
{
    for (const struct queue *queue = used_queues; queue; queue = queue->next_used) {
        for (const struct queued *queued = queue->oldest; queued; queued = queued->newer)
            visit(&queued->request, context);
    }
}
