/* What the root must know of each process to write the global definitions. */
#ifndef UT_PROCESS_TABLE_H
#define UT_PROCESS_TABLE_H

#include "results/archive/output.h"
#include "results/unify/unify.h"

struct ut_archive_location {
    uint64_t events;
    uint64_t checksum; /* of their file; 0 if unknown */
    uint32_t kind, is_worker;
};

struct ut_archive_locations UT_VECTOR(struct ut_archive_location);

/* Texts are ids of the catalog's strings. */
struct ut_archive_process {
    uint32_t host;
    uint32_t rank, number;
    uint32_t parent; /* of a descendant; an index */
    uint32_t location_count;
    uint32_t thread_count; /* the threads are the first of its locations */
    size_t first_location;
    bool failed; /* it could not write its files */
};

struct ut_archive_property {
    uint32_t process, key, value;
};

struct ut_process_table {
    struct ut_catalog *catalog;
    struct UT_VECTOR(struct ut_archive_process) processes; /* by ut_unified_index */
    struct ut_archive_locations locations;
    struct UT_VECTOR(struct ut_archive_property) properties;
    uint32_t gaps; /* of all processes */
    bool uses_mpi, has_threads, failed;
    char problem[UT_PROBLEM_SIZE]; /* of the first process that failed */
};

/* A process that was not traced has one empty time line, which keeps the ranks in place. */
static inline uint32_t ut_traced_locations(const struct ut_spool_reader *spool)
{
    return spool->header->mode == UT_MODE_TRACE ? spool->locations.count : 1;
}

/* Collective. `locations` holds those of the rank's processes, unless the output has a problem. */
void ut_process_table_gather(struct ut_process_table *table, struct ut_unified_rank *rank,
                             const struct ut_output *output,
                             const struct ut_archive_locations *locations);
void ut_process_table_free(struct ut_process_table *table);

#endif
