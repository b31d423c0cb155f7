/* Users' text and numbers in forms that TAU's readers take. All of these append to `target` as
 * ut_bytes_printf does. */
#ifndef UT_TAU_TEXT_H
#define UT_TAU_TEXT_H

#include "base/bytes.h"

enum {
    /* pprof reads lines of 64 KiB; the rest is left for a group, numbers and closing tags. */
    UT_TAU_LINE_ROOM = 62 * 1024,
    UT_TAU_GROUP_LIMIT = 1024,
    UT_TAU_NAME_LIMIT = 16 * 1024,
};

#define UT_TAU_ARROW " => "

/* Never empty, and without quotes, control characters, runs of blanks or "=>". A text that is cut
 * to `limit` bytes ends in a hash of the whole, so that it stays distinct. */
void ut_tau_put_name(struct ut_bytes *target, const char *text, size_t limit);

/* The same, but a context event, "event : a => b", keeps its arrows. */
void ut_tau_put_event_name(struct ut_bytes *target, const char *text);

/* XML character data on one line, of at most `limit` bytes. A text that is cut ends in "...". */
void ut_tau_put_xml(struct ut_bytes *target, const char *text, size_t limit);

/* A blank and a finite number. */
void ut_tau_put_number(struct ut_bytes *target, long double value);

/* The length of the longest start of a UTF-8 text that has whole characters and fits. */
size_t ut_tau_fitting_length(const char *text, size_t limit);

#endif
