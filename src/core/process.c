#include "core/process.h"

#include "base/syscalls.h"
#include "spool/writer.h"

#include <linux/futex.h>

atomic_uchar ut_gate = UT_GATE_IDLE;
atomic_bool ut_api_was_used;
pid_t ut_process_id;
bool ut_process_is_descendant;
_Atomic pid_t ut_heartbeat_thread, ut_writer_thread;
_Atomic uint32_t ut_heartbeat_wakes;
struct ut_settings ut_settings;

/* Of two threads that change the gate at once, the later store may be that of the older value. */
void ut_gate_change(unsigned cleared, unsigned set)
{
    unsigned char gate = ut_gate;

    while (!atomic_compare_exchange_weak(&ut_gate, &gate, (gate & ~cleared) | set))
        continue;
    do {
        gate = ut_gate;
        ut_fork_mark.admitted =
            gate || ut_is_forked_child() ? 0 : UT_ADMITS_EVENTS | ut_settings.wrap;
    } while (gate != ut_gate);
}

bool ut_process_may_share_memory(void)
{
    return ut_sys_getpid() != ut_process_id && ut_settings.mode != UT_MODE_OFF;
}

void ut_note_gap(uint32_t gaps)
{
    if (!(ut_process_gate() & (UT_GATE_UNSTARTED | UT_GATE_CLOSED)))
        ut_spool_note_gap(gaps);
}

void ut_heartbeat_wake(void)
{
    ut_heartbeat_wakes++;
    UT_SYSCALL(SYS_futex, &ut_heartbeat_wakes, FUTEX_WAKE_PRIVATE, 1);
}
