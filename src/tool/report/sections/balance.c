/* How the time of each rank splits into computing, MPI, waiting and time without a core. */
#include "tool/report/sections/sections.h"

enum { MOST_BARS = 1024 };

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

/* Each bar of the chart is the mean of some neighbouring ranks. */
static void page_data(const struct ut_report *report, struct ut_field *data)
{
    const struct ut_rank_times *ranks = report->analysis->ranks.items;
    size_t count = report->analysis->ranks.count, step = UT_ROUND_UP(count, MOST_BARS) / MOST_BARS;
    struct ut_field bars = UT_EMPTY("balance", LIST);

    for (size_t first = 0; first < count; first += step) {
        size_t size = UT_MIN(step, count - first);
        double useful = 0, mpi = 0, waiting = 0;

        for (size_t i = first; i < first + size; i++) {
            useful += (double)ranks[i].useful_ns / 1e9 / (double)size;
            mpi += (double)(ranks[i].mpi_ns - ranks[i].waiting_ns) / 1e9 / (double)size;
            waiting += (double)ranks[i].waiting_ns / 1e9 / (double)size;
        }
        UT_ADD(&bars, UT_LIST(NULL, UT_ID(NULL, ranks[first].rank),
                              UT_ID(NULL, ranks[first + size - 1].rank), UT_REAL(NULL, useful),
                              UT_REAL(NULL, mpi), UT_REAL(NULL, waiting)));
    }
    UT_ADD(data, bars);
}

const struct ut_report_section ut_balance_section = { build, .page_data = page_data };
