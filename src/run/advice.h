/* Advice that both the library and the command give. */
#ifndef UT_ADVICE_H
#define UT_ADVICE_H

#define UT_OTHER_MPI_FIX                                                                           \
    "Use a unitrace that was configured with -DMPI_C_COMPILER= set to the program's mpicc"

#endif
