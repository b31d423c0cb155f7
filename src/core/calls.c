#include "core/calls.h"

#include "base/memory.h"
#include "core/nesting.h"
#include "core/sites.h"
#include "core/source.h"
#include "core/stacks.h"
#include "spool/writer.h"

uint32_t ut_wrapped_region(struct ut_wrapped *function)
{
    uint32_t region = atomic_load_explicit(&function->region, memory_order_acquire);

    if (UT_UNLIKELY(region == 0)) {
        region = ut_define_region(function->name,
                                  ut_paradigm(UT_CLASS_PARADIGM(function->region_class))->family, 0,
                                  function->region_class);
        atomic_store_explicit(&function->region, region, memory_order_release);
    }
    return region;
}

/* Forgets the ties of all records after this one, and gives the newest tie that is left. */
static const struct ut_tie *drop_ties_after(struct ut_thread *thread, uint64_t record)
{
    while (thread->tie_count > 0 && thread->ties[thread->tie_count - 1].record > record)
        thread->tie_count--;
    return thread->tie_count > 0 ? &thread->ties[thread->tie_count - 1] : NULL;
}

static void retract(struct ut_thread *thread)
{
    while (thread->retractable) {
        const struct ut_tie *tie = drop_ties_after(thread, thread->retractable);

        ut_journal_void(&thread->journal, thread->retractable - 1);
        thread->retractable = tie && tie->record == thread->retractable ? tie->earlier : 0;
    }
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

static struct ut_thread *begin_thread_creation(const void *returns_to)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_THREAD);

    if (!thread || !(ut_sites_classify(thread, returns_to) & UT_CALLER_OWNS_THREADS))
        return thread;
    ut_event_end(thread);
    return NULL;
}

static struct ut_thread *begin_event_for(const struct ut_wrapped *function, const void *frame)
{
    if (ut_is_called_by_programs_only(function))
        return ut_call_is_running(frame) ? NULL : ut_event_begin(UT_TRIGGER_PROGRAM);
    if (!ut_call_is_by_program(frame))
        return NULL;
    if (UT_CLASS_ROLE(function->region_class) == UT_ROLE_THREAD_CREATE)
        return begin_thread_creation(ut_return_address_in(frame));
    /* Even an empty event would move the time of a worker that sleeps in its runtime. */
    if (ut_sites_ask_sources(ut_return_address_in(frame), NULL) & UT_CALLER_IS_RUNTIME)
        return NULL;

    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_LIBC);

    if (!thread ||
        (!(ut_sites_classify(thread, ut_return_address_in(frame)) & UT_CALLER_IS_RUNTIME) &&
         !ut_thread_waits_in_runtime(thread)))
        return thread;
    ut_event_end(thread);
    return NULL;
}

static void show(struct ut_call *call, struct ut_thread *thread)
{
    uint64_t start = call->start ? call->start : ut_clock_now();

    call->node = ut_thread_child(thread, call->region);
    if (UT_UNLIKELY(!call->node))
        return;
    ut_call_note_throttled(thread, NULL);
    ut_thread_enter_late(thread, call->node, start);
    call->state = UT_CALL_SHOWN;
    call->is_traced = thread->journal.window;
}

static bool throttles(struct ut_call *call, const struct ut_thread *thread)
{
    call->node = ut_calltree_find(&thread->tree, call->region);
    return call->node && ut_call_is_throttled(call->node, call->throttling);
}

/* Sets the call's region. False if the fast path could not tell it from that of another stack. */
static bool find_region(struct ut_call *call, struct ut_wrapped *function, const void *frame,
                        uint32_t *first_step)
{
    const void *site = site_of(ut_self.wrapper_return);

    call->region = ut_wrapped_region(function);
    if (UT_UNLIKELY(!call->region) ||
        ut_sites_classify(call->thread, ut_self.wrapper_return) & UT_CALLER_HIDES_SITE)
        return true;
    call->region = ut_sites_find(call->thread, call->region, site);
    if (!ut_calls_have_stacks())
        return true;

    struct ut_placed_call placed = ut_callers_find(call->thread, call->region, frame, site);

    call->region = placed.region;
    return (*first_step = placed.first_step) != 0;
}

UT_NOINLINE void ut_call_begin_slowly(struct ut_call *call, struct ut_wrapped *function,
                                      enum ut_throttling throttling, const void *frame)
{
    struct ut_thread *thread = ut_self_is_stand_in() ? NULL : begin_event_for(function, frame);

    *call = (struct ut_call){ .throttling = throttling };
    if (UT_UNLIKELY(!thread))
        return;
    drop_abandoned_calls(thread, frame);
    ut_activations_catch_up(thread, frame);
    ut_code_catch_up(thread);
    ut_self.wrapper = frame;
    ut_self.wrapper_return = ut_return_address_in(frame);
    thread->retractable = 0;
    call->may_retract = ut_is_called_by_programs_only(function);
    call->thread = thread;

