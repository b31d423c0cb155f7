/* Wrapped calls: their regions, records and throttling. */
#include "core/calls.h"

#include "compiler/functions.h"
#include "core/calls_inline.h"
#include "core/locations.h"
#include "core/nesting.h"
#include "core/pause.h"
#include "core/polls.h"
#include "core/sites.h"
#include "core/stacks.h"
#include "openmp/constructs.h"
#include "openmp/teams.h"
#include "spool/writer.h"

static _Atomic uint64_t created_threads;

uint32_t ut_wrapped_region(struct ut_wrapped *function)
{
    static const char *const families[UT_PARADIGMS] = { [UT_PARADIGM_MPI] = "MPI",
                                                        [UT_PARADIGM_PTHREAD] = "PTHREAD",
                                                        [UT_PARADIGM_OPENMP] = "OpenMP",
                                                        [UT_PARADIGM_IO] = "I/O" };
    uint32_t region = atomic_load_explicit(&function->region, memory_order_acquire);

    if (UT_UNLIKELY(region == 0)) {
        region =
            ut_define_region(function->name, families[UT_CLASS_PARADIGM(function->region_class)], 0,
                             function->region_class);
        atomic_store_explicit(&function->region, region, memory_order_release);
    }
    return region;
}

static void retract(struct ut_thread *thread)
{
    if (thread->retractable)
        ut_journal_void(&thread->journal, thread->retractable - 1);
    thread->retractable = 0;
}

/* Closes the calls that a longjmp has left, as one from an error handler does. */
static void drop_abandoned_calls(struct ut_thread *thread, const void *frame)
{
    if (ut_self.wrapper != ut_self.callback.wrapper && ut_self.wrapper) {
        retract(thread);
        ut_nesting_drop_abandoned_call(thread);
    }
    if (!ut_self.callback.wrapper || ut_callback_is_running(frame))
        return;
    thread->retractable = ut_self.callback.retractable;
    retract(thread);
    while (ut_self.callback.depth-- > 0)
        ut_nesting_drop_abandoned_call(thread);
    ut_self.callback = (struct ut_callback){ 0 };
}

/* A call that is a callback's last act returns to our code, so the callback's start stands in. */
static const void *site_of(const void *returns_to)
{
    return ut_self.callback.wrapper && returns_to == ut_stacks_callback_caller
               ? ut_at_address(ut_self.callback.function + 1)
               : returns_to;
}

static struct ut_thread *open_for(const struct ut_wrapped *function, const void *frame)
{
    if (ut_wrapped_is_mpi(function))
        return ut_thread_open(UT_SOURCE_PROGRAM);
    if (ut_self.muted)
        return NULL;

    if (UT_CLASS_ROLE(function->region_class) == UT_ROLE_THREAD_CREATE)
        return ut_thread_open(UT_SOURCE_THREAD);

    struct ut_thread *thread = ut_stacks_is_call_of_openmp(ut_return_address_in(frame))
                                   ? NULL
                                   : ut_thread_open(UT_SOURCE_ANYONE);

    if (!thread)
        return NULL;
    /* libgomp's workers end through pthread calls, during their last barrier or long after. */
    ut_teams_catch_up(thread);
    if (!ut_constructs_are_waiting(thread) &&
        !ut_sites_is_in_mpi(thread, ut_return_address_in(frame)))
        return thread;
    ut_thread_close(thread);
    return NULL;
}

static void show(struct ut_call *call, struct ut_thread *thread)
{
    uint64_t start = call->start ? call->start : ut_clock_now();

    call->node = ut_thread_child(thread, call->region);
    if (UT_UNLIKELY(!call->node))
        return;
    ut_polls_end(thread);
    ut_pause_lift(thread, start);
    ut_meter_log(thread);
    ut_thread_step_in(thread, call->node, start);
    ut_pause_restore(thread);
    call->state = UT_CALL_SHOWN;
    call->is_traced = thread->journal.window;
}

