/* Every small damage to a profile is noticed, also to one that has had sections appended. */
#include "base/entries.h"
#include "base/files.h"
#include "profile/file.h"
#include "profile/header.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { PIECE = 333, SECTIONS = 3 * PIECE, SIZE = sizeof(struct ut_profile_header) + SECTIONS };

static char sections[SECTIONS], stored[SIZE + 1];

static int write_profile(UT_UNUSED void **state)
{
    char directory[] = "/tmp/unitrace-test-XXXXXX", path[PATH_MAX];
    struct ut_profile_file file;

    for (size_t i = 0; i < SECTIONS; i++)
        sections[i] = (char)(i % 7 ? 0 : i);
    assert_non_null(mkdtemp(directory));
    ut_profile_file_reserve(directory, 1);
    ut_profile_file_open(&file, directory);
    ut_profile_file_write(&file, &(struct ut_bytes){ .data = sections, .size = PIECE });
    ut_profile_file_write(&file, &(struct ut_bytes){ .data = sections + PIECE, .size = PIECE });
    assert_true(ut_profile_file_publish(&file));

    int published = ut_profile_file_reopen(&file);

    ut_profile_file_append(
        &file, published, &(struct ut_bytes){ .data = sections + SECTIONS - PIECE, .size = PIECE });
    close(published);
    assert_true(ut_path_format(path, "%s/profile.unitrace", directory));

    int fd = open(path, O_RDONLY);

    assert_int_equal(read(fd, stored, sizeof stored), SIZE);
    close(fd);
    ut_remove_flat_directory(directory);
    return 0;
}

static const char *problem_with(size_t size)
{
    return ut_profile_header_check(&(struct ut_cursor){ stored, size, false });
}

static void the_sections_come_back(UT_UNUSED void **state)
{
    struct ut_cursor cursor = { stored, SIZE, false };

    assert_null(ut_profile_header_check(&cursor));
    assert_int_equal(cursor.left, SECTIONS);
    assert_memory_equal(cursor.at, sections, SECTIONS);
}

static void every_flipped_bit_is_called_damage(UT_UNUSED void **state)
{
    unsigned char *bytes = (unsigned char *)stored;

    for (size_t bit = 0; bit < (size_t)8 * SIZE; bit++) {
        bytes[bit / 8] ^= 1U << bit % 8;
        assert_non_null(problem_with(SIZE));
        assert_non_null(strstr(problem_with(SIZE), "damaged"));
        bytes[bit / 8] ^= 1U << bit % 8;
    }
}

static void every_other_length_is_refused(UT_UNUSED void **state)
{
    for (size_t size = 0; size <= sizeof stored; size++)
        assert_int_equal(problem_with(size) == NULL, size == SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sections_come_back),
        cmocka_unit_test(every_flipped_bit_is_called_damage),
        cmocka_unit_test(every_other_length_is_refused),
    };

    return cmocka_run_group_tests(tests, write_profile, NULL);
}
