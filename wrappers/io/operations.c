#include "operations.h"

#include "code/linkage.h"
#include "core/source.h"

#include <unistd.h>

bool ut_io_is_watched(const void *frame)
{
    return !(ut_process_gate() & UT_GATE_IDLE) && ut_call_is_by_program(frame) &&
           ut_process_records(UT_TRIGGER_LIBC);
}

static bool is_wanted(void)
{
    return ut_settings.wrap & UT_WRAP_IO;
}

static void warn_if_bypassed(UT_UNUSED bool awaits_job)
{
    if (is_wanted() && ut_linkage_comes_from_libc("pwritev"))
        ut_warn("I/O goes straight to the C library and is not recorded. Link the program itself "
                "with -lunitrace before -lc, or start it with 'unitrace run'");
}

/* To the child, they are files whose opening was not seen. */
static void forget_descriptors(void)
{
    ut_io_forget_range(0, UINT32_MAX);
}

struct ut_source ut_io_source = { .starts_early = is_wanted,
                                  .start = warn_if_bypassed,
                                  .fork_child = forget_descriptors };

void ut_io_touched(struct ut_call *call, uint32_t handle)
{
    if (!call->end)
        ut_call_returned(call);
    ut_call_count_file(call, ut_file_of_handle(handle), (struct ut_file_counts){ 0 });
}

void ut_io_opened(struct ut_call *call, int fd, enum ut_interface interface, const char *path,
                  int flags)
{
    ut_call_returned(call);
    if (fd < 0)
        return;
    if (call->state != UT_CALL_SHOWN) {
        ut_io_forget(fd);
        return;
    }

    uint32_t handle = ut_io_handle_opened(fd, interface, path);

    if (handle) {
        UT_RECORD(call, IO_OPEN, handle, ut_io_open_flags(flags));
        ut_io_touched(call, handle);
    }
}

void ut_io_closed(struct ut_call *call, uint32_t handle)
{
    ut_io_touched(call, handle);
    ut_call_record(call, UT_EVENT_IO_CLOSE, handle, NULL, 0);
}

/* A throttled call is traced after all if it has gone to the disk, and was slow. */
static uint64_t end_of(struct ut_call *call)
{
    uint64_t end = call->state == UT_CALL_UNSEEN ? 0 : ut_clock_now();

    if (call->state == UT_CALL_THROTTLED && end - call->start > ut_poll_gap_ticks)
        ut_call_keep(call);
    return end;
}

void ut_io_moved(struct ut_call *call, uint32_t handle, uint32_t flags, size_t asked, ssize_t done,
                 off_t offset, ssize_t buffered)
{
    uint64_t end = end_of(call), bytes = (uint64_t)UT_MAX(done, 0);
    uint64_t request = call->state == UT_CALL_UNSEEN ? 0 : call->thread->number;
    struct ut_file_counts counts = { 0 };

    UT_RECORD(call, IO_BEGIN, handle, flags, asked, request, (uint64_t)offset);
    call->end = end;
    UT_RECORD(call, IO_DONE, handle, bytes, request);
    if (flags & UT_IO_WRITE)
        counts = (struct ut_file_counts){ .writes = 1, .bytes_written = bytes };
    else if (!(flags & UT_IO_FLUSH))
        counts = (struct ut_file_counts){ .reads = 1, .bytes_read = bytes };
    if (flags & (UT_IO_WRITE | UT_IO_FLUSH) && (ssize_t)bytes > buffered) {
        counts.passes = 1;
        counts.bytes_passed = (uint64_t)((ssize_t)bytes - buffered);
    }
    ut_call_count_file(call, ut_file_of_handle(handle), counts);
}

void ut_io_sought(struct ut_call *call, uint32_t handle, bool has_moved, off_t offset, int whence,
                  off_t position)
{
    call->end = end_of(call);
    ut_io_touched(call, handle);
    if (has_moved)
        UT_RECORD(call, IO_SEEK, handle, (uint64_t)offset,
                  whence == SEEK_CUR   ? UT_FROM_CURRENT
                  : whence == SEEK_END ? UT_FROM_END
                                       : UT_FROM_START,
                  (uint64_t)position);
}
