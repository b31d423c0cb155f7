/* What starting, waiting for, testing, cancelling and freeing requests mean. */
#ifndef UT_MPI_COMPLETION_H
#define UT_MPI_COMPLETION_H

#include "core/hot_polls.h"
#include "requests.h"

#include <string.h>

enum { UT_WATCHED_ON_STACK = 32 };

_Static_assert(sizeof(MPI_Status) % _Alignof(MPI_Request) == 0, "handles can follow statuses");

/* The handles as they were before a call overwrote them, and statuses that we can read. */
struct ut_watch {
    int count; /* 0 if they cannot be followed */
    struct ut_ref variables, statuses;
    MPI_Request *before;
};

/* Where those lie. */
struct ut_watch_room {
    void *heap;
    MPI_Request few_handles[UT_WATCHED_ON_STACK];
    MPI_Status few_statuses[UT_WATCHED_ON_STACK];
};

enum ut_statuses { UT_NO_STATUS, UT_ONE_STATUS, UT_STATUS_EACH };

/* The status argument to pass on is then `watch.statuses.address`. */
#define UT_WATCH(watch, ...)                                                                       \
    struct ut_watch_room watch##_room __attribute__((cleanup(ut_watch_end)));                      \
    const struct ut_watch watch = ut_watch_begin(&watch##_room, __VA_ARGS__)

/* For the functions below. A watch whose own address is never taken can stay in registers. */
#define UT_WATCHED(watch)                                                                          \
    (&(struct ut_watch){ (watch).count, (watch).variables, (watch).statuses, (watch).before })

/* For more than UT_WATCHED_ON_STACK requests: the statuses and then the handles; or NULL. */
void *ut_watch_allocate(size_t count, size_t spare_statuses);
void ut_watch_free(void *heap);

UT_INLINE struct ut_watch ut_watch_begin(struct ut_watch_room *room, int count,
                                         struct ut_ref variables, enum ut_statuses kind,
                                         void *statuses)
{
    struct ut_watch watch = { 0, variables, { statuses, variables.language }, room->few_handles };
    bool is_ignored = kind != UT_NO_STATUS && ut_ref_ignores_status(watch.statuses);
    void *spare = room->few_statuses;

    room->heap = NULL;
    if (UT_UNLIKELY(count <= 0) || UT_UNLIKELY(!variables.address))
        return watch;
    if (UT_UNLIKELY(count > UT_WATCHED_ON_STACK)) {
        size_t spares = !is_ignored ? 0 : kind == UT_STATUS_EACH ? (size_t)count : 1;

        if (!(spare = room->heap = ut_watch_allocate((size_t)count, spares)))
            return watch;
        watch.before = (void *)((MPI_Status *)spare + spares);
    }
    watch.count = count;
    if (variables.language == UT_C && count > 1) {
        memcpy(watch.before, variables.address, (size_t)count * sizeof(MPI_Request));
    } else {
        for (int i = 0; i < count; i++)
            watch.before[i] = ut_ref_request(variables, i);
    }
    watch.statuses.address = is_ignored ? spare : statuses;
    return watch;
}

UT_INLINE void ut_watch_end(struct ut_watch_room *room)
{
    if (UT_UNLIKELY(room->heap))
        ut_watch_free(room->heap);
}

/* `ended` is the flag or the count of a test or a probe. */
UT_INLINE bool ut_mpi_poll_is_empty(int result, const int *ended)
{
    return UT_LIKELY(result == MPI_SUCCESS) && UT_LIKELY(ended && !*ended);
}

/* Whether a test needs none of the functions below. */
UT_INLINE bool ut_mpi_test_was_idle(const struct ut_call *call, int result, const int *ended)
{
    return call->state == UT_CALL_THROTTLED && ut_mpi_poll_is_empty(result, ended);
}

/* Before a call that blocks until some of the requests end. */
void ut_mpi_waiting(struct ut_call *call, const struct ut_watch *watch);

/* These follow the real call. `flag` is NULL for a wait, and `index` for a single request. */
void ut_mpi_completed_any(struct ut_call *call, int result, const struct ut_watch *watch,
                          const int *flag, const int *index);
void ut_mpi_completed_all(struct ut_call *call, int result, const struct ut_watch *watch,
                          const int *flag);
void ut_mpi_completed_some(struct ut_call *call, int result, const struct ut_watch *watch,
                           const int *count, const int *indices);
void ut_mpi_started(struct ut_call *call, int result, const struct ut_watch *watch);

/* This comes before the call, and may put another request in the program's variable. */
void ut_mpi_freeing_request(struct ut_call *call, const struct ut_watch *watch);

/* For MPI_Finalize. */
void ut_mpi_close_open_requests(struct ut_call *call);

/* This comes before the call: another thread may be waiting for the request. */
void ut_mpi_cancelling(struct ut_ref variable);

#endif
