/* Who this process is. */
#ifndef UT_IDENTITY_H
#define UT_IDENTITY_H

#include <stdint.h>

/* Writes the host, the process's identity and its command line to the spool. */
void ut_identity_record(void);

/* Differs between any two processes, and stays the same across an exec. */
uint64_t ut_identity_hash(void);

#endif
