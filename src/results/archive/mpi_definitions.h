/* Writes the global definitions of MPI's objects. */
#ifndef UT_ARCHIVE_MPI_DEFINITIONS_H
#define UT_ARCHIVE_MPI_DEFINITIONS_H

#include "results/archive/definition_pen.h"

void ut_write_mpi_groups(struct pen *pen);
void ut_write_communicators(struct pen *pen);
void ut_write_windows(struct pen *pen);
void ut_write_grids(struct pen *pen);

#endif
