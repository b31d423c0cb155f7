/* Spools that no process writes: those that the check refuses, and large, odd ones. */
#include "base/files.h"
#include "filter/rules.h"
#include "results/finalize/finalize.h"
#include "results/recover/builder.h"
#include "spool/check.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define KEY(...) ((struct ut_definition_key){ .kind = __VA_ARGS__ })

enum { ROOT = 1 };

static char directory[PATH_MAX];
static struct ut_builder builder;
static struct ut_spool_reader spool;

static int start(void **state)
{
    (void)state;
    assert_true(ut_path_format(directory, "spool-XXXXXX") && mkdtemp(directory));
    ut_builder_start(&builder, directory, 0, 1);
    ut_builder_define(&builder, KEY(UT_KIND_REGION), "program", NULL);
    ut_builder_add_location(&builder, UT_LOCATION_MAIN);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int end(void **state)
{
    (void)state;
    ut_spool_reader_close(&spool);
    ut_builder_free(&builder);
    return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static uint32_t define(struct ut_definition_key key, const void *bytes, size_t size)
{
    return ut_catalog_add(&builder.definitions, key, bytes, size);
}

/* Gives the location a call tree that is one chain, then saves, reads and checks the spool. */
static const char *check(uint32_t region, uint32_t depth)
{
    struct ut_spool_node *nodes = calloc(depth + 1, sizeof *nodes);
    char path[PATH_MAX], journal[PATH_MAX];

    for (uint32_t i = 0; i <= depth; i++)
        nodes[i] = (struct ut_spool_node){ .region = i ? region : ROOT, .parent = i - 1 };
    ut_builder_add_nodes(&builder, 0, nodes, depth + 1);
    free(nodes);
    assert_true(ut_builder_save(&builder) && ut_path_format(path, "%s/0.state", directory));
    assert_true(ut_path_format(journal, "%s/0.journal", directory));
    assert_null(ut_spool_read_files(&spool, path, journal));
    return ut_spool_check(&spool);
}

static bool finalize(void)
{
    return ut_finalize(
        &(struct ut_finalize_request){ .transport = &(struct ut_transport){ .size = 1 },
                                       .spools = UT_ONE_PROCESS(&spool, spool.header->end_ticks),
                                       .directory = directory,
                                       .shown_directory = directory,
                                       .quiet = true });
}

static void a_grid_needs_its_communicator(void **state)
{
    (void)state;
    define(KEY(UT_KIND_GRID), &(struct ut_dimension){ 1, 0 }, sizeof(struct ut_dimension));
    assert_non_null(check(0, 0));
}

static void a_ref_names_the_right_kind(void **state)
{
    (void)state;
    define(KEY(UT_KIND_COMM, .comm.group = ROOT), "", 0);
    assert_non_null(check(0, 0));
}

static void a_group_is_no_larger_than_the_job(void **state)
{
    struct ut_rank_run twice[] = { { 0, 1, 1 }, { 0, 1, 1 } };

    (void)state;
    define(KEY(UT_KIND_GROUP), twice, sizeof twice);
    assert_non_null(check(0, 0));
}

static void a_stack_has_a_limit(void **state)
{
    (void)state;
    for (uint32_t depth = 0, code = 0; depth <= 1024; depth++)
        code = define(KEY(UT_KIND_CODE, .code.caller = code), "", 0);
    assert_non_null(check(0, 0));
}

static void a_filter_has_the_limit_of_a_file(void **state)
{
    struct ut_bytes rules = { 0 };

    (void)state;
    for (int i = 0; i <= UT_MOST_WILDCARD_RULES; i++)
        ut_bytes_put_text(&rules, "A*");
    define(KEY(UT_KIND_FILTER), rules.data, rules.size);
    ut_bytes_free(&rules);
    assert_non_null(check(0, 0));
}

static void a_later_release_may_add_kinds(void **state)
{
    (void)state;
    define(KEY(UT_KIND_STRING), "", 0);
    assert_null(check(0, 0));
    spool.definitions.items[ROOT + 1].key.kind = 1000;
    assert_null(ut_spool_check(&spool));
    assert_true(finalize());
}

static void stray_leaves_are_cheap(void **state)
{
    enum { EACH = 400000 };
    uint32_t open = define(KEY(UT_KIND_REGION), "open", 4);
    struct ut_builder_track track = { 0 };

    (void)state;
    for (int i = 0; i < 2 * EACH; i++)
        ut_builder_log(&builder, &track, i < EACH ? UT_EVENT_ENTER : UT_EVENT_LEAVE,
                       i < EACH ? open : ROOT, 0, NULL, 0);
    ut_builder_end_track(&builder, &track);
    assert_null(check(0, 0));
    assert_true(finalize());
}

static void a_lock_needs_a_number(void **state)
{
    struct ut_builder_track track = { 0 };

    (void)state;
    ut_builder_log(&builder, &track, UT_EVENT_LOCK_ACQUIRE, 0, 0, &(uint64_t){ 0 }, 1);
    ut_builder_end_track(&builder, &track);
    assert_null(check(0, 0));
    assert_false(finalize());
}

static void deep_paths_with_stacks_are_cheap(void **state)
{
    uint32_t code = define(KEY(UT_KIND_CODE), "", 0);

    (void)state;
    assert_null(check(define(KEY(UT_KIND_REGION, .region.stack = code), "f", 1), 100000));
    assert_true(finalize());
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_grid_needs_its_communicator),
        TEST(a_ref_names_the_right_kind),
        TEST(a_group_is_no_larger_than_the_job),
        TEST(a_stack_has_a_limit),
        TEST(a_filter_has_the_limit_of_a_file),
        TEST(a_later_release_may_add_kinds),
        TEST(stray_leaves_are_cheap),
        TEST(a_lock_needs_a_number),
        TEST(deep_paths_with_stacks_are_cheap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
