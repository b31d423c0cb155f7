#include "refusal.h"

#include "base/syscalls.h"
#include "spool/writer.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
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
        UT_SYSCALL(SYS_ioctl, -1, PERF_EVENT_IOC_SET_OUTPUT, -1);
        UT_SYSCALL(SYS_ioctl, -1, PERF_EVENT_IOC_REFRESH, 1);
        UT_SYSCALL(SYS_process_vm_readv, 0, NULL, 0, NULL, 0, -1);
        UT_SYSCALL(SYS_exit, 0);
    }
    while (child > 0 && UT_SYSCALL(SYS_wait4, child, &status, __WCLONE, NULL) < 0) {
        if (errno != EINTR)
            return false;
    }
    return child > 0 && status == 0;
}

/* Of the calling thread. Before Linux 5.9, any number of filters counts as one. */
static long count_filters(void)
{
    static const char key[] = "Seccomp_filters:";
    char status[4096] = "";

    if (UT_SYSCALL(SYS_prctl, PR_GET_SECCOMP) <= 0)
        return 0;

    int fd = ut_sys_open("/proc/thread-self/status", O_RDONLY, 0);
    const char *line = ut_sys_read(fd, status, sizeof status - 1) > 0 ? strstr(status, key) : NULL;

    ut_sys_close(fd);
    return line ? strtol(line + strlen(key), NULL, 10) : 1;
}

/* A filter that the program adds later may also forbid the child, so it is not tried. */
bool ut_refusal_is_harmless(void)
{
    static atomic_int answer; /* 0 until it is known */
    static atomic_long tried_filters;
    long filters = count_filters();

    if (answer == 0) {
        tried_filters = filters;
        answer = filters == 0 || survives_asking() ? 1 : -1;
    }
    return answer > 0 && filters <= tried_filters;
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
