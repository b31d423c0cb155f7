/* What the headers of the Itoyori adapter call in its library. Not for programs.
 * No function changes errno, and a null log does nothing. */
#ifndef UNITRACE_ITOYORI_LIBRARY_H
#define UNITRACE_ITOYORI_LIBRARY_H

#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct unitrace_ityr_log;
typedef void *unitrace_ityr_decoder(FILE *stream, int, int, void *begin_values, void *end_values);

struct unitrace_ityr_log *unitrace_ityr_open(void);
void unitrace_ityr_close(struct unitrace_ityr_log *log);

/* Measures how far Itoyori's clock is from unitrace's. */
void unitrace_ityr_set_clock(struct unitrace_ityr_log *log, uint64_t (*clock)(void));

/* Whether what ends from now on is a phase. */
void unitrace_ityr_set_phase(struct unitrace_ityr_log *log, int is_phase);

/* Begin values stay valid until the first clear after they were ended or abandoned. */
void *unitrace_ityr_begin(struct unitrace_ityr_log *log, const void *values, size_t size);
void unitrace_ityr_end(struct unitrace_ityr_log *log, void *begin_values,
                       unitrace_ityr_decoder *decoder, const void *values, size_t size);
void unitrace_ityr_abandon(struct unitrace_ityr_log *log, void *begin_values);

/* In stats mode the program holds only a time, so begin values are saved under it. The result is
 * the time to hold: `time`, or a little later if an open interval has that one already. */
uint64_t unitrace_ityr_put_aside(struct unitrace_ityr_log *log, const void *event, uint64_t time,
                                 void *begin_values);
void *unitrace_ityr_take_back(struct unitrace_ityr_log *log, const void *event, uint64_t time);

/* Runs the decoders of what has ended, gives the result to unitrace, and keeps their lines. */
void unitrace_ityr_decode(struct unitrace_ityr_log *log);
void unitrace_ityr_write(struct unitrace_ityr_log *log, FILE *file);
void unitrace_ityr_clear(struct unitrace_ityr_log *log);

/* Drops the records of an event that can no longer decode them. */
void unitrace_ityr_forget(struct unitrace_ityr_log *log, const void *event);

/* For an interval or a phase that needs no decoder. */
uint32_t unitrace_ityr_region(const char *name);
void unitrace_ityr_add(struct unitrace_ityr_log *log, uint32_t region, uint64_t begin,
                       uint64_t end);

/* Itoyori's trace log; null, after a warning, if it cannot be made. */
FILE *unitrace_ityr_open_file(int rank);
void unitrace_ityr_close_file(FILE *file);

void unitrace_ityr_warn(const char *text);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
