/* A time series stays small for a week, keeps its totals, and gives the profile of any range. */
#include "base/entries.h"
#include "base/files.h"
#include "model/run_files.h"
#include "profile/file.h"
#include "profile/sections.h"
#include "profile/timeseries.h"
#include "spool/bins.h"
#include "tool/runs/profile_range.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define SECOND UINT64_C(1000000000)

enum { ROOM = 128 * 1024, NODES = 200, LARGE = 7, WEEK = 7 * 24 * 3600, STEP = 30 };
enum { STALL_FROM = 3000 * STEP, STALL_TO = STALL_FROM + 2 * STEP };

static uint64_t room[ROOM / sizeof(uint64_t)];

/* One node has half of the time, and every fourth of the others is a call of MPI. */
static size_t append(size_t used, uint64_t second)
{
    struct ut_bin_entry entries[NODES];
    struct ut_bin *bin = (void *)((char *)room + used);

    for (uint32_t i = 0; i < NODES; i++)
        entries[i] =
            (struct ut_bin_entry){ i, i % 4 == 0 ? UT_ENTRY_OF_MPI : UT_ENTRY_OF_PROGRAM,
                                   .visits = 1,
                                   .time = ut_pack(STEP * SECOND / 2 / (i == LARGE ? 1 : NODES)) };
    *bin = (struct ut_bin){ second * SECOND, .to = (second + STEP) * SECOND };
    bin->count = (uint32_t)ut_entries_pool(entries, NODES, UT_MOST_BIN_ENTRIES, second);
    memcpy(bin->entries, entries, bin->count * sizeof *entries);
    return used + ut_bin_size(bin->count);
}

static void assert_near(uint64_t value, uint64_t wanted, uint64_t one_in)
{
    assert_in_range(value, wanted - wanted / one_in, wanted + wanted / one_in);
}

static void check_week(struct ut_bins bins, uint64_t longest, bool has_stall)
{
    uint64_t end = 0, large = 0, in_mpi = 0, stall_bins = 0;

    for (const struct ut_bin *bin; (bin = ut_bins_next(&bins)); end = bin->to) {
        assert_int_equal(bin->from, end);
        assert_true(bin->to - bin->from <= longest);
        stall_bins += bin->from >= STALL_FROM * SECOND && bin->to <= STALL_TO * SECOND;
        for (const struct ut_bin_entry *entry = bin->entries; entry < bin->entries + bin->count;
             entry++) {
            large += entry->node == LARGE ? ut_unpack(entry->time) : 0;
            in_mpi += entry->kind == UT_ENTRY_OF_MPI ? ut_unpack(entry->time) : 0;
        }
    }
    assert_int_equal(end, WEEK * SECOND);
    assert_near(large, WEEK * SECOND / 2, 10000);
    assert_near(in_mpi, WEEK * SECOND / 8, 10000);
    assert_int_equal(stall_bins > 0, has_stall);
}

static void test_a_week_fits(UT_UNUSED void **state)
{
    struct ut_kept_stretches kept = { { { { 1, STALL_FROM * SECOND }, .end = STALL_TO * SECOND } },
                                      1 };
    struct ut_bin_limits limits = { 64, UT_MOST_BIN_ENTRIES, ROOM - ROOM / 4, &kept };
    struct ut_bins bins = { (const char *)room, 0 };
    const struct ut_bin *last = NULL;

    for (uint64_t second = 0; second < WEEK; second += STEP) {
        if (bins.size + ut_bin_size(UT_MOST_BIN_ENTRIES) > ROOM)
            bins.size = ut_bins_join(room, bins, limits);
        bins.size = append(bins.size, second);
    }
    bins.size = ut_bins_join(room, bins, limits);
    assert_true(bins.size <= limits.most_bytes);
    check_week(bins, WEEK * SECOND / 24, true);
    for (struct ut_bins rest = bins; rest.size > 0;)
        last = ut_bins_next(&rest);
    assert_int_equal(last ? last->to - last->from : 0, STEP * SECOND);

    limits.most_bytes = 4096; /* as in the profile of a very large job */
    bins.size = ut_bins_join(room, bins, limits);
    assert_true(bins.size <= limits.most_bytes);
    check_week(bins, WEEK * SECOND / 6, true);
}

static void test_pooling_favours_no_path(UT_UNUSED void **state)
{
    enum { ROUNDS = 4000, COUNT = 40 };
    uint64_t times[COUNT] = { 0 };

    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        struct ut_bin_entry entries[COUNT];

        for (uint32_t i = 0; i < COUNT; i++)
            entries[i] = (struct ut_bin_entry){ i, UT_ENTRY_OF_PROGRAM, .time = 1000 * (10 + i) };
        for (size_t i = ut_entries_pool(entries, COUNT, 12, seed << 20); i-- > 0;)
            times[entries[i].node] += ut_unpack(entries[i].time);
    }
    for (uint64_t i = 0; i < COUNT; i++)
        assert_near(times[i], (10 + i) * 1000 * ROUNDS, 5);
}

