/* This process's definitions: each is written to the spool once and known by its id from then on.
 * Finding one takes no lock. The spool must be open. */
#ifndef UT_DEFINITIONS_H
#define UT_DEFINITIONS_H

#include "base/compiler.h"
#include "spool/format.h"

#include <stdbool.h>
#include <string.h>

struct ut_definition {
    uint32_t id;
    atomic_uint uses;     /* a metric's number; see paths.c */
    atomic_bool warned;   /* a warning has named it */
    atomic_uchar verdict; /* the filter's, on a region */
    const struct ut_spool_definition *stored;
    const struct ut_spool_value *value;
    struct ut_definition *same_hash;
};

/* These find or add. They give NULL, and note the gap, when there is no room for more. */
struct ut_definition *ut_define(struct ut_definition_key key, const void *bytes, size_t size);

/* NULL, and no gap, if it would be new and its kind has that many already. */
struct ut_definition *ut_define_within(uint32_t most, struct ut_definition_key key,
                                       const void *bytes, size_t size);

/* The bytes are `first`, and after a NUL `second` unless that is empty. */
struct ut_definition *ut_define_pair(struct ut_definition_key key, const char *first,
                                     size_t first_size, const char *second, size_t second_size);

/* NULL unless the id is that of a definition of this kind. */
struct ut_definition *ut_definition_of(uint32_t id, enum ut_kind kind);

/* In a forked child: frees the lock, which another thread of the parent may have held. */
void ut_definitions_fork_child(void);

/* Later in that child: writes the parent's definitions to its new spool, with the same ids. False
 * if memory has run out. */
bool ut_definitions_inherit(void);

/* Sets or replaces its value. */
void ut_definition_set_bytes(struct ut_definition *definition, const void *bytes, size_t size);

static inline uint32_t ut_id_of(const struct ut_definition *definition)
{
    return definition ? definition->id : 0;
}

/* The id must be that of a region. */
static inline uint32_t ut_paradigm_of(uint32_t region)
{
    return UT_CLASS_PARADIGM(
        ut_definition_of(region, UT_KIND_REGION)->stored->key.region.region_class);
}

/* The path of a loaded object; NULL for none. */
static inline const char *ut_object_path(uint32_t object)
{
    const struct ut_definition *definition = ut_definition_of(object, UT_KIND_OBJECT);

    return definition ? definition->stored->bytes + sizeof(struct ut_object) : NULL;
}

/* A region's file or a counter's unit; or "". */
static inline const char *ut_definition_second_text(const struct ut_definition *definition)
{
    const struct ut_spool_definition *stored = definition->stored;

    return stored->bytes + UT_MIN(strlen(stored->bytes) + 1, stored->size);
}

#endif
