#include "spool/journal_index.h"

#include "base/files.h"
#include "spool/checksums.h"

#include <fcntl.h>
#include <unistd.h>

#define HEADER_BYTES offsetof(struct ut_spool_window, words)

static const char missing[] = "the journal is missing or cut short";

static int open_journal(const struct ut_spool_reader *spool)
{
    return spool->journal_path
               ? open(spool->journal_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)
               : spool->journal_fd;
}

static void close_journal(const struct ut_spool_reader *spool, int fd)
{
    if (spool->journal_path && fd >= 0)
        close(fd);
}

static int by_location_and_sequence(const void *one, const void *other)
{
    const struct ut_stored_window *a = one, *b = other;

    return UT_COMPARE(UT_PAIR(a->location, a->sequence), UT_PAIR(b->location, b->sequence));
}

static const char *read_stored(const struct ut_journal_index *index, int fd, uint32_t location,
                               uint64_t sequence, size_t words, struct ut_spool_window *window)
{
    const struct ut_stored_window wanted = { location, (uint32_t)sequence, 0 };
    const struct ut_stored_window *stored =
        index->windows.count == 0 ? NULL
                                  : bsearch(&wanted, index->windows.items, index->windows.count,
                                            sizeof wanted, by_location_and_sequence);
    size_t size = HEADER_BYTES + words * sizeof(uint32_t);
    uint64_t offset = stored ? stored->slot * sizeof *window : 0;

    if (index->windows.failed)
        return "out of memory";
    if (!stored || !ut_read_at(fd, window, size, offset))
        return missing;
    /* A checksum covers the whole window, which may have events later than a checkpoint. */
    if (window->checksum && size < sizeof *window &&
        !ut_read_at(fd, (char *)window + size, sizeof *window - size, offset + size))
        return missing;
    if (window->location != location || window->sequence != sequence ||
        (window->checksum && window->checksum != ut_window_checksum(window)))
        return "the journal is damaged";
    return NULL;
}

/* A spare that is being filled does not match its checksum. */
static const char *read_window(const struct ut_spool_reader *spool, int fd, uint32_t location,
                               uint64_t sequence, size_t words, struct ut_spool_window *window)
{
    const char *problem = read_stored(spool->index, fd, location, sequence, words, window);

    for (size_t i = 0; problem && i < spool->spares.count; i++) {
        const struct ut_spool_window *spare = spool->spares.items[i];

        if (spare->location == location && spare->sequence == sequence &&
            spare->checksum == ut_window_checksum(spare)) {
            *window = *spare;
            problem = NULL;
        }
    }
    return problem;
}

/* Gives whether any slot has been used twice. */
static bool list_windows(struct ut_journal_index *index, int fd, struct ut_spool_window *window)
{
    bool has_overwritten = false;

    for (uint32_t slot = 0;
         slot < UINT32_MAX && !index->windows.failed &&
         ut_read_at(fd, window, HEADER_BYTES + sizeof *window->words, slot * sizeof *window);
         slot++) {
        struct ut_stored_window stored = { window->location, (uint32_t)window->sequence, slot };

        /* A thread may have taken a slot, and been killed before it wrote to it. */
        if (window->words[0] != 0)
            UT_PUSH(&index->windows, stored);
        has_overwritten |= window->has_overwritten;
    }
    UT_VECTOR_SORT(&index->windows, by_location_and_sequence);
    return has_overwritten;
}

/* A window that does not match its checksum was being overwritten, so the tail starts after it. */
static void find_tail(const struct ut_spool_reader *spool, int fd,
                      const struct ut_location_view *location, struct ut_spool_window *window)
{
    uint64_t head = location->live->head_windows, first = location->position / UT_WINDOW_WORDS;

    while (first > head &&
           !read_window(spool, fd, location->live->index, first - 1, UT_WINDOW_WORDS, window))
        first--;

    struct ut_map_slot *tail =
        first > head ? ut_map_obtain(&spool->index->tails, location->live->index + UINT64_C(1))
                     : NULL;

    if (tail)
        tail->number = first;
}

void ut_journal_index_build(const struct ut_spool_reader *spool)
{
    struct ut_journal_index *index = spool->index;

    if (index->is_built)
        return;

    struct ut_spool_window *window = malloc(sizeof *window);
    int fd = open_journal(spool);

    index->is_built = true;
    index->windows.failed = !window;
    if (window && list_windows(index, fd, window)) {
        UT_FOR_EACH(location, spool->locations) {
            if (location->live->head_windows > 0)
                find_tail(spool, fd, location, window);
        }
    }
    close_journal(spool, fd);
    free(window);
}

const char *ut_journal_read_window(const struct ut_spool_reader *spool,
                                   const struct ut_location_view *location, uint64_t sequence,
                                   size_t words, struct ut_spool_window *window)
{
    ut_journal_index_build(spool);

    int fd = open_journal(spool);
    const char *problem = read_window(spool, fd, location->live->index, sequence, words, window);

    close_journal(spool, fd);
    return problem;
}

uint64_t ut_journal_tail(const struct ut_spool_reader *spool,
                         const struct ut_location_view *location)
{
    if (location->live->head_windows == 0)
        return 0;
    ut_journal_index_build(spool);

    const struct ut_map_slot *tail =
        ut_map_find(&spool->index->tails, location->live->index + UINT64_C(1));

    return tail ? tail->number : 0;
}

void ut_journal_index_free(struct ut_journal_index *index)
{
    if (!index)
        return;
    UT_VECTOR_FREE(&index->windows);
    ut_map_free(&index->tails);
    free(index);
}
