/* This process's definitions: each is written to the spool once and known by its id from then on.
 * Finding one takes no lock. The spool must be open. */
#ifndef UT_DEFINITIONS_H
#define UT_DEFINITIONS_H

#include "spool/format.h"

#include <stdbool.h>

/* Longer texts are cut. Even escaped, one must fit a definition chunk of the archive. */
enum { UT_MAX_TEXT = 32768 };

#define UT_USER_REGION UT_REGION_CLASS(UT_PARADIGM_USER, UT_ROLE_FUNCTION)

struct ut_definition {
    uint32_t id;
    atomic_uint uses;   /* for callers that count repeats */
    atomic_bool warned; /* a warning has named it */
    const struct ut_spool_definition *stored;
    const struct ut_spool_value *value;
    struct ut_definition *same_hash;
};

/* These find or add. They give NULL, and note the gap, when there is no room for more. */
struct ut_definition *ut_define(struct ut_definition_key key, const void *bytes, size_t size);

/* The bytes are `first`, and after a NUL `second` unless that is NULL or empty. */
struct ut_definition *ut_define_text(struct ut_definition_key key, const char *first,
                                     const char *second);

uint32_t ut_define_region(const char *name, const char *file, uint32_t line, uint32_t region_class);

/* Defines one more thing with this key, whose second number counts them. Gives its id, or 0. */
uint32_t ut_define_next(struct ut_definition_key key);

/* NULL unless the id is that of a definition of this kind. */
struct ut_definition *ut_definition_of(uint32_t id, enum ut_kind kind);

void ut_definition_set_value(struct ut_definition *definition, const char *text);

static inline uint32_t ut_id_of(const struct ut_definition *definition)
{
    return definition ? definition->id : 0;
}

#endif
