#include "spool/reader.h"

#include "base/files.h"
#include "spool/checksums.h"
#include "spool/journal_index.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_STATE (UINT64_C(64) << 30)

static const char damaged[] = "the spool is damaged";
static const char no_memory[] = "out of memory";

static bool holds_bytes(size_t block_size, size_t offset, const char *bytes, uint32_t size)
{
    return size < block_size - offset && bytes[size] == '\0';
}

static bool read_definition(struct ut_spool_reader *reader, const struct ut_spool_definition *body,
                            size_t size)
{
    if (size < sizeof *body || !holds_bytes(size, sizeof *body, body->bytes, body->size))
        return false;
    for (size_t i = 0; i < UT_DEFINITION_REFS; i++) {
        if (body->key.refs[i] >= reader->definitions.count)
            return false;
    }

    struct ut_definition_view view = { .key = body->key, .bytes = body->bytes, .size = body->size };

    UT_PUSH(&reader->definitions, view);
    return !reader->definitions.failed;
}

static bool read_value(struct ut_spool_reader *reader, const struct ut_spool_value *body,
                       size_t size)
{
    if (size < sizeof *body || !holds_bytes(size, sizeof *body, body->bytes, body->size) ||
        body->id >= reader->definitions.count)
        return false;
    reader->definitions.items[body->id].value = body->bytes;
    reader->definitions.items[body->id].value_size = body->size;
    return true;
}

static bool read_clock(struct ut_spool_reader *reader, const struct ut_clock_reading *body,
                       size_t size)
{
    if (size < sizeof *body)
        return false;
    if (reader->first_reading.real_ns == 0)
        reader->first_reading = *body;
    if (body->monotonic_ns >= reader->last_reading.monotonic_ns)
        reader->last_reading = *body;
    return true;
}

/* Without its reading, the rate of ticks for hours of silence would come from the first moments. */
static void read_heartbeat(struct ut_spool_reader *reader, const struct ut_spool_heartbeat *body,
                           size_t size)
{
    reader->heartbeat_ticks = size > 0 ? body->ticks : 0;
    if (size >= sizeof *body && reader->heartbeat_ticks != 0)
        read_clock(reader, &body->readings[body->newest % 2], sizeof *body->readings);
}

static bool read_offset(struct ut_spool_reader *reader, const struct ut_clock_offset *body,
                        size_t size)
{
    if (size < sizeof *body)
        return false;
    if (reader->first_offset.monotonic_ns == 0)
        reader->first_offset = *body;
    reader->last_offset = *body;
    return true;
}

static bool read_location(struct ut_spool_reader *reader, const struct ut_spool_location *body,
                          size_t size)
{
    if (size < sizeof *body || body->index != reader->locations.count)
        return false;

    struct ut_location_view view = { .live = body };

    view.dismissed = atomic_load_explicit(&body->dismissed, memory_order_acquire);
    view.position = atomic_load_explicit(&body->position, memory_order_acquire);
    view.node_count = atomic_load_explicit(&body->nodes, memory_order_acquire);
    UT_PUSH(&reader->locations, view);
    return !reader->locations.failed;
}

static bool read_window(struct ut_spool_reader *reader, const struct ut_spool_window *body,
                        size_t size)
{
    if (size < sizeof *body || body->location >= reader->locations.count)
        return false;
    reader->locations.items[body->location].window = body;
    return true;
}

static bool read_nodes(struct ut_spool_reader *reader, const struct ut_spool_nodes *body,
                       size_t size)
{
    if (size < sizeof *body || body->location >= reader->locations.count ||
        body->count > (size - sizeof *body) / sizeof *body->nodes)
        return false;

    struct ut_location_view *location = &reader->locations.items[body->location];
    size_t index = location->nodes.count;

    for (uint32_t i = 0; i < body->count && index < location->node_count; i++, index++) {
        if ((index > 0 && body->nodes[i].parent >= index) ||
            !UT_PUSH(&location->nodes, &body->nodes[i]))
            return false;
    }
    return true;
}

