/* The values of a Cube file: for metric N, the members N.index and N.data. */
#ifndef UT_CUBEX_DATA_H
#define UT_CUBEX_DATA_H

#include "tool/export/cubex/layout.h"
#include "tool/export/cubex/tar.h"

/* A metric that is 0 everywhere gets no members. Fails as the archive's functions do. */
bool ut_cubex_write_data(struct ut_tar *tar, const struct ut_cubex_layout *layout, uint32_t metric);

#endif
