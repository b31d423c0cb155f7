/* Shows an address in the user's browser. */
#ifndef UT_SERVER_BROWSER_H
#define UT_SERVER_BROWSER_H

#include <limits.h>

/* Does nothing without a local desktop. It leaves the name of a file that the caller is to remove
 * in the end, or else an empty text. */
void ut_browser_open(const char *address, char file[PATH_MAX]);

#endif
