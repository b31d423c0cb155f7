/* The settings. One table drives the library's parsing, the flags of `unitrace run` and its help.
 * Nothing here calls malloc. */
#ifndef UT_SETTINGS_H
#define UT_SETTINGS_H

#include "base/say.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum ut_clock_choice { UT_CLOCK_AUTO, UT_CLOCK_TSC, UT_CLOCK_MONOTONIC };
enum ut_wrap { UT_WRAP_MPI = 1 << 0, UT_WRAP_PTHREAD = 1 << 1 };

struct ut_settings {
    unsigned mode;  /* enum ut_mode */
    unsigned clock; /* enum ut_clock_choice */
    unsigned wrap;  /* enum ut_wrap */
    unsigned throttle, quiet;
    char output[PATH_MAX], spool[PATH_MAX]; /* absolute, or empty for the default */
};

enum ut_setting_type { UT_SETTING_CHOICE, UT_SETTING_SWITCH, UT_SETTING_LIST, UT_SETTING_PATH };

struct ut_setting {
    const char *variable, *flag;
    char letter; /* of the short flag, or 0 */
    enum ut_setting_type type;
    size_t offset;
    const char *choices; /* separated by ", ", in the order of their numbers or bits */
    const char *standard, *help;
};

enum { UT_SETTING_COUNT = 7 };
extern const struct ut_setting ut_setting_table[UT_SETTING_COUNT];

/* `unitrace run` sets this to "PID/NAME": its process id, which the program keeps, and the last
 * part of the program's name. */
#define UT_PROGRAM_VARIABLE "_UNITRACE_PROGRAM"

/* Stores one value, or writes why it is bad; `label` is what the user called the setting. */
bool ut_setting_parse(struct ut_settings *settings, const struct ut_setting *setting,
                      const char *label, const char *text, char problem[UT_MESSAGE_SIZE]);

/* Reads the environment. A bad value leaves the default. Returns the number of problems, each of
 * which goes to `complain` unless that is NULL. */
int ut_settings_read(struct ut_settings *settings, void (*complain)(const char *problem));

#endif
