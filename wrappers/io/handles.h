/* Which file each descriptor stands for. None of these changes errno. */
#ifndef UT_IO_HANDLES_H
#define UT_IO_HANDLES_H

#include "base/compiler.h"
#include "model/records.h"

#include <stdatomic.h>
#include <stdbool.h>

/* It grows whenever a descriptor stops standing for a file. */
extern UT_HIDDEN atomic_uint ut_io_generation;

/* A child of vfork shares our memory, but not the descriptors, so its I/O must not be recorded.
 * Asking costs a system call. The flag holds the last answer on this thread. */
bool ut_io_is_in_vfork_child(void);
extern UT_HIDDEN UT_THREAD_LOCAL bool ut_io_has_seen_vfork;

/* The definition of a descriptor's handle. One whose opening was not seen has a handle only if it
 * is a regular file or a standard stream; else this gives 0. */
uint32_t ut_io_handle(int fd, enum ut_interface interface);

/* For one that has just been opened; 0 for a directory. The path only serves without /proc. */
uint32_t ut_io_handle_opened(int fd, enum ut_interface interface, const char *path);

/* Gives the handle that it had, or 0. */
uint32_t ut_io_forget(int fd);
void ut_io_forget_range(unsigned first, unsigned last);

/* The definition of the file at a path, which need not exist any more; or 0. */
uint32_t ut_io_file_at(const char *path);

/* enum ut_open_flag, from the flags of open(). */
uint32_t ut_io_open_flags(int flags);

#endif
