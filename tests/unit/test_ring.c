/* The slots of a journal's ring, and the limit that it has by default. */
#include "base/compiler.h"
#include "spool/size_limit.h"
#include "spool/slots.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>

#include <cmocka.h>

enum { MOST_SLOTS = 512, MOST_THREADS = 40, WINDOWS = 3000 };

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* Threads flush in a random order, and some start late. */
static void check_ring(unsigned seed)
{
    struct ut_slots slots = { .most = 1 + (unsigned)rand_r(&seed) % 200 };
    unsigned threads = 1 + (unsigned)rand_r(&seed) % MOST_THREADS;
    bool is_kept[MOST_SLOTS] = { false }, has_left_head[MOST_THREADS] = { false };
    uint64_t kept = 0, used = 0;

    for (unsigned window = 0; window < WINDOWS; window++) {
        unsigned thread = (unsigned)rand_r(&seed) % (1 + threads * window / WINDOWS);
        struct ut_slot slot = ut_slots_take(&slots, !has_left_head[thread]);

        assert_int_equal(slot.overwrites, slot.number < used);
        assert_in_range(slot.number, 0, used);
        assert_false(is_kept[slot.number]);
        used += !slot.overwrites;
        is_kept[slot.number] = !has_left_head[thread];
        kept += is_kept[slot.number];
        has_left_head[thread] |= slot.ends_head;
    }
    assert_in_range(kept, 1, slots.most / 4 + threads);
    assert_in_range(used, slots.most, UT_MAX(slots.most + threads, 2 * kept));
    ut_map_free(&slots.kept);
}

static void the_head_is_never_overwritten_and_the_file_stops_growing(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 300; seed++)
        check_ring(seed);
}

static void the_oldest_window_goes_first(void **state)
{
    struct ut_slots slots = { .most = 8 };
    static const uint64_t expected[] = { 0, 1, 2, 3, 4, 5, 6, 7, 2, 3, 4, 5, 6, 7, 2 };

    (void)state;
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_int_equal(ut_slots_take(&slots, i < 2).number, expected[i]);
    ut_map_free(&slots.kept);
}

/* A descriptor that is not open stands for a disk of unknown size. */
static void a_job_shares_one_budget(void **state)
{
    (void)state;
    assert_int_equal(ut_default_size_limit(-1, 0, 1), 4 * GIB);
    assert_int_equal(ut_default_size_limit(-1, 0, 64), 256 * MIB);
    assert_in_range(10000 * ut_default_size_limit(-1, 0, 10000), 15 * GIB, 16 * GIB);
    assert_int_equal(ut_default_size_limit(-1, 0, 1000000), MIB / 4);
}

static void the_archive_fits_the_limit_of_a_file(void **state)
{
    struct rlimit before;

    (void)state;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 40 * MIB, before.rlim_max }), 0);

    uint64_t limit = ut_default_size_limit(-1, 0, 1);

    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(limit, 5 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_head_is_never_overwritten_and_the_file_stops_growing),
        cmocka_unit_test(the_oldest_window_goes_first),
        cmocka_unit_test(a_job_shares_one_budget),
        cmocka_unit_test(the_archive_fits_the_limit_of_a_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
