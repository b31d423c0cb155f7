#include "tool/index/scan/paths.h"

uint32_t ut_path_number(struct ut_scan *scan, struct ut_index_path path)
{
    uint64_t key = ut_key_of(UT_PAIR(path.parent, path.region), UT_PAIR(path.source, path.stack));
    uint32_t number = UT_INDEX_IN(&scan->found->paths, &scan->path_numbers, key, path);

    while (scan->piece_hints.count <= UT_PIECE_KEY(scan->found->paths.count, true))
        UT_APPEND(&scan->piece_hints);
    return number;
}

void ut_recent_path_load(struct ut_scan *scan, struct ut_recent_path *recent, uint64_t call,
                         uint64_t caller)
{
    struct ut_index_path path = { UT_HIGH(call) - 1, UT_LOW(call), UT_LOW(caller),
                                  UT_HIGH(caller) };
    const struct ut_trace_region *region = &scan->trace->regions.items[path.region];
    uint32_t paradigm = UT_CLASS_PARADIGM(region->region_class);

    *recent = (struct ut_recent_path){
        call,
        caller,
        ut_path_number(scan, path),
        .role = region->role,
        .is_special = paradigm == UT_PARADIGM_OPENMP || paradigm == UT_PARADIGM_PTHREAD ||
                      region->role == UT_TRACE_FINALIZE,
    };
}
