/* OTF2's collective operations over the transport of a ut_output, their user data. The transport's
 * root is OTF2's rank 0, which creates the directories and writes the anchor. */
#ifndef UT_ARCHIVE_COLLECTIVES_H
#define UT_ARCHIVE_COLLECTIVES_H

#include <otf2/otf2.h>

extern const OTF2_CollectiveCallbacks ut_otf2_collectives;

#endif
