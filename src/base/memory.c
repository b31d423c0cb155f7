#include "base/memory.h"

#include "base/compiler.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { ARENA_BYTES = 256 * 1024, ALIGNMENT = 16 };

struct arena {
    atomic_size_t used;
    alignas(ALIGNMENT) char bytes[ARENA_BYTES - ALIGNMENT];
};

static _Atomic(struct arena *) current_arena;

void *ut_pages_alloc(size_t size)
{
    return ut_pages_grow(NULL, 0, size);
}

void *ut_pages_grow(void *pages, size_t size, size_t new_size)
{
    int saved_errno = errno;
    void *grown =
        pages ? mremap(pages, size, new_size, MREMAP_MAYMOVE)
              : mmap(NULL, new_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    errno = saved_errno;
    return grown == MAP_FAILED ? NULL : grown;
}

void ut_pages_free(void *pages, size_t size)
{
    int saved_errno = errno;

    if (pages)
        munmap(pages, size);
    errno = saved_errno;
}

bool ut_pages_are_available(size_t size)
{
    int saved_errno = errno;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    errno = saved_errno;
    if (pages != MAP_FAILED)
        ut_pages_free(pages, size);
    return pages != MAP_FAILED;
}

void *ut_arena_alloc(size_t size)
{
    size = UT_ROUND_UP(size, ALIGNMENT);
    if (size > ARENA_BYTES / 8)
        return ut_pages_alloc(size);

    for (;;) {
        struct arena *arena = atomic_load(&current_arena);

        if (arena) {
            size_t offset = atomic_fetch_add(&arena->used, size);

            if (offset + size <= sizeof arena->bytes)
                return arena->bytes + offset;
        }

        struct arena *fresh = ut_pages_alloc(sizeof *fresh);

        if (!fresh)
            return NULL;
        if (!atomic_compare_exchange_strong(&current_arena, &arena, fresh))
            ut_pages_free(fresh, sizeof *fresh);
    }
}
