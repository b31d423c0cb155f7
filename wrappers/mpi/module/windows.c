#include "windows.h"

#include "base/lock.h"
#include "base/map.h"
#include "base/trie.h"
#include "communicators.h"
#include "identities.h"

/* Operations without a request are numbered for each target, so those that are still pending there
 * are a range, however many they are. */
struct window {
    struct ut_trie_entry entry;
    uint32_t id; /* 0 if we do not know the window */
    int size;
    bool allocates;
    uint32_t epoch_groups[2];
    struct ut_lock lock;
    struct ut_map pending; /* target + 1 -> first|next */
};

static struct ut_trie windows_by_handle;

static struct window *window_of(MPI_Win handle)
{
    struct window *window = ut_trie_find(&windows_by_handle, UT_HANDLE_KEY(handle));

    return window && window->id != 0 ? window : NULL;
}

uint32_t ut_mpi_window_id(MPI_Win handle)
{
    const struct window *window = window_of(handle);

    return window ? window->id : 0;
}

void ut_mpi_window_collective(struct ut_call *call, uint32_t id)
{
    if (ut_mpi_traces(call, id))
        ut_call_record(call, UT_EVENT_RMA_COLLECTIVE_BEGIN, 0, NULL, 0);
}

void ut_mpi_window_made(struct ut_call *call, int result, MPI_Comm comm, struct ut_ref made,
                        bool allocates)
{
    struct ut_definition_key key = { .kind = UT_KIND_RMA_WINDOW,
                                     .window.comm = ut_mpi_comm(comm)->id };

    if (!ut_mpi_succeeded(call, result) || key.window.comm == 0)
        return;

    struct window *window =
        ut_trie_obtain(&windows_by_handle, UT_HANDLE_KEY(ut_ref_window(made, 0)), sizeof *window);
    uint32_t id = ut_mpi_identity_take(key, key.window.comm, 0);

    if (!window || id == 0)
        return;
    ut_lock_take(&window->lock);
    ut_map_free(&window->pending);
    window->id = id;
    ut_lock_drop(&window->lock);
    window->size = ut_mpi_comm(comm)->size;
    window->allocates = allocates;
    ut_call_record(call, UT_EVENT_RMA_WINDOW_CREATE, id, NULL, 0);
    UT_RECORD(call, RMA_COLLECTIVE_END, id,
              UT_PAIR(allocates ? UT_OP_CREATE_HANDLE_AND_ALLOCATE : UT_OP_CREATE_HANDLE,
                      UT_SYNC_PROCESS));
}

struct ut_window_freeing ut_mpi_freeing_window(struct ut_call *call, MPI_Win handle)
{
    const struct window *window = window_of(handle);
    struct ut_window_freeing freeing = { handle, window ? window->id : 0,
                                         window && window->allocates };

    ut_mpi_window_collective(call, freeing.id);
    return freeing;
}

static void forget(MPI_Win handle, uint32_t id)
{
    struct window *window = ut_trie_find(&windows_by_handle, UT_HANDLE_KEY(handle));

    ut_lock_take(&window->lock);
    if (window->id == id) { /* or another thread has got the same handle since */
        window->id = 0;
        ut_map_free(&window->pending);
    }
    ut_lock_drop(&window->lock);
    ut_mpi_identity_release(id);
}

void ut_mpi_window_freed(struct ut_call *call, int result, struct ut_window_freeing freeing)
{
    if (freeing.id == 0 || !ut_mpi_succeeded(call, result))
        return;
    forget(freeing.handle, freeing.id);
    ut_call_record(call, UT_EVENT_RMA_WINDOW_DESTROY, freeing.id, NULL, 0);
    UT_RECORD(
        call, RMA_COLLECTIVE_END, freeing.id,
        UT_PAIR(freeing.allocates ? UT_OP_DESTROY_HANDLE_AND_DEALLOCATE : UT_OP_DESTROY_HANDLE,
                UT_SYNC_PROCESS));
}

void ut_mpi_window_named(int result, MPI_Win handle)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length;

    if (result == MPI_SUCCESS && PMPI_Win_get_name(handle, name, &length) == MPI_SUCCESS)
        ut_mpi_identity_name(ut_mpi_window_id(handle), name);
}

/* Gives the operation's number, or 0 if memory has run out. */
static uint64_t add_pending(struct window *window, int target)
{
    ut_lock_take(&window->lock);

    struct ut_map_slot *range = ut_map_obtain(&window->pending, (uint64_t)target + 1);
    uint64_t number = range ? UT_PAIR(range->key, range->number) : 0;

    if (range)
        range->number = UT_PAIR(UT_HIGH(range->number), UT_LOW(range->number) + 1);
    ut_lock_drop(&window->lock);
    return number;
}

static void take_back_pending(struct window *window, int target, uint64_t number)
{
    ut_lock_take(&window->lock);

    struct ut_map_slot *range = ut_map_find(&window->pending, (uint64_t)target + 1);

    if (range && UT_LOW(range->number) == UT_LOW(number + 1))
        range->number = UT_PAIR(UT_HIGH(range->number), number);
    ut_lock_drop(&window->lock);
}

