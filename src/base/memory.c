#include "base/memory.h"

#include "base/compiler.h"
#include "base/syscalls.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum { ARENA_BYTES = 256 * 1024, ALIGNMENT = 16 };

struct arena {
    atomic_size_t used;
    alignas(ALIGNMENT) char bytes[ARENA_BYTES - ALIGNMENT];
};

static _Atomic(struct arena *) current_arena;
static atomic_bool kernel_copies;

/* ThreadSanitizer must see pages come and go, or it takes two threads that get the same addresses
 * one after the other for a race. Only its runtime has this function. */
__attribute__((weak, visibility("default"))) void __tsan_init(void);

static void *map(size_t size, int flags)
{
    int saved_errno = errno;
    void *pages;

    flags |= MAP_PRIVATE | MAP_ANONYMOUS;
    if (UT_UNLIKELY(__tsan_init))
        pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    else
        pages = ut_sys_mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    errno = saved_errno;
    return pages == MAP_FAILED ? NULL : pages;
}

void *ut_pages_alloc(size_t size)
{
    return map(size, 0);
}

void *ut_pages_grow(void *items, size_t *capacity, size_t item_size)
{
    size_t larger = UT_MAX(2 * *capacity, UT_SMALLEST_PAGE / item_size);
    int saved_errno = errno;
    long grown = items ? UT_SYSCALL(SYS_mremap, items, *capacity * item_size, larger * item_size,
                                    MREMAP_MAYMOVE)
                       : (long)map(larger * item_size, 0);

    errno = saved_errno;
    if (grown == -1 || grown == 0)
        return NULL;
    *capacity = larger;
    return (void *)grown; // NOLINT(performance-no-int-to-ptr)
}

void ut_pages_free(void *pages, size_t size)
{
    int saved_errno = errno;

    if (pages && UT_UNLIKELY(__tsan_init))
        munmap(pages, size);
    else if (pages)
        UT_SYSCALL(SYS_munmap, pages, size);
    errno = saved_errno;
}

bool ut_pages_are_available(size_t size)
{
    void *pages = map(size, MAP_NORESERVE);

    ut_pages_free(pages, size);
    return pages != NULL;
}

bool ut_address_space_has(size_t size)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    char pages[32] = "";

    UT_SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        return true;

    int fd = ut_sys_open("/proc/thread-self/statm", O_RDONLY, 0);

    ut_sys_read(fd, pages, sizeof pages - 1);
    ut_sys_close(fd);
    return strtoull(pages, NULL, 10) * getauxval(AT_PAGESZ) + size <= limit.rlim_cur;
}

/* The kernel reads the signal mask before it refuses the request. */
bool ut_page_is_readable(uintptr_t page)
{
    int saved_errno = errno;
    bool is_readable = UT_SYSCALL(SYS_rt_sigprocmask, -1, page, NULL, UT_KERNEL_SIGSET_SIZE) != 0 &&
                       errno == EINVAL;

    errno = saved_errno;
    return is_readable;
}

static bool copy_by_kernel(void *target, uintptr_t source, size_t size)
{
    int saved_errno = errno;
    struct iovec to = { target, size };
    struct iovec from = { (void *)source, size }; // NOLINT(performance-no-int-to-ptr)
    bool is_copied =
        UT_SYSCALL(SYS_process_vm_readv, ut_sys_gettid(), &to, 1, &from, 1, 0) == (long)size;

    errno = saved_errno;
    return is_copied;
}

bool ut_memory_allow_kernel_copies(void)
{
    char from = 0, to;

    kernel_copies = copy_by_kernel(&to, (uintptr_t)&from, 1);
    return kernel_copies;
}

/* A stack has bytes that a sanitizer forbids, so this does not call memcpy. */
__attribute__((no_sanitize("address", "thread"))) bool ut_memory_copy(void *target,
                                                                      uintptr_t source, size_t size)
{
    if (kernel_copies)
        return copy_by_kernel(target, source, size);
    for (uintptr_t page = source / UT_SMALLEST_PAGE * UT_SMALLEST_PAGE; page < source + size;
         page += UT_SMALLEST_PAGE) {
        if (page == 0 || !ut_page_is_readable(page))
            return false;
    }
    for (size_t i = 0; i < size; i++) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        ((char *)target)[i] = ((const volatile char *)source)[i];
    return source + size >= source;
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
