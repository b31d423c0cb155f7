/* The settings. One table drives the library's parsing, the flags of `unitrace run` and its help.
 * Nothing here calls malloc. */
#ifndef UT_SETTINGS_H
#define UT_SETTINGS_H

#include "base/say.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In some virtual machines a sample costs 60 microseconds, which the automatic rate allows for. */
enum { UT_AUTOMATIC_RATE = 125 };

enum ut_clock_choice { UT_CLOCK_AUTO, UT_CLOCK_TSC, UT_CLOCK_MONOTONIC };
enum ut_callers { UT_CALLERS_SITE, UT_CALLERS_NONE, UT_CALLERS_ALL, UT_CALLERS_AUTO };
enum ut_finalize_choice { UT_FINALIZE_NOW, UT_FINALIZE_LATER };
enum ut_mixed { UT_MIXED_AUTO, UT_MIXED_ON, UT_MIXED_OFF };

enum ut_wrap {
    UT_WRAP_MPI = 1 << 0,
    UT_WRAP_PTHREAD = 1 << 1,
    UT_WRAP_OPENMP = 1 << 2,
    UT_WRAP_IO = 1 << 3,
};

/* Of a time whose default is the word auto. */
#define UT_AUTOMATIC UINT64_MAX

struct ut_settings {
    unsigned mode;     /* enum ut_mode */
    unsigned clock;    /* enum ut_clock_choice */
    unsigned wrap;     /* enum ut_wrap */
    unsigned callers;  /* enum ut_callers */
    unsigned finalize; /* enum ut_finalize_choice */
    unsigned mixed;    /* enum ut_mixed */
    unsigned throttle, quiet;
    bool wrap_was_given; /* false if `wrap` is only the default */
    uint64_t monitor_ns, hang_ns, checkpoint_ns, sample_ns; /* 0 is off */
    bool may_signal;   /* the user has asked for samples, so they are worth a signal if need be */
    uint64_t max_size; /* 0 is automatic */
    char metrics[PATH_MAX]; /* names with commas between them */
    /* These paths are absolute, or empty for the default. */
    char output[PATH_MAX], spool[PATH_MAX], filter[PATH_MAX];
};

enum ut_setting_type {
    UT_SETTING_CHOICE,
    UT_SETTING_SWITCH,
    UT_SETTING_LIST,
    UT_SETTING_PATH,
    UT_SETTING_NAMES,
    UT_SETTING_SECONDS,
    UT_SETTING_SIZE,
    UT_SETTING_RATE, /* stored as its period */
};

struct ut_setting {
    const char *variable, *flag;
    char letter; /* of the short flag, or 0 */
    enum ut_setting_type type;
    size_t offset;
    const char *choices; /* separated by ", ", in the order of their numbers or bits */
    const char *placeholder, *standard, *help;
};

enum { UT_SETTING_COUNT = 17 };
extern const struct ut_setting ut_setting_table[UT_SETTING_COUNT];

/* `unitrace run` sets this to "PID/NAME": its process id, which the program keeps, and the last
 * part of the program's name. */
#define UT_PROGRAM_VARIABLE "_UNITRACE_PROGRAM"

/* The place of the text among choices like a setting's, as people type it; or -1. */
int ut_setting_find_choice(const char *choices, const char *text);

/* Stores one value, or writes why it is bad; `label` is what the user called the setting. */
bool ut_setting_parse(struct ut_settings *settings, const struct ut_setting *setting,
                      const char *label, const char *text, char problem[UT_MESSAGE_SIZE]);

/* Reads the environment. A bad value leaves the default. Returns the number of problems, each of
 * which goes to `complain` unless that is NULL. `defaults` may be NULL, or give the value of
 * a variable that is not set. */
int ut_settings_read(struct ut_settings *settings, const char *(*defaults)(const char *variable),
                     void (*complain)(const char *problem));

#endif
