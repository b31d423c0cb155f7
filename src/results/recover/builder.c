#include "results/recover/builder.h"

#include "base/files.h"
#include "base/text.h"
#include "spool/encode.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { NODES_PER_BLOCK = 65536 };

void ut_builder_start(struct ut_builder *builder, const char *directory, uint32_t rank,
                      uint32_t ranks)
{
    *builder = (struct ut_builder){
        .header = { .magic = UT_SPOOL_MAGIC,
                    .version = UT_SPOOL_VERSION,
                    .header_size = sizeof builder->header,
                    .rank = rank,
                    .ranks = ranks,
                    .exit_status = UT_NO_EXIT_STATUS },
        .directory = directory,
    };
}

static void check(struct ut_builder *builder, bool succeeded, int cause)
{
    if (!succeeded && builder->error == 0)
        builder->error = cause;
}

uint32_t ut_builder_define(struct ut_builder *builder, struct ut_definition_key key,
                           const char *text, const char *second_text)
{
    uint32_t id = ut_catalog_add_texts(&builder->definitions, key, text, second_text);

    check(builder, !builder->definitions.failed, ENOMEM);
    check(builder, id < UT_MAX_DEFINITIONS, EOVERFLOW);
    return id;
}

void ut_builder_set_value(struct ut_builder *builder, uint32_t id, const char *text)
{
    struct ut_bytes value = { 0 };

    ut_text_put_distinct(&value, text, UT_MAX_TEXT);
    ut_catalog_offer_value(&builder->definitions, id, ut_bytes_text(&value), value.size);
    check(builder, !value.failed, ENOMEM);
    ut_bytes_free(&value);
}

uint32_t ut_builder_add_location(struct ut_builder *builder, enum ut_location_kind kind)
{
    struct ut_spool_location location = { .index = builder->locations.count, .kind = kind };

    UT_PUSH(&builder->locations, location);
    check(builder, !builder->locations.failed, ENOMEM);
    return location.index;
}

/* The file is open only meanwhile, since there may be thousands of builders. */
static void write_file(struct ut_builder *builder, const char *suffix, const void *data,
                       size_t size, uint64_t offset)
{
    char path[PATH_MAX];
    int fd =
        ut_path_format(path, "%s/%" PRIu32 "%s", builder->directory, builder->header.rank, suffix)
            ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)
            : -1;
    bool is_written = fd >= 0 && ut_write_at(fd, data, size, offset);

    check(builder, is_written, errno);
    if (fd >= 0 && close(fd) != 0)
        check(builder, false, errno);
}

static void flush(struct ut_builder *builder, struct ut_builder_track *track, bool is_last)
{
    static struct ut_spool_window window;
    size_t used = track->words.count * sizeof *window.words;
    size_t size = is_last ? used : sizeof window.words;

    check(builder, !track->words.failed, ENOMEM);
    if (builder->error == 0 && track->words.count > 0) {
        struct ut_spool_location *location = &builder->locations.items[track->location];

        window.location = track->location;
        window.sequence = track->windows++;
        memcpy(window.words, track->words.items, used);
        memset((char *)window.words + used, 0, size - used);
        write_file(builder, UT_JOURNAL_SUFFIX, &window,
                   offsetof(struct ut_spool_window, words) + size,
                   builder->slots++ * sizeof window);
        location->position += size / sizeof(uint32_t);
    }
    track->words.count = 0;
}

void ut_builder_log(struct ut_builder *builder, struct ut_builder_track *track,
                    enum ut_event_type type, uint32_t id, uint64_t ticks, const uint64_t *payload,
                    unsigned payload_words)
{
    uint32_t words[UT_LONG_EVENT_WORDS(1) + UT_LONG_EVENT_WORDS(UT_MAX_PAYLOAD)];
    size_t count = 0;

    _Static_assert(UT_EVENT_WINDOW_END == 0, "zeros end a window");
    if (track->words.count > UT_JOURNAL_LIMIT)
        flush(builder, track, false);
    if (ticks - track->last_ticks > UINT32_MAX) {
        count = ut_journal_encode(words, UT_EVENT_TIME, 0, 0, &ticks, 1);
        track->last_ticks = ticks;
    }
    count += ut_journal_encode(words + count, type, id, (uint32_t)(ticks - track->last_ticks),
                               payload, payload_words);
    track->last_ticks = ticks;
    UT_PUSH_ALL(&track->words, words, count);
}

