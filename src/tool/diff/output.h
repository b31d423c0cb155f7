/* The three forms of `unitrace diff`, and the words that they share. The functions named ut_put
 * append to a text. A gate is NULL if no limit was given. */
#ifndef UT_DIFF_OUTPUT_H
#define UT_DIFF_OUTPUT_H

#include "tool/diff/gate.h"

#include <stdio.h>

struct ut_diff_output {
    const struct ut_comparison *comparison;
    const struct ut_gate *gate;
    bool shows_all;
    bool repeats_alarm; /* the text has a verdict that is also said on stderr */
};

/* These give false if memory has run out, or a name is damaged. */
bool ut_diff_write_text(const struct ut_diff_output *output, FILE *stream);
bool ut_diff_write_json(const struct ut_diff_output *output, FILE *stream);
bool ut_diff_write_markdown(const struct ut_diff_output *output, FILE *stream);

/* These stand in for a comparison if there is only a gate that says why none could be made. */
bool ut_diff_write_text_failure(const struct ut_gate *gate, FILE *stream);
bool ut_diff_write_json_failure(const struct ut_gate *gate, FILE *stream);
bool ut_diff_write_markdown_failure(const struct ut_gate *gate, FILE *stream);

/* Such as "1.20s" or "3.51e+09". */
void ut_put_value(struct ut_bytes *text, const struct ut_measure *measure, double value);
void ut_put_signed_value(struct ut_bytes *text, const struct ut_measure *measure, double value);

/* Such as "-50%", or "new". */
void ut_put_percent(struct ut_bytes *text, double before, double after);

/* Such as "1.20s -> 600ms, -50%". */
void ut_put_growth(struct ut_bytes *text, const struct ut_measure *measure, double before,
                   double after);

/* The whole runs, and how the two sides differ in size. */
void ut_put_headline(struct ut_bytes *text, const struct ut_comparison *comparison);

/* Such as "time, less the time without a core". */
void ut_put_checked_measure(struct ut_bytes *text, const struct ut_measure *measure);

/* A sentence; or false, and nothing, if the run is whole. */
bool ut_put_incomplete(struct ut_bytes *text, const struct ut_compared_runs *runs,
                       const struct ut_compared_run *run);

struct ut_change_list UT_VECTOR(const struct ut_change *);

/* The changes up (sign 1) or down (-1), the largest first, and the title of that list. Without
 * `shows_all`, those that are small or may well be noise are left out. */
struct ut_change_list ut_changes_list(const struct ut_comparison *comparison, double sign,
                                      bool shows_all);
void ut_put_list_title(struct ut_bytes *text, const struct ut_comparison *comparison, double sign);

/* With its nearest callers, and its line in a later run if it is there. */
void ut_put_change(struct ut_bytes *text, const struct ut_change *change);

struct ut_check_list UT_VECTOR(const struct ut_check *);

/* The whole run, and then the other checks by outcome and growth. Without `shows_all`, those
 * that say nothing new are left out. */
struct ut_check_list ut_checks_list(const struct ut_gate *gate, bool shows_all);

/* The part, and the view unless it is the usual one: "solve at fem.c:12, on rank 3". */
void ut_put_check(struct ut_bytes *text, const struct ut_gate *gate, const struct ut_check *check);

/* Like ut_put_growth, or such as "new, 22.6ms". */
void ut_put_check_growth(struct ut_bytes *text, const struct ut_gate *gate,
                         const struct ut_check *check);

/* The margin of a check, such as "3.1%". */
void ut_put_noise(struct ut_bytes *text, const struct ut_gate *gate, const struct ut_check *check);

/* The outcome and its cause. It starts in lower case, and has no full stop at its end. */
void ut_put_gate_verdict(struct ut_bytes *text, const struct ut_gate *gate);

static inline const char *ut_outcome_word(enum ut_outcome outcome)
{
    return (const char *[]){ "passed", "undecided", "regressed", "incomparable" }[outcome];
}

#endif
