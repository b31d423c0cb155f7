/* The tree's shape for job sizes that no test can start, and the merging of catalogs. */
#include "results/recover/virtual_ranks.h"
#include "results/unify/exchange.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static void check_tree(uint32_t size, uint32_t root)
{
    uint64_t edges = 0;

    for (uint32_t rank = 0; rank < size; rank++) {
        struct ut_transport transport = { .rank = rank, .size = size, .root = root };
        struct ut_tree_neighbours place = ut_tree_neighbours(&transport);

        edges += place.child_count;
        assert_true(UINT64_C(1) << place.child_count < 2 * (uint64_t)size);
        for (uint32_t i = 0; i < place.child_count; i++) {
            transport.rank = place.children[i];

            struct ut_tree_neighbours child = ut_tree_neighbours(&transport);
            uint32_t below = 1;

            for (uint32_t k = 0; k < child.child_count; k++)
                below += child.subtree_sizes[k];
            assert_int_not_equal(transport.rank, root);
            assert_int_equal(child.parent, rank);
            assert_int_equal(place.subtree_sizes[i], below);
        }
    }
    assert_int_equal(edges, size - 1);
}

static void every_rank_has_one_place_in_the_tree(void **state)
{
    (void)state;
    for (uint32_t size = 1; size <= 70; size++) {
        for (uint32_t root = 0; root < size; root++)
            check_tree(size, root);
    }
    check_tree(100003, 77);
}

/* A path is a number in base 4, and its parent is that number without its last digit. */
static uint32_t add_path(struct ut_catalog *catalog, uint32_t number)
{
    uint32_t id = 0;

    for (int shift = 8; shift >= 0; shift -= 2) {
        char name = (char)('a' + (number >> shift) % 4);
        struct ut_definition_key region = { .kind = UT_KIND_REGION };
        struct ut_definition_key path = { .kind = UT_KIND_PATH, .path.parent = id };

        path.path.region = ut_catalog_add(catalog, region, &name, 1);
        id = ut_catalog_add(catalog, path, "", 0);
    }
    return id;
}

static void merged_catalogs_share_equal_paths(void **state)
{
    struct ut_catalog whole = { 0 };

    (void)state;
    for (unsigned rank = 0; rank < 50; rank++) {
        struct ut_catalog part = { 0 };
        struct ut_bytes encoded = { 0 };
        struct ut_ids ids = { 0 };
        uint32_t numbers[200], local[200];
        unsigned seed = rank;

        for (size_t i = 0; i < UT_COUNT_OF(numbers); i++) {
            numbers[i] = (uint32_t)rand_r(&seed) % 1024;
            local[i] = add_path(&part, numbers[i]);
        }
        for (uint32_t last = 0; last < ut_catalog_size(&part); encoded.size = 0) {
            last = ut_catalog_encode(&part, last, 1 + 200 * rank, &encoded);
            ut_catalog_merge(&whole, &encoded, &ids);
        }

        uint32_t size = ut_catalog_size(&whole);

        for (size_t i = 0; i < UT_COUNT_OF(numbers); i++)
            assert_int_equal(ids.items[local[i] - 1], add_path(&whole, numbers[i]));
        assert_int_equal(ut_catalog_size(&whole), size);
        ut_catalog_free(&part);
        ut_bytes_free(&encoded);
        UT_VECTOR_FREE(&ids);
    }
    assert_int_equal(whole.counts[UT_KIND_REGION], 4);
    ut_catalog_free(&whole);
}

static void values_may_come_in_any_order(void **state)
{
    enum { ENTRIES = 1000, STRIDE = 7 };
    struct ut_catalog catalog = { 0 };
    char text[32];

    (void)state;
    for (uint32_t id = 1; id <= ENTRIES; id++) {
        snprintf(text, sizeof text, "name %u", id);
        assert_int_equal(ut_catalog_add_string(&catalog, text), id);
    }
    for (uint32_t i = 0; i < ENTRIES; i++) {
        uint32_t id = ENTRIES - i * STRIDE % ENTRIES;

        snprintf(text, sizeof text, "value %u", id);
        ut_catalog_offer_value(&catalog, id, text, strlen(text));
        ut_catalog_offer_value(&catalog, id, "late", 4);
    }
    for (uint32_t id = 1; id <= ENTRIES; id++) {
        snprintf(text, sizeof text, "name %u", id);
        assert_int_equal(ut_catalog_add_string(&catalog, text), id);
        snprintf(text, sizeof text, "value %u", id);
        assert_string_equal(ut_catalog_value(&catalog, id), text);
    }
    ut_catalog_free(&catalog);
}

enum { RANKS = 4, OWN_STRINGS = 10000 }; /* more than one piece from each rank */

struct exchange {
    uint32_t failing_rank;
    struct ut_catalog catalogs[RANKS];
    uint32_t ended;
};

static void exchange_strings(struct ut_transport *transport, void *context)
{
    struct exchange *exchange = context;
    struct ut_catalog *catalog = &exchange->catalogs[transport->rank];
    char text[32];

    for (uint32_t i = 0; i < OWN_STRINGS; i++) {
        snprintf(text, sizeof text, "%u", transport->rank * OWN_STRINGS / 2 + i);
        ut_catalog_add_string(catalog, text);
    }
    catalog->failed = transport->rank == exchange->failing_rank;
    ut_exchange(catalog, transport, UT_KIND_CLOCK, NULL, NULL);
    exchange->ended++;
}

static void large_catalogs_agree_or_fail_together(void **state)
{
    (void)state;
    for (uint32_t failing_rank = 0; failing_rank <= RANKS; failing_rank++) {
        struct exchange exchange = { .failing_rank = failing_rank };

        ut_virtual_ranks_run((struct ut_virtual_ranks){ .size = RANKS }, exchange_strings,
                             &exchange);
        assert_int_equal(exchange.ended, RANKS);
        for (struct ut_catalog *one = exchange.catalogs; one < exchange.catalogs + RANKS; one++) {
            assert_int_equal(one->failed, failing_rank < RANKS);
            /* The root meets the numbers in their order. */
            for (uint32_t id = 1; !one->failed && id <= ut_catalog_size(one); id++)
                assert_int_equal(ut_catalog_ordinal(one, id),
                                 strtoul(ut_catalog_bytes(one, id), NULL, 10));
            ut_catalog_free(one);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_has_one_place_in_the_tree),
        cmocka_unit_test(merged_catalogs_share_equal_paths),
        cmocka_unit_test(values_may_come_in_any_order),
        cmocka_unit_test(large_catalogs_agree_or_fail_together),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
