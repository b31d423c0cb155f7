/* What one-sided communication means. Functions that take a `result` follow the real call. */
#ifndef UT_MPI_WINDOWS_H
#define UT_MPI_WINDOWS_H

#include "requests.h"

/* As a target: all members of the window. */
enum { UT_ALL_TARGETS = -1000 };

/* Precedes making, freeing or fencing a window; `id` is that of its communicator or itself. */
void ut_mpi_window_collective(struct ut_call *call, uint32_t id);
uint32_t ut_mpi_window_id(MPI_Win handle);

void ut_mpi_window_made(struct ut_call *call, int result, MPI_Comm comm, struct ut_ref made,
                        bool allocates);
void ut_mpi_window_fenced(struct ut_call *call, int result, MPI_Win handle);
void ut_mpi_window_named(int result, MPI_Win handle);

/* These surround the call, during which the attributes' callbacks may still use the window. */
struct ut_window_freeing {
    MPI_Win handle;
    uint32_t id;
    bool allocates;
};

struct ut_window_freeing ut_mpi_freeing_window(struct ut_call *call, MPI_Win handle);
void ut_mpi_window_freed(struct ut_call *call, int result, struct ut_window_freeing freeing);

/* These surround a put, a get or an atomic operation. `variable` is that of its request, if any. */
struct ut_access {
    struct ut_request request;
    MPI_Win window;
    int target;
};

struct ut_access ut_mpi_accessing(struct ut_call *call, MPI_Win handle, int target,
                                  enum ut_event_type type, enum ut_atomic atomic, uint64_t sent,
                                  uint64_t received, bool has_request);
void ut_mpi_accessed(struct ut_call *call, int result, const struct ut_access *access,
                     struct ut_ref variable);

void ut_mpi_window_locking(struct ut_call *call, MPI_Win handle, int target, bool exclusive);
void ut_mpi_window_flushed(struct ut_call *call, int result, MPI_Win handle, int target,
                           bool unlocks);

/* MPI_Win_start and MPI_Win_complete bound an access epoch; MPI_Win_post and a wait an exposure. */
enum ut_epoch { UT_ACCESS_EPOCH, UT_EXPOSURE_EPOCH };
void ut_mpi_epoch_opened(struct ut_call *call, int result, MPI_Win handle, enum ut_epoch epoch,
                         MPI_Group group);
void ut_mpi_epoch_closed(struct ut_call *call, bool closed, MPI_Win handle, enum ut_epoch epoch);

#endif
