/* Random records, most of them nearly like earlier ones, go through the recorder's journal and come
 * back from a replay. */
#include "core/clock.h"
#include "core/flight_recorder.h"
#include "core/journal.h"
#include "core/process.h"
#include "core/warn.h"
#include "spool/replay.h"
#include "spool/writer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { CALLS = 40000, MOST_EVENTS = 5 * CALLS, MOST_SHAPES = 600, TYPES_AT_ONCE = 4 };

/* What the journal needs of the rest of the recorder. */
bool ut_clock_is_counter;

uint64_t ut_clock_monotonic_ns(void)
{
    return 0;
}

struct ut_clock_reading ut_clock_read_all(void)
{
    return (struct ut_clock_reading){ 0 };
}

uint64_t ut_clock_ns_in(uint64_t ticks)
{
    return ticks;
}

void ut_heartbeat_wake(void)
{
}

/* The journal stays below its size limit. */
bool ut_flight_recorder_add(UT_UNUSED struct ut_flight_recorder *recorder,
                            UT_UNUSED const struct ut_spool_window *window,
                            UT_UNUSED uint64_t position)
{
    abort();
}

size_t ut_flight_recorder_recap(UT_UNUSED const struct ut_flight_recorder *recorder,
                                UT_UNUSED struct ut_spool_window *window, UT_UNUSED uint64_t ticks)
{
    abort();
}

void ut_warn(const char *format, ...)
{
    fail_msg("%s", format);
}

#define KIND(type, words, kind) kind,
static const uint8_t kinds[] = { UT_EVENT_LIST(KIND) };

static uint32_t ids[UT_KINDS][2], long_region;
static uint64_t random_state;

static struct trial {
    struct ut_journal journal;
    uint64_t now;
    struct ut_event shapes[MOST_SHAPES]; /* their payloads are differences */
    struct ut_event expected[MOST_EVENTS];
    uint64_t positions[MOST_EVENTS]; /* each plus 1; 0 for what cannot be taken back */
    bool is_void[MOST_EVENTS];
    size_t count;
} trial;

static uint64_t below(uint64_t limit)
{
    return ut_hash_word(++random_state) % limit;
}

/* Mostly small, and otherwise at the edge of what one form of a record can hold. */
static uint64_t advance(void)
{
    static const uint64_t edges[] = { UT_REPEAT_TICKS_FOLLOW, UT_SHORT_TICKS, UINT64_C(1) << 32 };

    if (below(2000) == 0)
        return trial.now += edges[2] + below(3) - 1;
    if (below(16) == 0)
        return trial.now += edges[below(2)] + below(3) - 1;
    return trial.now += below(2) * below(100);
}

static void expect(struct ut_event event, uint64_t position)
{
    trial.expected[trial.count] = event;
    trial.positions[trial.count++] = position;
}

/* Few types, ids and differences, so that many shapes differ in only one of them. */
static struct ut_event random_shape(enum ut_event_type first_type)
{
    static const uint64_t differences[] = { 0, 0, 1, 9, UINT64_MAX, UINT64_C(1) << 32 };
    struct ut_event shape = { .type = first_type + below(TYPES_AT_ONCE) };

    shape.id = ids[kinds[shape.type]][below(2)];
    for (size_t i = 0; i < ut_payload_words(shape.type); i++)
        shape.payload[i] = differences[below(UT_COUNT_OF(differences))];
    return shape;
}

/* Payloads start from zero when the writer forgets them, so that even the first step recurs. */
static void add_record(size_t shapes)
{
    struct ut_event event = trial.shapes[below(shapes)];
    unsigned words = ut_payload_words(event.type);

    if (words > 0 && below(20) == 0)
        event.payload[below(words)] ^= UINT64_C(1) << below(64);
    for (size_t i = 0; i < words; i++)
        event.payload[i] += trial.journal.repeats.previous[event.type][i];
    event.ticks = advance();
    expect(event, ut_journal_append(&trial.journal, event.type, event.id, event.ticks,
                                    event.payload, words));
}

static void add_call(size_t shapes, bool may_nest) // NOLINT(misc-no-recursion)
{
    uint32_t region = below(8) ? ids[UT_KIND_REGION][below(2)] : long_region;

    ut_journal_append(&trial.journal, UT_EVENT_ENTER, region, advance(), NULL, 0);
    expect((struct ut_event){ UT_EVENT_ENTER, region, .ticks = trial.now }, 0);
    if (may_nest && below(8) == 0)
        add_call(shapes, false);
    for (uint64_t left = below(3); left > 0; left--)
        add_record(shapes);
    ut_journal_append_return(&trial.journal, region, advance());
    expect((struct ut_event){ UT_EVENT_LEAVE, region, .ticks = trial.now }, 0);
}