static bool read_counter(struct ut_spool_reader *reader, const struct ut_spool_counter *body,
                         size_t size)
{
    uint32_t version = reader->header->version;
    size_t least = version < 2   ? offsetof(struct ut_spool_counter, sum_of_squares)
                   : version < 3 ? offsetof(struct ut_spool_counter, not_finite)
                                 : sizeof *body;

    return size >= least && body->location < reader->locations.count &&
           ut_spool_defines(reader, body->counter, UT_KIND_COUNTER) &&
           UT_PUSH(&reader->locations.items[body->location].counters, body);
}

static bool read_cells(struct ut_spool_reader *reader, const struct ut_spool_cells *body,
                       size_t size)
{
    if (size < sizeof *body || body->location >= reader->locations.count ||
        body->count > (size - sizeof *body) / sizeof *body->cells)
        return false;
    for (uint32_t i = 0; i < body->count; i++) {
        if (!ut_spool_defines(reader, body->cells[i].metric, UT_KIND_METRIC))
            return false;
    }
    return UT_PUSH(&reader->locations.items[body->location].cells, body);
}

static bool read_samples(struct ut_spool_reader *reader, const struct ut_spool_samples *body,
                         size_t size)
{
    return size >= offsetof(struct ut_spool_samples, states) &&
           body->location < reader->locations.count &&
           (body->code == 0 || ut_spool_defines(reader, body->code, UT_KIND_CODE)) &&
           UT_PUSH(&reader->locations.items[body->location].samples, body);
}

static bool read_entry(struct ut_spool_reader *reader, const struct ut_spool_entry *body,
                       size_t size)
{
    return size >= sizeof *body && body->location < reader->locations.count &&
           ut_spool_defines(reader, body->code, UT_KIND_CODE) &&
           UT_PUSH(&reader->locations.items[body->location].entries, body);
}

static bool read_untimed(struct ut_spool_reader *reader, const struct ut_spool_untimed *body,
                         size_t size)
{
    struct ut_map_slot *slot =
        size >= sizeof *body && body->location < reader->locations.count && body->node > 0
            ? ut_map_obtain(&reader->locations.items[body->location].untimed, body->node)
            : NULL;

    if (slot)
        slot->number = body->polls;
    return slot;
}

static bool read_transfers(struct ut_spool_reader *reader, const struct ut_spool_transfers *body,
                           size_t size)
{
    return size >= sizeof *body && body->location < reader->locations.count &&
           ut_spool_defines(reader, body->file, UT_KIND_FILE) &&
           UT_PUSH(&reader->locations.items[body->location].transfers, body);
}

static bool read_resources(struct ut_spool_reader *reader, const struct ut_spool_resources *body,
                           size_t size)
{
    reader->resources = body;
    return size > sizeof *body && memchr(body->affinity, '\0', size - sizeof *body);
}

static bool read_launch(struct ut_spool_reader *reader, const struct ut_spool_launch *body,
                        size_t size)
{
    reader->launch =
        size > sizeof *body && memchr(body->output, '\0', size - sizeof *body) ? body : NULL;
    return reader->launch;
}

static bool read_waiting(struct ut_spool_reader *reader, const struct ut_spool_waiting *body,
                         size_t size)
{
    if (size < sizeof *body || body->location >= reader->locations.count)
        return false;
    reader->locations.items[body->location].waiting = body;
    return true;
}

static bool read_tally(struct ut_spool_reader *reader, const struct ut_spool_tally *body,
                       size_t size)
{
    return size >= sizeof *body && ut_spool_defines(reader, body->comm, UT_KIND_COMM) &&
           UT_PUSH(&reader->tallies, body);
}

static bool read_retraction(struct ut_spool_reader *reader, const struct ut_spool_retraction *body,
                            size_t size)
{
    return size >= sizeof *body && body->location < reader->locations.count &&
           body->position < UINT64_MAX &&
           ut_map_obtain(&reader->locations.items[body->location].retracted, body->position + 1);
}

