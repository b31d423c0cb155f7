#include "code/allocators.h"

#include "base/memory.h"
#include "code/unwind.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

void __libc_free(void *); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Some builds of glibc end free with a jump to the function that takes the lock, which has no
 * symbol. */
static bool free_jumps_to(uintptr_t function)
{
    enum { SEARCHED = 320, LONGEST_JUMP = 8 };
    const uint8_t *code = __extension__(const uint8_t *) free;
    uintptr_t last = (uintptr_t)code + SEARCHED + LONGEST_JUMP;

    /* In another allocator, what follows free may be any function of the program. */
    if (!function || code != __extension__(const uint8_t *) __libc_free ||
        !ut_page_is_readable(last / UT_SMALLEST_PAGE * UT_SMALLEST_PAGE))
        return false;
    for (size_t i = 0; i < SEARCHED; i++) {
        if (ut_jump_target(code + i) == function)
            return true;
    }
    return false;
}

static bool is_allocator(uintptr_t function)
{
    const uintptr_t allocators[] = {
        (uintptr_t)malloc,   (uintptr_t)calloc,         (uintptr_t)realloc,
        (uintptr_t)free,     (uintptr_t)posix_memalign, (uintptr_t)aligned_alloc,
        (uintptr_t)memalign, (uintptr_t)malloc_trim,    (uintptr_t)fork,
    };

    for (size_t i = 0; i < UT_COUNT_OF(allocators); i++) {
        if (function == allocators[i])
            return true;
    }
    return free_jumps_to(function);
}

unsigned ut_allocators_on_stack(void)
{
    return ut_unwind_count_functions(is_allocator);
}
