/* Comes first in each file of a module. It makes the module's imports weak, so that the module
 * loads without them, and tells the compiler nothing, so that it calls them as usual. */
#ifndef UT_MPI_WEAK_IMPORTS_H
#define UT_MPI_WEAK_IMPORTS_H

#include "mpi/core_symbols.h"
#include "mpi_symbols.h"

#define UT_HIDDEN

#define UT_WEAK(name) ".weak " #name "\n"
#define UT_WEAK_OF_THREAD(name) UT_WEAK(name) ".type " #name ", %tls_object\n"
#define UT_DECLARE_WEAK(name) __asm__(UT_WEAK(name));

UT_CORE_SYMBOLS(UT_DECLARE_WEAK)
UT_MPI_SYMBOLS(UT_DECLARE_WEAK)
__asm__(UT_CORE_THREAD_SYMBOLS(UT_WEAK_OF_THREAD));

#endif
