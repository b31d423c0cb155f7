/* Reads a spool: of this process, of a live one or of a dead one. It checks all that it reads,
 * and shows each location as far as it was published when the spool was opened. */
#ifndef UT_SPOOL_READER_H
#define UT_SPOOL_READER_H

#include "base/bytes.h"
#include "spool/format.h"

struct ut_definition_view {
    struct ut_definition_key key;
    const char *bytes, *value; /* terminated; the value is NULL if there is none */
    uint32_t size, value_size;
};

struct ut_location_view {
    const struct ut_spool_location *live;
    const struct ut_spool_window *window; /* NULL if it is not traced */
    uint64_t position;
    uint32_t node_count;
    struct ut_bytes nodes;    /* const struct ut_spool_node * */
    struct ut_bytes counters; /* const struct ut_spool_counter * */
};

struct ut_spool_reader {
    const struct ut_spool_header *header;
    struct ut_bytes definitions; /* struct ut_definition_view by id; id 0 has kind 0 */
    struct ut_bytes locations;   /* struct ut_location_view */
    struct ut_clock_reading first_reading, last_reading;
    struct ut_clock_offset first_offset, last_offset; /* zero if there is none */
    int journal_fd;
    struct ut_spool_extent mapping; /* if opened from files, which then are ours to close */
};

/* These return NULL, or why the spool cannot be read. Close the reader in either case. */
const char *ut_spool_read_files(struct ut_spool_reader *reader, const char *state_path);
const char *ut_spool_read_extents(struct ut_spool_reader *reader,
                                  const struct ut_spool_extent *extents, size_t count,
                                  int journal_fd);
void ut_spool_reader_close(struct ut_spool_reader *reader);

static inline uint32_t ut_spool_definition_count(const struct ut_spool_reader *reader)
{
    return (uint32_t)UT_ITEM_COUNT(reader->definitions, struct ut_definition_view);
}

static inline struct ut_definition_view *ut_spool_definition(const struct ut_spool_reader *reader,
                                                             uint32_t id)
{
    return &UT_ITEMS(reader->definitions, struct ut_definition_view)[id];
}

static inline bool ut_spool_defines(const struct ut_spool_reader *reader, uint32_t id,
                                    uint32_t kind)
{
    return id < ut_spool_definition_count(reader) &&
           ut_spool_definition(reader, id)->key.kind == kind;
}

static inline uint32_t ut_spool_location_count(const struct ut_spool_reader *reader)
{
    return (uint32_t)UT_ITEM_COUNT(reader->locations, struct ut_location_view);
}

static inline struct ut_location_view *ut_spool_location(const struct ut_spool_reader *reader,
                                                         uint32_t index)
{
    return &UT_ITEMS(reader->locations, struct ut_location_view)[index];
}

static inline const struct ut_spool_node *ut_spool_node(const struct ut_location_view *location,
                                                        uint32_t index)
{
    return UT_ITEMS(location->nodes, const struct ut_spool_node *)[index];
}

#endif
