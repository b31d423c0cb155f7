#include "core/counters.h"

#include "base/floats.h"
#include "core/blocks.h"
#include "core/definitions.h"

#include "core/warn.h"

#include <math.h>

static struct ut_spool_counter no_readings(uint32_t location, uint32_t counter)
{
    return (struct ut_spool_counter){ location, counter, .min = INFINITY, .max = -INFINITY };
}

static struct ut_spool_counter *add_totals(struct ut_thread *thread, uint32_t location,
                                           uint32_t counter)
{

    if (!ut_definition_of(counter, UT_KIND_COUNTER)) {
        ut_warn("unitrace_counter_record got a handle that did not come from "
                "unitrace_counter_define; it was ignored");
        return NULL;
    }

    struct ut_spool_counter empty = no_readings(location, counter);
    struct ut_spool_counter *totals = ut_block_add_to(&thread->counters, UT_PAIR(location, counter),
                                                      UT_BLOCK_COUNTER, &empty, sizeof empty);

    if (!totals)
        ut_thread_give_up(thread);
    return totals;
}

bool ut_counter_add(struct ut_thread *thread, const struct ut_thread *owner, uint32_t counter,
                    double value)
{
    uint32_t location = owner->tree.location->index;
    volatile struct ut_spool_counter *totals =
        ut_block_find(&thread->counters, UT_PAIR(location, counter));

    if (!totals && !(totals = add_totals(thread, location, counter)))
        return false;
    totals->count++;
    if (ut_is_finite(value)) {
        unsigned control = ut_floats_begin();

        totals->sum += value;
        totals->sum_of_squares += *(volatile double *)&value * value;
        totals->min = UT_MIN(totals->min, value);
        totals->max = UT_MAX(totals->max, value);
        ut_floats_end(control);
        return true;
    }
    totals->not_finite++;

    struct ut_definition *definition = ut_definition_of(counter, UT_KIND_COUNTER);

    if (!atomic_exchange(&definition->warned, true))
        ut_warn("counter '%.100s' got a value that is not finite; it is counted and traced, but "
                "left out of the sum, minimum and maximum",
                definition->stored->bytes);
    return true;
}

void ut_counters_reset(struct ut_thread *thread)
{
    for (size_t i = 0; i < thread->counters.capacity; i++) {
        struct ut_spool_counter *totals =
            thread->counters.slots[i].key ? thread->counters.slots[i].pointer : NULL;

        if (totals && totals->location == thread->tree.location->index)
            *totals = no_readings(totals->location, totals->counter);
    }
}