void ut_builder_end_track(struct ut_builder *builder, struct ut_builder_track *track)
{
    flush(builder, track, true);
    UT_VECTOR_FREE(&track->words);
}

/* With `text`, a terminator follows it. */
static void put_block(struct ut_bytes *target, enum ut_block_tag tag, const void *head,
                      size_t head_size, const void *rest, size_t rest_size, bool is_text)
{
    size_t size = head_size + rest_size;
    struct ut_spool_block block = { tag, (uint32_t)UT_ROUND_UP(size + is_text, 8) };

    ut_bytes_put(target, &block, sizeof block);
    ut_bytes_put(target, head, head_size);
    ut_bytes_put(target, rest, rest_size);
    ut_bytes_extend(target, block.size - size);
}

void ut_builder_add_block(struct ut_builder *builder, enum ut_block_tag tag, const void *body,
                          size_t size)
{
    put_block(&builder->blocks, tag, body, size, "", 0, false);
}

void ut_builder_add_nodes(struct ut_builder *builder, uint32_t location,
                          const struct ut_spool_node *nodes, size_t count)
{
    for (size_t at = 0; at < count; at += NODES_PER_BLOCK) {
        struct ut_spool_nodes head = { location, (uint32_t)UT_MIN(count - at, NODES_PER_BLOCK) };

        put_block(&builder->blocks, UT_BLOCK_NODES, &head, sizeof head, nodes + at,
                  head.count * sizeof *nodes, false);
    }
    if (builder->error == 0)
        builder->locations.items[location].nodes = (uint32_t)count;
}

static void put_definition(struct ut_bytes *state, const struct ut_catalog *catalog, uint32_t id)
{
    const struct ut_entry *entry = ut_catalog_entry(catalog, id);
    struct ut_spool_definition definition = { entry->key, entry->size };
    struct ut_spool_value value = { id, entry->value_size };

    put_block(state, UT_BLOCK_DEFINITION, &definition, sizeof definition,
              ut_catalog_bytes(catalog, id), entry->size, true);
    if (value.size > 0 || entry->key.kind == UT_KIND_METADATA)
        put_block(state, UT_BLOCK_VALUE, &value, sizeof value, ut_catalog_value(catalog, id),
                  value.size, true);
}

void ut_builder_encode(struct ut_builder *builder, struct ut_bytes *state)
{
    ut_bytes_put(state, &builder->header, sizeof builder->header);
    for (uint32_t id = 1;
         !builder->definitions.failed && id <= ut_catalog_size(&builder->definitions); id++)
        put_definition(state, &builder->definitions, id);
    for (uint32_t i = 0; i < builder->locations.count; i++)
        put_block(state, UT_BLOCK_LOCATION, &builder->locations.items[i],
                  sizeof(struct ut_spool_location), "", 0, false);
    ut_bytes_put(state, builder->blocks.data, builder->blocks.size);
    state->failed |=
        builder->definitions.failed || builder->blocks.failed || builder->locations.failed;
    if (!state->failed)
        ((struct ut_spool_header *)(void *)state->data)->used = state->size;
}

bool ut_builder_save(struct ut_builder *builder)
{
    struct ut_bytes state = { 0 };

    ut_builder_encode(builder, &state);
    check(builder, !state.failed, ENOMEM);
    if (builder->error == 0)
        write_file(builder, UT_STATE_SUFFIX, state.data, state.size, 0);
    ut_bytes_free(&state);
    errno = builder->error;
    return builder->error == 0;
}

void ut_builder_free(struct ut_builder *builder)
{
    ut_catalog_free(&builder->definitions);
    UT_VECTOR_FREE(&builder->locations);
    ut_bytes_free(&builder->blocks);
}
