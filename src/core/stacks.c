#include "core/stacks.h"

#include <gnu/libc-version.h>
#include <sys/auxv.h>

_Atomic(const void *) ut_stacks_callback_caller;

static struct ut_loaded c_library, ourselves;

static struct {
    _Atomic uintptr_t start, end;
    _Atomic(const void *) caller;
} openmp;

struct ut_loaded ut_stacks_library_around(uintptr_t address)
{
    struct ut_loaded object = ut_objects_find(address);

    return object.id == ut_objects_find(getauxval(AT_PHDR)).id ? (struct ut_loaded){ 0 } : object;
}

void ut_stacks_configure(void)
{
    c_library = ut_objects_find((uintptr_t)gnu_get_libc_version());
    ourselves = ut_stacks_library_around((uintptr_t)ut_stacks_configure);
}

void ut_stacks_set_openmp_runtime(const void *inside)
{
    struct ut_object runtime = ut_objects_around(inside);

    if (runtime.start != ut_objects_around(ut_at_address(getauxval(AT_PHDR))).start) {
        openmp.start = runtime.start;
        openmp.end = runtime.end;
    }
}

void ut_stacks_set_openmp_caller(const void *returns_to)
{
    openmp.caller = returns_to;
}

bool ut_stacks_is_in_openmp(const void *address)
{
    return ((uintptr_t)address < openmp.end && (uintptr_t)address >= openmp.start) ||
           address == openmp.caller;
}

/* Bodies are called through a register, and the C library is not. */
bool ut_stacks_is_call_of_openmp(const void *returns_to)
{
    if (!ut_stacks_is_in_openmp(returns_to) || returns_to == openmp.caller)
        return false;
#ifdef __x86_64__
    const uint8_t *next = returns_to;

    return next[-2] != 0xff || (next[-1] & 0xf8) != 0xd0;
#else
    return true;
#endif
}

bool ut_stacks_is_ours(uintptr_t address)
{
    return ut_loaded_has(&ourselves, address);
}

static bool starts_threads(const void *address)
{
    return ut_loaded_has(&c_library, (uintptr_t)address) || ut_stacks_is_ours((uintptr_t)address);
}

size_t ut_stacks_count_wanted(const struct ut_thread *thread, void *const *frames, size_t count)
{
    const struct ut_scope_of_team *scope = &thread->constructs.scope;
    bool is_in_body = scope->is_recorded || scope->task;

    for (size_t i = 1; (is_in_body || ut_self.callback.wrapper) && i < count; i++) {
        if (frames[i] == ut_stacks_callback_caller ||
            (is_in_body && ut_stacks_is_in_openmp(frames[i]) &&
             !ut_stacks_is_in_openmp(frames[i - 1])))
            return i;
    }
    if (count == UT_MOST_FRAMES)
        return count;
    if (count > 2 && starts_threads(frames[count - 2]))
        count--;
    while (count > 1 && starts_threads(frames[count - 1]))
        count--;
    return count;
}
