#include "runtime/own_threads.h"

#include "base/files.h"
#include "base/guest.h"
#include "base/syscalls.h"
#include "core/process.h"
#include "core/warn.h"
#include "monitor/monitor.h"
#include "runtime/heartbeat.h"

#include <time.h>

/* Without /proc, it is worth a try. */
static bool program_has_one_thread(void)
{
    enum { LINKS_WITHOUT_THREADS = 2 };
    unsigned ours = (unsigned)(ut_heartbeat_thread != 0) + ut_monitor_has_thread();
    struct stat tasks;

    return ut_sys_stat("/proc/self/task", &tasks) != 0 ||
           tasks.st_nlink <= LINKS_WITHOUT_THREADS + 1 + ours;
}

/* A thread counts until the kernel has released it, which is later than pthread_join returns. The
 * monitor may first have to finish a checkpoint. */
static bool await_release(pid_t thread)
{
    enum { PAUSE_NS = 1000000, MOST_PAUSES = 30000 };

    for (int i = 0;
         thread && i < MOST_PAUSES && UT_SYSCALL(SYS_tgkill, ut_sys_getpid(), thread, 0) == 0; i++)
        UT_SYSCALL(SYS_nanosleep, &(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
    return thread != 0;
}

/* The end of the bracket asks for pending signals. That takes the lock under which the kernel
 * releases a thread, so the release is then complete. */
bool ut_own_threads_pause(struct ut_own_threads *paused)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);
    *paused = (struct ut_own_threads){ 0 };
    if (program_has_one_thread()) {
        paused->had_monitor = await_release(ut_monitor_pause());
        paused->had_heartbeat = await_release(ut_heartbeat_stop());
    }
    ut_guest_end(&guest);
    return paused->had_monitor || paused->had_heartbeat;
}

/* A process whose children go to another PID namespace can start no thread. */
void ut_own_threads_resume(const struct ut_own_threads *paused)
{
    struct ut_guest guest;

    if (ut_process_gate() & UT_GATE_CLOSED)
        return;
    ut_guest_begin(&guest);
    if (paused->had_heartbeat && !ut_heartbeat_start())
        ut_note("no thread could start after the program had changed its namespaces, so after a "
                "kill its time ends with its last event");
    if (paused->had_monitor && !ut_monitor_resume())
        ut_warn("no thread could start after the program had changed its namespaces, so there are "
                "no more checkpoints, samples of the monitor or news of hangs");
    ut_guest_end(&guest);
}
