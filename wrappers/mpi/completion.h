/* What starting, waiting for, testing, cancelling and freeing requests mean. */
#ifndef UT_MPI_COMPLETION_H
#define UT_MPI_COMPLETION_H

#include "requests.h"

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

/* Returns the status argument to pass on. */
void *ut_watch_begin(struct ut_watch *watch, int count, struct ut_ref variables,
                     enum ut_statuses kind, void *statuses);
void ut_watch_end(struct ut_watch *watch);

/* These follow the real call. `flag` is NULL for a wait, and `index` for a single request. */
void ut_mpi_completed_any(struct ut_call *call, int result, const struct ut_watch *watch,
                          const int *flag, const int *index);
void ut_mpi_completed_all(struct ut_call *call, int result, const struct ut_watch *watch,
                          const int *flag);
void ut_mpi_completed_some(struct ut_call *call, int result, const struct ut_watch *watch,
                           const int *count, const int *indices);
void ut_mpi_started(struct ut_call *call, int result, const struct ut_watch *watch);

/* The first says, before the call, whether there is an outcome; if so, the second gets it. */
bool ut_mpi_freeing_request(const struct ut_watch *watch, MPI_Status *status);
void ut_mpi_request_freed(struct ut_call *call, int result, const struct ut_watch *watch,
                          const MPI_Status *status);

void ut_mpi_close_open_requests(struct ut_call *call);

/* This comes before the call: another thread may be waiting for the request. */
void ut_mpi_cancelling(struct ut_ref variable);

#endif
