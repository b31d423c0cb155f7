/* Where the files of a trace's index are kept. Any of them may be missing or out of date, and is
 * then made again. */
#ifndef UT_INDEX_CACHE_H
#define UT_INDEX_CACHE_H

#include "base/must.h"

#include <limits.h>

/* In the order in which they are tried. Files in the last one end with the command. */
enum ut_cache_place { UT_BESIDE_TRACE, UT_IN_USER_CACHE, UT_IN_PROCESS };

struct ut_cache {
    char anchor[PATH_MAX];    /* absolute */
    char directory[PATH_MAX]; /* empty in the last place */
    uint64_t stamp;           /* of the trace, its profile and this program */
    uint64_t trace_bytes;
    enum ut_cache_place place;
};

/* Chooses the place that has the file `key_file` of this trace, or else the first that is writable.
 * The profile's checksum is 0 if the trace has none of its own. */
void ut_cache_open(struct ut_cache *cache, const char *anchor, uint64_t profile_checksum,
                   const char *key_file);

/* These remove all files that are there, and one of them. */
void ut_cache_clear(const struct ut_cache *cache);
void ut_cache_remove(const struct ut_cache *cache, const char *name);

/* Clears the place, and goes on to the next. False if there is none. */
bool ut_cache_move_on(struct ut_cache *cache);

/* Small files are checked as a whole. A failure to save one is no error. */
void ut_cache_save(const struct ut_cache *cache, const char *name, const struct ut_bytes *contents);
bool ut_cache_load(const struct ut_cache *cache, const char *name, struct ut_bytes *contents);

/* These give descriptors for reading and writing, or -1. A large file counts only with the seal
 * that it had once it was complete. */
int ut_cache_create(const struct ut_cache *cache, const char *name);
int ut_cache_create_temporary(const struct ut_cache *cache);
uint64_t ut_cache_seal(int fd);
int ut_cache_reopen(const struct ut_cache *cache, const char *name, uint64_t seal);

/* Stores a vector of plain values in a small file, and takes it back. */
#define UT_STORE_VECTOR(bytes, vector)                                                             \
    (ut_bytes_put_u64(bytes, (vector).count),                                                      \
     ut_bytes_put(bytes, (vector).items, (vector).count * UT_ITEM_SIZE(vector)))

#define UT_LOAD_VECTOR(cursor, vector)                                                             \
    do {                                                                                           \
        uint64_t stored_count = 0;                                                                 \
                                                                                                   \
        *(vector) = (__typeof__(*(vector))){ 0 };                                                  \
        ut_cursor_copy(cursor, &stored_count, sizeof stored_count);                                \
        if (stored_count > 0)                                                                      \
            ut_cursor_copy(cursor, ut_must(UT_EXTEND(vector, stored_count)),                       \
                           stored_count *UT_ITEM_SIZE(*(vector)));                                 \
    } while (0)

#endif
