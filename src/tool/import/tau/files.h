/* Finds the files of a TAU trace by their names. */
#ifndef UT_TAU_FILES_H
#define UT_TAU_FILES_H

#include "base/bytes.h"

/* A record has 16 bits for its node, and all of them set where that was not known. */
enum { UT_TAU_NODES = 65536, UT_TAU_NO_NODE = UT_TAU_NODES - 1 };

enum ut_tau_scope { UT_TAU_DEFINITIONS, UT_TAU_THREAD, UT_TAU_NODE, UT_TAU_MERGED };

struct ut_tau_thread_id {
    uint32_t node, context, thread;
};

struct ut_tau_thread_ids UT_VECTOR(struct ut_tau_thread_id);

struct ut_tau_file {
    struct ut_tau_thread_id id; /* as far as the name tells it */
    enum ut_tau_scope scope;
    char *path;
};

struct ut_tau_files {
    char *directory;
    struct UT_VECTOR(struct ut_tau_file) list; /* by node; a node's definitions come first */
    bool is_merged;                            /* then the list has the definitions and the trace */
};

/* `given` is a directory or a merged trace. Says why if it gives false. Free the files either way.
 */
bool ut_tau_files_find(struct ut_tau_files *files, const char *given, struct ut_bytes *problems);
void ut_tau_files_free(struct ut_tau_files *files);

int ut_tau_compare_thread_ids(const void *one, const void *other);

#endif