static void complete_range(struct ut_call *call, uint32_t id, struct ut_map_slot *range)
{
    if (!range || range->key == 0 || UT_HIGH(range->number) == UT_LOW(range->number))
        return;
    ut_call_insist(call);
    for (uint32_t number = UT_HIGH(range->number); number != UT_LOW(range->number); number++)
        UT_RECORD(call, RMA_DONE, id, UT_PAIR(range->key, number));
    range->number = UT_PAIR(range->number, range->number);
}

static void complete_pending(struct ut_call *call, struct window *window, int target)
{
    ut_lock_take(&window->lock);
    if (target != UT_ALL_TARGETS)
        complete_range(call, window->id, ut_map_find(&window->pending, (uint64_t)target + 1));
    for (size_t i = 0; target == UT_ALL_TARGETS && i < window->pending.capacity; i++)
        complete_range(call, window->id, &window->pending.slots[i]);
    ut_lock_drop(&window->lock);
}

void ut_mpi_window_fenced(struct ut_call *call, int result, MPI_Win handle)
{
    struct window *window = window_of(handle);
    bool has_begun = call->state == UT_CALL_SHOWN;

    if (!ut_mpi_succeeded(call, result) || !window)
        return;
    complete_pending(call, window, UT_ALL_TARGETS);
    if (has_begun)
        UT_RECORD(call, RMA_COLLECTIVE_END, window->id,
                  UT_PAIR(UT_OP_BARRIER, UT_SYNC_PROCESS | UT_SYNC_MEMORY));
}

/* False for MPI_PROC_NULL, and for a rank with which the call is about to fail. */
static bool traces_target(struct ut_call *call, const struct window *window, int target)
{
    bool is_member =
        target == UT_ALL_TARGETS || (target >= 0 && (!window || target < window->size));

    return is_member && ut_mpi_traces(call, window ? window->id : 0) && window;
}

struct ut_access ut_mpi_accessing(struct ut_call *call, MPI_Win handle, int target,
                                  enum ut_event_type type, enum ut_atomic atomic, uint64_t sent,
                                  uint64_t received, bool has_request)
{
    struct window *window = window_of(handle);
    struct ut_access access = { { .kind = UT_REQUEST_RMA, .active = true }, handle, target };

    if (target < 0)
        return access;
    access.request.sent = sent;
    access.request.received = received;
    if (!traces_target(call, window, target))
        return access;
    access.request.object = window->id;
    access.request.id = has_request ? ut_request_new_id() : add_pending(window, target);
    ut_call_record(call, type, window->id,
                   (const uint64_t[]){ UT_PAIR(target, atomic), sent, received, access.request.id },
                   4);
    return access;
}

void ut_mpi_accessed(struct ut_call *call, int result, const struct ut_access *access,
                     struct ut_ref variable)
{
    if (ut_mpi_succeeded(call, result)) {
        ut_call_add_bytes(call, access->request.sent, access->request.received);
        if (variable.address)
            ut_request_add(variable, &access->request);
    } else if (!variable.address && access->request.id != 0) {
        take_back_pending(window_of(access->window), access->target, access->request.id);
    }
}

static uint32_t stored_target(int target)
{
    return target == UT_ALL_TARGETS ? UINT32_MAX : (uint32_t)target;
}

void ut_mpi_window_locking(struct ut_call *call, MPI_Win handle, int target, bool exclusive)
{
    const struct window *window = window_of(handle);

    if (traces_target(call, window, target))
        UT_RECORD(call, RMA_LOCK, window->id, UT_PAIR(stored_target(target), exclusive));
}

void ut_mpi_window_flushed(struct ut_call *call, int result, MPI_Win handle, int target,
                           bool unlocks)
{
    struct window *window = window_of(handle);

    if (result != MPI_SUCCESS || !window || target == MPI_PROC_NULL)
        return;
    complete_pending(call, window, target);
    if (unlocks && traces_target(call, window, target))
        UT_RECORD(call, RMA_UNLOCK, window->id, stored_target(target));
}

static void record_group_sync(struct ut_call *call, const struct window *window,
                              enum ut_epoch epoch, uint32_t level)
{
    if (ut_mpi_traces(call, window->epoch_groups[epoch]))
        UT_RECORD(call, RMA_GROUP_SYNC, window->id, UT_PAIR(level, window->epoch_groups[epoch]));
}

/* Posting waits for no one; starting may wait for the posts. */
void ut_mpi_epoch_opened(struct ut_call *call, int result, MPI_Win handle, enum ut_epoch epoch,
                         MPI_Group group)
{
    struct window *window = window_of(handle);

    if (result != MPI_SUCCESS || !window)
        return;
    window->epoch_groups[epoch] = ut_mpi_group_define(group);
    record_group_sync(call, window, epoch, epoch == UT_ACCESS_EPOCH ? UT_SYNC_PROCESS : 0);
}

void ut_mpi_epoch_closed(struct ut_call *call, bool closed, MPI_Win handle, enum ut_epoch epoch)
{
    struct window *window = window_of(handle);

    if (!closed || !window)
        return;
    ut_call_keep(call);
    if (epoch == UT_ACCESS_EPOCH)
        complete_pending(call, window, UT_ALL_TARGETS);
    record_group_sync(call, window, epoch, UT_SYNC_PROCESS | UT_SYNC_MEMORY);
}
