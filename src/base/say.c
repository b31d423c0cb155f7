#include "base/say.h"

#include "base/guest.h"
#include "base/syscalls.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    bool remembered, was_open;
    struct stat status;
} first_stderr;

void ut_say_remember_stderr(void)
{
    first_stderr.was_open = ut_sys_fstat(STDERR_FILENO, &first_stderr.status) == 0;
    first_stderr.remembered = true;
}

static bool may_write(void)
{
    struct stat now;

    return !first_stderr.remembered ||
           (first_stderr.was_open && ut_sys_fstat(STDERR_FILENO, &now) == 0 &&
            now.st_dev == first_stderr.status.st_dev && now.st_ino == first_stderr.status.st_ino);
}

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
    if (may_write())
        UT_SYSCALL(SYS_write, STDERR_FILENO, line, length + 1);
    ut_guest_end(&guest);
}
