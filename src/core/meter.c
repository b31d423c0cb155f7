#include "core/meter.h"

struct ut_meter ut_meter;

void ut_own_work_begin(struct ut_own_work *work)
{
    work->exempted = ut_meter.exempt ? ut_meter.exempt() : NULL;
    ut_guest_begin(&work->guest);
}

void ut_own_work_begin_long(struct ut_own_work *work)
{
    work->exempted = ut_meter.exempt ? ut_meter.exempt() : NULL;
    ut_guest_begin_long(&work->guest);
}

void ut_own_work_end(const struct ut_own_work *work)
{
    ut_guest_end(&work->guest);
    if (work->exempted)
        ut_meter.end_exemption(work->exempted);
}
