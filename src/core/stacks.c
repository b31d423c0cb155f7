#include "core/stacks.h"

#include "core/addresses.h"
#include "core/definitions.h"
#include "core/source.h"
#include "core/warn.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <sys/auxv.h>

_Atomic(const void *) ut_stacks_callback_caller;

/* Of a process's definitions of code, each of which takes about 150 bytes. */
enum { MOST_CODES_WITH_LINES = 30000, MOST_CODES = 60000 };

static struct ut_loaded executable, c_library, thread_library, ourselves, our_module,
    kernel_library;

/* Empty if the address is in the executable, where a library stands beside the program's code. */
static struct ut_loaded library_around(uintptr_t address)
{
    struct ut_loaded object = ut_objects_find(address);

    return object.id == executable.id ? (struct ut_loaded){ 0 } : object;
}

void ut_stacks_configure(void)
{
    executable = ut_objects_find(getauxval(AT_PHDR));
    c_library = ut_objects_find((uintptr_t)gnu_get_libc_version());
    /* Before glibc 2.34, that is libpthread. */
    thread_library = library_around((uintptr_t)pthread_barrier_init);
    ourselves = library_around((uintptr_t)ut_stacks_configure);
    if (getauxval(AT_SYSINFO_EHDR))
        kernel_library = ut_objects_find(getauxval(AT_SYSINFO_EHDR));
}

void ut_stacks_add_module(const void *inside)
{
    struct ut_object object = ut_objects_around(inside);

    our_module.start = object.start;
    our_module.end = object.end;
}

bool ut_stacks_is_ours(uintptr_t address)
{
    return ut_loaded_has(&ourselves, address) || ut_loaded_has(&our_module, address);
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
    for (size_t i = 1; i < wanted; i++) {
        if (frames[i] == ut_stacks_callback_caller)
            wanted = i;
    }
    if (wanted == UT_MOST_FRAMES)
        ut_note("some stacks are too deep, and lack their outer frames");
    if (wanted < count || count == UT_MOST_FRAMES)
        return wanted;
    if (count > 2 && starts_threads(frames[count - 2]))
        count--;
    while (count > 1 && starts_threads(frames[count - 1]))
        count--;
    return count;
}

size_t ut_stacks_count_wrapped(struct ut_unwinder *unwinder, void *const *frames, size_t count)
{
    size_t wrapped = 0;

    for (size_t i = 0; i + 1 < count; i++) {
        if (!ut_stacks_is_ours((uintptr_t)frames[i] - 1))
            continue;

        struct ut_loaded caller = *ut_unwind_object(unwinder, (uintptr_t)frames[i + 1] - 1);
        bool is_wrapper = !ut_stacks_is_ours(caller.start);

        /* What calls back into its caller or the program hides nothing, but one further out may. */
        for (size_t inner = wrapped; is_wrapper && inner < i; inner++)
            is_wrapper = !ut_loaded_has(&caller, (uintptr_t)frames[inner]) &&
                         !ut_loaded_has(&executable, (uintptr_t)frames[inner]);
        wrapped = is_wrapper ? i + 1 : wrapped;
    }
    return wrapped;
}

static uint32_t define_frame(struct ut_unwinder *unwinder, uintptr_t address, uint32_t caller,
                             bool is_innermost)
{
    const struct ut_loaded *object = ut_unwind_object(unwinder, address);
    uint32_t depth = ut_unwind_depth(unwinder, address), anywhere = UT_ANYWHERE;
    uint32_t code =
        ut_id_of(ut_define_within(is_innermost ? MOST_CODES_WITH_LINES : MOST_CODES,
                                  ut_code_key(object, address, caller), &depth, sizeof depth));

    if (code || !is_innermost)
        return code;
    return ut_id_of(ut_define_within(MOST_CODES, ut_code_key(object, address - depth, caller),
                                     &anywhere, sizeof anywhere));
}

uint32_t ut_stacks_define(struct ut_unwinder *unwinder, void *const *frames, size_t count,
                          bool *is_whole)
{
    uint32_t code = 0;

    while (count-- > 0) {
        uintptr_t address = (uintptr_t)frames[count] - 1;

        /* The kernel's library has no file with names, so its time goes to its caller, like ours.
         */
        if (ut_loaded_has(&kernel_library, address) || ut_stacks_is_ours(address))
            continue;

        uint32_t inner = define_frame(unwinder, address, code, count == 0 && !is_whole);

        if (!inner) {
            ut_note("a process has had more than %d different frames, so the time of new ones "
                    "counts for their callers",
                    MOST_CODES);
            break;
        }
        code = inner;
    }
    if (is_whole)
        *is_whole = count == SIZE_MAX;
    return code;
}
