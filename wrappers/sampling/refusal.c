#include "refusal.h"

#include "base/syscalls.h"
#include "spool/writer.h"

#include <sys/prctl.h>
#include <sys/wait.h>

static atomic_bool is_refused, has_signals;

/* A filter cannot be read, so a child tries the calls. It shares nothing with the process, sends it
 * no signal, and is hidden from a plain wait(). It dumps no core. */
static bool survives_asking(void)
{
    int status = 0;
    long child = UT_SYSCALL(SYS_clone, 0, 0, 0, 0, 0);

    if (child == 0) {
        UT_SYSCALL(SYS_prctl, PR_SET_DUMPABLE, 0);
        UT_SYSCALL(SYS_perf_event_open, NULL, 0, -1, -1, -1);
        UT_SYSCALL(SYS_process_vm_readv, 0, NULL, 0, NULL, 0, -1);
        UT_SYSCALL(SYS_exit, 0);
    }
    while (child > 0 && UT_SYSCALL(SYS_wait4, child, &status, __WCLONE, NULL) < 0) {
        if (errno != EINTR)
            return false;
    }
    return child > 0 && status == 0;
}

bool ut_refusal_is_harmless(void)
{
    static atomic_int answer; /* 0 until it is known */

    if (answer == 0)
        answer = UT_SYSCALL(SYS_prctl, PR_GET_SECCOMP) <= 0 || survives_asking() ? 1 : -1;
    return answer > 0;
}

void ut_refusal_note(void)
{
    is_refused = true;
    if (!has_signals)
        ut_spool_note_gap(UT_GAP_NO_PERF);
}

bool ut_refusal_is_known(void)
{
    return is_refused;
}

void ut_refusal_note_signals(void)
{
    is_refused = has_signals = true;
}
