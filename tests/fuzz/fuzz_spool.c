/* A state file and, after its used bytes, a journal. Whatever is accepted must be safe to finalize.
 */
#include "support.h"

#include "results/finalize/finalize.h"
#include "spool/check.h"
#include "spool/replay.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void replay_all(const struct ut_spool_reader *spool)
{
    static struct ut_replay replay;
    struct ut_event event;

    for (uint32_t i = 0; i < spool->locations.count; i++) {
        for (ut_replay_start(&replay, spool, i); ut_replay_next(&replay, &event);)
            REQUIRE(event.type < UT_EVENT_TYPES && event.id < spool->definitions.count);
    }
}

static void finalize(const struct ut_spool_reader *spool)
{
    const char *directory = scratch_directory("run");

    ut_finalize(
        &(struct ut_finalize_request){ .transport = &(struct ut_transport){ .size = 1 },
                                       .spools = UT_ONE_PROCESS(spool, spool->header->end_ticks),
                                       .directory = directory,
                                       .shown_directory = directory,
                                       .prints_warnings = true });
}

static void read_spool(struct ut_spool_extent state, const char *journal_path)
{
    int journal = open(journal_path, O_RDONLY);
    struct ut_spool_reader spool;

    if (!ut_spool_read_extents(&spool, &state, 1, journal)) {
        replay_all(&spool);
        /* Whoever puts a job together must see that each spool is in its place. */
        if (!ut_spool_check(&spool) && spool.header->rank == 0)
            finalize(&spool);
    }
    ut_spool_reader_close(&spool);
    close(journal);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return mutate_numbers(data, size, most, seed, 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ut_bytes files = { 0 };

    scratch_clear();
    unpack((struct ut_cursor){ (const char *)data, size, false }, &files);
    if (files.size > 0) {
        size_t used = files.size;

        if (used >= sizeof(struct ut_spool_header))
            used = UT_MIN(used, ((struct ut_spool_header *)(void *)files.data)->used);

        /* A copy of its exact size, so that a read past its end is seen. */
        struct ut_spool_extent state = { malloc(UT_MAX(used, 1)), used };

        REQUIRE(state.bytes);
        memcpy(state.bytes, files.data, used);
        read_spool(state, scratch_file("journal", files.data + used, files.size - used));
        free(state.bytes);
    }
    ut_bytes_free(&files);
    return 0;
}
