/* Where a thread is, or was when its process ended, and what it waits for. */
#ifndef UT_CURRENT_CALL_H
#define UT_CURRENT_CALL_H

#include "results/unify/unify.h"

/* A thread whose last empty poll is more recent than this is polling. */
enum { UT_RECENT_POLL_NS = 100000000 };

/* Paths and communicators are ids of the rank's catalog; 0 is an unknown communicator. */
struct ut_current_call {
    uint32_t path;
    uint64_t ns;   /* since its innermost region was entered; for a poll, the one around it */
    uint32_t role; /* enum ut_role of the path's last region */
    bool is_in_mpi, is_polling;
    uint32_t wait_count;                      /* past the limit if there are more */
    struct ut_spool_wait waits[UT_MAX_WAITS]; /* their peers are ranks of the world */
};

/* `paths` are the location's part of the unified ones. False if it is no thread, or has ended. */
bool ut_current_call_find(struct ut_current_call *call, const struct ut_unified *unified,
                          const struct ut_location_view *location, const uint32_t *paths);

/* Such as "app > solve > MPI_Recv, from exchange at halo.c:41". */
void ut_current_call_put_path(struct ut_bytes *text, const struct ut_catalog *catalog,
                              uint32_t path);

/* The same from the last region on. */
void ut_current_call_put_name(struct ut_bytes *text, const struct ut_catalog *catalog,
                              uint32_t path);

/* Such as "receive from rank 1, tag 7, on MPI_COMM_WORLD". */
void ut_current_call_put_waits(struct ut_bytes *text, const struct ut_catalog *catalog,
                               const struct ut_current_call *call);
void ut_current_call_put_comm(struct ut_bytes *text, const struct ut_catalog *catalog,
                              uint32_t comm);

#endif
