#include "core/counters.h"

#include "base/guest.h"
#include "core/definitions.h"
#include "core/polls.h"
#include "core/warn.h"
#include "spool/writer.h"

#include <math.h>
#include <string.h>

static struct ut_spool_counter *add_totals(struct ut_thread *thread, uint32_t counter)
{
    struct ut_guest guest;

    if (!ut_definition_of(counter, UT_KIND_COUNTER)) {
        ut_warn("unitrace_counter_record got a handle that did not come from "
                "unitrace_counter_define; it was ignored");
        return NULL;
    }
    ut_guest_begin(&guest);

    struct ut_map_slot *slot = ut_map_obtain(&thread->counters, counter);
    struct ut_spool_counter *totals =
        slot ? ut_spool_reserve(UT_BLOCK_COUNTER, sizeof *totals) : NULL;

    if (totals) {
        *totals = (struct ut_spool_counter){ .location = thread->tree.location->index,
                                             .counter = counter,
                                             .min = INFINITY,
                                             .max = -INFINITY };
        ut_spool_commit();
        slot->pointer = totals;
    } else {
        ut_thread_give_up(thread);
    }
    ut_guest_end(&guest);
    return totals;
}

static bool is_finite(uint64_t bits)
{
    return (bits >> 52 & 0x7ff) != 0x7ff;
}

/* An overflow here must not trap in a program that has traps on, nor show in its flags. */
static void add_value(volatile struct ut_spool_counter *totals, double value)
{
#ifdef __x86_64__
    enum { NO_TRAPS = 0x1f80 };
    unsigned control = __builtin_ia32_stmxcsr();

    __builtin_ia32_ldmxcsr(NO_TRAPS);
#endif
    totals->sum += value;
    totals->min = UT_MIN(totals->min, value);
    totals->max = UT_MAX(totals->max, value);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(control);
#endif
}

static void record(struct ut_thread *thread, uint32_t counter, double value)
{
    struct ut_map_slot *slot = ut_map_find(&thread->counters, counter);
    struct ut_spool_counter *totals = slot ? slot->pointer : add_totals(thread, counter);
    uint64_t bits;

    if (!totals)
        return;
    memcpy(&bits, &value, sizeof bits);
    ut_polls_end(thread);
    ut_thread_log(thread, UT_EVENT_COUNTER, counter, ut_clock_now(), &bits, 1);
    totals->count++;
    if (is_finite(bits)) {
        add_value(totals, value);
        return;
    }

    struct ut_definition *definition = ut_definition_of(counter, UT_KIND_COUNTER);

    if (!atomic_exchange(&definition->warned, true))
        ut_warn("counter '%.100s' got a value that is not finite; it is counted and traced, but "
                "left out of the sum, minimum and maximum",
                definition->stored->bytes);
}

void ut_counter_record(uint32_t counter, double value)
{
    struct ut_thread *thread = ut_thread_open(UT_SOURCE_PROGRAM);

    if (!thread)
        return;
    if (!(thread->detour & UT_DETOUR_PAUSED))
        record(thread, counter, value);
    ut_thread_close(thread);
}
