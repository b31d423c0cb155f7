/* Wrapped calls: their regions, records and throttling. */
#include "core/event.h"

#include "core/locations.h"
#include "core/nesting.h"
#include "core/pause.h"
#include "core/polls.h"
#include "spool/writer.h"

static _Atomic uint64_t created_threads;

static uint32_t region_of(struct ut_wrapped *function)
{
    uint32_t region = atomic_load_explicit(&function->region, memory_order_acquire);

    if (UT_UNLIKELY(region == 0)) {
        bool is_mpi = UT_CLASS_PARADIGM(function->region_class) == UT_PARADIGM_MPI;

        region =
            ut_define_region(function->name, is_mpi ? "MPI" : "PTHREAD", 0, function->region_class);
        atomic_store_explicit(&function->region, region, memory_order_release);
    }
    return region;
}

static const void *return_address_in(const void *frame)
{
    return ((const void *const *)frame)[1];
}

/* A longjmp has left the running call if this one is no deeper on the stack, or if other calls have
 * overwritten that one's frame. */
static bool is_inside_wrapper(const void *frame)
{
    return (uintptr_t)frame < (uintptr_t)ut_self.wrapper &&
           return_address_in(ut_self.wrapper) == ut_self.wrapper_return;
}

static void retract(struct ut_thread *thread)
{
    if (thread->retractable)
        ut_journal_void(&thread->journal, thread->retractable - 1);
    thread->retractable = 0;
}

static struct ut_thread *open_for(const struct ut_wrapped *function)
{
    if (UT_CLASS_PARADIGM(function->region_class) == UT_PARADIGM_MPI)
        return ut_thread_open(UT_SOURCE_PROGRAM);
    if (ut_self.muted)
        return NULL;

    bool creates = UT_CLASS_ROLE(function->region_class) == UT_ROLE_THREAD_CREATE;

    return ut_thread_open(creates ? UT_SOURCE_THREAD : UT_SOURCE_ANYONE);
}

static void show(struct ut_call *call, struct ut_thread *thread)
{
    uint64_t start = call->start ? call->start : ut_clock_now();

    call->node = ut_thread_child(thread, call->region);
    if (UT_UNLIKELY(!call->node))
        return;
    ut_polls_end(thread);
    ut_pause_lift(thread, start);
    ut_thread_step_in(thread, call->node, start);
    ut_pause_restore(thread);
    call->state = UT_CALL_SHOWN;
}

static bool throttles(struct ut_call *call, const struct ut_thread *thread)
{
    if (call->throttling == UT_ALWAYS || !ut_settings.throttle)
        return false;
    call->node = ut_calltree_find(&thread->tree, call->region);
    return call->node && call->node->visits >= UT_THROTTLE_VISITS;
}

void ut_call_begin(struct ut_call *call, struct ut_wrapped *function, enum ut_throttling throttling,
                   const void *frame)
{
    *call = (struct ut_call){ .throttling = throttling };
    if (is_inside_wrapper(frame))
        return;

    struct ut_thread *thread = open_for(function);

    if (UT_UNLIKELY(!thread))
        return;
    if (UT_UNLIKELY(ut_self.wrapper)) {
        retract(thread);
        ut_nesting_drop_abandoned_call(thread);
    }
    ut_self.wrapper = frame;
    ut_self.wrapper_return = return_address_in(frame);
    thread->retractable = 0;
    call->is_mpi = UT_CLASS_PARADIGM(function->region_class) == UT_PARADIGM_MPI;
    call->thread = thread;
    call->region = region_of(function);

    if (UT_UNLIKELY(call->region == 0)) {
        ut_thread_give_up(thread);
    } else if (UT_UNLIKELY(thread->detour & UT_DETOUR_PAUSED)) {
        call->state = UT_CALL_PAUSED;
        call->start = ut_clock_now();
    } else if (throttles(call, thread)) {
        call->state = UT_CALL_THROTTLED;
        call->start = throttling == UT_AS_POLL ? ut_clock_now() : 0;
    } else {
        show(call, thread);
    }
    ut_thread_close(thread);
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

void ut_call_returned(struct ut_call *call)
{
    if (call->state != UT_CALL_UNSEEN)
        call->end = ut_clock_now();
}

static void end_throttled(struct ut_call *call, struct ut_thread *thread)
{
    if (call->throttling == UT_AS_POLL)
        ut_polls_add(thread, call->node, call->start, call->end ? call->end : ut_clock_now());
    else
        call->node->visits++;

    /* An empty poll loses nothing in the profile. */
    if (UT_UNLIKELY(!call->node->throttled) &&
        (thread->journal.window || call->throttling == UT_AS_LOCK)) {
        call->node->throttled = 1;
        ut_spool_note_gap(UT_GAP_THROTTLED);
    }
}

void ut_call_end(struct ut_call *call)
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
        ut_thread_step_out(thread, end);
        ut_pause_restore(thread);
        ut_thread_close(thread);
    }
    ut_self.wrapper = NULL;
    call->thread = NULL;
    call->state = UT_CALL_UNSEEN;
}

static bool show_if(struct ut_call *call, bool wanted)
{
    struct ut_thread *thread = wanted ? reopen(call) : NULL;

    if (thread) {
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

void ut_call_record(struct ut_call *call, enum ut_event_type type, uint32_t id,
                    const uint64_t *payload, unsigned payload_words)
{
    struct ut_thread *thread = reopen_inside(call);

    if (!thread)
        return;
    ut_pause_lift(thread, call->end);
    ut_thread_log(thread, type, id, call->end, payload, payload_words);
    if (call->is_mpi)
        thread->retractable =
            thread->journal.flushed + thread->journal.used - UT_LONG_EVENT_WORDS(payload_words) + 1;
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

static bool may_add_to_node(const struct ut_call *call)
{
    return call->state == UT_CALL_SHOWN && !(ut_process_gate() & UT_GATE_CLOSED);
}

void ut_call_add_bytes(struct ut_call *call, uint64_t sent, uint64_t received)
{
    if (may_add_to_node(call)) {
        call->node->bytes.sent += sent;
        call->node->bytes.received += received;
    }
}

void ut_call_add_file_bytes(struct ut_call *call, uint64_t read, uint64_t written)
{
    if (may_add_to_node(call)) {
        call->node->bytes.read += read;
        call->node->bytes.written += written;
    }
}

void ut_event_lost(uint32_t gaps)
{
    if (!(ut_process_gate() & (UT_GATE_IDLE | UT_GATE_CLOSED)))
        ut_spool_note_gap(gaps);
}

void ut_call_admit_callbacks(struct ut_call *call)
{
    if (call->thread)
        ut_self.wrapper = NULL;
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
