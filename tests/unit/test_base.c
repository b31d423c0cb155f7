/* The containers and text helpers. Random cases have fixed seeds. */
#include "base/map.h"
#include "base/short_names.h"
#include "base/text.h"
#include "base/trie.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

enum { KEYS = 3000, RACERS = 4 };

static void map_agrees_with_an_array(void **state)
{
    static uint64_t model[KEYS + 1];
    struct ut_map map = { 0 };
    unsigned seed = 1;

    (void)state;
    for (uint64_t step = 1; step < 300000; step++) {
        uint64_t key = 1 + (uint64_t)rand_r(&seed) % KEYS;
        struct ut_map_slot *slot = ut_map_find(&map, key);

        assert_int_equal(slot ? slot->number : 0, model[key]);
        model[key] = slot && rand_r(&seed) % 2 ? 0 : step;
        if (model[key] == 0)
            ut_map_remove(&map, slot);
        else
            ut_map_obtain(&map, key)->number = step;
    }
    ut_map_free(&map);
}

struct counted {
    struct ut_trie_entry entry;
    atomic_int count;
};

static void *count_keys(void *trie)
{
    for (uint64_t key = 0; key < 100000; key++) {
        struct counted *counted = ut_trie_obtain(trie, key << 12, sizeof *counted);

        counted->count++;
    }
    return NULL;
}

static void racing_threads_share_trie_entries(void **state)
{
    static struct ut_trie trie;
    pthread_t threads[RACERS];

    (void)state;
    for (int i = 0; i < RACERS; i++)
        pthread_create(&threads[i], NULL, count_keys, &trie);
    for (int i = 0; i < RACERS; i++)
        pthread_join(threads[i], NULL);
    for (uint64_t key = 0; key < 100000; key++)
        assert_int_equal(((struct counted *)ut_trie_find(&trie, key << 12))->count, RACERS);
    assert_null(ut_trie_find(&trie, 1));
}

static void durations_have_three_digits(void **state)
{
    static const struct {
        uint64_t ns;
        const char *text;
    } cases[] = {
        { 0, "0ns" },
        { 999, "999ns" },
        { 1000, "1.00us" },
        { 9994, "9.99us" },
        { 9995, "10.0us" },
        { 99949, "99.9us" },
        { 99950, "100us" },
        { 999499, "999us" },
        { 999500, "1.00ms" },
        { 1250000000, "1.25s" },
        { 86400000000000, "86400s" },
    };
    char text[UT_NUMBER_SIZE];

    (void)state;
    for (size_t i = 0; i < UT_COUNT_OF(cases); i++)
        assert_string_equal(ut_text_duration(text, cases[i].ns), cases[i].text);
}

static void dates_agree_with_the_c_library(void **state)
{
    char ours[UT_NUMBER_SIZE], theirs[UT_NUMBER_SIZE];

    (void)state;
    for (time_t seconds = 0; seconds < 5000000000; seconds += 186399) {
        strftime(theirs, sizeof theirs, "%Y%m%d-%H%M%S", gmtime(&seconds));
        assert_string_equal(ut_text_utc(ours, (uint64_t)seconds), theirs);
    }
}

