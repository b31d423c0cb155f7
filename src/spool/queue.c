#include "spool/queue.h"

#include "base/files.h"
#include "base/lock.h"
#include "base/memory.h"
#include "spool/checksums.h"
#include "spool/size_limit.h"
#include "spool/slots.h"
#include "spool/writer.h"

#include <linux/futex.h>
#include <sys/uio.h>

/* A process gets a spare for each location and a few extra ones, and more when they run out. */
enum { SPARES_AT_ONCE = 3, MOST_EXTRA_SPARES = 15, SLOTS_PER_EXTRA_SPARE = 8 };
enum { MOST_IN_ONE_WRITE = 16 };

struct entry {
    struct ut_spool_window *window;
    uint64_t slot;
    struct entry *next;
    bool is_spare;
    atomic_bool is_done; /* the thread whose own window it is may go on */
};

static struct {
    struct ut_lock lock; /* of the lists and the slots; it is never held during a write */
    struct entry *first, *last, *free_spares;
    struct ut_slots slots;
    struct ut_lock writing;
    _Atomic uint32_t arrivals, completions; /* futex words */
    atomic_uint locations, shortages, waiters;
    unsigned spares;
    atomic_int error;
    bool has_default_limit;
    _Atomic uint64_t next_review; /* the number of slots at which the default limit is due */
} queue;

/* NULL unless the process is a descendant. */
static struct ut_results_progress *_Atomic results;

void ut_queue_start(uint64_t most_journal_bytes)
{
    memset(&queue, 0, sizeof queue);
    queue.has_default_limit = most_journal_bytes == 0;
    queue.slots.most = (most_journal_bytes ? most_journal_bytes : UINT64_MAX) / UT_WINDOW_BYTES;
}

void ut_queue_set_descendant(struct ut_results_progress *progress)
{
    results = progress;
}

