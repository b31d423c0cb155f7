#include "core/process.h"

#include "base/syscalls.h"
#include "spool/writer.h"

atomic_uchar ut_gate = UT_GATE_IDLE;
atomic_bool ut_api_was_used;
pid_t ut_process_id;
_Atomic pid_t ut_heartbeat_thread;
struct ut_settings ut_settings;

void ut_process_stop_in_child(void)
{
    ut_gate = UT_GATE_CLOSED;
    ut_spool_disown();
}

bool ut_process_is_forked_child(void)
{
    return ut_sys_getpid() != ut_process_id && ut_settings.mode != UT_MODE_OFF;
}

void ut_note_gap(uint32_t gaps)
{
    if (!(ut_process_gate() & (UT_GATE_IDLE | UT_GATE_CLOSED)))
        ut_spool_note_gap(gaps);
}
