/* A track is a list of records over time, stored as a tree. Leaves hold the records. Each node has
 * a sketch of its records, from which it can be drawn while it is narrower than a pixel, and each
 * inner node has their totals. A query therefore reads little, however many records there are. */
#ifndef UT_TRACKS_TREE_H
#define UT_TRACKS_TREE_H

#include "tool/index/store/shard.h"
#include "tool/index/store/time_range.h"

/* Numbers as ut_put_number writes them. */
struct ut_encoded {
    const char *at, *end;
};

static inline bool ut_ranges_meet(struct ut_time_range one, struct ut_time_range other)
{
    return one.from_ns <= other.to_ns && one.to_ns >= other.from_ns;
}

static inline bool ut_range_is_within(struct ut_time_range inner, struct ut_time_range outer)
{
    return inner.from_ns >= outer.from_ns && inner.to_ns <= outer.to_ns;
}

struct ut_node {
    uint32_t level;             /* 0 for a leaf */
    uint64_t count;             /* of records */
    struct ut_time_range own;   /* of those records; it includes its end */
    struct ut_time_range reach; /* also covers the other ends of messages */
    struct ut_encoded sketch;
    struct ut_encoded new_children;    /* only while an inner node is being sketched */
    struct ut_extent children, totals; /* of an inner node */

    /* The records of siblings share a block. Their parent has its place, and each its own part. */
    struct ut_extent records;
    struct ut_record_block *block; /* of a leaf */
};

/* Reads a leaf's records, if that has not been done. An inner node has none. */
struct ut_encoded ut_records_of(const struct ut_node *node);

/* Takes the next of a list of siblings. False at its end. */
bool ut_node_take(struct ut_encoded *siblings, struct ut_node *node);

enum { UT_AMOUNTS = 4 };

/* Each type of track has its own meanings for the keys and amounts. */
struct ut_total {
    uint64_t key, amounts[UT_AMOUNTS];
};

struct ut_totals {
    struct UT_VECTOR(struct ut_total) list;
    struct ut_map places;
};

UT_INLINE uint64_t *ut_amounts_of(struct ut_totals *totals, uint64_t key)
{
    uint32_t place =
        UT_INDEX_IN(&totals->list, &totals->places, key + 1, ((struct ut_total){ .key = key }));

    return totals->list.items[place].amounts;
}

void ut_totals_add(struct ut_totals *totals, const struct ut_total *total);
void ut_totals_clear(struct ut_totals *totals);
void ut_totals_free(struct ut_totals *totals);

struct ut_track_type {
    void (*sketch)(const struct ut_node *node, struct ut_bytes *sketch);
    /* Adds a leaf's records within a range, which excludes its end. NULL if there are no totals. */
    void (*add_up)(const struct ut_node *leaf, struct ut_time_range range,
                   struct ut_totals *totals);
};

void ut_bytes_put_number(struct ut_bytes *bytes, uint64_t number);

/* For a time that may be before the one that it counts from. */
static inline uint64_t ut_offset_between(uint64_t base_ns, uint64_t ns)
{
    return ns >= base_ns ? 2 * (ns - base_ns) : 2 * (base_ns - ns) - 1;
}

static inline uint64_t ut_time_at_offset(uint64_t base_ns, uint64_t offset)
{
    return offset % 2 ? base_ns - (offset + 1) / 2 : base_ns + offset / 2;
}

/* One thread's access to the file of all tracks. Unlike a column, a block is never split. A query
 * reads many blocks of one level, so those lie together in segments of their own. The highest
 * levels are small, and share one. */
enum { UT_LEVELS_APART = 5 };

struct ut_block_writer {
    struct ut_large_file *file;
    struct ut_open_segment {
        struct ut_bytes bytes;
        uint64_t offset;
    } segments[UT_LEVELS_APART];
};

void ut_block_writer_close(struct ut_block_writer *blocks);

enum { UT_LEAF_RECORDS = 128, UT_MOST_RECORD_BYTES = 5 * UT_NUMBER_BYTES, UT_MOST_LEVELS = 16 };

/* The node of one level that is being filled. */
struct ut_open_node {
    struct ut_node node;
    uint32_t children;
    struct ut_bytes body; /* its children; or the records of a leaf, after its siblings' */
    struct ut_totals totals;
};

/* It starts with only its type and its blocks set, and writes one track after the other. */
struct ut_track_writer {
    const struct ut_track_type *type;
    struct ut_block_writer *blocks;
    struct ut_open_node levels[UT_MOST_LEVELS];
    struct ut_bytes scratch;
    uint64_t last_ns; /* where the leaf's last record begins, or 0 */
};

void ut_track_grow_leaf(struct ut_track_writer *writer);
void ut_track_close_leaf(struct ut_track_writer *writer);

/* The place for a record. */
UT_INLINE char *ut_track_room(struct ut_track_writer *writer)
{
    struct ut_bytes *body = &writer->levels->body;

    if (UT_UNLIKELY(body->capacity - body->size < UT_MOST_RECORD_BYTES + UT_NUMBER_BYTES))
        ut_track_grow_leaf(writer);
    return body->data + body->size;
}

UT_INLINE void ut_range_widen(struct ut_time_range *range, struct ut_time_range more, bool is_first)
{
    range->from_ns = is_first ? more.from_ns : UT_MIN(range->from_ns, more.from_ns);
    range->to_ns = is_first ? more.to_ns : UT_MAX(range->to_ns, more.to_ns);
}

UT_INLINE void ut_track_end_record(struct ut_track_writer *writer, const char *end,
                                   struct ut_time_range own, struct ut_time_range reach)
{
    struct ut_open_node *leaf = writer->levels;

    leaf->body.size = (size_t)(end - leaf->body.data);
    ut_range_widen(&leaf->node.own, own, leaf->node.count == 0);
    ut_range_widen(&leaf->node.reach, reach, leaf->node.count == 0);
    writer->last_ns = own.from_ns;
    if (UT_UNLIKELY(++leaf->node.count == UT_LEAF_RECORDS))
        ut_track_close_leaf(writer);
}

/* Gives the place of the track's root, whose size is 0 if the track has no records. */
struct ut_extent ut_track_finish(struct ut_track_writer *writer);
void ut_track_writer_free(struct ut_track_writer *writer);

struct ut_track {
    int fd;
    struct ut_extent root;
};

/* Shows the nodes in the order of their records. The children of an inner node follow it if the
 * visitor returns true. */
typedef bool ut_node_visitor(void *context, const struct ut_node *node);
void ut_track_visit(struct ut_track track, ut_node_visitor *visit, void *context);

/* About how many records lie within the range. It takes a leaf's to be spread evenly. */
uint64_t ut_track_count(struct ut_track track, struct ut_time_range range);

void ut_node_add_totals(struct ut_track track, const struct ut_node *inner,
                        struct ut_totals *totals);
void ut_track_add_up(struct ut_track track, const struct ut_track_type *type,
                     struct ut_time_range range, struct ut_totals *totals);

#endif
