#include "table.h"

#include <stdlib.h>

static struct cct_entry *place_of(const struct cct_table *table, uint64_t key)
{
    uint64_t hash = (key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    size_t index = (size_t)(hash >> 32) & (table->room - 1);

    while (table->entries[index].is_used && table->entries[index].key != key)
        index = (index + 1) & (table->room - 1);
    return &table->entries[index];
}

static bool grow(struct cct_table *table)
{
    struct cct_table larger = { .count = table->count, .room = table->room ? 2 * table->room : 16 };

    if (!(larger.entries = calloc(larger.room, sizeof *larger.entries)))
        return false;
    for (size_t i = 0; i < table->room; i++) {
        if (table->entries[i].is_used)
            *place_of(&larger, table->entries[i].key) = table->entries[i];
    }
    free(table->entries);
    *table = larger;
    return true;
}

void *cct_table_get(const struct cct_table *table, uint64_t key)
{
    return table->room ? place_of(table, key)->pointer : NULL;
}

struct cct_entry *cct_table_obtain(struct cct_table *table, uint64_t key)
{
    if (2 * table->count >= table->room && !grow(table))
        return NULL;

    struct cct_entry *entry = place_of(table, key);

    table->count += !entry->is_used;
    entry->is_used = true;
    entry->key = key;
    return entry;
}

bool cct_table_put(struct cct_table *table, uint64_t key, void *pointer)
{
    struct cct_entry *entry = cct_table_obtain(table, key);

    if (entry)
        entry->pointer = pointer;
    return entry != NULL;
}
