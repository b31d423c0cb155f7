/* What the fuzz targets share. */
#ifndef UT_FUZZ_SUPPORT_H
#define UT_FUZZ_SUPPORT_H

#include "base/bytes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* For binary formats, where most of libFuzzer's own changes only break the framing. Mostly gives a
 * number, at a multiple of `step`, a value that is small, near its own, or extreme. */
size_t mutate_numbers(uint8_t *data, size_t size, size_t most, unsigned seed, size_t step);

/* Most of a spool is zeros, so an input is a series of pieces: a count of bytes, a count of zeros
 * to put after them, and the bytes. */
void unpack(struct ut_cursor input, struct ut_bytes *files);

/* Empties the target's own directory in TMPDIR. */
void scratch_clear(void);

/* These give the path of an entry in that directory, which lasts until it is cleared. */
const char *scratch_path(const char *name);
const char *scratch_directory(const char *name);
const char *scratch_file(const char *name, const void *data, size_t size);

#endif
