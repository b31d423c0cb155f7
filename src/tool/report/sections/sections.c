#include "tool/report/sections/sections.h"

/* X(name, place in the JSON), in the order of the text. NAME.c defines ut_NAME_section. */
/* clang-format off */
#define SECTIONS(X) \
    X(summary, 0) \
    X(coverage, 6) \
    X(limits, 7) \
    X(time, 8) \
    X(findings, 10) \
    X(timeline, 0) \
    X(paths, 60) \
    X(main_loop, 12) \
    X(over_time, 77) \
    X(processes, 52) \
    X(locations, 50) \
    X(lines, 70) \
    X(files, 65) \
    X(efficiency, 20) \
    X(balance, 25) \
    X(waits, 15) \
    X(causes, 17) \
    X(openmp, 30) \
    X(critical_path, 35) \
    X(messages, 40) \
    X(counters, 75) \
    X(overhead, 5) \
    X(resources, 55) \
    X(metadata, 80) \
    X(warnings, 85)
/* clang-format on */

#define DECLARE(name, json_place) extern const struct ut_report_section ut_##name##_section;
#define LIST(name, json_place) { &ut_##name##_section, json_place },

SECTIONS(DECLARE)
const struct ut_listed_section ut_sections[] = { SECTIONS(LIST){ 0 } };
