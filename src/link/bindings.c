/* A program must show its Fortran sentinels to MPI's bindings. The shared library makes it export
 * them. The static one cannot, so there the Fortran wrappers keep the bindings on the link line. */
#include <stddef.h>

#ifdef UT_STATIC
void pmpi_init_(void);
void (*const ut_bindings_anchor)(void) = pmpi_init_;
#else
void (*const ut_bindings_anchor)(void) = NULL;
#endif
