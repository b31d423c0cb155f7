#include "core/resumption.h"

#include "core/definitions.h"
#include "core/locations.h"
#include "core/process.h"

static void skip_time(struct ut_thread *thread, uint64_t ticks)
{
    struct ut_spool_location *location = thread->tree.location;

    for (struct ut_spool_node *node = thread->tree.current; node; node = node->parent_address) {
        if (ut_node_is_open(node))
            ut_node_add_ticks(node, -(int64_t)ticks);
        if (ut_node_is_open(node) || ut_node_is_being_counted(node))
            node->entered += ticks;
    }
    if (location->dismissed)
        location->dismissed += ticks;
    thread->last += ticks;
}

static void retire(struct ut_thread *thread, uint64_t ticks)
{
    for (struct ut_spool_node *node = thread->tree.current; node; node = node->parent_address) {
        if (ut_node_is_open(node))
            ut_node_close(node, UT_MAX(ticks, node->entered));
        else
            node->entered = 0;
    }
    thread->slow_path_flags |= UT_THREAD_ENDED | UT_THREAD_REPLACED;
}

/* Another thread may have left regions unseen. An OpenMP worker without a team has none open. */
static bool may_have_missed_leaves(const struct ut_thread *thread)
{
    const struct ut_spool_location *location = thread->tree.location;

    return thread != ut_self.thread && thread != ut_self.home &&
           ut_location_kind(location->kind)->is_system_thread &&
           thread->tree.current != thread->tree.root && !location->dismissed;
}

void ut_threads_resume(uint64_t stopped_ticks, uint64_t now)
{
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next) {
        thread->journal.window = NULL;
        thread->lacks_start |= thread != ut_self.thread;
        if (may_have_missed_leaves(thread))
            retire(thread, stopped_ticks);
        else
            skip_time(thread, now - stopped_ticks);
    }
}

static bool is_work(const struct ut_spool_node *node)
{
    uint32_t paradigm = ut_paradigm_of(node->region);

    return node->parent_address && paradigm != UT_PARADIGM_PTHREAD &&
           (paradigm != UT_PARADIGM_IO || ut_settings.wrap_was_given) &&
           (paradigm != UT_PARADIGM_MPI || ut_process_is_descendant);
}

uint64_t ut_threads_last_work(void)
{
    uint64_t last = 0;

    for (const struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next) {
        for (size_t i = 0; i <= thread->tree.slot_mask && !thread->busy; i++) {
            const struct ut_spool_node *node = thread->tree.slots[i];

            if (node && is_work(node))
                last = UT_MAX(last, ut_node_entered(node));
        }
    }
    return last;
}

uint64_t ut_threads_count_readings(void)
{
    uint64_t count = 0;

    for (const struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next) {
        if (thread->busy)
            continue;
        UT_EACH_SLOT(slot, thread->counters)
            count += ((const struct ut_spool_counter *)slot->pointer)->count;
    }
    return count;
}
