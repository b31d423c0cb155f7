/* The programming models that regions belong to, and what the library and the command need to know
 * of each. The numbers are stored in spools and profiles, so the list may only grow at its end. */
#ifndef UT_PARADIGMS_H
#define UT_PARADIGMS_H

#include <stdbool.h>
#include <stdint.h>

enum ut_paradigm {
    UT_PARADIGM_ROOT,
    UT_PARADIGM_USER,
    UT_PARADIGM_MPI,
    UT_PARADIGM_PTHREAD,
    UT_PARADIGM_COMPILER,
    UT_PARADIGM_STACK, /* a frame that was found by unwinding */
    UT_PARADIGM_OPENMP,
    UT_PARADIGM_IO,
    UT_PARADIGMS
};

struct ut_paradigm_traits {
    const char *family; /* stands where the file of a wrapped function's region would */
    /* Only programs call its functions, whereas the C library's are also called by tools, by other
     * wrapped libraries and from under their locks. */
    bool is_called_by_programs_only;
};

/* A number from a later release has the traits of the last paradigm. */
static inline const struct ut_paradigm_traits *ut_paradigm(uint32_t paradigm)
{
    static const struct ut_paradigm_traits table[UT_PARADIGMS] = {
        [UT_PARADIGM_MPI] = { .family = "MPI", .is_called_by_programs_only = true },
        [UT_PARADIGM_PTHREAD] = { .family = "PTHREAD" },
        [UT_PARADIGM_OPENMP] = { .family = "OpenMP" },
        [UT_PARADIGM_IO] = { .family = "I/O" },
    };

    return &table[paradigm < UT_PARADIGMS ? paradigm : UT_PARADIGMS - 1];
}

#endif
