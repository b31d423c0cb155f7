#include "requests.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/trie.h"

enum {
    /* Keeps a long queue from costing its square. Those in it have all completed, in any order. */
    MOST_COMPARED = 32,
    SHARDS = 64,
    IDS_AT_ONCE = 1024,
};

struct queued {
    struct ut_request request;
    MPI_Request handle;
    const void *variable;
    struct queue *queue;
    struct queued *older, *newer;
};

struct queue {
    struct ut_lock lock;
    _Atomic(struct queued *) oldest;
    struct queued *newest, *spare;
    struct queue *next_used;
    char own_cache_line[24];
};

/* Once two threads have met at a shared handle, it gets shards, among which variables are spread.
 */
struct handle {
    struct ut_trie_entry entry;
    _Atomic(struct queue *) shards;
    struct queue queue;
};

bool ut_requests_take_turns;

static struct ut_trie handles;
static _Atomic(struct queue *) used_queues;

/* A thread takes them in batches, so that threads seldom share the counter. */
uint64_t ut_request_new_id(void)
{
    static _Atomic uint64_t taken;
    static UT_THREAD_LOCAL uint64_t last;

    if (UT_UNLIKELY(last % IDS_AT_ONCE == 0))
        last = atomic_fetch_add_explicit(&taken, IDS_AT_ONCE, memory_order_relaxed);
    return ++last;
}

void ut_request_start(struct ut_call *call, struct ut_request *request)
{
    request->active = true;
    request->cancel_asked = false;
    request->id = 0;
    if (request->kind == UT_REQUEST_OTHER || !ut_mpi_traces(call, request->object))
        return;
    request->id = ut_request_new_id();
    if (request->kind == UT_REQUEST_SEND)
        UT_RECORD(call, ISEND, request->object, request->envelope, request->sent, request->id);
    else if (request->kind == UT_REQUEST_RECV)
        UT_RECORD(call, IRECV_POSTED, 0, request->id);
    else
        UT_RECORD(call, ICOLLECTIVE_POSTED, 0, request->id);
}

static bool append(struct queue *queue, MPI_Request handle, const void *variable,
                   const struct ut_request *request)
{
    struct queued *queued = queue->spare ? queue->spare : ut_arena_alloc(sizeof *queued);

    if (!queued)
        return false;
    if (!queue->spare && !queue->newest)
        queue->next_used = atomic_exchange(&used_queues, queue);
    queue->spare = queued->newer;
    *queued = (struct queued){ *request, handle, variable, queue, queue->newest, NULL };
    if (queue->newest)
        queue->newest->newer = queued;
    else
        atomic_store_explicit(&queue->oldest, queued, memory_order_release);
    queue->newest = queued;
    return true;
}

static struct queue *shard_of(struct queue *shards, const void *variable)
{
    return &shards[ut_hash_word((uintptr_t)variable) % SHARDS];
}

static struct queue *lock_for_adding(struct handle *handle, const void *variable)
{
    struct queue *none = NULL;

    if (!handle->shards && ut_lock_try(&handle->queue.lock))
        return &handle->queue;
    if (!handle->shards)
        atomic_compare_exchange_strong(&handle->shards, &none,
                                       ut_arena_alloc(SHARDS * sizeof *none));

    struct queue *queue = handle->shards ? shard_of(handle->shards, variable) : &handle->queue;

    ut_lock_take(&queue->lock);
    return queue;
}

void ut_request_add(struct ut_ref variable, const struct ut_request *request)
{
    MPI_Request made = ut_ref_request(variable, 0);
    struct handle *handle = ut_trie_obtain(&handles, UT_HANDLE_KEY(made), sizeof *handle);
    struct queue *queue = handle ? lock_for_adding(handle, variable.address) : NULL;

    if (!queue || !append(queue, made, variable.address, request))
        ut_note_gap(UT_GAP_MESSAGES | UT_GAP_NO_MEMORY);
    if (queue)
        ut_lock_drop(&queue->lock);
}

static struct queued *pick(const struct queue *queue, const void *variable)
{
    struct queued *early = queue->oldest, *late = queue->newest;

    for (int i = 0; late && i < MOST_COMPARED; i++, early = early->newer, late = late->older) {
        if (late->variable == variable)
            return late;
        if (early->variable == variable)
            return early;
    }
    return NULL;
}

UT_INLINE struct ut_request *find_in(struct queue *queue, const void *variable, bool or_oldest)
{
    if (!atomic_load_explicit(&queue->oldest, memory_order_relaxed))
        return NULL;
    ut_lock_take(&queue->lock);

    struct queued *queued = pick(queue, variable);

    if (!queued && or_oldest)
        queued = queue->oldest;
    if (!queued)
        ut_lock_drop(&queue->lock);
    return queued ? &queued->request : NULL;
}

/* Another thread may take what a shard had, and add to one that we have passed. */
static struct ut_request *find_in_any_shard(struct queue *shards)
{
    struct ut_request *request = NULL;

    for (int i = 0; !request && i < 2 * SHARDS; i++)
        request = find_in(&shards[i % SHARDS], NULL, true);
    return request;
}

struct ut_request *ut_request_find(MPI_Request request, const void *variable)
{
    struct handle *handle =
        request == MPI_REQUEST_NULL ? NULL : ut_trie_find(&handles, UT_HANDLE_KEY(request));
    struct queue *shards = handle ? handle->shards : NULL;
    struct ut_request *found = shards ? find_in(shard_of(shards, variable), variable, false) : NULL;

    if (!found && handle)
        found = find_in(&handle->queue, variable, true);
    return found || !shards ? found : find_in_any_shard(shards);
}

const struct ut_request *ut_request_glance(MPI_Request request, const void *variable)
{
    const struct handle *handle =
        ut_requests_take_turns ? ut_trie_find(&handles, UT_HANDLE_KEY(request)) : NULL;
    const struct queued *oldest =
        handle ? atomic_load_explicit(&handle->queue.oldest, memory_order_acquire) : NULL;

    return oldest && !oldest->newer && oldest->variable == variable ? &oldest->request : NULL;
}

void ut_request_put_back(struct ut_request *request)
{
    ut_lock_drop(&((struct queued *)request)->queue->lock);
}

void ut_request_remove(struct ut_request *request)
{
    struct queued *queued = (struct queued *)request;
    struct queue *queue = queued->queue;

    if (queued->older)
        queued->older->newer = queued->newer;
    else
        atomic_store_explicit(&queue->oldest, queued->newer, memory_order_release);
    *(queued->newer ? &queued->newer->older : &queue->newest) = queued->older;
    queued->newer = queue->spare;
    queue->spare = queued;
    ut_lock_drop(&queue->lock);
}

void ut_request_visit_all(void (*visit)(MPI_Request handle, const struct ut_request *request,
                                        void *context),
                          void *context)
{
    for (const struct queue *queue = used_queues; queue; queue = queue->next_used) {
        for (const struct queued *queued = queue->oldest; queued; queued = queued->newer)
            visit(queued->newer ? MPI_REQUEST_NULL : queued->handle, &queued->request, context);
    }
}
