/* A test program's own account of its calls, which the results must agree with. */
#ifndef TALLY_H
#define TALLY_H

#include "check.h"

#include <mpi.h>

/* Makes the call, and counts it with the bytes that it should be seen to move. */
#define COUNTED(sent, received, function, ...)                                                     \
    (CHECK(function(__VA_ARGS__) == MPI_SUCCESS), tally(#function, 1, sent, received))

struct tally {
    const char *name;
    long visits, sent, received;
};

static _Thread_local struct tally tallies[128];

static inline void tally(const char *name, long visits, long sent, long received)
{
    struct tally *entry = tallies;

    while (entry->name && strcmp(entry->name, name) != 0)
        entry++;
    CHECK(entry < tallies + COUNT_OF(tallies) - 1);
    *entry = (struct tally){ name, entry->visits + visits, entry->sent + sent,
                             entry->received + received };
}

/* To a file, since mpirun may interleave the ranks' lines. */
static inline void save_tallies(int rank, int thread)
{
    char path[32];

    snprintf(path, sizeof path, "tally-%d-%d", rank, thread);

    FILE *file = fopen(path, "w");

    CHECK(file);
    for (const struct tally *entry = tallies; entry->name; entry++)
        fprintf(file, "%s %ld %ld %ld\n", entry->name, entry->visits, entry->sent, entry->received);
    CHECK(fclose(file) == 0);
}

#endif