static bool read_sequence(struct ut_spool_reader *reader, const struct ut_spool_sequence *body,
                          size_t size)
{
    return size >= sizeof *body && body->location < reader->locations.count &&
           UT_PUSH(&reader->locations.items[body->location].sequences, body);
}

static bool read_timeseries(struct ut_spool_reader *reader, const struct ut_spool_timeseries *body,
                            size_t size)
{
    return size >= sizeof *body && body->location < reader->locations.count &&
           UT_PUSH(&reader->locations.items[body->location].timeseries, body);
}

/* Version 2 has one cost for all that is timed, and one for all that is counted. */
static bool read_costs(struct ut_spool_costs *costs, const void *body, size_t size)
{
    memcpy(costs, body, UT_MIN(size, sizeof *costs));
    for (size_t kind = UT_COST_OF_FUNCTION; size < sizeof *costs && kind < UT_COST_KINDS; kind++)
        costs->of[kind] =
            costs->of[kind == UT_COST_OF_COUNTED_LOCK ? UT_COST_OF_COUNTING : UT_COST_OF_REGION];
    return size >= offsetof(struct ut_spool_costs, of[UT_COST_OF_COUNTING].inner);
}

static bool read_block(struct ut_spool_reader *reader, const struct ut_spool_block *block)
{
    const void *body = block + 1;

    switch (block->tag) {
    case UT_BLOCK_DEFINITION:
        return read_definition(reader, body, block->size);
    case UT_BLOCK_VALUE:
        return read_value(reader, body, block->size);
    case UT_BLOCK_CLOCK:
        return read_clock(reader, body, block->size);
    case UT_BLOCK_OFFSET:
        return read_offset(reader, body, block->size);
    case UT_BLOCK_LOCATION:
        return read_location(reader, body, block->size);
    case UT_BLOCK_WINDOW:
        return read_window(reader, body, block->size);
    case UT_BLOCK_SPARE:
        return block->size >= sizeof(struct ut_spool_window) && UT_PUSH(&reader->spares, body);
    case UT_BLOCK_NODES:
        return read_nodes(reader, body, block->size);
    case UT_BLOCK_COUNTER:
        return read_counter(reader, body, block->size);
    case UT_BLOCK_CELLS:
        return read_cells(reader, body, block->size);
    case UT_BLOCK_SAMPLES:
        return read_samples(reader, body, block->size);
    case UT_BLOCK_ENTRY:
        return read_entry(reader, body, block->size);
    case UT_BLOCK_UNTIMED:
        return read_untimed(reader, body, block->size);
    case UT_BLOCK_TRANSFERS:
        return read_transfers(reader, body, block->size);
    case UT_BLOCK_RESOURCES:
        return read_resources(reader, body, block->size);
    case UT_BLOCK_LAUNCH:
        return read_launch(reader, body, block->size);
    case UT_BLOCK_HOME:
        reader->home = body;
        return memchr(body, '\0', block->size);
    case UT_BLOCK_HEARTBEAT:
        read_heartbeat(reader, body, block->size);
        return true;
    case UT_BLOCK_CHECKPOINT:
        reader->checkpoint = body;
        return block->size >= sizeof *reader->checkpoint && read_clock(reader, body, block->size);
    case UT_BLOCK_COSTS:
        return read_costs(&reader->costs, body, block->size);
    case UT_BLOCK_ANCESTORS:
        reader->ancestors = body;
        return block->size >= sizeof *reader->ancestors;
    case UT_BLOCK_WAITING:
        return read_waiting(reader, body, block->size);
    case UT_BLOCK_RETRACTION:
        return read_retraction(reader, body, block->size);
    case UT_BLOCK_TIMESERIES:
        return read_timeseries(reader, body, block->size);
    case UT_BLOCK_LOOP:
        return block->size >= sizeof(struct ut_spool_loop) && UT_PUSH(&reader->loops, body);
    case UT_BLOCK_SEQUENCE:
        return read_sequence(reader, body, block->size);
    case UT_BLOCK_TALLY:
        return read_tally(reader, body, block->size);
    default:
        return true;
    }
}

