/* Hands the records of a trace file to their threads. */
#ifndef UT_TAU_RECORDS_H
#define UT_TAU_RECORDS_H

#include "tool/import/tau/files.h"
#include "tool/import/tau/values.h"

#define UT_TAU_NO_RANK UINT32_MAX

struct ut_tau_thread {
    struct ut_tau_thread_id id;
    struct ut_tau_node *node;
    struct ut_recorder recorder;
    struct ut_tau_values values;
    bool is_closed;
};

struct ut_tau_import {
    struct ut_tau_run run;
    uint32_t rank_of[UT_TAU_NODES];
    struct ut_tau_node *nodes[UT_TAU_NODES];            /* by rank; NULL until its files are read */
    struct ut_tau_remote_messages remote[UT_TAU_NODES]; /* by rank, for the node when it is saved */
    struct UT_VECTOR(struct ut_tau_thread) threads;     /* that are being read, by id */
    uint64_t first_short_time; /* with the wraps put back; 0 before it is known */
    uint64_t orphan_messages;  /* messages whose other end has no files */
    uint32_t first_missing_node;
    struct ut_bytes *problems;
};

/* Appends the ut_tau_thread_id of each thread in the file, and perhaps some twice. */
void ut_tau_list_threads(const struct ut_tau_file *file, const struct ut_edf *edf,
                         struct ut_tau_thread_ids *ids);

void ut_tau_read_records(struct ut_tau_import *import, const struct ut_tau_file *file,
                         const struct ut_edf *edf);

#endif
