#include "tool/tracks/tree.h"

#include "base/amounts.h"

enum { MOST_CHILDREN = 16 };

struct ut_record_block {
    int fd;
    struct ut_extent extent;
    char *data; /* NULL until it is read */
};

static struct ut_encoded encoded_in(const struct ut_bytes *bytes)
{
    return (struct ut_encoded){ bytes->data,
                                bytes->size > 0 ? bytes->data + bytes->size : bytes->data };
}

/* Reading and writing a number touches the bytes after it. */
static void make_room(struct ut_bytes *bytes, size_t size)
{
    if (bytes->capacity - bytes->size < size + UT_NUMBER_BYTES) {
        ut_must(ut_bytes_extend(bytes, size + UT_NUMBER_BYTES));
        bytes->size -= size + UT_NUMBER_BYTES;
    }
}

void ut_bytes_put_number(struct ut_bytes *bytes, uint64_t number)
{
    make_room(bytes, UT_NUMBER_BYTES);
    bytes->size = (size_t)(ut_put_number(bytes->data + bytes->size, number) - bytes->data);
}

void ut_totals_add(struct ut_totals *totals, const struct ut_total *total)
{
    uint64_t *amounts = ut_amounts_of(totals, total->key);

    for (int i = 0; i < UT_AMOUNTS; i++)
        amounts[i] += total->amounts[i];
}

void ut_totals_clear(struct ut_totals *totals)
{
    UT_FOR_EACH(total, totals->list)
        ut_map_remove(&totals->places, ut_map_find(&totals->places, total->key + 1));
    totals->list.count = 0;
}

void ut_totals_free(struct ut_totals *totals)
{
    UT_VECTOR_FREE(&totals->list);
    ut_map_free(&totals->places);
}

static void write_segment(struct ut_large_file *file, struct ut_open_segment *segment)
{
    if (segment->bytes.size > 0)
        ut_large_file_write(file, segment->bytes.data, segment->bytes.size, segment->offset);
    segment->bytes.size = 0;
}

void ut_block_writer_close(struct ut_block_writer *blocks)
{
    for (int i = 0; i < UT_LEVELS_APART; i++) {
        write_segment(blocks->file, &blocks->segments[i]);
        ut_bytes_free(&blocks->segments[i].bytes);
    }
}

static struct ut_extent put_block(struct ut_block_writer *blocks, uint32_t level,
                                  const struct ut_bytes *block)
{
    struct ut_open_segment *segment = &blocks->segments[UT_MIN(level, UT_LEVELS_APART - 1)];

    if (block->size == 0)
        return (struct ut_extent){ 0 };
    if (segment->bytes.size + block->size > UT_SEGMENT_BYTES)
        write_segment(blocks->file, segment);
    if (segment->bytes.size == 0)
        segment->offset = ut_large_file_grow(blocks->file, block->size);

    struct ut_extent extent = { segment->offset + segment->bytes.size, block->size };

    make_room(&segment->bytes, block->size);
    ut_bytes_put(&segment->bytes, block->data, block->size);
    return extent;
}

static void put_encoded(struct ut_bytes *bytes, struct ut_encoded encoded)
{
    size_t size = (size_t)(encoded.end - encoded.at);

    ut_bytes_put_number(bytes, size);
    make_room(bytes, size);
    ut_bytes_put(bytes, encoded.at, size);
}

static struct ut_encoded take_encoded(const char **at)
{
    uint64_t size = ut_take_number(at);

    *at += size;
    return (struct ut_encoded){ *at - size, *at };
}

static void put_node(struct ut_bytes *siblings, const struct ut_node *node)
{
    uint64_t numbers[] = { node->count * UT_MOST_LEVELS + node->level,
                           node->own.from_ns,
                           node->own.to_ns - node->own.from_ns,
                           node->own.from_ns - node->reach.from_ns,
                           node->reach.to_ns - node->own.to_ns,
                           node->records.offset,
                           node->records.size };
    uint64_t places[] = { node->children.offset, node->children.size, node->totals.offset,
                          node->totals.size };

    for (size_t i = 0; i < UT_COUNT_OF(numbers); i++)
        ut_bytes_put_number(siblings, numbers[i]);
    put_encoded(siblings, node->sketch);
    for (size_t i = 0; node->level > 0 && i < UT_COUNT_OF(places); i++)
        ut_bytes_put_number(siblings, places[i]);
}

