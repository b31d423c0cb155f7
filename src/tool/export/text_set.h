/* Numbers distinct texts from 0, in the order in which they come. A zeroed struct is empty. */
#ifndef UT_TEXT_SET_H
#define UT_TEXT_SET_H

#include "base/bytes.h"
#include "base/map.h"

#define UT_NO_TEXT UINT32_MAX

struct ut_text_set {
    struct ut_bytes texts;
    struct UT_VECTOR(size_t) offsets; /* into the texts */
    struct ut_map numbers;            /* hash -> number + 1 */
};

/* The text's number; it is copied if it is new. UT_NO_TEXT if memory has run out. */
uint32_t ut_text_set_obtain(struct ut_text_set *set, const char *text);
void ut_text_set_free(struct ut_text_set *set);

static inline uint32_t ut_text_set_count(const struct ut_text_set *set)
{
    return (uint32_t)set->offsets.count;
}

/* Valid until the next text is added. */
static inline const char *ut_text_set_at(const struct ut_text_set *set, uint32_t number)
{
    return set->texts.data + set->offsets.items[number];
}

#endif
