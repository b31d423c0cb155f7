/* Programs ask for all their timers or events at once, so a name must not cost a walk of them. */
#include "adapter.h"

#include <stdlib.h>
#include <string.h>

static size_t visible_length(const char *name)
{
    size_t length = strlen(name);

    while (length > 0 && name[length - 1] == ' ')
        length--;
    return length;
}

static int compare_names(const char *one, const char *other)
{
    size_t a = visible_length(one), b = visible_length(other);

    return a != b ? TAU_COMPARE(a, b) : memcmp(one, other, a);
}

static int by_name(const void *one, const void *other)
{
    return compare_names(((const struct tau_entry *)one)->name,
                         ((const struct tau_entry *)other)->name);
}

void tau_index_sort(struct tau_index *index)
{
    if (index->count > 0)
        qsort(index->entries, index->count, sizeof *index->entries, by_name);
}

struct tau_index tau_index_find(const struct tau_index *index, const char *name)
{
    struct tau_entry *first = name && index->count > 0
                                  ? bsearch(&(struct tau_entry){ .name = name }, index->entries,
                                            index->count, sizeof *first, by_name)
                                  : NULL;
    size_t count = 0;

    while (first && first > index->entries && compare_names(first[-1].name, name) == 0)
        first--;
    for (; first && first + count < index->entries + index->count &&
           compare_names(first[count].name, name) == 0;
         count++) {
        /* A text from a list of names means its own item, or namesakes would be counted twice. */
        if (first[count].name == name)
            return (struct tau_index){ first + count, 1 };
    }
    return (struct tau_index){ first, count };
}
