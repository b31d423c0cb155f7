/* Measures how far this host's clock is from the root's. Each rank measures against its parent in
 * the tree and adds the parent's result, so it takes log P steps. */
#ifndef UT_OFFSETS_H
#define UT_OFFSETS_H

#include "results/unify/tree.h"
#include "spool/format.h"

/* Ranks with equal domains read the same monotonic clock. */
struct ut_clock_domain {
    char host[sizeof((struct ut_process_identity){ 0 }).host];
    char boot_id[sizeof((struct ut_process_identity){ 0 }).boot_id];
    int64_t monotonic_shift_ns;
};

struct ut_clock_domain ut_clock_domain_of(const struct ut_process_identity *identity);

/* Collective. */
struct ut_clock_offset ut_offsets_measure(const struct ut_transport *transport,
                                          const struct ut_process_identity *identity,
                                          uint64_t (*monotonic_ns)(void));

#endif
