#include "core/unwind.h"

#include "base/descriptors.h"
#include "core/forks.h"
#include "core/objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unwind.h>

static int (*unw_backtrace)(void **addresses, int most);

/* Not linked: it also defines what C++ exceptions use, and must not replace the compiler's own. */
const char *ut_unwind_load(void)
{
    struct ut_low_descriptors low;
    void *address;

    if (!*UT_UNWIND_LIBRARY)
        return "this unitrace was built without libunwind";

    void *library = dlopen(basename(UT_UNWIND_LIBRARY), RTLD_NOW | RTLD_LOCAL);

    if (!library)
        library = dlopen(UT_UNWIND_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library ||
        !(unw_backtrace = __extension__(__typeof__(unw_backtrace)) dlsym(library, "unw_backtrace")))
        return dlerror();
    /* Its first use makes a pipe. */
    ut_hold_low_descriptors(&low);
    unw_backtrace(&address, 1);
    ut_release_low_descriptors(&low);
    return NULL;
}

uintptr_t ut_unwind_code(bool afresh)
{
    return afresh ? (uintptr_t)_Unwind_Backtrace : (uintptr_t)unw_backtrace;
}

struct walk {
    void **addresses;
    size_t count, most;
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;

    if (walk->count == walk->most || _Unwind_GetIP(frame) == 0)
        return _URC_END_OF_STACK;
    walk->addresses[walk->count++] = (void *)ut_at_address(_Unwind_GetIP(frame));
    return _URC_NO_REASON;
}

size_t ut_unwind(void **addresses, size_t most, bool afresh)
{
    struct walk walk = { addresses, 0, most };
    int saved_errno = errno, cancel_state;

    /* libunwind tests an address by writing it to its pipe, where a thread can be cancelled. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    ut_forks_hold_off();
    if (afresh)
        _Unwind_Backtrace(take_frame, &walk);
    else
        walk.count = (size_t)unw_backtrace(addresses, (int)most);
    ut_forks_allow();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return walk.count;
}
