#include "tool/export/text_set.h"

uint32_t ut_text_set_obtain(struct ut_text_set *set, const char *text)
{
    struct ut_map_slot *slot;

    /* Texts with one hash take the following odd keys; 0 is no key. */
    for (uint64_t key = ut_hash_bytes(0, text, strlen(text)) | 1;
         (slot = ut_map_obtain(&set->numbers, key)) && slot->number != 0; key += 2) {
        if (strcmp(ut_text_set_at(set, (uint32_t)slot->number - 1), text) == 0)
            return (uint32_t)slot->number - 1;
    }

    size_t offset = set->texts.size;

    ut_bytes_put_text(&set->texts, text);
    if (!slot || set->texts.failed)
        return UT_NO_TEXT;
    UT_PUSH(&set->offsets, offset);
    if (set->offsets.failed)
        return UT_NO_TEXT;
    slot->number = ut_text_set_count(set);
    return (uint32_t)slot->number - 1;
}

void ut_text_set_free(struct ut_text_set *set)
{
    ut_bytes_free(&set->texts);
    UT_VECTOR_FREE(&set->offsets);
    ut_map_free(&set->numbers);
}
