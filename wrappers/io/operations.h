/* What the wrappers of POSIX and of C's streams share. All records of a call are written after it,
 * so one that never returns leaves none unpaired. None of these changes errno. */
#ifndef UT_IO_OPERATIONS_H
#define UT_IO_OPERATIONS_H

#include "code/next.h"
#include "core/transfers.h"
#include "handles.h"

#include <sys/types.h>

#define UT_NO_OFFSET (-1)
#define UNPACKED(...) __VA_ARGS__

/* Not for what we do ourselves, what MPI does inside a call, or a library's own threads. */
#define UT_IO_IS_WATCHED()                                                                         \
    (UT_UNLIKELY(ut_settings.wrap & UT_WRAP_IO) && ut_io_is_watched(__builtin_frame_address(0)))

bool ut_io_is_watched(const void *frame);

/* For a call that names a file. It is slow enough for one more system call. */
#define UT_IO_PATH_IS_WATCHED() (UT_IO_IS_WATCHED() && !ut_io_is_in_vfork_child())

/* Declares `function`. */
#define UT_IO_FUNCTION(shown, role)                                                                \
    static struct ut_wrapped function = { shown, UT_REGION_CLASS(UT_PARADIGM_IO, UT_ROLE_##role),  \
                                          0 }

/* Declares `call` too, and enters the region. */
#define UT_IO_CALL(shown, role, throttling)                                                        \
    UT_IO_FUNCTION(shown, role);                                                                   \
    UT_CALL(call, &function, throttling)

/* A negative descriptor or number of bytes stands for a failure. Flags are enum ut_io_flag. */
void ut_io_opened(struct ut_call *call, int fd, enum ut_interface interface, const char *path,
                  int flags);
void ut_io_closed(struct ut_call *call, uint32_t handle);
void ut_io_unlinked(struct ut_call *call, uint32_t file);

/* `buffered` is how much a stream's buffer has grown by it. Gives what ut_call_count_file does. */
struct ut_spool_transfers *ut_io_moved(struct ut_call *call, uint32_t handle, uint32_t flags,
                                       size_t asked, ssize_t done, off_t offset, ssize_t buffered);
void ut_io_sought(struct ut_call *call, uint32_t handle, bool has_moved, off_t offset, int whence,
                  off_t position);

/* For a call that only takes time. */
void ut_io_touched(struct ut_call *call, uint32_t handle);

#endif
