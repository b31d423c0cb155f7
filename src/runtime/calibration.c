#include "runtime/calibration.h"

#include "base/guest.h"
#include "core/meter.h"
#include "core/process.h"
#include "runtime/stand_in.h"
#include "spool/writer.h"

enum { BATCH = 100 };

_Static_assert(BATCH <= (int)UT_MOST_STAND_IN_VISITS, "a batch fits");

static struct {
    struct ut_spool_costs costs, *stored;
    unsigned count;
} calibration;

/* The median of three: an interrupt makes a batch far too long, and a dropped event too short. */
static struct ut_spool_cost measure(struct ut_stand_in *stand_in, enum ut_cost_kind kind)
{
    struct ut_spool_cost a = ut_stand_in_time(stand_in, kind, BATCH);
    struct ut_spool_cost b = ut_stand_in_time(stand_in, kind, BATCH);
    struct ut_spool_cost c = ut_stand_in_time(stand_in, kind, BATCH);
    struct ut_spool_cost median = (a.whole < b.whole) == (b.whole < c.whole)   ? b
                                  : (b.whole < a.whole) == (a.whole < c.whole) ? a
                                                                               : c;
    uint64_t of_meter = median.inner > 0 ? ut_meter.cost_ticks * UT_COSTED_VISITS : 0;

    return (struct ut_spool_cost){ median.whole * UT_COSTED_VISITS / BATCH + of_meter,
                                   median.inner * UT_COSTED_VISITS / BATCH + of_meter / 2 };
}

static void add_to_mean(uint64_t *mean, uint64_t value)
{
    *mean = (*mean * calibration.count + value) / (calibration.count + 1);
}

void ut_calibrate(void)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);

    struct ut_stand_in *stand_in = ut_process_admits(UT_ADMITS_EVENTS) ? ut_stand_in_begin() : NULL;

    for (int kind = 0; stand_in && kind < UT_COST_KINDS; kind++) {
        struct ut_spool_cost cost = measure(stand_in, kind);

        add_to_mean(&calibration.costs.of[kind].whole, cost.whole);
        add_to_mean(&calibration.costs.of[kind].inner, cost.inner);
    }
    if (stand_in) {
        ut_stand_in_end(stand_in);
        calibration.count++;
    }
    if (calibration.stored)
        *calibration.stored = calibration.costs;
    else
        ut_calibration_inherit();
    ut_guest_end(&guest);
}

void ut_calibration_inherit(void)
{
    calibration.stored =
        calibration.count ? ut_spool_reserve(UT_BLOCK_COSTS, sizeof calibration.costs) : NULL;
    if (calibration.stored) {
        *calibration.stored = calibration.costs;
        ut_spool_commit();
    }
}
