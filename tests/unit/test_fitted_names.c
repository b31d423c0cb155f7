/* Fitting names into a width. Random cases have fixed seeds. */
#include "base/fitted_names.h"
#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

static size_t characters_in(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static void assert_fitted(const char *name, size_t columns, const char *expected)
{
    struct ut_bytes text = { 0 };

    ut_name_put_fitted(&text, name, columns);
    assert_string_equal(ut_bytes_text(&text), expected);
    ut_bytes_free(&text);
}

/* The name, and then each later form, must be what is shown in exactly its own width. */
static void assert_forms(const char *const *forms)
{
    for (size_t i = 0; forms[i]; i++)
        assert_fitted(forms[0], characters_in(forms[i]), forms[i]);
}

/* Long names span lines. NOLINTBEGIN(bugprone-suspicious-missing-comma) */
#define ASSERT_FORMS(...) assert_forms((const char *const[]){ __VA_ARGS__, NULL })

static void parts_go_in_order_and_only_as_needed(void **state)
{
    (void)state;
    ASSERT_FORMS("Foam::GeometricField<Foam::Vector<double>, Foam::fvPatchField, Foam::volMesh>"
                 "::Boundary::evaluate()",
                 "Foam::GeometricField<Foam::Vector<double>, Foam::fvPatchField, Foam::volMesh>"
                 "::Boundary::evaluate",
                 "Foam::GeometricField<Vector<double>, fvPatchField, volMesh>::Boundary::evaluate",
                 "Foam::GeometricField<Vector<...>, fvPatchField, volMesh>::Boundary::evaluate",
                 "Foam::GeometricField<...>::Boundary::evaluate", "...::Boundary::evaluate",
                 "Boundary::evaluate", "...::evaluate", "ev...te");
    ASSERT_FORMS("void gmx::(anonymous namespace)::updateMDLeapfrogSimple<"
                 "(gmx::NumTempScaleValues)1, (gmx::StoreUpdatedVelocities)0>(int, int, float)",
                 "gmx::updateMDLeapfrogSimple<(gmx::NumTempScaleValues)1, "
                 "(gmx::StoreUpdatedVelocities)0>",
                 "gmx::updateMDLeapfrogSimple<(NumTempScaleValues)1, (StoreUpdatedVelocities)0>",
                 "gmx::updateMDLeapfrogSimple<1, 0>", "gmx::updateMDLeapfrogSimple<...>");
    ASSERT_FORMS("LAMMPS_NS::PairLJCutCoulLong::compute(int, int)",
                 "LAMMPS_NS::PairLJCutCoulLong::compute", "...::PairLJCutCoulLong::compute",
                 "PairLJCutC...::compute");
    ASSERT_FORMS("std::__cxx11::list<std::__cxx11::basic_string<char> >::clear()",
                 "std::list<std::basic_string<char> >::clear",
                 "std::list<basic_string<char> >::clear");
    ASSERT_FORMS("Foam::IOstreamOption::versionNumber::str[abi:cxx11]() const",
                 "Foam::IOstreamOption::versionNumber::str");
}

/* NOLINTEND(bugprone-suspicious-missing-comma) */

static void arguments_go_from_the_left_if_dots_are_shorter(void **state)
{
    (void)state;
    ASSERT_FORMS("void Field<double>::map<float>(int)", "Field<...>::map<float>",
                 "Field<...>::map<...>");
    ASSERT_FORMS("void Grid<3>::fill<double>(int)", "Grid<3>::fill<...>");
    ASSERT_FORMS("void f<a::B<int>::C::type>()", "f<B<int>::C::type>");
    ASSERT_FORMS("void shift<(2)<(3), (4)>>(1)>(int)", "shift<...>");
}

static void operators_keep_their_signs_and_classes(void **state)
{
    (void)state;
    ASSERT_FORMS("Foam::Ostream& Foam::operator<< <Foam::SymmTensor<double>, double, "
                 "(unsigned char)6>(Foam::Ostream&, Foam::SymmTensor<double> const&)",
                 "Foam::operator<< <SymmTensor<double>, double, 6>", "Foam::operator<< <...>");
    ASSERT_FORMS("bool Foam::operator< <Foam::word>(Foam::word, Foam::word)",
                 "Foam::operator< <word>");
    ASSERT_FORMS("LAMMPS_NS::Key<double>::operator<(int) const", "LAMMPS_NS::Key<...>::operator<",
                 "...::Key<...>::operator<");
    ASSERT_FORMS("Foam::tmp<Foam::Field<double> >::operator->()", "Foam::tmp<...>::operator->");
    ASSERT_FORMS("Foam::tmp<Foam::Field<double> >::operator()() const",
                 "Foam::tmp<...>::operator()");
    ASSERT_FORMS("LAMMPS_NS::Text::operator std::string() const",
                 "...::Text::operator std::string");
    ASSERT_FORMS("void sort<&geometry::Point::operator> >(int)", "sort<&operator> >", "sort<...>");
}

static void lambdas_keep_their_functions_and_numbers(void **state)
{
    (void)state;
    ASSERT_FORMS("gmx::LegacySimulator::do_md(int) const::{lambda(gmx::ArrayRef<float>)#2}"
                 "::operator()(gmx::ArrayRef<float>) const",
                 "gmx::LegacySimulator::do_md::{lambda#2}::operator()",
                 "...::do_md::{lambda#2}::operator()");
    ASSERT_FORMS("std::_Function_handler<void (), gmx::Propagator<(gmx::IntegrationStage)5>"
                 "::scheduleTask(long)::{lambda()#8}>::_M_invoke(std::_Any_data const&)",
                 "std::_Function_handler<void (), Propagator<5>::scheduleTask::{lambda#8}>"
                 "::_M_invoke");
    ASSERT_FORMS("Solver<double>::run(int)::<lambda(int, double)>", "Solver<...>::run::<lambda>");
}

static void a_clone_is_named_while_there_is_room(void **state)
{
    (void)state;
    ASSERT_FORMS("void gmx::spread<gmx::Grid>(int) [clone ._omp_fn.0] [clone .cold]",
                 "gmx::spread<Grid> [clone ._omp_fn.0] [clone .cold]", "gmx::spread<Grid>");
    ASSERT_FORMS("MatSetValues_MPIAIJ [clone .part.0]", "MatSetValues_MPIAIJ", "MatSet...MPIAIJ");
}

static void fortran_and_tau_names(void **state)
{
    (void)state;
    ASSERT_FORMS("fft_scalar_fftw3::cft_1z", "...::cft_1z");
    ASSERT_FORMS("grid_quadv0b_", "grid...v0b_");
    ASSERT_FORMS("PHYSICS::ADVANCE [{a.f90} {3,1}-{9,20}]", "PHYSICS::ADVANCE", "...::ADVANCE");
    ASSERT_FORMS("int main(int, char **) C [{a.c} {3,1}-{9,1}]", "main");
    ASSERT_FORMS("Comm::receive() Message *(int, int)", "Comm::receive");
    ASSERT_FORMS("halo exchange unsigned long(int)", "halo exchange", "halo...nge");
    ASSERT_FORMS("Loop: void relax(double *, int) [{a.c} {4,1}-{6,1}]",
                 "Loop: void relax(d...{a.c} {4,1}-{6,1}]");
}

static void other_text_keeps_its_start_and_end(void **state)
{
    (void)state;
    ASSERT_FORMS("step (phase 1)", "step...e 1)", "s...", "...", ".", "");
    ASSERT_FORMS("halo exchange(north)", "halo e...north)");
    ASSERT_FORMS("read(mesh) on rank 0", "read(m...rank 0");
    ASSERT_FORMS("pack(x) then send(y)", "pack(x)...send(y)");
    ASSERT_FORMS("main() => solve()", "main(...lve()");
    ASSERT_FORMS("while a<b and c>d holds", "while a<b...c>d holds");
    ASSERT_FORMS("größer → 𝛼𝛽𝛾", "grö...𝛼𝛽𝛾");
    assert_fitted("\x80\x80\x80\x80\x80\xf0", 5, "\x80...\xf0");
}

static void any_text_is_appended_and_fits(void **state)
{
    static const char *const pieces[] = {
        "(",    ")",        "<",     ">",       "[",     "]",           "{",
        "}",    "::",       "::",    " ",       "void ", "operator",    "*",
        "name", "3",        "é",     "→",       ", ",    " const",      "lambda",
        "()",   "<double>", "__1::", "[abi:x]", "(E)1",  " [clone .a]", "(anonymous namespace)::",
    };
    unsigned seed = 1;

    (void)state;
    for (int round = 0; round < 100000; round++) {
        char joined[400] = "", *end = joined;

        for (int count = rand_r(&seed) % 13; count > 0; count--)
            end = stpcpy(end, pieces[(size_t)rand_r(&seed) % UT_COUNT_OF(pieces)]);

        char *name = strdup(joined); /* so that a sanitizer sees both of its ends */
        size_t columns = (size_t)rand_r(&seed) % 40;
        struct ut_bytes text = { 0 }, valid = { 0 };

        ut_bytes_printf(&text, "|");
        ut_name_put_fitted(&text, name, columns);
        assert_int_equal(text.data[0], '|');
        assert_int_equal(strlen(text.data), text.size);
        assert_in_range(characters_in(text.data + 1), 0, columns);
        if (characters_in(name) <= columns)
            assert_string_equal(text.data + 1, name);
        ut_text_put_terminated(&valid, text.data);
        assert_string_equal(valid.data, text.data);
        ut_bytes_free(&valid);
        ut_bytes_free(&text);
        free(name);
    }
}

/* In quadratic time, each of these names would take a minute or more. */
static void long_names_take_linear_time(void **state)
{
    enum { REPEATS = 100000, MOST_SECONDS = 10 };
    static const char *const shapes[][2] = {
        { "a<", " >" }, { "a::", "" }, { "(*", ")" },       { "(", ")::a" },
        { "<a", "" },   { "(", "" },   { "<(a)1>::a", "" }, { "::{lambda(", ")#1}" },
    };

    (void)state;
    for (size_t i = 0; i < UT_COUNT_OF(shapes); i++) {
        struct ut_bytes name = { 0 }, text = { 0 };

        ut_bytes_printf(&name, "f");
        for (int count = 0; count < 2 * REPEATS; count++)
            ut_bytes_printf(&name, "%s", shapes[i][count / REPEATS]);

        clock_t start = clock();

        ut_name_put_fitted(&text, ut_bytes_text(&name), 40);
        assert_in_range((clock() - start) / CLOCKS_PER_SEC, 0, MOST_SECONDS);
        assert_in_range(text.size, 1, 40);
        ut_bytes_free(&name);
        ut_bytes_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_go_in_order_and_only_as_needed),
        cmocka_unit_test(arguments_go_from_the_left_if_dots_are_shorter),
        cmocka_unit_test(operators_keep_their_signs_and_classes),
        cmocka_unit_test(lambdas_keep_their_functions_and_numbers),
        cmocka_unit_test(a_clone_is_named_while_there_is_room),
        cmocka_unit_test(fortran_and_tau_names),
        cmocka_unit_test(other_text_keeps_its_start_and_end),
        cmocka_unit_test(any_text_is_appended_and_fits),
        cmocka_unit_test(long_names_take_linear_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
