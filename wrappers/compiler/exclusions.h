/* Which instrumented functions the filter excludes. That takes their names, and so the symbols. */
#ifndef UT_COMPILER_EXCLUSIONS_H
#define UT_COMPILER_EXCLUSIONS_H

#include <stdbool.h>
#include <stdint.h>

struct ut_transport;

/* At the start. If `awaits_job`, no symbols are read until the ranks can share that work. */
void ut_exclusions_start(bool awaits_job);

/* Collective, whether or not a rank has a filter. */
void ut_exclusions_join(const struct ut_transport *transport, bool has_spool);

bool ut_function_is_excluded(uint32_t object, uint64_t offset);

#endif
