/* Makes the spool of a process that is not this one. Like a buffer, it remembers a failure. */
#ifndef UT_BUILDER_H
#define UT_BUILDER_H

#include "results/unify/catalog.h"
#include "spool/format.h"

struct ut_builder {
    struct ut_spool_header header;
    struct ut_catalog definitions; /* its ids are the spool's */
    struct UT_VECTOR(struct ut_spool_location) locations;
    struct ut_bytes blocks; /* those that refer to definitions and locations */
    const char *directory;
    uint64_t slots;
    int error; /* the first errno, or 0 */
};

/* One location's events. All else starts zeroed. */
struct ut_builder_track {
    uint32_t location;
    struct UT_VECTOR(uint32_t) words; /* of its newest window */
    uint64_t windows, last_ticks;
};

/* The files will be named after the rank. */
void ut_builder_start(struct ut_builder *builder, const char *directory, uint32_t rank,
                      uint32_t ranks);

/* Finds or adds. A text past the limit is cut, and stays apart from others that begin alike. */
uint32_t ut_builder_define(struct ut_builder *builder, struct ut_definition_key key,
                           const char *text, const char *second_text);
void ut_builder_set_value(struct ut_builder *builder, uint32_t id, const char *text);

uint32_t ut_builder_add_location(struct ut_builder *builder, enum ut_location_kind kind);

/* `ticks` must not be before the previous event's. */
void ut_builder_log(struct ut_builder *builder, struct ut_builder_track *track,
                    enum ut_event_type type, uint32_t id, uint64_t ticks, const uint64_t *payload,
                    unsigned payload_words);
void ut_builder_end_track(struct ut_builder *builder, struct ut_builder_track *track);

void ut_builder_add_block(struct ut_builder *builder, enum ut_block_tag tag, const void *body,
                          size_t size);
void ut_builder_add_nodes(struct ut_builder *builder, uint32_t location,
                          const struct ut_spool_node *nodes, size_t count);

/* Gives the contents of the state file. */
void ut_builder_encode(struct ut_builder *builder, struct ut_bytes *state);

/* Writes the state file; false with errno if this or an earlier step has failed. */
bool ut_builder_save(struct ut_builder *builder);
void ut_builder_free(struct ut_builder *builder);

#endif
