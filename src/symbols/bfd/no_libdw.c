/* Takes the place of debug_info.c and libdw.c in a build without libdw. */
#include "base/compiler.h"
#include "symbols/bfd/debug_info.h"

void ut_debug_info_load(void)
{
}

struct ut_debug_info *ut_debug_info_open(UT_UNUSED const char *path)
{
    return NULL;
}

void ut_debug_info_close(UT_UNUSED struct ut_debug_info *info)
{
}

bool ut_debug_info_find(UT_UNUSED struct ut_debug_info *info, UT_UNUSED uint64_t address,
                        UT_UNUSED struct ut_source_places *places)
{
    return false;
}