static bool read_blocks(struct ut_spool_reader *reader, struct ut_spool_extent extent,
                        size_t offset)
{
    while (offset < extent.used) {
        const struct ut_spool_block *block = (const void *)(extent.bytes + offset);

        offset += sizeof *block;
        if (offset > extent.used || block->size % 8 != 0 || block->size > extent.used - offset ||
            !read_block(reader, block))
            return false;
        offset += block->size;
    }
    return true;
}

/* A live writer may have published nodes whose block or region lies past what we have read. */
static void settle_nodes(const struct ut_spool_reader *reader, struct ut_location_view *location)
{
    size_t found = location->nodes.count;

    location->node_count = 0;
    while (location->node_count < found &&
           ut_spool_defines(reader, location->nodes.items[location->node_count]->region,
                            UT_KIND_REGION))
        location->node_count++;
}

/* A thread's number must not depend on which other time lines there are. */
static int threads_first(const void *one, const void *other)
{
    const struct ut_spool_location *a = ((const struct ut_location_view *)one)->live;
    const struct ut_spool_location *b = ((const struct ut_location_view *)other)->live;
    int order =
        UT_COMPARE(UT_IS_THREAD(a->kind) ? 0 : a->kind, UT_IS_THREAD(b->kind) ? 0 : b->kind);

    return order ? order : UT_COMPARE(a->index, b->index);
}

static const char *check_header(const struct ut_spool_header *header, size_t size)
{
    if (!header || size < sizeof *header ||
        memcmp(header->magic, UT_SPOOL_MAGIC, sizeof header->magic) != 0)
        return "not a spool";
    if (header->version > UT_SPOOL_VERSION)
        return "the spool was written by a later release of unitrace";
    if (header->header_size < sizeof *header || header->header_size > size ||
        header->header_size % 8 != 0 || header->rank >= header->ranks ||
        !memchr(header->identity.host, '\0', sizeof header->identity.host) ||
        !memchr(header->identity.boot_id, '\0', sizeof header->identity.boot_id) ||
        !memchr(header->run_id, '\0', sizeof header->run_id))
        return damaged;
    return NULL;
}

const char *ut_spool_read_extents(struct ut_spool_reader *reader,
                                  const struct ut_spool_extent *extents, size_t count,
                                  int journal_fd)
{
    *reader = (struct ut_spool_reader){ .journal_fd = journal_fd };
    if (!extents || !UT_EXTEND(&reader->definitions, 1) ||
        !(reader->index = calloc(1, sizeof *reader->index)))
        return no_memory;
    reader->header = (const void *)extents[0].bytes;

    const char *problem = check_header(reader->header, extents[0].used);

    if (problem)
        return problem;
    errno = 0;
    for (size_t i = 0; i < count; i++) {
        if (!read_blocks(reader, extents[i], i == 0 ? reader->header->header_size : 0))
            return errno == ENOMEM ? no_memory : damaged;
    }
    for (uint32_t i = 0; i < reader->locations.count; i++)
        settle_nodes(reader, &reader->locations.items[i]);
    UT_VECTOR_SORT(&reader->locations, threads_first);
    return NULL;
}

/* A copy, since a mapping ends in SIGBUS if someone cuts the file. */
static const char *load_state(const char *path, size_t most, struct ut_spool_extent *copy)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    struct ut_spool_header header;
    struct stat status = { 0 };
    const char *problem = NULL;

    if (fd < 0)
        return strerror(errno);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        problem = "not a regular file";
    else if (!ut_read_at(fd, &header, sizeof header, 0) || fstat(fd, &status) != 0)
        problem = errno == ENODATA ? "not a spool" : strerror(errno);
    if (!problem)
        problem = check_header(&header, header.used);
    if (!problem && header.used > (uint64_t)status.st_size)
        problem = "the spool is cut short";
    if (!problem && header.used > LARGEST_STATE)
        problem = "the spool's state is larger than 64 GiB";
    if (!problem) {
        copy->used = UT_MIN(header.used, most);
        if (!(copy->bytes = malloc(copy->used)) || !ut_read_at(fd, copy->bytes, copy->used, 0))
            problem = strerror(errno);
    }
    if (!problem && most == SIZE_MAX && ut_state_is_altered(fd, (uint64_t)status.st_size, *copy))
        problem = "the spool is damaged: its checksum does not match";
    close(fd);
    return problem;
}

