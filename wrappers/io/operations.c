#include "operations.h"

#include "base/syscalls.h"

#include <unistd.h>

/* Asking the kernel at every call would be slow. A fork makes another thread the main one. */
static bool is_main_thread(void)
{
    static UT_THREAD_LOCAL struct {
        pid_t process;
        bool is_main;
    } known;

    if (known.process != ut_process_id) {
        if (ut_sys_getpid() != ut_process_id)
            return ut_is_forked_child();
        known.is_main = ut_sys_gettid() == ut_process_id;
        atomic_signal_fence(memory_order_seq_cst);
        known.process = ut_process_id;
    }
    return known.is_main;
}

/* If threads are wrapped, the program's own have their locations from the start, and the others are
 * a library's. If only MPI is, its threads cannot be told from the program's. */
static bool is_recorded_thread(void)
{
    return ut_self.thread || !(ut_settings.wrap & (UT_WRAP_PTHREAD | UT_WRAP_MPI)) ||
           is_main_thread();
}

bool ut_io_is_watched(const void *frame)
{
    /* A process that is to record what was asked for has started when it was loaded. */
    unsigned shut = UT_GATE_CLOSED | (ut_settings.wrap_was_given ? UT_GATE_IDLE : 0);

    return !(ut_process_gate() & shut) && ut_call_is_by_program(frame) && is_recorded_thread() &&
           ut_process_records(ut_settings.wrap_was_given ? UT_TRIGGER_LIBC : UT_TRIGGER_FILE) &&
           !(ut_io_has_seen_vfork && ut_io_is_in_vfork_child());
}

/* A throttled call is traced after all if it has gone to the disk, and was slow. */
static uint64_t end_of(struct ut_call *call)
{
    uint64_t end = call->state == UT_CALL_UNSEEN ? 0 : ut_clock_now();

    if (call->state == UT_CALL_THROTTLED && end - call->start > ut_poll_gap_ticks)
        ut_call_keep(call);
    return end;
}

void ut_io_touched(struct ut_call *call, uint32_t handle)
{
    if (!call->end)
        call->end = end_of(call);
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

void ut_io_unlinked(struct ut_call *call, uint32_t file)
{
    ut_call_record(call, UT_EVENT_IO_UNLINK, file, NULL, 0);
    ut_call_count_file(call, file, (struct ut_file_counts){ 0 });
}

struct ut_spool_transfers *ut_io_moved(struct ut_call *call, uint32_t handle, uint32_t flags,
                                       size_t asked, ssize_t done, off_t offset, ssize_t buffered)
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
    return ut_call_count_file(call, ut_file_of_handle(handle), counts);
}

void ut_io_sought(struct ut_call *call, uint32_t handle, bool has_moved, off_t offset, int whence,
                  off_t position)
{
    ut_io_touched(call, handle);
    if (has_moved)
        UT_RECORD(call, IO_SEEK, handle, (uint64_t)offset,
                  whence == SEEK_CUR   ? UT_FROM_CURRENT
                  : whence == SEEK_END ? UT_FROM_END
                                       : UT_FROM_START,
                  (uint64_t)position);
}