static void ill_formed_utf8_is_escaped(void **state)
{
    static const char *const cases[][2] = {
        { "Gr\xc3\xbc\xe2\x82\xac\xf0\x9f\x98\x80", "Gr\xc3\xbc\xe2\x82\xac\xf0\x9f\x98\x80" },
        { "caf\xe9", "caf\\xe9" },
        { "\xc0\x80", "\\xc0\\x80" },
        { "\xed\xa0\x80", "\\xed\\xa0\\x80" },
        { "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },
        { "\xe2\x82", "\\xe2\\x82" },
    };

    (void)state;
    for (size_t i = 0; i < UT_COUNT_OF(cases); i++) {
        struct ut_bytes text = { 0 };

        ut_text_put_terminated(&text, cases[i][0]);
        assert_string_equal(text.data, cases[i][1]);
        ut_bytes_free(&text);
    }
}

static void assert_span_equal(struct ut_span span, const char *expected)
{
    char *text = strndup(span.text, span.length);

    assert_string_equal(text, expected);
    free(text);
}

static void short_names_are_the_function_s_own(void **state)
{
    /* The text; its short name unless that is all of it; and its bare name if that differs. */
    static const char *const cases[][3] = {
        /* From the demangler. */
        { "mesh::Grid::relax(int) const &", "mesh::Grid::relax" },
        { "std::vector<int, A<int> > const& f<int, 2>(int)", "f<int, 2>" },
        { "(anonymous namespace)::f(int)", "(anonymous namespace)::f" },
        { "int* (anonymous namespace)::f<int>()", "(anonymous namespace)::f<int>" },
        { "name[abi:cxx11](int)", "name[abi:cxx11]" },
        { "void (*pick<int>(int))(double)", "pick<int>" },
        { "decltype ({parm#1}+(1)) next<int>(int)", "next<int>" },
        { "std::enable_if<(2)<(3), void>::type f<2>()", "f<2>" },
        { "std::enable_if<((4)>(3))&&((4)>=(1)), void>::type f<4>()", "f<4>" },
        { "bool operator< <int>(A<int>, A<int>)", "operator< <int>" },
        { "A::operator>>(int)", "A::operator>>" },
        { "A::operator->() const", "A::operator->" },
        { "A::operator*(int)", "A::operator*" },
        { "A::operator()(int)", "A::operator()" },
        { "A::operator unsigned long() const", "A::operator unsigned long" },
        { "operator new[](unsigned long)", "operator new[]" },
        { "operators::Sum cooperator<int>(int)", "cooperator<int>" },
        { "void f<&A::operator> >(int)", "f<&A::operator> >" },
        { "A::f() const &::{lambda(int)#1}::operator()(int) const",
          "A::f() const &::{lambda(int)#1}::operator()" },
        { "auto f()::{lambda(auto:1)#1}::operator()<int>(int) const",
          "f()::{lambda(auto:1)#1}::operator()<int>" },
        /* From __PRETTY_FUNCTION__. */
        { "void f(T) [with T = std::function<void(int)>]", "f" },
        { "static Message *Comm::receive(T) [T = int]", "Comm::receive" },
        { "main()::<lambda(int)>" },
        { "f(T)::<lambda()> [with T = int]", "f(T)::<lambda()>" },
        /* From TAU. */
        { "solve() void(int)", "solve" },
        { "Comm::receive() Message *(int, int)", "Comm::receive" },
        { "Field::operator=() Field<double, 3> &(double)", "Field::operator=" },
        { "main int (int, char **)", "main" },
        { "halo exchange unsigned long(int)", "halo exchange" },
        { "receive const Message *(int)", "receive" },
        { "solve Vec(int)", "solve Vec", "Vec" },
        { "step() [3] void(int)", "step() [3]" },
        { "int main(int, char **) C [{a.c} {3,1}-{9,1}]", "main" },
        { "PHYSICS::ADVANCE [{a.f90} {3,1}-{9,20}]", "PHYSICS::ADVANCE" },
        { "Loop: void f() [{a.c} {4,1}-{6,1}]", NULL, "f" },
        /* Fortran, and free text. */
        { "physics::advance" },
        { "!$omp parallel @a.f90:3" },
        { "(past the limits)" },
        { "phase 2 (setup)", NULL, "phase 2" },
        { "step(3)", NULL, "step" },
        { "halo exchange(x)", "halo exchange", "exchange" },
        { "a < b (" },
        { "void (int)" },
        { "" },
    };

    (void)state;
    for (size_t i = 0; i < UT_COUNT_OF(cases); i++) {
        const char *shortened = cases[i][1] ? cases[i][1] : cases[i][0];

        assert_span_equal(ut_short_name(cases[i][0]), shortened);
        assert_span_equal(ut_bare_name(cases[i][0]), cases[i][2] ? cases[i][2] : shortened);
    }
}

static void short_names_of_any_text_lie_inside_it(void **state)
{
    static const char *const pieces[] = { "(", ")",  "<", ">",    "[",        "]",        "{",
                                          "}", "::", " ", "void", "operator", "decltype", "*",
                                          "f", "3",  "=", " [{",  " const",   " [with ",  "&" };
    unsigned seed = 1;

    (void)state;
    for (int round = 0; round < 100000; round++) {
        char joined[100] = "", *end = joined;

        for (int count = 1 + rand_r(&seed) % 9; count > 0; count--)
            end = stpcpy(end, pieces[(size_t)rand_r(&seed) % UT_COUNT_OF(pieces)]);

        char *text = strdup(joined); /* so that a sanitizer sees both of its ends */
        struct ut_span spans[] = { ut_short_name(text), ut_bare_name(text) };

        for (size_t i = 0; i < UT_COUNT_OF(spans); i++) {
            assert_in_range(spans[i].length, 1, strlen(text));
            assert_in_range(spans[i].text - text, 0, strlen(text) - spans[i].length);
        }
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(racing_threads_share_trie_entries),
        cmocka_unit_test(durations_have_three_digits),
        cmocka_unit_test(dates_agree_with_the_c_library),
        cmocka_unit_test(ill_formed_utf8_is_escaped),
        cmocka_unit_test(short_names_are_the_function_s_own),
        cmocka_unit_test(short_names_of_any_text_lie_inside_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
