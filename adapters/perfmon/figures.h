/* What perfmon shows, worked out from two readings of the process's usage. */
#ifndef UT_PERFMON_FIGURES_H
#define UT_PERFMON_FIGURES_H

#include <stdbool.h>
#include <unitrace_tools.h>

#define UT_PERFMON_EVENTS "PAPI_L1_DCM,PAPI_L1_DCH,PAPI_FP_OPS,PAPI_TOT_INS"

/* An unknown figure is not a NaN, since the program may have floating-point traps on. */
struct ut_perfmon_figure {
    bool is_known;
    double value;
};

struct ut_perfmon_figures {
    struct ut_perfmon_figure real_s, process_s, gflops, giga_operations, l1_hit_percent;
    struct ut_perfmon_figure virtual_mb, peak_virtual_mb, peak_resident_mb, node_free_mb;
};

struct ut_perfmon_figures ut_perfmon_figures(const unitrace_usage *from, const unitrace_usage *to);

struct ut_perfmon_text {
    char characters[48];
};

/* The text has a decimal point in any locale. It is a dash if the figure is not known. */
struct ut_perfmon_text ut_perfmon_text(struct ut_perfmon_figure figure, int decimals);

#endif
