/* OTF2's files have no checksums, so ours are listed beside them, as xxhsum writes them. A tool
 * that rewrites the archive leaves the list behind, where it would copy a property. */
#ifndef UT_ARCHIVE_CHECKSUMS_H
#define UT_ARCHIVE_CHECKSUMS_H

#include "results/archive/process_table.h"

/* On the root, after the definitions. The archive is whole without the list, so this cannot fail.
 */
void ut_checksums_write(const struct ut_output *output, const struct ut_process_table *table);
void ut_checksums_remove(const struct ut_output *output);

#endif
