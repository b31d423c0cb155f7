/* Tells the C library's shared objects by their file names. */
#ifndef UT_C_LIBRARY_H
#define UT_C_LIBRARY_H

#include "base/compiler.h"
#include "base/text.h"

static inline bool ut_is_file_of_c_library(const char *name)
{
    static const char *const starts[] = { "libc.so", "libc-2",     "libm.so",  "libm-2",
                                          "libmvec", "libpthread", "ld-linux", "ld-2" };

    for (size_t i = 0; i < UT_COUNT_OF(starts); i++) {
        if (ut_starts_with(name, starts[i]))
            return true;
    }
    return false;
}

#endif
