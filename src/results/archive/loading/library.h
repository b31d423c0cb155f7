/* OTF2's library. The shared libunitrace loads it only to write an archive, so that the program
 * runs without it. Everything else is linked to it, and has linked.c in place of loaded.c. */
#ifndef UT_ARCHIVE_LIBRARY_H
#define UT_ARCHIVE_LIBRARY_H

/* Comes before any call of OTF2. Gives NULL, or why it cannot be called. */
const char *ut_otf2_load(void);

#endif
