/* The parallel efficiency of an MPI job and its factors, as in POP's multiplicative hybrid model.
 */
#include "tool/report/sections/sections.h"

#define FACTORS                                                                                    \
    "parallel {parallel} = balance {load_balance} x serialisation {serialisation} x transfer "     \
    "{transfer}"
#define SHOWN_AS_ALL 0.995
#define NOTABLE 0.05

static void build(const struct ut_report *report, struct ut_field *fields)
{
    const struct ut_analysis *analysis = report->analysis;
    double mean = (double)analysis->mean_useful_ns, most = (double)analysis->most_useful_ns;
    double runtime = (double)analysis->runtime_ns, ideal = (double)analysis->ideal_runtime_ns;
    double openmp = analysis->openmp_efficiency;

    if (most == 0) {
        UT_ADD(fields, UT_NULL("efficiency"));
        return;
    }
    UT_ADD(fields,
           UT_FIELDS("efficiency", UT_SHARE("parallel", mean / runtime * openmp),
                     UT_SHARE("mpi", mean / runtime), UT_SHARE("load_balance", mean / most),
                     UT_SHARE("communication", most / runtime),
                     UT_SHARE("serialisation", most / ideal), UT_SHARE("transfer", ideal / runtime),
                     UT_SHARE("openmp", openmp),
                     UT_PROSE(openmp < SHOWN_AS_ALL ? FACTORS " x OpenMP {openmp}" : FACTORS),
                     UT_PROSE_IF(ut_time_weight(&report->time, report->time.of[UT_WITHOUT_CORE],
                                                true) >= NOTABLE,
                                 "; time without a core lowers serialisation")));
}

const struct ut_report_section ut_efficiency_section = { build, "Efficiency", .page_data = build };
