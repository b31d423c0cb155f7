/* TAU's environment variables. The library's own, where they are set, come first. */
#include "adapter.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n\"'"

enum switch_value { UNSET, NO, YES };

struct tau_settings tau_settings = { true, 100000, 10000 };

/* NULL if it is not set or blank. */
static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);

    return value && value[strspn(value, BLANKS)] ? value : NULL;
}

/* Whether those characters are the word, in any case. */
static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static enum switch_value read_switch(const char *variable)
{
    static const char *const yes[] = { "1", "on", "yes", "true" };
    const char *value = value_of(variable);

    if (!value)
        return UNSET;
    value += strspn(value, BLANKS);
    for (size_t i = 0, length = strcspn(value, BLANKS); i < UT_COUNT_OF(yes); i++) {
        if (is_word(value, length, yes[i]))
            return YES;
    }
    return NO;
}

bool tau_number_variable(const char *variable, long *number)
{
    const char *value = value_of(variable);
    KEEP_ERRNO;
    char *end = NULL;
    long found = value ? strtol(value + strspn(value, BLANKS), &end, 10) : -1;
    bool is_number = found >= 0 && found <= INT_MAX && !end[strspn(end, BLANKS)];

    if (is_number)
        *number = found;
    return is_number;
}

static const char *default_mode(void)
{
    enum switch_value trace = read_switch("TAU_TRACE");

    if (trace == YES)
        return NULL;
    return read_switch("TAU_PROFILE") == NO ? "off" : trace == NO ? "profile" : NULL;
}

/* To the library, a percent sign is special. */
static const char *default_output(void)
{
    static char escaped[2 * PATH_MAX];
    const char *for_traces = value_of("TRACEDIR"), *directory = value_of("PROFILEDIR");
    char *end = escaped;

    if (for_traces && (!directory || read_switch("TAU_TRACE") == YES))
        directory = for_traces;
    if (!directory)
        return NULL;
    for (; *directory && end < escaped + sizeof escaped - 2; directory++) {
        if ((*end++ = *directory) == '%')
            *end++ = '%';
    }
    *end = '\0';
    return escaped;
}

/* Time is always measured, whichever of TAU's clocks is named. */
static void add_metric(char list[PATH_MAX], const char *name, size_t length)
{
    static const char *const clocks[] = { "TIME", "GET_TIME_OF_DAY", "LINUX_TIMERS",
                                          "P_WALL_CLOCK_TIME", "CLOCK_GET_TIME" };
    static const char native[] = "PAPI_NATIVE_";
    size_t used = strlen(list);

    for (size_t i = 0; i < UT_COUNT_OF(clocks); i++) {
        if (is_word(name, length, clocks[i]))
            return;
    }

    size_t skipped =
        length > strlen(native) && is_word(name, strlen(native), native) ? strlen(native) : 0;

    if (length > 0)
        snprintf(list + used, PATH_MAX - used, "%.*s,", (int)(length - skipped), name + skipped);
}

/* One colon separates two names, but PAPI's own names have two in a row. */
static size_t name_length(const char *text, bool splits_at_colons)
{
    size_t length = strcspn(text, splits_at_colons ? ":" BLANKS : ",|" BLANKS);

    while (splits_at_colons && strncmp(text + length, "::", 2) == 0)
        length += 2 + strcspn(text + length + 2, ":" BLANKS);
    return length;
}

static void add_metrics(char list[PATH_MAX], const char *text, bool splits_at_colons)
{
    for (size_t length; text && *text; text += length + (text[length] != '\0'))
        add_metric(list, text, length = name_length(text, splits_at_colons));
}

static const char *default_metrics(void)
{
    static char list[PATH_MAX];
    const char *metrics = value_of("TAU_METRICS");
    char variable[16];

    list[0] = '\0';
    add_metrics(list, metrics, metrics && !strpbrk(metrics, ",|"));
    for (int i = 1; !metrics && i <= TAU_MAX_COUNTERS; i++) {
        snprintf(variable, sizeof variable, "COUNTER%d", i);
        add_metrics(list, value_of(variable), false);
    }
    return *list ? list : NULL;
}

const char *unitrace_tau_default_(const char *variable)
{
    return strcmp(variable, "UNITRACE_MODE") == 0      ? default_mode()
           : strcmp(variable, "UNITRACE_OUTPUT") == 0  ? default_output()
           : strcmp(variable, "UNITRACE_METRICS") == 0 ? default_metrics()
                                                       : NULL;
}

__attribute__((weak)) const char *unitrace_default_setting(const char *variable)
{
    return adapter_default(variable);
}

static long number_or(const char *variable, long fallback)
{
    if (!tau_number_variable(variable, &fallback) && value_of(variable)) {
        const char *text =
            tau_format("%s cannot be '%.100s' (valid: a whole number from 0); it is ignored",
                       variable, value_of(variable));

        unitrace_warn(text);
        tau_free_text(text);
    }
    return fallback;
}

static const char *trimmed(const char *text, size_t length)
{
    for (; length > 0 && strchr(BLANKS, *text); length--)
        text++;
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    return tau_format("%.*s", (int)length, text);
}

/* "<key=value:key=value>" */
static void read_metadata(const char *text)
{
    for (size_t length; text && *(text += strspn(text, "<>:" BLANKS)); text += length) {
        size_t key_length = strcspn(text, "=:>");

        length = strcspn(text, ":>\r\n");
        if (text[key_length] != '=' || key_length > length) {
            unitrace_warn(
                "TAU_METADATA must look like <key=value:key=value>; the rest of it is ignored");
            return;
        }

        const char *key = trimmed(text, key_length);
        const char *value = trimmed(text + key_length + 1, length - key_length - 1);

        unitrace_metadata(key, value);
        tau_free_text(key);
        tau_free_text(value);
    }
}

static const char *in_force(const char *variable, const char *from_tau, const char *fallback)
{
    return value_of(variable) ? value_of(variable) : from_tau ? from_tau : fallback;
}

static void print_settings(void)
{
    const char *text = tau_format(
        "TAU_VERBOSE: unitrace stands in for TAU; mode %s, directory %s, events %s, throttling %s",
        in_force("UNITRACE_MODE", default_mode(), "trace"),
        in_force("UNITRACE_OUTPUT", default_output(), "by default"),
        in_force("UNITRACE_METRICS", default_metrics(), "none"),
        tau_settings.throttles ? "on" : "off");

    unitrace_warn(text);
    tau_free_text(text);
}

/* Before the constructors of the program, which may have timers. */
__attribute__((constructor(102))) static void read_settings(void)
{
    enum switch_value throttles =
        read_switch(value_of("UNITRACE_THROTTLE") ? "UNITRACE_THROTTLE" : "TAU_THROTTLE");

    tau_settings.throttles = throttles != NO;
    tau_settings.throttle_calls = (unsigned long)number_or("TAU_THROTTLE_NUMCALLS", 100000);
    tau_settings.throttle_ns = 1000 * (unsigned long)number_or("TAU_THROTTLE_PERCALL", 10);
    Tau_set_node((int)number_or("TAU_SET_NODE", -1));
    read_metadata(value_of("TAU_METADATA"));
    if (read_switch("TAU_CALLPATH") == YES) {
        long depth = number_or("TAU_CALLPATH_DEPTH", 2);
        const char *text = tau_format("%ld", depth < 2 ? 2 : depth);

        unitrace_metadata("TAU call path depth", text);
        tau_free_text(text);
    }
    if (read_switch("TAU_VERBOSE") == YES)
        print_settings();
}
