/* anchor.xml, which describes a Cube file's metrics, call tree and system tree. */
#ifndef UT_CUBEX_ANCHOR_H
#define UT_CUBEX_ANCHOR_H

#include "tool/export/cubex/layout.h"

void ut_cubex_put_anchor(struct ut_bytes *xml, const struct ut_cubex_layout *layout);

#endif
