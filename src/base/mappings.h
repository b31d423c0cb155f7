/* What the kernel says is mapped in a process. Asking takes no lock of the loader's. */
#ifndef UT_MAPPINGS_H
#define UT_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>

struct ut_mapping {
    uintptr_t start, end;
    bool is_readable;
    uint64_t offset, inode;
    const char *name; /* a path, a word in brackets, or empty */
};

enum ut_mappings_result {
    UT_MAPPING_FOUND,
    UT_MAPPING_NOT_FOUND,
    UT_MAPPINGS_EMPTY,
    UT_MAPPINGS_UNREADABLE
};

/* Visits the lines of a /proc/PID/maps in order, until one gives true. */
enum ut_mappings_result
ut_mappings_search(const char *path, bool (*visit)(const struct ut_mapping *line, void *context),
                   void *context);

/* The address at which the file that this process has mapped at `address` begins, or 0 if there is
 * none. Unless `path` is NULL, it gets the file's path, of up to PATH_MAX bytes. */
uintptr_t ut_mappings_find_file(uintptr_t address, char *path);

/* One of the kernel's own, such as "[vvar]"; empty if there is none. */
struct ut_mapping ut_mappings_find_named(const char *name);

#endif
