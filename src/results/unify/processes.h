/* The processes of one rank, as unification takes them. */
#ifndef UT_UNIFY_PROCESSES_H
#define UT_UNIFY_PROCESSES_H

#include "spool/reader.h"

struct ut_process_spool {
    const struct ut_spool_reader *spool;
    uint64_t end_ticks;
    uint32_t number; /* 0 for the rank itself; its descendants count from 1 as they started */
    uint32_t parent; /* the number of an earlier process */
    bool is_running; /* a descendant that goes on recording */
};

/* By number. A rank whose own spool cannot be read has none. */
struct ut_process_spools {
    const struct ut_process_spool *items;
    size_t count;
};

/* A rank without descendants. The list lasts until the end of the block. */
#define UT_ONE_PROCESS(reader, ticks)                                                              \
    ((struct ut_process_spools){                                                                   \
        &(struct ut_process_spool){ .spool = (reader), .end_ticks = (ticks) }, 1 })

#endif