static bool throttles(struct ut_call *call, const struct ut_thread *thread)
{
    call->node = ut_calltree_find(&thread->tree, call->region);
    return call->node && ut_call_is_throttled(call->node, call->throttling);
}

UT_NOINLINE void ut_call_begin_slowly(struct ut_call *call, struct ut_wrapped *function,
                                      enum ut_throttling throttling, const void *frame)
{
    struct ut_thread *thread = ut_call_is_running(frame) ? NULL : open_for(function, frame);

    *call = (struct ut_call){ .throttling = throttling };
    if (UT_UNLIKELY(!thread))
        return;
    drop_abandoned_calls(thread, frame);
    ut_functions_catch_up(thread, frame);
    ut_code_catch_up(thread);
    ut_self.wrapper = frame;
    ut_self.wrapper_return = ut_return_address_in(frame);
    thread->retractable = 0;
    call->is_mpi = ut_wrapped_is_mpi(function);
    call->thread = thread;
    call->region = ut_wrapped_region(function);
    if (UT_LIKELY(call->region) && !ut_stacks_is_in_openmp(ut_self.wrapper_return))
        call->region = ut_sites_find(thread, call->region, site_of(ut_self.wrapper_return));

    bool is_throttled = throttles(call, thread);

    /* From here on the counts are the call's, also if it is shown only later. */
    if (!is_throttled || throttling != UT_AS_LOCK)
        ut_meter_charge(thread, NULL);
    if (UT_UNLIKELY(call->region == 0)) {
        ut_thread_give_up(thread);
    } else if (UT_UNLIKELY(thread->detour & UT_DETOUR_PAUSED)) {
        call->state = UT_CALL_PAUSED;
        call->start = ut_clock_now();
    } else if (is_throttled) {
        call->state = UT_CALL_THROTTLED;
        call->start = throttling == UT_AS_LOCK ? 0 : ut_clock_now();
    } else {
        show(call, thread);
    }
    /* With whole stacks, the place alone does not tell the path. */
    if (call->node && ut_settings.callers != UT_CALLERS_ALL)
        *ut_known_call_slot(thread, ut_self.wrapper_return, call->node->parent_address) =
            (struct ut_known_call){ ut_self.wrapper_return, function, call->node };
    ut_thread_close(thread);
}

void ut_call_begin(struct ut_call *call, struct ut_wrapped *function, enum ut_throttling throttling,
                   const void *frame)
{
    ut_call_begin_inline(call, function, throttling, frame);
}

/* Opens the call's thread again. A user-level scheduler may have moved the call to another. */
static struct ut_thread *reopen(const struct ut_call *call)
{
    return call->thread == ut_self.thread ? ut_thread_open(UT_SOURCE_ANYONE) : NULL;
}

/* Likewise for a shown call, with the call's region as the current one. */
static struct ut_thread *reopen_inside(struct ut_call *call)
{
    struct ut_thread *thread = call->state == UT_CALL_SHOWN ? reopen(call) : NULL;

    if (UT_UNLIKELY(!thread))
        return NULL;
    ut_polls_end(thread);
    if (UT_LIKELY(thread->tree.current == call->node))
        return thread;
    if (ut_node_is_open(call->node)) {
        ut_nesting_unwind(thread, call->node, call->end ? call->end : ut_clock_now());
        return thread;
    }
    call->state = UT_CALL_UNSEEN; /* a callback has left a region around the call */
    ut_thread_close(thread);
    return NULL;
}

static void add_untraced(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                         uint64_t end)
{
    ut_meter_charge(thread, node);
    ut_node_open(node, ut_thread_stamp(thread, start));
    ut_node_close(node, ut_thread_stamp(thread, end));
}

static void end_throttled(struct ut_call *call, struct ut_thread *thread)
{
    bool was_throttled = call->node->throttled;

    if (call->throttling == UT_AS_LOCK) {
        ut_node_count(call->node);
    } else {
        (call->throttling == UT_AS_POLL ? ut_polls_add : add_untraced)(
            thread, call->node, call->start, call->end ? call->end : ut_clock_now());
        if (thread->journal.window) /* it loses nothing in the profile */
            call->node->throttled = UT_STILL_TIMED;
    }
    if (UT_UNLIKELY(!was_throttled && call->node->throttled))
        ut_spool_note_gap(UT_GAP_THROTTLED);
}

