/* The functions that a program gives to MPI: attribute callbacks, reduction operators, error
 * handlers, and those of generalized requests and data representations.
 *
 * MPI gets a trampoline in place of each, which tells the core that the program runs again. A
 * return address could not tell that: a callback that ends with an MPI call returns into MPI. */
#ifndef UT_MPI_CALLBACKS_H
#define UT_MPI_CALLBACKS_H

#include "common.h"

/* What to pass to MPI for a function, which may be that function itself. */
ut_any_function ut_mpi_trampoline(const struct ut_call *call, ut_any_function function);

#define UT_USE_TRAMPOLINE(call, function)                                                          \
    ((function) = __extension__(__typeof__(function))                                              \
         ut_mpi_trampoline(call, __extension__(ut_any_function)(function)))

#endif
