#include "callbacks.h"

#include "base/guest.h"
#include "core/callbacks.h"
#include "core/stacks.h"

#include <dlfcn.h>

/* No callback has more than seven arguments, in C or in Fortran, and each fits a word. So one kind
 * of trampoline serves all: it passes on seven words, and a callback ignores those it lacks. */
#define WORDS                                                                                      \
    uintptr_t w0, uintptr_t w1, uintptr_t w2, uintptr_t w3, uintptr_t w4, uintptr_t w5, uintptr_t w6

enum { TRAMPOLINES = 256, FIRST_PAGE = 4096 };

/* Filled from the start, and never emptied: MPI may call a callback long after it is freed. */
static _Atomic(ut_any_function) functions[TRAMPOLINES];

static int run_in_scope(WORDS, ut_any_function callback)
{
    struct ut_callback_scope scope __attribute__((cleanup(ut_callback_end)));
    int (*function)(uintptr_t, ...) = (__typeof__(function))callback;

    ut_callback_begin(&scope, (uintptr_t)function);
    return function(w0, w1, w2, w3, w4, w5, w6); /* an error handler is variadic */
}

/* The compiler cannot inline or clone what it reaches through this. */
static int (*const volatile run)(WORDS, ut_any_function) = run_in_scope;

static int note_caller(void)
{
    ut_stacks_callback_caller = __builtin_return_address(0);
    return 0;
}

/* clang-format off */
#define SIXTEEN(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_SLOT(X) \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) SIXTEEN(X, 0x4) \
    SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) \
    SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
#define TRAMPOLINE(slot) \
    static int trampoline_##slot(WORDS) { return run(w0, w1, w2, w3, w4, w5, w6, functions[slot]); }
#define ADDRESS(slot) (ut_any_function)trampoline_##slot,

EACH_SLOT(TRAMPOLINE)
static const ut_any_function trampolines[TRAMPOLINES] = { EACH_SLOT(ADDRESS) };
/* clang-format on */

/* MPI recognises these by their address. In C they are small numbers, and in Fortran
 * MPI_CONVERSION_FN_NULL is a procedure. */
static bool is_sentinel(ut_any_function function)
{
    struct ut_guest guest;
    Dl_info info;

    if ((uintptr_t)function < FIRST_PAGE)
        return true;
    ut_guest_begin_long(&guest);

    bool is_null = dladdr(__extension__(void *) function, &info) && info.dli_sname &&
                   strcasestr(info.dli_sname, "conversion_fn_null");

    ut_guest_end(&guest);
    return is_null;
}

ut_any_function ut_mpi_trampoline(const struct ut_call *call, ut_any_function function)
{
    if (call->state == UT_CALL_UNSEEN) /* it is MPI's own, or nothing is recorded */
        return function;
    if (!ut_stacks_callback_caller)
        run(0, 0, 0, 0, 0, 0, 0, (ut_any_function)note_caller);
    for (int slot = 0; slot < TRAMPOLINES; slot++) {
        ut_any_function held = functions[slot];

        if (!held && is_sentinel(function))
            return function;
        if ((!held && atomic_compare_exchange_strong(&functions[slot], &held, function)) ||
            held == function)
            return trampolines[slot];
    }
    ut_note("a process has given MPI more than %d different callbacks; calls inside the further "
            "ones are not recorded",
            TRAMPOLINES);
    return function;
}
