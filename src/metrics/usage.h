/* What the kernel says of this process's memory, time and processors. */
#ifndef UT_USAGE_H
#define UT_USAGE_H

#include <stdbool.h>
#include <stdint.h>

enum { UT_AFFINITY_SIZE = 1024 };

struct ut_usage {
    /* These four are 0 if unknown, as they are once the main thread has ended. */
    uint64_t resident_bytes, peak_bytes, virtual_bytes, peak_virtual_bytes;
    uint64_t node_free_bytes;
    uint64_t cpu_ns;                 /* of all threads */
    uint64_t live_threads;           /* 0 if unknown */
    char affinity[UT_AFFINITY_SIZE]; /* of the main thread, such as "0-3,8"; or empty */
};

/* Unless `kept_fd` is NULL, it starts as -1, and keeps a file open between readings. */
void ut_usage_read(struct ut_usage *usage, int *kept_fd);

/* Whether such a list is one processor, or the hardware threads of one core. */
bool ut_affinity_is_one_core(const char *affinity);

#endif
