/* As much of a trace as a page can hold. All of a small one is kept. Of a large one, what each
 * location does is kept only once in each step, which doubles whenever there is too much. */
#ifndef UT_TRACE_SUMMARY_H
#define UT_TRACE_SUMMARY_H

#include "tool/analysis/analysis.h"
#include "tool/analysis/extract.h"

/* A point holds until the next one. */
struct ut_summary_point {
    uint64_t ns;
    union {
        uint64_t path; /* or UT_NONE */
        double value;
    };
};

struct ut_summary_line {
    uint32_t location;
    uint32_t metric; /* UT_NONE for the line of the location's call paths */
    struct UT_VECTOR(struct ut_summary_point) points;
};

struct ut_summary_lines {
    struct UT_VECTOR(struct ut_summary_line) lines;
    size_t points;
    size_t left_out;  /* lines */
    uint64_t step_ns; /* a power of two; 1 while nothing is summarised */
};

struct ut_trace_summary {
    struct ut_listener listener;
    const struct ut_extract *extract;
    struct ut_selection selection;
    const struct ut_trace *trace;
    struct ut_summary_lines paths, series;
    uint32_t *line_numbers;  /* by location: its line of paths plus 1, or 0 */
    struct ut_map by_metric; /* location + 1|metric -> series + 1, or 0 if it is left out */
    struct UT_VECTOR(struct ut_message_seen) messages;
    uint64_t messages_seen, one_message_in;
    uint64_t end_ns;
};

struct ut_trace_summary ut_trace_summary_for(const struct ut_extract *extract,
                                             struct ut_selection selection);
void ut_trace_summary_free(struct ut_trace_summary *summary);

#endif
