/* What starting, waiting for, testing, cancelling and freeing requests mean. */
#ifndef UT_MPI_COMPLETION_H
#define UT_MPI_COMPLETION_H

#include "core/hot_polls.h"
#include "requests.h"

#include <string.h>

enum { UT_WATCHED_ON_STACK = 32 };

/* The handles as they were before a call overwrote them, and statuses that we can read. */
struct ut_watch {
    int count; /* 0 if they cannot be followed */
    struct ut_ref variables, statuses;
    MPI_Request *before;
    void *heap;
    MPI_Request few_handles[UT_WATCHED_ON_STACK];
    MPI_Status few_statuses[UT_WATCHED_ON_STACK];
};

enum ut_statuses { UT_NO_STATUS, UT_ONE_STATUS, UT_STATUS_EACH };

#define UT_WATCH(watch) struct ut_watch watch __attribute__((cleanup(ut_watch_end)))

/* For more than UT_WATCHED_ON_STACK requests. */
bool ut_watch_make_room(struct ut_watch *watch, size_t count, size_t spare_statuses);
void ut_watch_free_room(struct ut_watch *watch);

/* Returns the status argument to pass on. */
UT_INLINE void *ut_watch_begin(struct ut_watch *watch, int count, struct ut_ref variables,
                               enum ut_statuses kind, void *statuses)
{
    bool ignored = kind != UT_NO_STATUS &&
                   ut_ref_ignores_status((struct ut_ref){ statuses, variables.language });
    size_t spare_statuses = !ignored ? 0 : kind == UT_STATUS_EACH ? (size_t)count : 1;

    watch->count = 0;
    watch->heap = NULL;
    watch->variables = variables;
    watch->before = watch->few_handles;
    watch->statuses = (struct ut_ref){ watch->few_statuses, variables.language };
    if (UT_UNLIKELY(count <= 0 || !variables.address ||
                    (count > UT_WATCHED_ON_STACK &&
                     !ut_watch_make_room(watch, (size_t)count, spare_statuses))))
        return statuses;
    watch->count = count;
    if (variables.language == UT_C && count > 1) {
        memcpy(watch->before, variables.address, (size_t)count * sizeof(MPI_Request));
    } else {
        for (int i = 0; i < count; i++)
            watch->before[i] = ut_ref_request(variables, i);
    }
    if (!ignored)
        watch->statuses.address = statuses;
    return watch->statuses.address;
}

UT_INLINE void ut_watch_end(struct ut_watch *watch)
{
    if (UT_UNLIKELY(watch->heap))
        ut_watch_free_room(watch);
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
