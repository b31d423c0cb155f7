/* Writing a profile's sections: begin one, append its body, and end it. */
#ifndef UT_PROFILE_SECTIONS_H
#define UT_PROFILE_SECTIONS_H

#include "profile/format.h"

#include <string.h>

static inline size_t ut_section_begin(struct ut_bytes *target, enum ut_section_tag tag)
{
    ut_bytes_put(target, &(struct ut_section_header){ .tag = tag },
                 sizeof(struct ut_section_header));
    return target->size;
}

static inline void ut_section_end(struct ut_bytes *target, size_t body)
{
    uint64_t size = target->size - body;

    if (!target->failed)
        memcpy(target->data + body - sizeof size, &size, sizeof size);
}

/* A whole section: a head of fixed size, and then up to two texts. */
static inline void ut_section_put(struct ut_bytes *target, enum ut_section_tag tag,
                                  const void *head, size_t size, const char *first,
                                  const char *second)
{
    size_t body = ut_section_begin(target, tag);

    ut_bytes_put(target, head, size);
    if (first)
        ut_bytes_put_text(target, first);
    if (second)
        ut_bytes_put_text(target, second);
    ut_section_end(target, body);
}

/* A location's section. Its rows leave out what samples find, if that would be their end. */
static inline void ut_section_put_location(struct ut_bytes *target, uint32_t thread, uint32_t kind,
                                           const struct ut_profile_rows *rows, bool has_samples)
{
    unsigned words = has_samples || (int)UT_STATISTICS > (int)UT_FIRST_STATISTICS
                         ? UT_ROW_WORDS
                         : UT_FIRST_STATISTICS + 1;
    struct ut_profile_location head = { thread, UT_ROW_HEAD_SIZE + words * sizeof(uint64_t),
                                        rows->count, kind };
    size_t body = ut_section_begin(target, UT_SECTION_LOCATION);

    ut_bytes_put(target, &head, sizeof head);
    UT_FOR_EACH(row, *rows) {
        ut_bytes_put(target, row, UT_ROW_HEAD_SIZE);
        for (unsigned word = 0; word < words; word++)
            ut_bytes_put_u64(target, *ut_row_word(row, word));
    }
    target->failed |= rows->failed;
    ut_section_end(target, body);
}

#endif