bool ut_node_take(struct ut_encoded *siblings, struct ut_node *node)
{
    const char **at = &siblings->at;

    if (*at == siblings->end)
        return false;

    uint64_t head = ut_take_number(at);

    *node = (struct ut_node){ head % UT_MOST_LEVELS, .count = head / UT_MOST_LEVELS };
    node->own.from_ns = ut_take_number(at);
    node->own.to_ns = node->own.from_ns + ut_take_number(at);
    node->reach.from_ns = node->own.from_ns - ut_take_number(at);
    node->reach.to_ns = node->own.to_ns + ut_take_number(at);
    node->records.offset = ut_take_number(at);
    node->records.size = ut_take_number(at);
    node->sketch = take_encoded(at);
    if (node->level == 0)
        return true;
    node->children.offset = ut_take_number(at);
    node->children.size = ut_take_number(at);
    node->totals.offset = ut_take_number(at);
    node->totals.size = ut_take_number(at);
    return true;
}

/* A node's totals are read together with its siblings, so they lie beside those. */
static struct ut_extent put_totals(struct ut_track_writer *writer, uint32_t level)
{
    writer->scratch.size = 0;
    UT_FOR_EACH(total, writer->levels[level].totals.list) {
        ut_bytes_put_number(&writer->scratch, total->key);
        for (int i = 0; i < UT_AMOUNTS; i++)
            ut_bytes_put_number(&writer->scratch, UT_MIN(total->amounts[i], UT_LARGEST_NUMBER));
    }
    return put_block(writer->blocks, level + 1, &writer->scratch);
}

static void store_inner_node(struct ut_track_writer *writer, uint32_t level)
{
    struct ut_open_node *open = &writer->levels[level], *leaves = writer->levels;

    if (level == 1) {
        open->node.records = put_block(writer->blocks, 0, &leaves->body);
        leaves->body.size = leaves->node.records.offset = 0;
    }
    open->node.new_children = encoded_in(&open->body);
    open->node.children = put_block(writer->blocks, level, &open->body);
    open->node.totals = put_totals(writer, level);
    UT_FOR_EACH(total, open->totals.list)
        ut_totals_add(&open[1].totals, total);
    ut_totals_clear(&open->totals);
    open->body.size = 0;
}

/* Makes the node a child of the one that is open above it. */
static void close_node(struct ut_track_writer *writer, uint32_t level)
{
    struct ut_open_node *open = &writer->levels[level], *parent = open + 1;
    struct ut_record_block block = { .data = open->body.data };
    struct ut_node *node = &open->node;

    node->level = level;
    if (level > 0) {
        store_inner_node(writer, level);
    } else {
        node->block = &block;
        node->records.size = open->body.size - node->records.offset;
        if (writer->type->add_up)
            writer->type->add_up(node, (struct ut_time_range){ 0, UINT64_MAX }, &parent->totals);
    }
    writer->scratch.size = 0;
    writer->type->sketch(node, &writer->scratch);
    node->sketch = encoded_in(&writer->scratch);
    put_node(&parent->body, node);
    ut_range_widen(&parent->node.own, node->own, parent->children == 0);
    ut_range_widen(&parent->node.reach, node->reach, parent->children == 0);
    parent->node.count += node->count;
    parent->children++;
    *node = (struct ut_node){ .records.offset = open->body.size };
    open->children = 0;
}

void ut_track_grow_leaf(struct ut_track_writer *writer)
{
    make_room(&writer->levels->body, UT_MOST_RECORD_BYTES);
}

void ut_track_close_leaf(struct ut_track_writer *writer)
{
    close_node(writer, 0);
    for (uint32_t level = 1; writer->levels[level].children == MOST_CHILDREN; level++)
        close_node(writer, level);
    writer->last_ns = 0;
}

/* The root is never a leaf, so that it has the totals. */
struct ut_extent ut_track_finish(struct ut_track_writer *writer)
{
    uint32_t top = 1;

    for (uint32_t level = 1; level < UT_MOST_LEVELS; level++)
        top = writer->levels[level].children > 0 ? level : top;
    for (uint32_t level = 0; level <= top; level++) {
        if (writer->levels[level].node.count > 0)
            close_node(writer, level);
    }

