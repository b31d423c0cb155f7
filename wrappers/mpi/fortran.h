/* What the generated Fortran wrappers need: MPI's own bindings, and its Fortran sentinels.
 *
 * Since we define all that a Fortran program calls, its linker may drop the bindings. Those that
 * compare addresses with the sentinels must be loaded together with the program, or they would get
 * other copies of them; so the library depends on those, and loads Open MPI's mpi_f08 on demand. */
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
struct ut_code_range {
    _Atomic uintptr_t start, size;
};

extern UT_HIDDEN struct ut_code_range ut_bindings_code;

static inline bool ut_fortran_is_binding(const void *caller)
{
    return (uintptr_t)caller - ut_bindings_code.start < ut_bindings_code.size;
}

#endif