/* A descendant that was killed in a write never ends it. */
void ut_results_begin_reading(struct ut_results_progress *progress)
{
    enum { PAUSE_NS = 1000000, MOST_PAUSES = 1000 };

    progress->is_being_read = true;
    for (int i = 0; progress->writes > 0 && i < MOST_PAUSES; i++)
        UT_SYSCALL(SYS_nanosleep, &(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
}

void ut_queue_wake(void)
{
    queue.arrivals++;
    UT_SYSCALL(SYS_futex, &queue.arrivals, FUTEX_WAKE_PRIVATE, 1);
}

bool ut_queue_expect_location(void)
{
    if (queue.locations++ == 0)
        return true;
    ut_queue_wake();
    return false;
}

bool ut_queue_is_expecting(void)
{
    return queue.locations > 0;
}

/* The job's size may be known only late, and others may fill the disk. So the default limit is
 * worked out again whenever the journal has doubled. */
static void review_limit(int fd, uint64_t slots)
{
    enum { USUAL_DESCENDANTS = 16 };

    if (!queue.has_default_limit || slots < queue.next_review)
        return;

    uint64_t processes = (uint64_t)ut_spool_header->ranks * (results ? USUAL_DESCENDANTS : 1);
    uint64_t limit = ut_default_size_limit(fd, slots * UT_WINDOW_BYTES, processes);

    ut_lock_take(&queue.lock);
    queue.slots.most = limit / UT_WINDOW_BYTES;
    ut_lock_drop(&queue.lock);
    queue.next_review = UT_MAX(2 * slots, 1);
}

/* The first entries, as far as their slots follow each other. */
static size_t next_batch(struct entry *batch[MOST_IN_ONE_WRITE])
{
    size_t count = 0;

    ut_lock_take(&queue.lock);
    for (struct entry *entry = queue.first;
         entry && count < MOST_IN_ONE_WRITE && entry->slot == queue.first->slot + count;
         entry = entry->next)
        batch[count++] = entry;
    ut_lock_drop(&queue.lock);
    return count;
}

static bool overwrites(struct entry *const *batch, size_t count)
{
    while (count > 0 && !batch[count - 1]->window->has_overwritten)
        count--;
    return count > 0;
}

/* Gives how many were written; 0 with errno. */
static size_t write_batch(struct entry *const *batch, size_t count)
{
    struct iovec pieces[MOST_IN_ONE_WRITE];
    uint64_t offset = batch[0]->slot * UT_WINDOW_BYTES;
    int fd = ut_spool_journal_descriptor();

    if (fd < 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        pieces[i] = (struct iovec){ batch[i]->window, UT_WINDOW_BYTES };
    if (overwrites(batch, count))
        ut_spool_note_gap(UT_GAP_OVERWRITTEN);
    review_limit(fd, batch[0]->slot + count);

    long size = count > 1 ? UT_SYSCALL(SYS_pwritev, fd, pieces, count, offset, 0) : 0;

    return size >= UT_WINDOW_BYTES ? (size_t)size / UT_WINDOW_BYTES
                                   : ut_write_at(fd, batch[0]->window, UT_WINDOW_BYTES, offset);
}

/* The write is counted before the look at the rank, so that one of the two sees the other. */
static size_t write_batch_unless_read(struct entry *const *batch, size_t count)
{
    struct ut_results_progress *progress = results;

    errno = ECANCELED;
    if (progress && progress->is_written)
        return 0;
    if (!progress || !overwrites(batch, count))
        return write_batch(batch, count);
    progress->writes++;

    size_t written = progress->is_being_read ? 0 : write_batch(batch, count);

    progress->writes--;
    return written;
}

static void free_spare(struct entry *spare)
{
    spare->window->checksum = 0;
    spare->next = queue.free_spares;
    queue.free_spares = spare;
}

static void remove_written(size_t count, int error)
{
    ut_lock_take(&queue.lock);
    if (error != 0)
        queue.error = error;
    while (count-- > 0) {
        struct entry *entry = queue.first;

        queue.first = entry->next;
        if (entry->is_spare)
            free_spare(entry);
        else
            entry->is_done = true;
    }
    ut_lock_drop(&queue.lock);
}

/* False if another thread is writing, or there is nothing to write. */
static bool write_some(void)
{
    struct entry *batch[MOST_IN_ONE_WRITE];

    if (!ut_lock_try(&queue.writing))
        return false;

    size_t count = queue.error ? 0 : next_batch(batch);
    size_t written = count > 0 ? write_batch_unless_read(batch, count) : 0;

    remove_written(written, count > 0 && written == 0 ? errno : 0);
    ut_lock_drop(&queue.writing);
    queue.completions++;
    if (queue.waiters > 0)
        UT_SYSCALL(SYS_futex, &queue.completions, FUTEX_WAKE_PRIVATE, INT_MAX);
    return count > 0;
}

static bool is_empty(void)
{
    ut_lock_take(&queue.lock);

    bool has_none = !queue.first;

    ut_lock_drop(&queue.lock);
    return has_none;
}

/* Without an entry, it waits for all. A forked child has none of the threads that would write. */
static void await(const struct entry *entry)
{
    for (;;) {
        uint32_t completions = queue.completions;

        if ((entry ? entry->is_done : is_empty()) || queue.error || ut_is_forked_child())
            return;
        if (write_some())
            continue;
        queue.waiters++;
        UT_SYSCALL(SYS_futex, &queue.completions, FUTEX_WAIT_PRIVATE, completions, NULL);
        queue.waiters--;
    }
}

void ut_queue_write_all(void)
{
    await(NULL);
}

/* After an error, the list may hold entries from stacks that are gone. */
static void enqueue(struct entry *entry, struct ut_spool_location *location)
{
    ut_lock_take(&queue.lock);
    if (!queue.error) {
        struct ut_slot slot = ut_slots_take(&queue.slots, location->head_windows == 0);

        if (slot.ends_head)
            location->head_windows = (uint32_t)entry->window->sequence + 1;
        entry->window->has_overwritten = slot.overwrites;
        entry->slot = slot.number;
        entry->next = NULL;
        *(queue.first ? &queue.last->next : &queue.first) = entry;
        queue.last = entry;
    }
    ut_lock_drop(&queue.lock);
}

static struct entry *take_spare(void)
{
    ut_lock_take(&queue.lock);

    struct entry *spare = queue.free_spares;

    if (spare)
        queue.free_spares = spare->next;
    ut_lock_drop(&queue.lock);
    return spare;
}

bool ut_queue_add(struct ut_spool_location *location, struct ut_spool_window *window)
{
    const struct ut_results_progress *progress = results;

    errno = progress && progress->is_written ? ECANCELED : queue.error;
    if (errno != 0)
        return false;

    struct entry own = { .window = window }, *spare = take_spare();

    window->sequence = atomic_load(&location->position) / UT_WINDOW_WORDS;
    window->checksum = ut_window_checksum(window);
    if (spare)
        *spare->window = *window;
    enqueue(spare ? spare : &own, location);
    if (!spare) {
        queue.shortages++;
        await(&own);
    }
    errno = queue.error;
    return spare || own.is_done;
}

/* Touching its pages here spares a thread of the program those faults. */
static bool add_spare(void)
{
    struct entry *spare = ut_arena_alloc(sizeof *spare);

    if (!spare || !(spare->window = ut_spool_reserve_in_file(UT_BLOCK_SPARE, UT_WINDOW_BYTES)))
        return false;
    ut_spool_commit();
    memset(spare->window, 0, UT_WINDOW_BYTES);
    spare->is_spare = true;
    ut_lock_take(&queue.lock);
    free_spare(spare);
    ut_lock_drop(&queue.lock);
    return true;
}

static bool lacks_spares(void)
{
    uint64_t extra = SPARES_AT_ONCE * (queue.shortages + UINT64_C(1));

    ut_lock_take(&queue.lock);
    extra = UT_MIN(extra, queue.slots.most / SLOTS_PER_EXTRA_SPARE);
    ut_lock_drop(&queue.lock);
    return queue.spares < queue.locations + UT_MIN(extra, MOST_EXTRA_SPARES);
}

void ut_queue_serve(const atomic_bool *stops)
{
    int fd = ut_spool_journal_descriptor();

    if (fd < 0)
        return;
    review_limit(fd, 0);
    for (;;) {
        uint32_t arrivals = queue.arrivals;

        if (*stops || queue.error)
            return;
        if (write_some())
            continue;
        if (lacks_spares())
            queue.spares = add_spare() ? queue.spares + 1 : UINT_MAX;
        else
            UT_SYSCALL(SYS_futex, &queue.arrivals, FUTEX_WAIT_PRIVATE, arrivals, NULL);
    }
}
