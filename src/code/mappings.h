/* What the kernel says is mapped in this process. Asking takes no lock of the loader's. */
#ifndef UT_MAPPINGS_H
#define UT_MAPPINGS_H

#include <stdint.h>

struct ut_mapping {
    uintptr_t start, end;
};

/* The address at which the file that is mapped at `address` begins, or 0 if there is none. Unless
 * `path` is NULL, it gets the file's path, of up to PATH_MAX bytes. */
uintptr_t ut_mappings_find_file(uintptr_t address, char *path);

/* One of the kernel's own, such as "[vvar]"; empty if there is none. */
struct ut_mapping ut_mappings_find_named(const char *name);

#endif
