#include "tool/export/tau/events.h"

#include "tool/export/tau/text.h"

#include <inttypes.h>

struct sums {
    uint64_t count;
    long double sum, squares, min, max;
};

/* The least that the totals allow: all readings but the two extremes are alike. */
static long double least_squares(const struct ut_profile_totals *totals)
{
    long double min = totals->min, max = totals->max, others = totals->sum - min - max;
    uint64_t count = ut_totals_finite_count(totals);

    if (count == 1)
        return min * min;
    return min * min + max * max + (count > 2 ? others * others / (long double)(count - 2) : 0);
}

static bool add_counter(struct ut_tau_events *events, const struct ut_counter *defined,
                        const struct ut_location_totals *counter)
{
    const struct ut_profile_totals *totals = &counter->totals;
    struct ut_bytes name = { 0 }, shown = { 0 };

    /* TAU has no field for the unit of PAPI's sensors. */
    ut_bytes_printf(&name, defined->quantity && *defined->unit ? "%s (%s)" : "%s", defined->name,
                    defined->unit);
    ut_tau_put_event_name(&shown, ut_bytes_text(&name));
    shown.failed |= name.failed;
    ut_bytes_free(&name);

    uint32_t number =
        shown.failed ? UT_NO_TEXT : ut_text_number(&events->names, ut_bytes_text(&shown));

    ut_bytes_free(&shown);
    if (number == events->sums.count)
        UT_PUSH(&events->sums, (struct sums){ .min = totals->min, .max = totals->max });
    if (number == UT_NO_TEXT || events->sums.failed)
        return false;

    struct sums *sums = &events->sums.items[number];

    sums->count += ut_totals_finite_count(totals);
    sums->sum += totals->sum;
    sums->squares += counter->has_squares ? counter->sum_of_squares : least_squares(totals);
    sums->min = UT_MIN(sums->min, totals->min);
    sums->max = UT_MAX(sums->max, totals->max);
    events->has_estimates |= !counter->has_squares;
    return true;
}

bool ut_tau_events_add(struct ut_tau_events *events, const struct ut_profile *profile,
                       const struct ut_location_content *content)
{
    UT_FOR_EACH(counter, content->counters) {
        const struct ut_profile_totals *totals = &counter->totals;
        const struct ut_counter *defined = &profile->counters.items[totals->counter];

        if (ut_totals_finite_count(totals) > 0 && totals->min <= totals->max &&
            !add_counter(events, defined, counter))
            return false;
    }
    return true;
}

void ut_tau_events_free(struct ut_tau_events *events)
{
    ut_catalog_free(&events->names);
    UT_VECTOR_FREE(&events->sums);
}

void ut_tau_events_put(struct ut_bytes *target, const struct ut_tau_events *events)
{
    uint32_t count = ut_catalog_size(&events->names);

    if (count > 0)
        ut_bytes_printf(
            target, "%" PRIu32 " userevents\n# eventname numevents max min mean sumsqr\n", count);
    for (uint32_t i = 0; i < count; i++) {
        const struct sums *sums = &events->sums.items[i];

        ut_bytes_printf(target, "\"%s\" %" PRIu64, ut_numbered_text(&events->names, i),
                        sums->count);
        ut_tau_put_number(target, sums->max);
        ut_tau_put_number(target, sums->min);
        ut_tau_put_number(target, sums->sum / (long double)sums->count);
        ut_tau_put_number(target, sums->squares);
        ut_bytes_printf(target, "\n");
    }
}
