/* Programs ask for all their timers or events at once, so a name must not cost a walk of them. */
#include "adapter.h"

#include <string.h>

static int count_labels(const struct tau_label *label)
{
    int count = 0;

    for (; label; label = label->older)
        count++;
    return count;
}

void tau_list_labels(const struct tau_label *label, const char ***texts, int *count)
{
    int left = count_labels(label);

    *texts = tau_allocate((size_t)left + 1, sizeof **texts);
    *count = *texts ? left : 0;
    for (; label && *texts; label = label->older)
        (*texts)[--left] = label->text;
}

static size_t trimmed_length(const char *text)
{
    size_t length = strlen(text);

    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length;
}

/* The slot points to the first match of that text, or to nothing. NULL without memory. */
static struct ut_map_slot *slot_of(struct tau_index *index, const char *text)
{
    size_t length = trimmed_length(text);

    for (uint64_t key = ut_hash_bytes(0, text, length) | 1;; key += 2) {
        struct ut_map_slot *slot = ut_map_obtain(&index->by_text, key);
        const struct tau_match *match = slot ? slot->pointer : NULL;

        if (!match || (trimmed_length(match->text) == length && !memcmp(match->text, text, length)))
            return slot;
    }
}

struct tau_index tau_index_labels(const struct tau_label *label)
{
    int count = count_labels(label);
    struct tau_index index = { .matches = tau_allocate((size_t)count + 1, sizeof *index.matches) };

    for (int i = 0; index.matches && label; i++, label = label->older)
        index.matches[i] = (struct tau_match){ label->text, label->owner, NULL };
    while (index.matches && count-- > 0) {
        struct ut_map_slot *slot = slot_of(&index, index.matches[count].text);

        if (slot) {
            index.matches[count].next = slot->pointer;
            slot->pointer = &index.matches[count];
        }
    }
    return index;
}

struct tau_match tau_index_find(struct tau_index *index, const char *text)
{
    const struct ut_map_slot *slot = text ? slot_of(index, text) : NULL;
    const struct tau_match *first = slot ? slot->pointer : NULL;

    /* A text from tau_list_labels means its own label, or equal labels would be counted twice. */
    for (const struct tau_match *match = first; match; match = match->next) {
        if (match->text == text)
            return (struct tau_match){ text, match->owner, NULL };
    }
    return first ? *first : (struct tau_match){ 0 };
}

void tau_index_free(struct tau_index *index)
{
    ut_map_free(&index->by_text);
    free(index->matches);
}
