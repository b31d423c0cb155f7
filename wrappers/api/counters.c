/* The program's own counters. */
#include "core/counters.h"

#include "base/floats.h"
#include "common.h"
#include "core/blocks.h"
#include "core/locations.h"

/* For the calling thread if `owner` is NULL. */
static void record(const struct ut_thread *owner, uint32_t counter, double value)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);

    if (!thread)
        return;
    if (!ut_thread_is_paused(thread) &&
        ut_counter_add(thread, owner ? owner : thread, counter, value)) {
        ut_thread_log(thread, UT_EVENT_COUNTER, counter, ut_clock_now(),
                      &(uint64_t){ ut_bits_of(value) }, 1);
    }
    ut_event_end(thread);
}

unitrace_counter unitrace_counter_define(const char *name, const char *unit)
{
    struct ut_definition_key key = { .kind = UT_KIND_COUNTER };

    return ut_may_define() ? ut_id_of(ut_define_text(key, ut_checked_name(name), unit)) : 0;
}

void unitrace_counter_record(unitrace_counter counter, double value)
{
    record(NULL, counter, value);
}

void unitrace_counter_record_for(int thread, unitrace_counter counter, double value)
{
    const struct ut_thread *owner = ut_locations_numbered((uint32_t)thread);

    if (!owner && ut_process_records(UT_TRIGGER_PROGRAM))
        ut_warn("a reading was for a thread that does not exist; it counts for the caller");
    record(owner, counter, value);
}

void unitrace_counter_label(unitrace_counter counter, const char *name)
{
    ut_label(counter, UT_KIND_COUNTER, UT_LABEL_NAME, name);
}

void unitrace_counter_readings(unitrace_counter counter, unitrace_readings *readings)
{
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);
    const struct ut_spool_counter *totals =
        thread ? ut_block_find(&thread->counters, UT_PAIR(thread->tree.location->index, counter))
               : NULL;

    if (readings && totals && totals->count > 0)
        *readings = (unitrace_readings){ totals->count, totals->sum, totals->sum_of_squares,
                                         totals->min, totals->max };
    else if (readings)
        *readings = (unitrace_readings){ 0 };
    if (thread)
        ut_event_end(thread);
}