    struct ut_open_node *above = &writer->levels[top + 1];
    struct ut_extent root = put_block(writer->blocks, top + 1, &above->body);

    ut_totals_clear(&above->totals);
    writer->last_ns = above->body.size = above->node.count = above->children = 0;
    return root;
}

void ut_track_writer_free(struct ut_track_writer *writer)
{
    for (int level = 0; level < UT_MOST_LEVELS; level++) {
        ut_bytes_free(&writer->levels[level].body);
        ut_totals_free(&writer->levels[level].totals);
    }
    ut_bytes_free(&writer->scratch);
}

/* The caller frees it. */
static char *read_block(int fd, struct ut_extent extent)
{
    char *block = ut_must(malloc(extent.size + UT_NUMBER_BYTES));

    memset(block + extent.size, 0, UT_NUMBER_BYTES);
    if (extent.size > 0)
        ut_large_file_read(fd, block, extent.size, extent.offset);
    return block;
}

struct ut_encoded ut_records_of(const struct ut_node *node)
{
    struct ut_record_block *block = node->block;

    if (node->level > 0)
        return (struct ut_encoded){ 0 };
    if (!block->data)
        block->data = read_block(block->fd, block->extent);

    const char *start = block->data + node->records.offset;

    return (struct ut_encoded){ start, start + node->records.size };
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree has at most UT_MOST_LEVELS levels */
static void visit_children(int fd, const struct ut_node *parent, ut_node_visitor *visit,
                           void *context)
{
    struct ut_record_block records = { fd, .extent = parent->records };
    char *block = read_block(fd, parent->children);
    struct ut_encoded siblings = { block, block + parent->children.size };

    for (struct ut_node node; ut_node_take(&siblings, &node);) {
        node.block = &records;
        if (visit(context, &node) && node.level > 0)
            visit_children(fd, &node, visit, context);
    }
    free(records.data);
    free(block);
}

void ut_track_visit(struct ut_track track, ut_node_visitor *visit, void *context)
{
    visit_children(track.fd, &(struct ut_node){ .children = track.root }, visit, context);
}

struct counting {
    struct ut_time_range range;
    uint64_t count;
};

static bool count_node(void *context, const struct ut_node *node)
{
    struct counting *counting = context;
    struct ut_time_range range = counting->range, own = node->own;

    if (!ut_ranges_meet(own, range))
        return false;
    if (node->level > 0 && !ut_range_is_within(own, range))
        return true;
    counting->count += ut_share_of(
        node->count, UT_MIN(own.to_ns, range.to_ns) - UT_MAX(own.from_ns, range.from_ns),
        own.to_ns - own.from_ns);
    return false;
}

uint64_t ut_track_count(struct ut_track track, struct ut_time_range range)
{
    struct counting counting = { .range = range };

    ut_track_visit(track, count_node, &counting);
    return counting.count;
}

void ut_node_add_totals(struct ut_track track, const struct ut_node *inner,
                        struct ut_totals *totals)
{
    char *block = read_block(track.fd, inner->totals);

    for (const char *at = block; at < block + inner->totals.size;) {
        uint64_t *amounts = ut_amounts_of(totals, ut_take_number(&at));

        for (int i = 0; i < UT_AMOUNTS; i++)
            amounts[i] += ut_take_number(&at);
    }
    free(block);
}

struct addition {
    struct ut_track track;
    const struct ut_track_type *type;
    struct ut_time_range range;
    struct ut_totals *totals;
};

static bool add_node(void *context, const struct ut_node *node)
{
    const struct addition *addition = context;
    struct ut_time_range range = addition->range;

    if (node->own.to_ns < range.from_ns || node->own.from_ns >= range.to_ns)
        return false;
    if (node->level == 0)
        addition->type->add_up(node, range, addition->totals);
    else if (node->own.from_ns >= range.from_ns && node->own.to_ns < range.to_ns)
        ut_node_add_totals(addition->track, node, addition->totals);
    else
        return true;
    return false;
}

void ut_track_add_up(struct ut_track track, const struct ut_track_type *type,
                     struct ut_time_range range, struct ut_totals *totals)
{
    ut_track_visit(track, add_node, &(struct addition){ track, type, range, totals });
}
