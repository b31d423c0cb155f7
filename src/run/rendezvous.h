/* How the processes of a launch find one run without messages, and without waiting for each other.
 * The first makes the run and tells the others; the last finishes it. If each rank runs a program
 * several times, its nth belongs to the nth run. */
#ifndef UT_RENDEZVOUS_H
#define UT_RENDEZVOUS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum ut_rendezvous_kind {
    UT_RENDEZVOUS_AT_EXIT,     /* of a launch without MPI, in which every rank is expected */
    UT_RENDEZVOUS_IN_MPI_INIT, /* of those ranks of an MPI job that have the library */
};

struct ut_rendezvous {
    enum ut_rendezvous_kind kind;
    char directory[PATH_MAX];
    uint32_t rank, round;
    bool is_first;
};

/* Processes meet if all of this is equal. */
struct ut_rendezvous_point {
    enum ut_rendezvous_kind kind;
    const char *place; /* a directory that all ranks see */
    uint64_t launch_key;
    const char *program; /* empty for any */
};

/* False if the place cannot be used. */
bool ut_rendezvous_arrive(struct ut_rendezvous *rendezvous, struct ut_rendezvous_point point,
                          uint32_t rank);

/* The first tells, and the others hear, for which they wait a few seconds at most. */
void ut_rendezvous_tell(const struct ut_rendezvous *rendezvous, const void *news, size_t size);
bool ut_rendezvous_hear(const struct ut_rendezvous *rendezvous, void *news, size_t size);

/* Once the rank's spool is in the run. True for one rank, when all that are expected have left. */
bool ut_rendezvous_leave(const struct ut_rendezvous *rendezvous, uint32_t ranks);

/* For a launch that is over. */
void ut_rendezvous_remove(const char *place, uint64_t launch_key);

#endif
