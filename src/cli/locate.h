/* Finds the profile of the run that the user means. */
#ifndef UT_LOCATE_H
#define UT_LOCATE_H

#include <limits.h>
#include <stdbool.h>

/* `given` is a run's directory, its anchor file or profile, or a directory whose newest run is
 * meant; NULL is the working directory. Says why and returns false if there is no profile. */
bool ut_locate_profile(const char *given, char profile[PATH_MAX]);

#endif
