/* What lets an exception or a cancellation run the wrappers' cleanups, although the shared library
 * does not depend on libgcc_s. It has a private copy of the unwinder for its own backtraces, but
 * these two must be those of the unwinder that is running. That one is loaded by then. */
#include "base/compiler.h"
#include "code/linkage.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unwind.h>

void __wrap__Unwind_Resume(struct _Unwind_Exception *exception);
_Unwind_Reason_Code __wrap___gcc_personality_v0(int version, _Unwind_Action actions,
                                                _Unwind_Exception_Class class,
                                                struct _Unwind_Exception *exception,
                                                struct _Unwind_Context *context);

/* The C library loads libgcc_s privately for a cancellation, and a plug-in may do so too. */
static void *find(_Atomic(void *) *known, const char *symbol)
{
    if (!*known)
        *known = ut_linkage_find(symbol);
    if (!*known) {
        void *library = dlopen("libgcc_s.so.1", RTLD_NOW);

        *known = library ? ut_linkage_find_in(library, symbol, NULL) : NULL;
    }
    return *known;
}

/* ThreadSanitizer would give it a cleanup, which ends in a call of itself. */
__attribute__((no_sanitize_thread)) void __wrap__Unwind_Resume(struct _Unwind_Exception *exception)
{
    static _Atomic(void *) known;

    (__extension__(__typeof__(&__wrap__Unwind_Resume)) find(&known, "_Unwind_Resume"))(exception);
}

/* Without libgcc_s the cleanups are left out, as in a longjmp. */
_Unwind_Reason_Code __wrap___gcc_personality_v0(int version, _Unwind_Action actions,
                                                _Unwind_Exception_Class class,
                                                struct _Unwind_Exception *exception,
                                                struct _Unwind_Context *context)
{
    static _Atomic(void *) known;
    __typeof__(&__wrap___gcc_personality_v0) real =
        __extension__(__typeof__(real)) find(&known, "__gcc_personality_v0");

    return real ? real(version, actions, class, exception, context) : _URC_CONTINUE_UNWIND;
}
