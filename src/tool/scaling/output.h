/* The formats of a scaling study. */
#ifndef UT_SCALING_OUTPUT_H
#define UT_SCALING_OUTPUT_H

#include "tool/scaling/verdict.h"

struct ut_scaling_output {
    const struct ut_study *study;
    const struct ut_verdict *verdict;
    bool shows_all;
};

/* All figures of the study, as the JSON has them. The other formats take theirs from it. */
struct ut_field ut_scaling_record(const struct ut_scaling_output *output);

/* The sentence that says what was studied, and whether as strong or as weak scaling. */
struct ut_field ut_scaling_heading(const struct ut_study *study);

/* These return false if a name cannot be written, or memory has run out. */
bool ut_scaling_write_text(const struct ut_scaling_output *output, FILE *stream);
bool ut_scaling_write_json(const struct ut_scaling_output *output, FILE *stream);
bool ut_scaling_write_csv(const struct ut_scaling_output *output, FILE *stream);
bool ut_scaling_write_html(const struct ut_scaling_output *output, FILE *stream);

#endif
