/* Who this process is. */
#ifndef UT_IDENTITY_H
#define UT_IDENTITY_H

/* Writes the host, the process's identity and its command line to the spool. */
void ut_identity_record(void);

#endif
