#include "base/say.h"

#include "base/guest.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void ut_say(const char *format, ...)
{
    char line[2 * UT_MESSAGE_SIZE] = "unitrace: ";
    size_t length = strlen(line);
    struct ut_guest guest;
    va_list arguments;

    ut_guest_begin_long(&guest);
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    ut_text_defuse(line);
    length = strlen(line);
    line[length] = '\n';

    ssize_t written = write(STDERR_FILENO, line, length + 1);

    (void)written; /* there is nowhere else to report to */
    ut_guest_end(&guest);
}
