#include "ledger.h"

#include <malloc.h>
#include <stdlib.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);

struct ledger *open_ledger;

static void *charge(void *memory)
{
    if (!open_ledger)
        return memory;
    if (!memory || open_ledger->block_count == MOST_BLOCKS)
        abort();
    open_ledger->blocks[open_ledger->block_count++] = memory;
    open_ledger->bytes += malloc_usable_size(memory);
    if (open_ledger->bytes > open_ledger->peak)
        open_ledger->peak = open_ledger->bytes;
    return memory;
}

static void *discharge(void *memory)
{
    for (size_t i = open_ledger && memory ? open_ledger->block_count : 0; i-- > 0;) {
        if (open_ledger->blocks[i] == memory) {
            open_ledger->blocks[i] = open_ledger->blocks[--open_ledger->block_count];
            open_ledger->bytes -= malloc_usable_size(memory);
            break;
        }
    }
    return memory;
}

void free_blocks(struct ledger *ledger)
{
    while (ledger->block_count > 0)
        __real_free(ledger->blocks[--ledger->block_count]);
    ledger->bytes = 0;
}

void *__wrap_malloc(size_t size)
{
    return charge(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return charge(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size)
{
    return charge(__real_realloc(discharge(memory), size));
}

void __wrap_free(void *memory)
{
    __real_free(discharge(memory));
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