    struct ut_known_call known = { ut_self.wrapper_return, function, .parent = thread->tree.current,
                                   .may_retract = call->may_retract,
                                   .place = ut_callers_place(thread, frame) };
    bool is_repeatable = find_region(call, function, frame, &known.first_step);
    bool is_throttled = throttles(call, thread);

    /* From here on the counts are the call's, also if it is shown only later. */
    if (!is_throttled || throttling != UT_AS_LOCK)
        ut_meter_charge(thread, NULL);
    if (UT_UNLIKELY(call->region == 0)) {
        ut_thread_give_up(thread);
    } else if (ut_thread_is_paused(thread)) {
        call->state = UT_CALL_PAUSED;
        call->start = ut_clock_now();
    } else if (is_throttled) {
        call->state = UT_CALL_THROTTLED;
        ut_call_note_throttled(thread, throttling != UT_AS_LOCK ? call->node : NULL);
        call->start = throttling == UT_AS_LOCK ? 0 : ut_clock_now();
    } else {
        show(call, thread);
    }
    if ((known.node = call->node) && is_repeatable)
        *ut_known_call_slot(thread, known.returns_to, known.parent, known.place) = known;
    ut_event_end(thread);
}

void ut_call_begin(struct ut_call *call, struct ut_wrapped *function, enum ut_throttling throttling,
                   const void *frame)
{
    ut_call_begin_inline(call, function, throttling, frame);
}

/* Begins another event of a shown call, with the call's region as the current one. */
static struct ut_thread *begin_event_inside(struct ut_call *call)
{
    struct ut_thread *thread = call->state == UT_CALL_SHOWN ? ut_call_begin_event(call) : NULL;

    if (UT_UNLIKELY(!thread))
        return NULL;
    if (UT_LIKELY(thread->tree.current == call->node))
        return thread;
    if (ut_node_is_open(call->node)) {
        ut_nesting_unwind(thread, call->node, call->end ? call->end : ut_clock_now());
        return thread;
    }
    call->state = UT_CALL_UNSEEN; /* a callback has left a region around the call */
    call->is_traced = false;
    ut_event_end(thread);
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
    if (call->state == UT_CALL_THROTTLED && (thread = ut_call_begin_event_of_throttled(call))) {
        end_throttled(call, thread);
        ut_event_end(thread);
    } else if ((thread = begin_event_inside(call))) {
        uint64_t end = call->end ? call->end : ut_clock_now();

        if (UT_UNLIKELY(!call->end)) /* an error handler has thrown an exception through it */
            retract(thread);
        ut_thread_leave(thread, end);
        ut_event_end(thread);
    }
    if (call->state == UT_CALL_THROTTLED)
        ut_call_note_throttled(call->thread, NULL);
    ut_call_forget(call);
}

void ut_call_end(struct ut_call *call)
{
    ut_call_end_inline(call);
}

static bool show_if(struct ut_call *call, bool wanted)
{
    struct ut_thread *thread = wanted ? ut_call_begin_event_of_throttled(call) : NULL;

    if (thread) {
        if (call->throttling == UT_AS_LOCK && call->end == 0)
            ut_meter_charge(thread, NULL);
        show(call, thread);
        ut_event_end(thread);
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
    struct ut_thread *thread = begin_event_inside(call);

    if (!thread)
        return;
    ut_call_note_record(call, thread,
                        ut_thread_log_slowly(thread, type, id, call->end, payload, payload_words));
    ut_event_end(thread);
}

static void add_tie(struct ut_thread *thread, struct ut_tie tie)
{
    struct ut_tie *ties =
        ut_pages_make_room(thread->ties, &thread->tie_capacity, thread->tie_count, sizeof *ties);

    if (!ties)
        return;
    thread->ties = ties;
    ties[thread->tie_count++] = tie;
}

uint64_t ut_call_tie_record(struct ut_call *call, uint64_t earlier)
{
    struct ut_thread *thread = call->is_traced ? ut_call_begin_event(call) : NULL;

    if (!thread)
        return earlier;

    uint64_t record = thread->retractable;

    /* Of all earlier calls, only one whose callback is running can still fail. */
    if (earlier == 0)
        drop_ties_after(thread, ut_self.callback.retractable);
    else if (record > earlier)
        add_tie(thread, (struct ut_tie){ record, earlier });
    ut_event_end(thread);
    return record;
}

void ut_call_retract(struct ut_call *call)
{
    struct ut_thread *thread = ut_call_begin_event(call);

    if (thread) {
        retract(thread);
        ut_event_end(thread);
    }
}

void ut_call_retract_earlier(struct ut_call *call, uint64_t record)
{
    struct ut_thread *thread = record ? ut_call_begin_event(call) : NULL;

    if (thread) {
        ut_journal_void(&thread->journal, record - 1);
        ut_event_end(thread);
    }
}
