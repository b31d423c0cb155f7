/* The global definitions of files, and of the interfaces to them. */
#ifndef UT_ARCHIVE_FILE_DEFINITIONS_H
#define UT_ARCHIVE_FILE_DEFINITIONS_H

#include "results/archive/definition_pen.h"

void ut_write_io_paradigms(struct pen *pen);
void ut_write_files(struct pen *pen);

#endif
