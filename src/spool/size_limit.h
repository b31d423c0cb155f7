/* The size that a process's journal may have if the user has set none. */
#ifndef UT_SIZE_LIMIT_H
#define UT_SIZE_LIMIT_H

#include <stdint.h>

/* `fd` is the journal, which has `size` bytes so far. The job's other processes are taken to write
 * as much to the same disk. It makes only bare system calls, and may change errno. */
uint64_t ut_default_size_limit(int fd, uint64_t size, uint64_t processes);

#endif