UT_NOINLINE void ut_call_end_slowly(struct ut_call *call)
{
    struct ut_thread *thread;

    if (!call->thread)
        return;
    if (call->state == UT_CALL_THROTTLED && (thread = reopen(call))) {
        end_throttled(call, thread);
        ut_thread_close(thread);
    } else if ((thread = reopen_inside(call))) {
        uint64_t end = call->end ? call->end : ut_clock_now();

        if (UT_UNLIKELY(!call->end)) /* an error handler has thrown an exception through it */
            retract(thread);
        ut_pause_lift(thread, end);
        ut_thread_leave(thread, end);
        ut_pause_restore(thread);
        ut_thread_close(thread);
    }
    ut_call_forget(call);
}

void ut_call_end(struct ut_call *call)
{
    ut_call_end_inline(call);
}

static bool show_if(struct ut_call *call, bool wanted)
{
    struct ut_thread *thread = wanted ? reopen(call) : NULL;

    if (thread) {
        if (call->throttling == UT_AS_LOCK && call->end == 0)
            ut_meter_charge(thread, NULL);
        show(call, thread);
        ut_thread_close(thread);
    }
    return call->state == UT_CALL_SHOWN;
}

bool ut_call_keep(struct ut_call *call)
{
    return show_if(call, call->state == UT_CALL_THROTTLED);
}

bool ut_call_insist(struct ut_call *call)
{
    return show_if(call, call->state == UT_CALL_THROTTLED || call->state == UT_CALL_PAUSED);
}

void ut_call_record_slowly(struct ut_call *call, enum ut_event_type type, uint32_t id,
                           const uint64_t *payload, unsigned payload_words)
{
    struct ut_thread *thread = reopen_inside(call);

    if (!thread)
        return;
    ut_pause_lift(thread, call->end);
    ut_meter_stop(thread);
    ut_call_log(call, thread, type, id, payload, payload_words);
    ut_pause_restore(thread);
    ut_thread_close(thread);
}

void ut_call_retract(struct ut_call *call)
{
    struct ut_thread *thread = call->thread ? reopen(call) : NULL;

    if (thread) {
        retract(thread);
        ut_thread_close(thread);
    }
}

void ut_call_retract_earlier(struct ut_call *call, uint64_t record)
{
    struct ut_thread *thread = call->thread && record ? reopen(call) : NULL;

    if (thread) {
        ut_journal_void(&thread->journal, record - 1);
        ut_thread_close(thread);
    }
}

void ut_event_lost(uint32_t gaps)
{
    if (!(ut_process_gate() & (UT_GATE_IDLE | UT_GATE_CLOSED)))
        ut_spool_note_gap(gaps);
}

struct ut_thread *ut_call_created_thread(struct ut_call *call, uint64_t *sequence)
{
    struct ut_thread *creator = call->thread ? reopen(call) : NULL;

    *sequence = UT_UNSEEN_THREAD;
    if (!creator)
        return NULL;
    if (call->state == UT_CALL_SHOWN)
        *sequence = atomic_fetch_add(&created_threads, 1) + 1;
    else
        ut_spool_note_gap(UT_GAP_THREADS);

    /* Both records while the creator is busy, so that finalize sees both or neither. */
    if (*sequence != UT_UNSEEN_THREAD)
        ut_thread_log(creator, UT_EVENT_THREAD_CREATE, 0, 0, sequence, 1);

    struct ut_thread *created = ut_locations_begin(*sequence);

    ut_thread_close(creator);
    return created;
}

void ut_event_thread_started(struct ut_thread *thread)
{
    if (thread)
        ut_locations_attach(thread);
    else
        ut_self.muted = true;
}

bool ut_event_mute(bool muted)
{
    bool before = ut_self.muted;

    ut_self.muted = muted;
    return before;
}
