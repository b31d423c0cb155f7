/* The final table. */
#ifndef UT_PERFMON_TABLE_H
#define UT_PERFMON_TABLE_H

#include "figures.h"

/* Collective over MPI_COMM_WORLD. A rank that has not started takes part with no known figure.
 * Rank 0 prints the table if any rank wants it and any has started. */
void ut_perfmon_print_table(const struct ut_perfmon_figures *own, int rank, int ranks,
                            bool is_wanted);

#endif
