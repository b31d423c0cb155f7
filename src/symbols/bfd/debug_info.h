/* Files, lines and inlined functions through libdw. libbfd 2.40 reads no split or 64-bit DWARF, and
 * in DWARF 5 it gives the first function of a unit the unit's own file, whatever its real one. */
#ifndef UT_DEBUG_INFO_H
#define UT_DEBUG_INFO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Texts may be NULL, and last until the file is closed. A relative `file` lies in `directory`. */
struct ut_source_place {
    const char *directory, *file, *function;
    unsigned line;
};

enum { UT_MOST_INLINED = 256 };

/* The function at an address, and then those that were inlined there, outermost first. */
struct ut_source_places {
    struct ut_source_place at[UT_MOST_INLINED];
    size_t count;
};

struct ut_debug_info;

/* Loads libdw if it can. */
void ut_debug_info_load(void);

/* NULL if libdw is missing, or finds no code described in the file. */
struct ut_debug_info *ut_debug_info_open(const char *path);
void ut_debug_info_close(struct ut_debug_info *info);

/* False if libdw cannot read what the file says about the address. */
bool ut_debug_info_find(struct ut_debug_info *info, uint64_t address,
                        struct ut_source_places *places);

#endif
