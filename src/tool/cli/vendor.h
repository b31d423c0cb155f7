/* Whether a program was linked to the MPI that the library was built for. */
#ifndef UT_CLI_VENDOR_H
#define UT_CLI_VENDOR_H

#include <stdbool.h>

/* Looks at the program of a command line or, after a launcher, at every program in it. Says so,
 * with the fix, and returns false if one has another MPI. */
bool ut_vendor_suits(char **words, const char *library);

#endif
