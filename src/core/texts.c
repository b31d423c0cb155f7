#include "core/texts.h"

#include "base/memory.h"
#include "base/text.h"
#include "core/warn.h"
#include "spool/writer.h"

#define OTHER_FILES "(other files)"

enum { MOST_FILES = 10000 };

/* A text of at most UT_MAX_TEXT bytes. One that was longer is a copy, which ends in a hash. */
struct bounded {
    const char *bytes;
    size_t size;
    char *copy;
};

static UT_NOINLINE struct bounded cut(const char *text)
{
    char *copy = ut_pages_alloc(UT_MAX_TEXT + 1), mark[UT_CUT_MARK_LENGTH + 1];
    size_t kept = ut_text_cut_distinct(text, UT_MAX_TEXT, mark);

    ut_warn("the text that starts with '%.40s' is cut to %d bytes", text, UT_MAX_TEXT);
    if (!copy) {
        ut_spool_note_gap(UT_GAP_NO_MEMORY);
        return (struct bounded){ text, UT_MAX_TEXT, NULL };
    }
    memcpy(mempcpy(copy, text, kept), mark, sizeof mark);
    return (struct bounded){ copy, kept + UT_CUT_MARK_LENGTH, copy };
}

UT_INLINE struct bounded bound(const char *text)
{
    if (!text)
        return (struct bounded){ "", 0, NULL };

    size_t size = strnlen(text, UT_MAX_TEXT + 1);

    return UT_LIKELY(size <= UT_MAX_TEXT) ? (struct bounded){ text, size, NULL } : cut(text);
}

UT_INLINE void free_bounded(struct bounded text)
{
    if (UT_UNLIKELY(text.copy))
        ut_pages_free(text.copy, UT_MAX_TEXT + 1);
}

struct ut_definition *ut_define_text(struct ut_definition_key key, const char *first,
                                     const char *second)
{
    struct bounded one = bound(first), other = bound(second);
    struct ut_definition *definition =
        ut_define_pair(key, one.bytes, one.size, other.bytes, other.size);

    free_bounded(one);
    free_bounded(other);
    return definition;
}

uint32_t ut_define_region(const char *name, const char *file, uint32_t line, uint32_t region_class)
{
    struct ut_definition_key key = { .kind = UT_KIND_REGION,
                                     .region = { .line = line, .region_class = region_class } };

    return ut_id_of(ut_define_text(key, name, file));
}

uint32_t ut_define_other_files(void)
{
    return ut_id_of(
        ut_define_text((struct ut_definition_key){ .kind = UT_KIND_FILE }, OTHER_FILES, NULL));
}

uint32_t ut_define_file(const char *path)
{
    static atomic_bool was_noted;
    struct ut_definition_key key = { .kind = UT_KIND_FILE };
    uint32_t file = ut_id_of(ut_define_within(MOST_FILES, key, path, strnlen(path, UT_MAX_TEXT)));

    if (file)
        return file;
    if (!atomic_exchange(&was_noted, true))
        ut_note("a process has used more than %d files; the rest count as " OTHER_FILES,
                MOST_FILES);
    return ut_define_other_files();
}

void ut_definition_set_value(struct ut_definition *definition, const char *text)
{
    if (!definition)
        return;

    struct bounded bounded = bound(text);

    ut_definition_set_bytes(definition, bounded.bytes, bounded.size);
    free_bounded(bounded);
}
