/* How the time of each rank splits into computing, MPI, waiting and time without a core. */
#include "tool/report/sections/sections.h"

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    const struct ut_rank_times *times = &report->analysis->ranks.items[index];

    return UT_FIELDS(
        NULL, UT_ID("rank", times->rank), UT_DURATION("useful_s", times->useful_ns),
        UT_DURATION("mpi_s", times->mpi_ns), UT_DURATION("waiting_s", times->waiting_ns),
        UT_DURATION("thread_waiting_s", times->thread_waiting_ns),
        UT_DURATION("no_core_s", times->no_core_ns), UT_DURATION("critical_s", times->critical_ns));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields, UT_TABLE("balance", report->analysis->ranks.count, make_row));
}

const struct ut_report_section ut_balance_section = { .build = build };
