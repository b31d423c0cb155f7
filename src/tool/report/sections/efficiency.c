/* The parallel efficiency of an MPI job and its factors, as in POP's multiplicative hybrid model.
 */
#include "tool/report/sections/sections.h"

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
                     ut_known_if(ideal > 0, UT_SHARE("serialisation", most / ideal)),
                     ut_known_if(ideal > 0, UT_SHARE("transfer", ideal / runtime)),
                     UT_SHARE("openmp", openmp),
                     UT_PROSE("parallel {parallel} = balance {load_balance} x "),
                     UT_PROSE(ideal > 0 ? "serialisation {serialisation} x transfer {transfer}"
                                        : "communication {communication}"),
                     UT_PROSE_IF(openmp < SHOWN_AS_ALL, " x OpenMP {openmp}"),
                     UT_PROSE_IF(ut_time_weight(&report->time, report->time.of[UT_WITHOUT_CORE],
                                                true) >= NOTABLE,
                                 ideal > 0 ? "; time without a core lowers serialisation"
                                           : "; time without a core lowers communication")));
}

const struct ut_report_section ut_efficiency_section = { build, "Efficiency", .page_data = build };
