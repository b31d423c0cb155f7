/* Messages to the user. */
#ifndef UT_SAY_H
#define UT_SAY_H

#include "base/compiler.h"

enum { UT_MESSAGE_SIZE = 1024 };

/* Writes "unitrace: " and the text as one line to descriptor 2, past the program's stdio. */
void ut_say(const char *format, ...) UT_PRINTF(1);

/* From now on nothing is written unless descriptor 2 is still the file that it is now: the program
 * may close it, and get that number for its own data. */
void ut_say_remember_stderr(void);

#endif
