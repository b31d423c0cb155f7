/* What tells one process from all others, on any machine. Nothing here calls malloc. */
#ifndef UT_RUN_IDENTITY_H
#define UT_RUN_IDENTITY_H

#include <stdint.h>

/* As a boot id, it says that the times of all hosts are on one clock already. */
#define UT_SHARED_CLOCK "shared"

struct ut_process_identity {
    char host[72];
    char boot_id[40];
    uint64_t pid;
    uint64_t start_time;        /* field 22 of /proc/PID/stat; tells a reused pid apart */
    int64_t monotonic_shift_ns; /* of the process's time namespace */
};

/* Of this process. `identity` must be zeroed. */
void ut_identity_read(struct ut_process_identity *identity);

/* 0 if there is no such process. */
uint64_t ut_identity_start_time(uint64_t pid);

#endif
