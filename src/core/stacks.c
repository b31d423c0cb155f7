#include "core/stacks.h"

#include "core/source.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <sys/auxv.h>

_Atomic(const void *) ut_stacks_callback_caller;

static struct ut_loaded c_library, thread_library, ourselves;

/* Empty if the address is in the executable, where a library stands beside the program's code. */
static struct ut_loaded library_around(uintptr_t address)
{
    struct ut_loaded object = ut_objects_find(address);

    return object.id == ut_objects_find(getauxval(AT_PHDR)).id ? (struct ut_loaded){ 0 } : object;
}

void ut_stacks_configure(void)
{
    c_library = ut_objects_find((uintptr_t)gnu_get_libc_version());
    /* Before glibc 2.34, that is libpthread. */
    thread_library = library_around((uintptr_t)pthread_barrier_init);
    ourselves = library_around((uintptr_t)ut_stacks_configure);
}

bool ut_stacks_is_ours(uintptr_t address)
{
    return ut_loaded_has(&ourselves, address);
}

static bool starts_threads(const void *address)
{
    return ut_loaded_has(&c_library, (uintptr_t)address) ||
           ut_loaded_has(&thread_library, (uintptr_t)address) ||
           ut_stacks_is_ours((uintptr_t)address);
}

size_t ut_stacks_count_wanted(struct ut_thread *thread, void *const *frames, size_t count)
{
    size_t wanted = count;

    UT_EACH_SOURCE(source, count_frames)
        wanted = source->count_frames(thread, frames, wanted);
    for (size_t i = 1; ut_self.callback.wrapper && i < wanted; i++) {
        if (frames[i] == ut_stacks_callback_caller)
            wanted = i;
    }
    if (wanted < count || count == UT_MOST_FRAMES)
        return wanted;
    if (count > 2 && starts_threads(frames[count - 2]))
        count--;
    while (count > 1 && starts_threads(frames[count - 1]))
        count--;
    return count;
}
