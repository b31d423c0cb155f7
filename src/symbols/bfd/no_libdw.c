/* Takes the place of debug_info.c and libdw.c in a build without libdw. */
#include "symbols/bfd/debug_info.h"

void ut_debug_info_load(void)
{
}

struct ut_debug_info *ut_debug_info_open(const char *path)
{
    (void)path;
    return NULL;
}

void ut_debug_info_close(struct ut_debug_info *info)
{
    (void)info;
}

bool ut_debug_info_find(struct ut_debug_info *info, uint64_t address,
                        struct ut_source_places *places)
{
    (void)info;
    (void)address;
    (void)places;
    return false;
}