/* The record may share its word with a leave, or lie in a window that has been flushed. */
static void take_one_back(void)
{
    size_t reach = below(8) ? 4 : 20000;
    size_t index = trial.count - 1 - below(UT_MIN(trial.count, reach));

    if (trial.positions[index] == 0 || trial.is_void[index])
        return;
    trial.is_void[index] = true;
    ut_journal_void(&trial.journal, trial.positions[index] - 1);
}

/* Gives the location. */
static const struct ut_spool_location *record(size_t shapes)
{
    static uint32_t locations;
    struct ut_spool_location *location = ut_spool_reserve(UT_BLOCK_LOCATION, sizeof *location);

    location->index = locations++;
    ut_spool_commit();
    memset(&trial, 0, sizeof trial);
    assert_true(ut_journal_init(&trial.journal, location));
    for (int call = 0; call < CALLS; call++) {
        if (call % 2000 == 0) {
            enum ut_event_type first =
                UT_EVENT_PAUSE + below(UT_EVENT_TYPES - UT_EVENT_PAUSE - TYPES_AT_ONCE + 1);

            for (size_t i = 0; i < shapes; i++)
                trial.shapes[i] = random_shape(first);
        }
        add_call(shapes, true);
        if (below(50) == 0)
            take_one_back();
        if (below(5000) == 0)
            ut_journal_repair(&trial.journal);
    }
    return location;
}

static void check_replay(uint32_t location)
{
    static struct ut_replay replay;
    struct ut_spool_reader spool;
    struct ut_event event;

    assert_null(
        ut_spool_read_files(&spool, "repeats" UT_STATE_SUFFIX, "repeats" UT_JOURNAL_SUFFIX));
    ut_replay_start(&replay, &spool, location);
    for (size_t i = 0; i < trial.count; i++) {
        const struct ut_event *expected = &trial.expected[i];

        if (trial.is_void[i])
            continue;
        assert_true(ut_replay_next(&replay, &event));
        assert_int_equal(event.type, expected->type);
        assert_int_equal(event.id, expected->id);
        assert_int_equal(event.ticks, expected->ticks);
        for (size_t word = 0; word < ut_payload_words(event.type); word++)
            assert_int_equal(event.payload[word], expected->payload[word]);
    }
    assert_false(ut_replay_next(&replay, &event));
    assert_null(replay.problem);
    ut_spool_reader_close(&spool);
}

static void every_record_comes_back(void **state)
{
    static const size_t shapes[] = { 1, 3, 20, UT_REPEAT_DISTANCES, MOST_SHAPES };

    (void)state;
    for (uint64_t seed = 0; seed < 2 * UT_COUNT_OF(shapes); seed++) {
        random_state = seed << 32;

        const struct ut_spool_location *location = record(shapes[seed % UT_COUNT_OF(shapes)]);

        assert_true(location->position > UINT64_C(4) * UT_WINDOW_WORDS);
        check_replay(location->index);
    }
}

/* A long record takes at least two words. */
static void a_loop_takes_about_a_word_for_each_event(void **state)
{
    (void)state;
    random_state = 0;

    const struct ut_spool_location *location = record(3);

    assert_true(location->position < 3 * trial.count / 2);
}

static uint32_t define(uint32_t kind)
{
    static uint32_t count;
    struct ut_spool_definition *stored = ut_spool_reserve(UT_BLOCK_DEFINITION, sizeof *stored + 1);

    stored->key.kind = kind;
    ut_spool_commit();
    return ++count;
}

static int start(void **state)
{
    (void)state;
    if (!ut_spool_create_files(".", "repeats", UT_SPOOL_STAYS) ||
        !ut_spool_open(&(struct ut_spool_launch){ 0 }, "", UINT32_MAX))
        return 1;
    for (uint32_t kind = 1; kind < UT_KINDS; kind++) {
        ids[kind][0] = define(kind);
        ids[kind][1] = define(kind);
    }
    while (long_region < UT_SHORT_IDS)
        long_region = define(UT_KIND_REGION);
    return 0;
}

static int end(void **state)
{
    (void)state;
    ut_spool_remove_files();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_comes_back),
        cmocka_unit_test(a_loop_takes_about_a_word_for_each_event),
    };

    return cmocka_run_group_tests(tests, start, end);
}
