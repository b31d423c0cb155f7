/* After a library is unloaded, another may get its addresses. dlopen is not wrapped: it searches
 * the run path of its caller, which would then be us. */
#include "dlclose.h"

#include "code/objects.h"
#include "runtime/process.h"
#include "unitrace_tools.h"

#include <dlfcn.h>

static _Atomic(int (*)(void *)) real_dlclose;
static atomic_bool sees_dlclose;

/* Early, because a look-up clears the message that dlerror() holds for the program. */
__attribute__((constructor(101))) static void look_up(void)
{
    real_dlclose = __extension__(int (*)(void *)) dlsym(RTLD_NEXT, "dlclose");
}

int ut_real_dlclose(void *library)
{
    if (!real_dlclose)
        look_up();
    return real_dlclose(library);
}

/* Other threads must forget before it, and this one after the library's destructors. */
UT_EXPORT __attribute__((weak)) int dlclose(void *library)
{
    sees_dlclose = true;
    ut_objects_epoch++;

    int result = ut_real_dlclose(library);

    if (!(ut_process_gate() & (UT_GATE_IDLE | UT_GATE_CLOSED)))
        ut_objects_check_unloaded();
    ut_objects_epoch++;
    return result;
}

/* If we came in by dlopen ourselves, the program's dlclose is the C library's. */
void unitrace_unloading(void)
{
    if (!sees_dlclose)
        ut_objects_forget_libraries((uintptr_t)__builtin_return_address(0));
}
