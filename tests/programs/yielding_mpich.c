/* A rank of Debian's MPICH spins on this function of UCX while it waits, and has no setting that
 * makes it yield its core. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local __typeof__(ucp_worker_progress) *real;
    static _Thread_local unsigned idle_polls;

    if (!real)
        real = dlsym(RTLD_NEXT, "ucp_worker_progress");

    unsigned progress = real(worker);

    if (progress == 0 && ++idle_polls % 64 == 0)
        sched_yield();
    return progress;
}
