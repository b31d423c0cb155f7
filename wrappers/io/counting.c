#include "counting.h"

#include "spool/writer.h"

void ut_io_count_slowly(struct ut_io_counters counters, uint32_t flags, size_t bytes)
{
    /* In a child of the bare fork system call, the counters are still the parent's. */
    bool is_child = ut_is_forked_child() || ut_process_gate() & UT_GATE_FORKED || !ut_self.thread;
    struct ut_thread *thread = is_child ? NULL : ut_event_begin(UT_TRIGGER_LIBC);
    struct ut_spool_node *node = counters.node;

    if (!thread)
        return;
    if (!ut_io_has_counted(node->throttled)) {
        node->throttled = (uint32_t)UT_MIN(node->visits + 1, UT_MOST_TIMED_VISITS);
        ut_spool_note_gap(UT_GAP_THROTTLED);
    }
    ut_io_add(counters, flags, bytes);
    ut_event_end(thread);
}

/* A call that must not be counted takes the place's slot too, with no node. Its stack may be
 * another than that of the last call from there. */
static void remember(struct ut_thread *thread, const struct ut_io_timed *timed, bool may_count)
{
    struct ut_io_known_place *set = ut_io_set_of(thread, timed->place);
    bool is_first = ut_io_is_at(&set[0], thread, timed->place);

    if (!may_count && !is_first && !ut_io_is_at(&set[1], thread, timed->place))
        return;
    if (!is_first)
        set[1] = set[0];
    set[0] = (struct ut_io_known_place){ timed->place, ut_return_address_in(timed->place.frame),
                                         thread->tree.current,
                                         may_count ? timed->counters : (struct ut_io_counters){ 0 },
                                         timed->version };
}

void ut_io_timed_end(const struct ut_io_timed *timed)
{
    struct ut_spool_node *node = timed->counters.node;
    struct ut_thread *thread =
        node && timed->thread == ut_self.thread ? ut_event_begin(UT_TRIGGER_LIBC) : NULL;

    if (!thread)
        return;
    /* The core has marked all visits of the node as timed. */
    if (ut_io_has_counted(timed->throttled))
        node->throttled = UT_MIN(timed->throttled + 1, UT_MOST_TIMED_VISITS);
    if (thread == timed->thread)
        remember(thread, timed, timed->counters.block && ut_call_is_throttled(node, UT_AS_STREAM));
    ut_event_end(thread);
}
