/* After a library is unloaded, another may get its addresses. dlopen is not wrapped: it searches
 * the run path of its caller, which would then be us. */
#include "dlclose.h"

#include "code/next.h"
#include "code/objects.h"
#include "core/process.h"
#include "unitrace_tools.h"

static atomic_bool sees_dlclose;

/* Other threads must forget before it, and this one after the library's destructors. */
UT_WRAPPER(int, dlclose, void *library)
{
    sees_dlclose = true;
    ut_objects_epoch++;

    int result = UT_NEXT(dlclose)(library);

    if (!(ut_process_gate() & (UT_GATE_IDLE | UT_GATE_CLOSED)))
        ut_objects_check_unloaded();
    ut_objects_epoch++;
    return result;
}

int ut_real_dlclose(void *library)
{
    return UT_NEXT(dlclose)(library);
}

/* If we came in by dlopen ourselves, the program's dlclose is the C library's. */
void unitrace_unloading(void)
{
    if (!sees_dlclose)
        ut_objects_forget_libraries((uintptr_t)__builtin_return_address(0));
}