static void read_from(struct ut_profile *profile, const char *directory)
{
    char path[PATH_MAX];

    assert_true(ut_path_format(path, "%s/%s", directory, UT_PROFILE_NAME));
    assert_null(ut_profile_read(profile, path, (struct ut_selection){ 0 }));
}

/* The program is in `setup` for 4 s, and then visits `solve` 600 times in 6 s. */
static void make_profile(struct ut_profile *profile, const char *directory, bool has_timeseries)
{
    static const char *const names[] = { "program", "setup", "solve" };
    struct ut_profile_bin bins[] = { { 0, 4 * SECOND, .row_count = 1 },
                                     { 4 * SECOND, 10 * SECOND, .row_count = 1 } };
    struct ut_profile_bin_row rows[] = { { 1, 1, .ns = ut_pack(4 * SECOND) },
                                         { 2, 600, .ns = ut_pack(6 * SECOND),
                                           .no_core_ns = ut_pack(3 * SECOND) } };
    struct ut_loop loop = { { 2, true, false, 1, 3, 0, 0, 600 },
                            .points = {
                                { 1, 4 * SECOND }, { 101, 5 * SECOND }, { 201, 6 * SECOND } } };
    struct ut_bytes bytes = { 0 };
    struct ut_profile_file file;

    loop.points[loop.about.point_count++] = (struct ut_profile_loop_point){ 501, 9 * SECOND };
    ut_section_put(&bytes, UT_SECTION_JOB, &(struct ut_profile_job){ 1, 1, .wall_ns = 10 * SECOND },
                   sizeof(struct ut_profile_job), "program", "");
    for (uint32_t i = 0; i < UT_COUNT_OF(names); i++) {
        ut_section_put(&bytes, UT_SECTION_REGION, (uint32_t[2]){ 0 }, 8, names[i], "");
        ut_section_put(&bytes, UT_SECTION_PATH, (uint32_t[]){ i ? 0 : UT_NO_PARENT, i }, 8, NULL,
                       NULL);
    }
    ut_section_put(&bytes, UT_SECTION_PROCESS, &(struct ut_profile_process){ 0 },
                   sizeof(struct ut_profile_process), "host", NULL);
    ut_section_put_location(&bytes, 0, UT_LOCATION_MAIN, &(struct ut_profile_rows){ 0 }, true);
    if (has_timeseries) {
        ut_section_put(&bytes, UT_SECTION_BINS, bins, sizeof bins, NULL, NULL);
        ut_section_put(&bytes, UT_SECTION_BIN_ROWS, rows, sizeof rows, NULL, NULL);
        ut_timeseries_put_loop(&bytes, &loop);
    }
    ut_section_begin(&bytes, UT_SECTION_END);
    ut_profile_file_open(&file, directory);
    ut_profile_file_write(&file, &bytes);
    ut_bytes_free(&bytes);
    assert_true(ut_profile_file_publish(&file));
    read_from(profile, directory);
}

static void test_the_profile_of_a_range(UT_UNUSED void **state)
{
    char directory[] = "/tmp/unitrace-test-XXXXXX";
    struct ut_profile whole, part;
    struct ut_loop loop;

    assert_non_null(mkdtemp(directory));
    make_profile(&whole, directory, true);
    assert_null(ut_profile_write_range(&whole, 3 * SECOND, 7 * SECOND, directory));
    read_from(&part, directory);
    ut_profile_close(&whole);
    assert_int_equal(part.job.wall_ns, 4 * SECOND);
    assert_near(part.paths.items[0].sums.inclusive_ns, 4 * SECOND, 10000);
    assert_near(part.paths.items[1].sums.exclusive_ns, SECOND, 10000);
    assert_near(part.paths.items[2].sums.states.no_core_ns, 3 * SECOND / 2, 10000);
    assert_int_equal(part.paths.items[2].sums.visits, 300);
    assert_true(ut_timeseries_read_loop(&part.locations.items->timeseries, &loop));
    assert_near(loop.about.end - loop.about.first, 300, 100);
    ut_profile_close(&part);

    make_profile(&whole, directory, false);
    assert_non_null(ut_profile_write_range(&whole, 0, SECOND, directory));
    ut_profile_close(&whole);
    ut_remove_flat_directory(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_a_week_fits),
                                        cmocka_unit_test(test_pooling_favours_no_path),
                                        cmocka_unit_test(test_the_profile_of_a_range) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
