/* The reader checks that a spool's blocks are whole and that its ids exist. This checks what
 * unification and the writers of the results assume beyond that. */
#ifndef UT_SPOOL_CHECK_H
#define UT_SPOOL_CHECK_H

#include "spool/reader.h"

/* NULL, or why the spool must not be finalized. Takes time in line with the definitions. The caller
 * must still compare the header's rank and ranks with the job's. */
const char *ut_spool_check(const struct ut_spool_reader *spool);

#endif
