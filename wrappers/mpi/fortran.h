/* What the generated Fortran wrappers need: MPI's own bindings, and its Fortran sentinels.
 *
 * The library is not linked to the bindings, so that a C program does not get a Fortran runtime.
 * And a Fortran program may have lost them, if the linker saw that we define all that it calls. */
#ifndef UT_MPI_FORTRAN_H
#define UT_MPI_FORTRAN_H

#include "common.h"

struct ut_binding {
    const char *symbol;
    const char *library; /* that had it when we were built */
    _Atomic(ut_any_function) function;
};

/* Generated. */
extern struct ut_binding ut_waitany_f08;

ut_any_function ut_fortran_find(struct ut_binding *binding);

static inline ut_any_function ut_fortran_function(struct ut_binding *binding)
{
    ut_any_function function = atomic_load_explicit(&binding->function, memory_order_acquire);

    return UT_LIKELY(function) ? function : ut_fortran_find(binding);
}

/* MPICH's bindings call MPI's C functions, and so our C wrappers, which must let those pass. */
extern UT_HIDDEN _Atomic uintptr_t ut_bindings_start, ut_bindings_size;

static inline bool ut_fortran_is_binding(const void *caller)
{
    return (uintptr_t)caller - ut_bindings_start < ut_bindings_size;
}

#endif
