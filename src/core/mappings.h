/* What the kernel says is mapped at an address. Asking takes no lock of the loader's. */
#ifndef UT_MAPPINGS_H
#define UT_MAPPINGS_H

#include <stdint.h>

/* The address at which the file that is mapped at `address` begins, or 0 if there is none. Unless
 * `path` is NULL, it gets the file's path, of up to PATH_MAX bytes. */
uintptr_t ut_mappings_find_file(uintptr_t address, char *path);

#endif
