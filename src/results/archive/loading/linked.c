#include "results/archive/loading/library.h"

#include <stddef.h>

const char *ut_otf2_load(void)
{
    return NULL;
}
