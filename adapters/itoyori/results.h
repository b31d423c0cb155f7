/* Gives finished intervals and phases to unitrace. */
#ifndef UNITRACE_ITOYORI_RESULTS_H
#define UNITRACE_ITOYORI_RESULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What has to be added to a time of `clock` to give one of unitrace's. */
uint64_t ityr_clock_offset(uint64_t (*clock)(void));

void ityr_add(bool is_phase, uint32_t region, uint32_t detail, uint64_t begin_ns, uint64_t end_ns);

/* Takes what a decoder has printed. The text is changed during the call only. */
void ityr_add_lines(bool is_phase, uint64_t clock_offset, char *text, size_t length);

#endif
