/* What the Fortran wrappers need to know about the bindings in this process. */
#ifndef UT_MPI_FORTRAN_H
#define UT_MPI_FORTRAN_H

/* Comes before the first Fortran wrapper runs, inside a ut_guest bracket. */
void ut_fortran_start(void);

#endif
