/* Each recorded thread's timer, and the handler that takes a sample. */
#include "base/files.h"
#include "base/memory.h"
#include "core/locations.h"
#include "core/source.h"
#include "core/warn.h"
#include "samples.h"
#include "signal_shim.h"
#include "timers.h"

#include <errno.h>
#include <ucontext.h>

/* The handler has a stack of its own, since the program's may be nearly full. */
struct handler_room {
    char frames[64 * 1024];
    struct ut_sampled_stack stack;
};

struct ut_sampler {
    struct ut_timer timer;
    struct handler_room *room;
    struct ut_map blocks;  /* node + 1|code -> struct ut_spool_samples */
    bool has_short_period; /* its first is a shorter one */
    uint64_t rested;       /* ticks from which the next stack may be taken */
    uint32_t put_off;      /* periods that came before that */
};

extern struct ut_source ut_sampling_source;

static atomic_bool is_on;

/* It makes a forked child that only computes start recording. One that is about to exec is gone
 * before it fires. */
enum { FIRST_SIGNAL_NS = 10000000 };
static struct ut_timer first_signal;

static struct ut_sampler *sampler_of(const struct ut_thread *thread)
{
    return ut_source_state(&ut_sampling_source, thread);
}

static bool is_wanted(void)
{
    return ut_settings.sample_ns;
}

static void end_thread(struct ut_thread *thread)
{
    ut_timer_stop(&sampler_of(thread)->timer);
}

static void stop(UT_UNUSED bool keeps_results)
{
    if (!atomic_exchange(&is_on, false))
        return;
    ut_timer_stop(&first_signal);
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next)
        end_thread(thread);
}

static void start_timer(struct ut_sampler *sampler, uint64_t period_ns)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);
    ut_timer_stop(&sampler->timer);
    sampler->has_short_period = period_ns < ut_settings.sample_ns;
    if (!sampler->room || !ut_timer_start(&sampler->timer, period_ns))
        ut_warn("some threads are not sampled, since they got no timer (%s)",
                ut_error_text(sampler->room ? errno : ENOMEM));
    else if (!is_on)
        ut_timer_stop(&sampler->timer);
    ut_guest_end(&guest);
}

#if UT_ARCH_CAN_UNWIND
/* A sample that seems to have taken longer has waited for the disk, or for a core. */
enum { LONGEST_REST_NS = 1000000 };
static uint64_t longest_rest_ticks;

/* The program gets at least as much time as a sample has taken, however high the rate. */
static void take_sample(struct ut_thread *thread, struct ut_sampler *sampler, uint32_t periods,
                        const ucontext_t *context)
{
    bool runs_program = ut_thread_activity(thread) == UT_RUNS_PROGRAM;
    struct ut_sampled_stack *stack = &sampler->room->stack;
    uint64_t start = ut_clock_now();

    sampler->put_off += periods;
    if (start < sampler->rested)
        return;
    stack->count = 0;
    if (runs_program && ut_sample_wants_stack(thread, ut_context_stack_pointer(context)))
        ut_unwind_interrupted(stack, context);
    ut_sample_add(thread, &sampler_of(thread)->blocks, stack, sampler->put_off);

    uint64_t taken = ut_clock_ticks_since(start);

    thread->tree.location->sampling_ticks += taken;
    sampler->rested = start + taken + UT_MIN(taken, longest_rest_ticks);
    sampler->put_off = 0;
}

static void handle(struct ut_sampler *sampler, const siginfo_t *info, const ucontext_t *context)
{
    int saved_errno = errno;
    uint32_t periods = ut_timer_periods(info);

    if (periods > 0 && sampler->has_short_period) {
        periods = 1;
        start_timer(sampler, ut_settings.sample_ns);
    }

    struct ut_thread *thread = periods > 0 ? ut_sample_begin() : NULL;

    if (thread) {
        take_sample(thread, sampler, periods, context);
        ut_event_end(thread);
    }
    errno = saved_errno;
}

UT_HIDDEN void ut_handle_on_stack(struct ut_sampler *sampler, const siginfo_t *info,
                                  const ucontext_t *context, __typeof__(handle) *function,
                                  char *top);
UT_DEFINE_CALL_ON_STACK(ut_handle_on_stack);

static void on_signal(UT_UNUSED int number, siginfo_t *info, void *context)
{
    const struct ut_thread *own = ut_self.home ? ut_self.home : ut_self.thread;
    struct ut_sampler *sampler =
        own && !(own->slow_path_flags & UT_THREAD_ENDED) ? sampler_of(own) : NULL;

    if (sampler && sampler->room)
        ut_handle_on_stack(sampler, info, context, handle, (char *)&sampler->room->stack);
    else if (ut_process_gate() & UT_GATE_FORKED && !ut_muted && ut_timer_periods(info) > 0)
        ut_process_records(UT_TRIGGER_LIBC);
}

static void start(UT_UNUSED bool awaits_job)
{
    if (!is_wanted())
        return;
    longest_rest_ticks = ut_clock_ticks_in(LONGEST_REST_NS);
    is_on = ut_signal_take(on_signal, stop);
    if (!is_on)
        ut_warn("UNITRACE_SAMPLE is ignored, since the program uses SIGURG itself");
}
#else
static void start(UT_UNUSED bool awaits_job)
{
    if (is_wanted())
        ut_warn(
            "UNITRACE_SAMPLE is ignored, since stacks can only be sampled on x86-64 and aarch64");
}
#endif

/* Spread evenly over the threads, so that those that live for less than a period get their share.
 */
static uint64_t first_period_ns(void)
{
    enum { PARTS = 64, STRIDE = 39 };
    static atomic_uint started;

    return ut_settings.sample_ns * (PARTS - started++ * STRIDE % PARTS) / PARTS;
}

static void begin_thread(struct ut_thread *thread)
{
    struct ut_sampler *sampler = sampler_of(thread);
    struct ut_guest guest;

    if (!is_on || !ut_signal_admit())
        return;
    ut_guest_begin(&guest);
    ut_timer_stop(&first_signal);
    if (!sampler->room)
        sampler->room = ut_pages_alloc(sizeof *sampler->room);
    start_timer(sampler, first_period_ns());
    ut_guest_end(&guest);
}

/* Of the threads that exist, only this one is sampled again. */
static void resume(void)
{
    is_on = is_wanted() && ut_signal_is_ours();
    if (ut_self.thread && !(ut_self.thread->slow_path_flags & UT_THREAD_ENDED))
        begin_thread(ut_self.home ? ut_self.home : ut_self.thread);
}

/* A child inherits no timer. */
static void await_first_signal(void)
{
    first_signal = (struct ut_timer){ .posix = 0 };
    is_on = is_on && ut_process_gate() & UT_GATE_FORKED;
    if (is_on)
        ut_timer_start_once(&first_signal, FIRST_SIGNAL_NS);
}

struct ut_source ut_sampling_source = {
    .state_size = sizeof(struct ut_sampler),
    .starts_early = is_wanted,
    .start = start,
    .stop = stop,
    .thread_begin = begin_thread,
    .thread_end = end_thread,
    .resume = resume,
    .fork_child = await_first_signal,
};
