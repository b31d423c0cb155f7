#include "signals.h"

#include "base/arch/jumps.h"
#include "base/files.h"
#include "base/memory.h"
#include "core/locations.h"
#include "core/warn.h"
#include "signal_shim.h"

#include <time.h>

enum { STACK_BYTES = 32 * 1024 };

/* A ring for the handler is never closed, so the handler needs no lock. */
static void handle(struct ut_sampler *sampler, const siginfo_t *info, const ucontext_t *context)
{
    int saved_errno = errno;

    ut_ring_add(&sampler->ring, context, ut_sampler_clock(),
                (1 + (uint64_t)info->si_overrun) * ut_settings.sample_ns);
    errno = saved_errno;
}

UT_HIDDEN void ut_handle_on_stack(struct ut_sampler *sampler, const siginfo_t *info,
                                  const ucontext_t *context, __typeof__(handle) *function,
                                  char *top);
UT_DEFINE_CALL_ON_STACK(ut_handle_on_stack);

/* The program's stack may have room for little more than the kernel's frame. */
static void on_signal(UT_UNUSED int number, siginfo_t *info, void *context)
{
    const struct ut_thread *own = ut_self.home ? ut_self.home : ut_self.thread;
    struct ut_sampler *sampler =
        own && !(own->slow_path_flags & UT_THREAD_ENDED) ? ut_sampler_of(own) : NULL;

    if (sampler && info->si_code == SI_TIMER && sampler->ring.header && sampler->signal_stack)
        ut_handle_on_stack(sampler, info, context, handle, sampler->signal_stack + STACK_BYTES);
}

void ut_signals_end_thread(struct ut_sampler *sampler)
{
    int timer = atomic_exchange(&sampler->timer, 0);

    if (timer)
        UT_SYSCALL(SYS_timer_delete, timer - 1);
}

static void end_all_threads(void)
{
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next)
        ut_signals_end_thread(ut_sampler_of(thread));
}

bool ut_signals_start(void)
{
    return ut_signal_take(on_signal, end_all_threads);
}

void ut_signals_begin_thread(struct ut_sampler *sampler)
{
    uint64_t ns = ut_settings.sample_ns;
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = UT_SAMPLE_SIGNAL };
    struct timespec period = { (time_t)(ns / 1000000000), (long)(ns % 1000000000) };
    int id = 0;

    if (!sampler->signal_stack)
        sampler->signal_stack = ut_pages_alloc(STACK_BYTES);
    event._sigev_un._tid = ut_sys_gettid();
    if (UT_SYSCALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) != 0) {
        ut_warn("some threads are not sampled, since they got no timer (%s)", ut_error_text(errno));
        return;
    }
    sampler->timer = id + 1;
    UT_SYSCALL(SYS_timer_settime, id, 0, (&(struct itimerspec){ period, period }), NULL);
    if (!ut_signal_is_ours())
        ut_signals_end_thread(sampler);
}