const char *ut_spool_read_files(struct ut_spool_reader *reader, const char *state_path,
                                const char *journal_path)
{
    struct ut_spool_extent copy = { 0 };
    const char *problem = load_state(state_path, SIZE_MAX, &copy);

    *reader = (struct ut_spool_reader){ .journal_fd = -1 };
    if (!problem)
        problem = ut_spool_read_extents(reader, &copy, 1, -1);
    reader->copy = copy;
    reader->journal_path = strdup(journal_path);
    return problem || reader->journal_path ? problem : no_memory;
}

void ut_spool_recheck_windows(struct ut_spool_reader *reader, const char *state_path)
{
    int fd = open(state_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);

    if (fd < 0)
        return;
    UT_FOR_EACH(location, reader->locations) {
        struct ut_spool_location *copied = (struct ut_spool_location *)location->live, now;

        if (ut_read_at(fd, &now, sizeof now, (uint64_t)((char *)copied - reader->copy.bytes)))
            copied->position = now.position;
    }
    /* A window is in a spare before the position passes it, and leaves it only once it is written.
     */
    UT_FOR_EACH(spare, reader->spares)
        ut_read_at(fd, (void *)*spare, sizeof **spare,
                   (uint64_t)((char *)*spare - reader->copy.bytes));
    close(fd);
}

bool ut_spool_add_warnings(struct ut_spool_reader *reader, const struct ut_bytes *texts)
{
    for (struct ut_cursor cursor = ut_cursor_over(texts); cursor.left > 0;) {
        struct ut_definition_view view = { .key = { .kind = UT_KIND_WARNING,
                                                    .warning.loudness = UT_WARNING_PRINTED },
                                           .bytes = ut_cursor_text(&cursor) };

        view.size = (uint32_t)strlen(view.bytes);
        UT_PUSH(&reader->definitions, view);
    }
    return !reader->definitions.failed;
}

const char *ut_spool_read_start(struct ut_spool_reader *reader, const char *state_path)
{
    enum { ROOM = sizeof(struct ut_spool_header) + 2 * (size_t)PATH_MAX };

    *reader = (struct ut_spool_reader){ .journal_fd = -1 };

    const char *problem = load_state(state_path, ROOM, &reader->copy);

    reader->header = (const void *)reader->copy.bytes;
    if (problem || (problem = check_header(reader->header, reader->copy.used)))
        return problem;

    const struct ut_spool_block *first =
        (const void *)(reader->copy.bytes + reader->header->header_size);
    size_t left = reader->copy.used - reader->header->header_size;

    if (left > sizeof *first && first->tag == UT_BLOCK_LAUNCH &&
        first->size <= left - sizeof *first)
        read_launch(reader, (const void *)(first + 1), first->size);
    return NULL;
}

void ut_spool_reader_close(struct ut_spool_reader *reader)
{
    UT_FOR_EACH(location, reader->locations) {
        UT_VECTOR_FREE(&location->nodes);
        UT_VECTOR_FREE(&location->counters);
        UT_VECTOR_FREE(&location->cells);
        UT_VECTOR_FREE(&location->samples);
        UT_VECTOR_FREE(&location->transfers);
        UT_VECTOR_FREE(&location->entries);
        ut_map_free(&location->untimed);
        UT_VECTOR_FREE(&location->sequences);
        UT_VECTOR_FREE(&location->timeseries);
        ut_map_free(&location->retracted);
    }
    ut_journal_index_free(reader->index);
    UT_VECTOR_FREE(&reader->locations);
    UT_VECTOR_FREE(&reader->definitions);
    free(reader->journal_path);
    free(reader->copy.bytes);
    UT_VECTOR_FREE(&reader->tallies);
    UT_VECTOR_FREE(&reader->spares);
    UT_VECTOR_FREE(&reader->loops);
}
