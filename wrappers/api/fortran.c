/* The API as Fortran calls it. The module has only interfaces, so the library needs no Fortran
 * runtime and serves any compiler. Each string's length follows the other arguments. */
#include "unitrace.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <string.h>

/* A terminated copy of a Fortran string, without its trailing blanks. */
struct text {
    const char *terminated;
    char *pages;
    size_t size;
    char few[256];
};

static void free_text(struct text *text)
{
    ut_pages_free(text->pages, text->size);
}

static void copy_text(struct text *text, const char *characters, int length)
{
    text->size = characters ? strnlen(characters, (size_t)UT_MAX(length, 0)) : 0;
    while (text->size > 0 && characters[text->size - 1] == ' ')
        text->size--;
    text->pages = ++text->size > sizeof text->few ? ut_pages_alloc(text->size) : NULL;

    char *copy = text->pages ? text->pages : text->few;
    size_t kept = text->pages ? text->size - 1 : UT_MIN(text->size, sizeof text->few) - 1;

    if (characters)
        memcpy(copy, characters, kept);
    copy[kept] = '\0';
    text->terminated = characters ? copy : NULL;
}

/* Older compilers pass a length as an int, and newer ones as a size_t whose low half that is. */
#define TEXT(name)                                                                                 \
    struct text name##_text __attribute__((cleanup(free_text)));                                   \
    copy_text(&name##_text, name, name##_length)

UT_EXPORT unitrace_region unitrace_region_define_(const char *name, const char *file,
                                                  const int *line, int name_length, int file_length)
{
    TEXT(name);
    TEXT(file);
    return unitrace_region_define(name_text.terminated, file_text.terminated, line ? *line : 0);
}

UT_EXPORT void unitrace_enter_(const unitrace_region *region)
{
    unitrace_enter(*region);
}

UT_EXPORT void unitrace_leave_(const unitrace_region *region)
{
    unitrace_leave(*region);
}

UT_EXPORT void unitrace_begin_(const char *name, int name_length)
{
    TEXT(name);
    unitrace_begin(name_text.terminated);
}

UT_EXPORT void unitrace_end_(const char *name, int name_length)
{
    TEXT(name);
    unitrace_end(name_text.terminated);
}

UT_EXPORT unitrace_counter unitrace_counter_define_(const char *name, const char *unit,
                                                    int name_length, int unit_length)
{
    TEXT(name);
    TEXT(unit);
    return unitrace_counter_define(name_text.terminated, unit_text.terminated);
}

UT_EXPORT void unitrace_counter_record_(const unitrace_counter *counter, const double *value)
{
    unitrace_counter_record(*counter, *value);
}

UT_EXPORT unitrace_interval unitrace_interval_begin_(const unitrace_region *region)
{
    return unitrace_interval_begin(*region);
}

UT_EXPORT void unitrace_interval_end_(const unitrace_interval *interval)
{
    unitrace_interval_end(*interval);
}

UT_EXPORT void unitrace_phase_switch_(const unitrace_region *region)
{
    unitrace_phase_switch(*region);
}

UT_EXPORT unitrace_path unitrace_path_current_(void)
{
    return unitrace_path_current();
}

UT_EXPORT unitrace_path unitrace_path_parent_(const unitrace_path *path)
{
    return unitrace_path_parent(*path);
}

UT_EXPORT unitrace_metric unitrace_metric_define_(const char *name, const char *unit,
                                                  int name_length, int unit_length)
{
    TEXT(name);
    TEXT(unit);
    return unitrace_metric_define(name_text.terminated, unit_text.terminated);
}

UT_EXPORT void unitrace_metric_add_(const unitrace_metric *metric, const double *value)
{
    unitrace_metric_add(*metric, *value);
}

UT_EXPORT void unitrace_metric_add_to_(const unitrace_path *path, const unitrace_metric *metric,
                                       const double *value)
{
    unitrace_metric_add_to(*path, *metric, *value);
}

static void read_totals(int (*read)(uint32_t, unitrace_totals *), uint32_t handle, uint64_t *visits,
                        uint64_t *inclusive_ns, uint64_t *exclusive_ns)
{
    unitrace_totals totals;

    read(handle, &totals);
    *visits = totals.visits;
    *inclusive_ns = totals.inclusive_ns;
    *exclusive_ns = totals.exclusive_ns;
}

UT_EXPORT void unitrace_region_totals_(const unitrace_region *region, uint64_t *visits,
                                       uint64_t *inclusive_ns, uint64_t *exclusive_ns)
{
    read_totals(unitrace_region_totals, *region, visits, inclusive_ns, exclusive_ns);
}

UT_EXPORT void unitrace_path_totals_(const unitrace_path *path, uint64_t *visits,
                                     uint64_t *inclusive_ns, uint64_t *exclusive_ns)
{
    read_totals(unitrace_path_totals, *path, visits, inclusive_ns, exclusive_ns);
}

UT_EXPORT void unitrace_snapshot_(const char *label, int label_length)
{
    TEXT(label);
    unitrace_snapshot(label_text.terminated);
}

UT_EXPORT void unitrace_pause_(void)
{
    unitrace_pause();
}

UT_EXPORT void unitrace_resume_(void)
{
    unitrace_resume();
}

UT_EXPORT void unitrace_metadata_(const char *key, const char *value, int key_length,
                                  int value_length)
{
    TEXT(key);
    TEXT(value);
    unitrace_metadata(key_text.terminated, value_text.terminated);
}
