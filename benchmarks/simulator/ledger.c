#include "ledger.h"

#include <malloc.h>

void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);

struct ledger *open_ledger;

static void charge(size_t added, size_t removed)
{
    if (!open_ledger)
        return;
    open_ledger->bytes += added - removed;
    if (open_ledger->bytes > open_ledger->peak)
        open_ledger->peak = open_ledger->bytes;
}

void *__wrap_calloc(size_t count, size_t size)
{
    void *memory = __real_calloc(count, size);

    charge(malloc_usable_size(memory), 0);
    return memory;
}

void *__wrap_realloc(void *memory, size_t size)
{
    size_t before = malloc_usable_size(memory);
    void *grown = __real_realloc(memory, size);

    if (grown)
        charge(malloc_usable_size(grown), before);
    return grown;
}

void __wrap_free(void *memory)
{
    charge(0, malloc_usable_size(memory));
    __real_free(memory);
}

/* From the heap, since the mappings of all ranks would be more than one process may have. */
void *__wrap_ut_pages_alloc(size_t size)
{
    return __wrap_calloc(1, size);
}

void __wrap_ut_pages_free(void *pages, size_t size)
{
    (void)size;
    __wrap_free(pages);
}
