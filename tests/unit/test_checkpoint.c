/* A thread goes on recording at each point of a checkpoint's copy. */
#include "base/files.h"
#include "spool/checkpoint.h"
#include "spool/encode.h"
#include "spool/queue.h"
#include "spool/replay.h"
#include "spool/writer.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#define JOURNAL "checkpointed" UT_JOURNAL_SUFFIX
#define COPY "checkpointed" UT_CHECKPOINT_SUFFIX

static struct thread {
    struct ut_spool_location *location;
    struct ut_spool_window *window;
    uint64_t events;
} thread;

static void (*interruption)(void);
static const void *interrupted_block;
static bool comes_before;

/* The linker puts this in the place of the function that copies each block. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __real_ut_bytes_put(struct ut_bytes *bytes, const void *data, size_t size);
void __wrap_ut_bytes_put(struct ut_bytes *bytes, const void *data, size_t size);

void __wrap_ut_bytes_put(struct ut_bytes *bytes, const void *data, size_t size)
{
    bool is_interrupted = data && data == interrupted_block;

    if (is_interrupted && comes_before)
        interruption();
    __real_ut_bytes_put(bytes, data, size);
    if (is_interrupted && !comes_before)
        interruption();
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void record(void)
{
    uint32_t *words = thread.window->words + thread.location->position % UT_WINDOW_WORDS;

    thread.location->position +=
        ut_journal_encode(words, UT_EVENT_LOCK_ACQUIRE, 0, 1, &thread.events, 1);
    thread.events++;
}

static void start_thread(void)
{
    static uint32_t count;

    thread.location = ut_spool_reserve(UT_BLOCK_LOCATION, sizeof *thread.location);
    thread.location->index = count++;
    ut_spool_commit();
    thread.window = ut_spool_reserve(UT_BLOCK_WINDOW, sizeof *thread.window);
    thread.window->location = thread.location->index;
    ut_spool_commit();
    thread.events = 0;
    record();
}

static void turn_window(void)
{
    uint64_t used = thread.location->position % UT_WINDOW_WORDS;

    ut_journal_encode(thread.window->words + used, UT_EVENT_WINDOW_END, 0, 0, NULL, 0);
    assert_true(ut_queue_add(thread.location, thread.window));
    thread.location->position += UT_WINDOW_WORDS - used;
    record();
}

/* The points lie before and after the thread's two blocks. */
enum { POINTS = 4 };

static struct ut_location_view *copy_with(struct ut_spool_reader *spool, void (*action)(void),
                                          int point)
{
    const void *body = point < 2 ? (const void *)thread.location : thread.window;
    uint32_t index = thread.location->index;
    int fd = open(COPY, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    interruption = action;
    comes_before = point % 2 == 0;
    interrupted_block = (const struct ut_spool_block *)body - 1;
    assert_true(fd >= 0 && ut_checkpoint_write(fd, NULL) && close(fd) == 0);
    interrupted_block = NULL;
    assert_null(ut_spool_read_files(spool, COPY, JOURNAL));
    return &spool->locations.items[index];
}

static void a_window_that_turns_is_found_in_the_journal(void **state)
{
    static struct ut_replay replay;

    (void)state;
    for (int trial = 0; trial < 2 * POINTS; trial++) {
        struct ut_spool_reader spool;
        struct ut_event event = { 0 };
        uint64_t count = 0;

        start_thread();
        if (trial >= POINTS)
            turn_window();

        uint64_t confirmed = thread.events;

        copy_with(&spool, turn_window, trial % POINTS);
        assert_int_equal(thread.events, confirmed + 1);
        ut_replay_start(&replay, &spool, thread.location->index);
        while (ut_replay_next(&replay, &event))
            assert_int_equal(event.payload[0], count++);
        assert_null(replay.problem);
        assert_in_range(count, confirmed, thread.events);
        ut_spool_reader_close(&spool);
    }
}

static void serve_another_team(void)
{
    thread.location->dismissed = 0;
    turn_window();
    thread.location->team++;
    thread.location->dismissed = thread.events;
}

static void idle(void)
{
}

static void a_worker_is_not_dismissed_from_another_team(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2 * POINTS; trial++) {
        struct ut_spool_reader spool;
        bool idles = trial < POINTS;

        start_thread();
        serve_another_team();

        uint64_t dismissed = thread.location->dismissed;

        assert_int_equal(
            copy_with(&spool, idles ? idle : serve_another_team, trial % POINTS)->dismissed,
            idles ? dismissed : 0);
        ut_spool_reader_close(&spool);
    }
}

/* The events of the others may name it as a member of their team. */
static void a_thread_that_starts_is_there(void **state)
{
    (void)state;
    for (int point = 0; point < POINTS; point++) {
        struct ut_spool_reader spool;

        start_thread();

        uint32_t threads = thread.location->index + 1;

        copy_with(&spool, start_thread, point);
        assert_int_equal(spool.locations.count, threads + 1);
        assert_int_equal(spool.locations.items[threads].position, 0);
        ut_spool_reader_close(&spool);
    }
}

static int start(void **state)
{
    (void)state;
    return !ut_spool_create_files(".", "checkpointed", UT_SPOOL_STAYS) ||
           !ut_spool_open(&(struct ut_spool_launch){ 0 }, "", UINT32_MAX);
}

static int end(void **state)
{
    (void)state;
    ut_spool_remove_files();
    return unlink(COPY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_that_turns_is_found_in_the_journal),
        cmocka_unit_test(a_worker_is_not_dismissed_from_another_team),
        cmocka_unit_test(a_thread_that_starts_is_there),
    };

    return cmocka_run_group_tests(tests, start, end);
}
