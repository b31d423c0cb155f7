/* The parallel efficiency of an MPI job and its two factors, as POP defines them. */
#include "tool/report/sections/sections.h"

static void build(const struct ut_report *report, struct ut_field *fields)
{
    double mean = (double)report->analysis->mean_useful_ns;
    double most = (double)report->analysis->most_useful_ns;
    double runtime = (double)report->analysis->runtime_ns;

    UT_ADD(fields, most == 0
                       ? UT_NULL("efficiency")
                       : UT_FIELDS("efficiency", UT_SHARE("parallel", mean / runtime),
                                   UT_SHARE("load_balance", mean / most),
                                   UT_SHARE("communication", most / runtime),
                                   UT_PROSE("parallel {parallel} = load balance {load_balance} x "
                                            "communication {communication}")));
}

const struct ut_report_section ut_efficiency_section = { build, "Efficiency", .page_data = build };
