/* A set of definitions of any kind, in which equal ones are one entry. Ids count from 1 over all
 * kinds; an ordinal counts from 0 within a kind, and is what the results store. */
#ifndef UT_CATALOG_H
#define UT_CATALOG_H

#include "base/bytes.h"
#include "base/map.h"
#include "model/records.h"

struct ut_entry {
    struct ut_definition_key key;
    uint32_t ordinal;
    uint32_t size, value_size;
    size_t bytes_at; /* in the contents; the value follows the bytes' terminator */
};

/* Half the size of a map's slot, since the root has one for each definition of the job. */
struct ut_catalog_slot {
    uint32_t hash;
    uint32_t id; /* 0 is free */
};

/* A zeroed struct is an empty catalog. */
struct ut_catalog {
    struct UT_VECTOR(struct ut_entry) entries;
    struct ut_bytes contents, scratch;
    struct ut_catalog_slot *slots;
    size_t slot_count; /* a power of two, or 0 */
    uint32_t counts[UT_KINDS];
    bool failed; /* memory ran out */
};

/* Finds or adds; 0 on failure. Pointers into the catalog last until the next of these calls. */
uint32_t ut_catalog_add(struct ut_catalog *catalog, struct ut_definition_key key, const void *bytes,
                        size_t size);

/* The same for a string. It must not lie in the catalog unless it is an entry already. */
static inline uint32_t ut_catalog_add_string(struct ut_catalog *catalog, const char *text)
{
    return ut_catalog_add(catalog, (struct ut_definition_key){ .kind = UT_KIND_STRING }, text,
                          strlen(text));
}

/* The same for a name and, unless it is NULL, a second text. Each is cut to UT_MAX_TEXT. */
uint32_t ut_catalog_add_texts(struct ut_catalog *catalog, struct ut_definition_key key,
                              const char *first, const char *second);

/* The first value that is not empty stays. */
void ut_catalog_offer_value(struct ut_catalog *catalog, uint32_t id, const void *value,
                            size_t size);

/* Appends the entries after the id `last`, until `target` has `enough` bytes or none is left. Gives
 * the id of the last one that is encoded by then. */
uint32_t ut_catalog_encode(const struct ut_catalog *catalog, uint32_t last, size_t enough,
                           struct ut_bytes *target);

/* Adds the next entries of an encoded catalog, and appends to `ids` what each became. */
void ut_catalog_merge(struct ut_catalog *catalog, const struct ut_bytes *encoded,
                      struct ut_ids *ids);
void ut_catalog_free(struct ut_catalog *catalog);

static inline uint32_t ut_catalog_size(const struct ut_catalog *catalog)
{
    return (uint32_t)catalog->entries.count;
}

static inline struct ut_entry *ut_catalog_entry(const struct ut_catalog *catalog, uint32_t id)
{
    return &catalog->entries.items[id - 1];
}

static inline const struct ut_definition_key *ut_catalog_key(const struct ut_catalog *catalog,
                                                             uint32_t id)
{
    return &ut_catalog_entry(catalog, id)->key;
}

/* The first entry of the kind after `id`, or 0: for (id = 0; (id = ut_catalog_next(...));) */
uint32_t ut_catalog_next(const struct ut_catalog *catalog, enum ut_kind kind, uint32_t id);

/* Appends the ids of a kind, in the order of their ordinals. On the root only. */
void ut_catalog_list(const struct ut_catalog *catalog, enum ut_kind kind, struct ut_ids *ids);

/* These are terminated, and may be unaligned. */
const char *ut_catalog_bytes(const struct ut_catalog *catalog, uint32_t id);
const char *ut_catalog_value(const struct ut_catalog *catalog, uint32_t id);

/* What follows the first text of the bytes: a region's file or a counter's unit; or "". */
const char *ut_catalog_second_text(const struct ut_catalog *catalog, uint32_t id);

/* The ordinal of an entry that another refers to; UINT32_MAX for none. */
uint32_t ut_catalog_ordinal(const struct ut_catalog *catalog, uint32_t id);

#endif
