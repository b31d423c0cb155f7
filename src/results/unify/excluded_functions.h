/* Which functions of an object a filter excludes. Ranks that ask the same share one answer. */
#ifndef UT_EXCLUDED_FUNCTIONS_H
#define UT_EXCLUDED_FUNCTIONS_H

#include "results/unify/exchange.h"

/* `object` and `rules` are the bytes of those definitions. Gives the question's id. */
uint32_t ut_excluded_functions_ask(struct ut_catalog *catalog, const char *object,
                                   size_t object_size, const char *rules, size_t rules_size);

/* Collective. The symbols must be locked. */
void ut_excluded_functions_exchange(struct ut_catalog *catalog,
                                    const struct ut_transport *transport);

/* The uint64_t offsets of the excluded functions; none if the object could not be read. */
struct ut_cursor ut_excluded_functions_answer(const struct ut_catalog *catalog, uint32_t question);

#endif
