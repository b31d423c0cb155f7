/* Each recorded thread's timer, and the handler that takes a sample. */
#include "base/files.h"
#include "base/guest.h"
#include "base/memory.h"
#include "code/frames.h"
#include "core/locations.h"
#include "core/warn.h"
#include "samples.h"
#include "signal_shim.h"
#include "timers.h"

#include <errno.h>
#include <ucontext.h>

enum { HANDLER_ROOM = 64 * 1024 };

struct ut_sampler {
    struct ut_timer timer;
    char *room;        /* a stack for the handler, since the program's may be nearly full */
    bool starts_early; /* its first period is a shorter one */
    uint64_t rested;   /* ticks from which the next stack may be taken */
    uint32_t put_off;  /* periods that came before that */
    struct ut_sampled_stack stack;
};

static atomic_bool is_on;

static void start_timer(struct ut_sampler *sampler, uint64_t period_ns)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);
    if (sampler) {
        ut_timer_stop(&sampler->timer);
        sampler->starts_early = period_ns < ut_settings.sample_ns;
    }
    if (!sampler || !ut_timer_start(&sampler->timer, period_ns))
        ut_warn("some threads are not sampled, since they got no timer (%s)",
                ut_error_text(sampler ? errno : ENOMEM));
    else if (!is_on)
        ut_timer_stop(&sampler->timer);
    ut_guest_end(&guest);
}

#ifdef __x86_64__
/* A sample that seems to have taken longer has waited for the disk, or for a core. */
enum { LONGEST_REST_NS = 1000000 };
static uint64_t longest_rest_ticks;

static void unwind(struct ut_sampled_stack *stack, const ucontext_t *context)
{
    static const int places[UT_REGISTERS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };
    struct ut_frame_state state = { .was_interrupted = true };

    for (size_t i = 0; i < UT_REGISTERS; i++)
        state.registers[i] = (uintptr_t)context->uc_mcontext.gregs[places[i]];
    for (bool goes_on = true; goes_on && stack->count < UT_MOST_FRAMES; stack->count++) {
        uintptr_t address = ut_frame_address(&state), function = address;

        goes_on = ut_frame_step(&state, ut_objects_frame_table(address), &function);
        stack->frames[stack->count] = (void *)ut_at_address(address + 1);
        stack->depths[stack->count] = (uint32_t)(address - function);
    }
}

/* The program gets at least as much time as a sample has taken, however high the rate. */
static void take_sample(struct ut_thread *thread, struct ut_sampler *sampler, uint32_t periods,
                        const ucontext_t *context)
{
    uint64_t start = ut_clock_now();

    sampler->put_off += periods;
    if (start < sampler->rested)
        return;
    sampler->stack.count = 0;
    if (ut_samples_want_stack(thread,
                              ut_at_address((uintptr_t)context->uc_mcontext.gregs[REG_RSP])))
        unwind(&sampler->stack, context);
    ut_samples_add(thread, &sampler->stack, sampler->put_off);

    uint64_t taken = ut_clock_ticks_since(start);

    thread->tree.location->sampling_ticks += taken;
    sampler->rested = start + taken + UT_MIN(taken, longest_rest_ticks);
    sampler->put_off = 0;
}

static void handle(struct ut_sampler *sampler, const siginfo_t *info, const ucontext_t *context)
{
    int saved_errno = errno;
    uint32_t periods = ut_timer_periods(info);

    if (periods > 0 && sampler->starts_early) {
        periods = 1;
        start_timer(sampler, ut_settings.sample_ns);
    }

    struct ut_thread *thread = periods > 0 ? ut_samples_open() : NULL;

    if (thread) {
        take_sample(thread, sampler, periods, context);
        ut_thread_close(thread);
    }
    errno = saved_errno;
}

UT_HIDDEN void ut_handle_on_stack(struct ut_sampler *sampler, const siginfo_t *info,
                                  const ucontext_t *context, __typeof__(handle) *function,
                                  char *top);
__asm__(".pushsection .text; .globl ut_handle_on_stack; .hidden ut_handle_on_stack\n"
        ".type ut_handle_on_stack, @function; ut_handle_on_stack: .cfi_startproc\n"
        "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "mov %r8, %rsp; call *%rcx; leave; .cfi_def_cfa %rsp, 8; ret\n"
        ".cfi_endproc; .size ut_handle_on_stack, .-ut_handle_on_stack; .popsection");

static void on_signal(UT_UNUSED int number, siginfo_t *info, void *context)
{
    const struct ut_thread *own = ut_self.home ? ut_self.home : ut_self.thread;
    struct ut_sampler *sampler = own ? own->sampler : NULL;

    if (sampler && sampler->room)
        ut_handle_on_stack(sampler, info, context, handle, sampler->room + HANDLER_ROOM);
}

void ut_samples_configure(void)
{
    if (!ut_settings.sample_ns)
        return;
    longest_rest_ticks = ut_clock_ticks_in(LONGEST_REST_NS);
    is_on = ut_signal_take(on_signal);
    if (!is_on)
        ut_warn("UNITRACE_SAMPLE is ignored, since the program uses SIGURG itself");
}
#else
void ut_samples_configure(void)
{
    if (ut_settings.sample_ns)
        ut_warn("UNITRACE_SAMPLE is ignored, since stacks can only be sampled on x86-64");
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

void ut_samples_attach(struct ut_thread *thread)
{
    struct ut_guest guest;

    if (!is_on || !ut_signal_admit())
        return;
    ut_guest_begin(&guest);
    if (!thread->sampler)
        thread->sampler = ut_arena_alloc(sizeof *thread->sampler);
    if (thread->sampler && !thread->sampler->room)
        thread->sampler->room = ut_pages_alloc(HANDLER_ROOM);
    start_timer(thread->sampler && thread->sampler->room ? thread->sampler : NULL,
                first_period_ns());
    ut_guest_end(&guest);
}

void ut_samples_detach(struct ut_thread *thread)
{
    if (thread->sampler)
        ut_timer_stop(&thread->sampler->timer);
}

void ut_samples_stop(void)
{
    if (!atomic_exchange(&is_on, false))
        return;
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next)
        ut_samples_detach(thread);
}
