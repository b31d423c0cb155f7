#include "tool/tracks/drafts.h"

#include "tool/cores/cores.h"
#include "tool/index/linker.h"
#include "tool/index/store/intervals.h"
#include "tool/tracks/messages.h"

#include <unistd.h>

enum { ALL_BLOCKS_BYTES = 32 << 20, LARGEST_BLOCK_BYTES = 64 << 10, SMALLEST_BLOCK_BYTES = 1024 };

struct stay {
    uint32_t location;
    struct ut_time_range range;
};

enum { STAYS_PER_SEGMENT = UT_SEGMENT_BYTES / sizeof(struct stay) };

/* One thread's work on one draft. */
struct sorter {
    struct ut_listener listener; /* is first, so that it leads back here */
    struct ut_drafts *drafts;
    const struct ut_pass *pass;
    enum ut_draft draft;
    struct ut_interval_writer *writers; /* by location */

    /* The critical path is found backwards, so it is set aside and then read from its end. */
    struct UT_VECTOR(struct stay) stays;
    struct UT_VECTOR(uint64_t) segments;
};

static void sort_waits(struct sorter *sorter)
{
    struct ut_graph_reader reader = { .graph = sorter->pass->graph };
    struct ut_graph_departure wait = { 0 };

    UT_EACH_RECORD_OF(record, &reader) {
        if (!record.is_departure)
            continue;
        ut_graph_take_departure(record, &wait);
        if (wait.waited_ns > 0 && !(wait.flags & UT_STEP_UNCOUNTED))
            ut_interval_put(
                &sorter->writers[record.location],
                (struct ut_interval){ wait.entered, wait.entered + wait.waited_ns,
                                      UT_ABOUT_WAIT(wait.awaited, wait.kind,
                                                    (wait.flags & UT_STEP_OF_THREADS) != 0) });
    }
    ut_bytes_free(&reader.buffer);
}

static void set_aside(void *context, uint32_t location, uint64_t from_ns, uint64_t to_ns)
{
    struct sorter *sorter = context;
    struct ut_large_file *file = &sorter->drafts->file;

    if (sorter->stays.count == STAYS_PER_SEGMENT) {
        *UT_APPEND(&sorter->segments) = ut_large_file_grow(file, UT_SEGMENT_BYTES);
        ut_large_file_write(file, sorter->stays.items, STAYS_PER_SEGMENT * sizeof(struct stay),
                            UT_LAST(sorter->segments));
        sorter->stays.count = 0;
    }

    struct stay *stay = UT_APPEND(&sorter->stays);

    stay->location = location;
    stay->range = (struct ut_time_range){ from_ns, to_ns };
}

static void sort_critical_path(struct sorter *sorter)
{
    ut_trace_critical_path(sorter->pass, set_aside, sorter);
    while (sorter->stays.count > 0 && !sorter->drafts->file.error) {
        struct stay stay = sorter->stays.items[--sorter->stays.count];

        ut_interval_put(&sorter->writers[stay.location],
                        (struct ut_interval){ stay.range.from_ns, .to_ns = stay.range.to_ns });
        if (sorter->stays.count == 0 && sorter->segments.count > 0) {
            sorter->stays.count = STAYS_PER_SEGMENT;
            ut_large_file_read(sorter->drafts->file.fd, sorter->stays.items,
                               STAYS_PER_SEGMENT * sizeof stay,
                               sorter->segments.items[--sorter->segments.count]);
        }
    }
    UT_VECTOR_FREE(&sorter->stays);
    UT_VECTOR_FREE(&sorter->segments);
}

static void put_end(struct sorter *sorter, uint32_t location, struct ut_message_end end)
{
    if (location == UT_NONE)
        return;

    struct ut_column_writer *column = &sorter->writers[location].column;

    end.other_ns = end.other == UT_NONE ? end.ns : end.other_ns;
    column->at = ut_message_end_encode(ut_column_room(column, UT_MOST_RECORD_BYTES), &end, 0);
}

static void sort_message(struct ut_listener *listener, const struct ut_message_seen *seen)
{
    put_end((struct sorter *)listener, seen->from,
            (struct ut_message_end){ seen->sent_ns, seen->received_ns, seen->bytes, seen->to,
                                     seen->tag, true });
    put_end((struct sorter *)listener, seen->to,
            (struct ut_message_end){ seen->received_ns, seen->sent_ns, seen->bytes, seen->from,
                                     seen->tag, false });
}

static void *write_draft(void *item)
{
    struct sorter *sorter = item;
    struct ut_draft_columns *columns = &sorter->drafts->of[sorter->draft];
    struct ut_shard_writer shard = { .file = &sorter->drafts->file };
    uint32_t count = sorter->pass->location_count;
    size_t block_bytes = UT_MAX(UT_MIN(ALL_BLOCKS_BYTES / UT_MAX(count, 1), LARGEST_BLOCK_BYTES),
                                SMALLEST_BLOCK_BYTES);

    sorter->writers = UT_NEW(struct ut_interval_writer, count);
    for (uint32_t i = 0; i < count; i++)
        ut_column_writer_open(&sorter->writers[i].column, &shard, block_bytes);
    if (sorter->draft == UT_DRAFT_OF_WAITS)
        sort_waits(sorter);
    else if (sorter->draft == UT_DRAFT_OF_CRITICAL)
        sort_critical_path(sorter);
    else
        ut_link_steps(sorter->pass->index, NULL, &sorter->listener);
    columns->firsts = UT_NEW(size_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        ut_column_writer_close(&sorter->writers[i].column, &columns->extents);
        columns->firsts[i + 1] = columns->extents.count;
    }
    ut_shard_writer_close(&shard);
    free(sorter->writers);
    return NULL;
}

void ut_drafts_write(struct ut_drafts *drafts, const struct ut_pass *pass,
                     const struct ut_cache *cache)
{
    struct sorter sorters[UT_DRAFTS];

    memset(drafts, 0, sizeof *drafts);
    ut_large_file_start(&drafts->file, ut_cache_create_temporary(cache));
    for (enum ut_draft draft = 0; draft < UT_DRAFTS; draft++)
        sorters[draft] =
            (struct sorter){ { .message = sort_message }, drafts, pass, .draft = draft };
    if (!drafts->file.error)
        ut_run_side_by_side(write_draft, sorters, UT_DRAFTS, sizeof *sorters);
}

void ut_drafts_read(const struct ut_drafts *drafts, enum ut_draft draft, uint32_t location,
                    struct ut_column_reader *reader)
{
    const struct ut_draft_columns *columns = &drafts->of[draft];
    size_t first = columns->firsts[location], count = columns->firsts[location + 1] - first;

    ut_column_reader_open(reader, drafts->file.fd,
                          count > 0 ? &columns->extents.items[first] : NULL, count,
                          LARGEST_BLOCK_BYTES);
}

void ut_drafts_free(struct ut_drafts *drafts)
{
    for (int draft = 0; draft < UT_DRAFTS; draft++) {
        UT_VECTOR_FREE(&drafts->of[draft].extents);
        free(drafts->of[draft].firsts);
    }
    if (drafts->file.fd >= 0)
        close(drafts->file.fd);
}
