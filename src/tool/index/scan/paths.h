/* Numbers the call paths that one thread of the scan meets. */
#ifndef UT_INDEX_SCAN_PATHS_H
#define UT_INDEX_SCAN_PATHS_H

#include "tool/index/scan/scan.h"

/* All that entering a path needs, in a cache before the map of all paths. */
struct ut_recent_path {
    uint64_t call, caller; /* parent + 1|region and stack|source; the first is 0 in a free place */
    uint32_t number;
    uint32_t row; /* a hint for the call tree */
    enum ut_trace_role role;
    bool is_special; /* it is OpenMP's or pthreads', or it is MPI_Finalize */
};

enum { UT_RECENT_PATH_BITS = 12 };

/* The path is added if it is new. */
uint32_t ut_path_number(struct ut_scan *scan, struct ut_index_path path);
void ut_recent_path_load(struct ut_scan *scan, struct ut_recent_path *recent, uint64_t call,
                         uint64_t caller);

/* Not for a root. The result lasts until the next call. */
UT_INLINE struct ut_recent_path *ut_recent_path(struct ut_scan *scan, struct ut_index_path path)
{
    uint64_t call = UT_PAIR(path.parent + 1, path.region),
             caller = UT_PAIR(path.stack, path.source);
    uint64_t hash = call * UINT64_C(0x9e3779b97f4a7c15) + caller * UINT64_C(0xc2b2ae3d27d4eb4f);
    struct ut_recent_path *recent = &scan->recent_paths[hash >> (64 - UT_RECENT_PATH_BITS)];

    if (UT_UNLIKELY(recent->call != call || recent->caller != caller))
        ut_recent_path_load(scan, recent, call, caller);
    return recent;
}

#endif
