#include "run/settings.h"

#include "base/files.h"
#include "base/text.h"
#include "run/batch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIELD(name) offsetof(struct ut_settings, name)
#define PREFIX "UNITRACE_"
#define BILLION UINT64_C(1000000000)
#define SPACES " \t\r\n"

const struct ut_setting ut_setting_table[UT_SETTING_COUNT] = {
    { PREFIX "MODE", "mode", 0, UT_SETTING_CHOICE, FIELD(mode), "trace, profile, off", "VALUE",
      "trace", "Write an archive and a profile, only a profile, or nothing." },
    { PREFIX "OUTPUT", "output", 'o', UT_SETTING_PATH, FIELD(output), NULL, "DIRECTORY",
      "unitrace-PROGRAM-DATE-TIME", "The run's directory; %j is the batch job's id." },
    { PREFIX "METRICS", "metrics", 0, UT_SETTING_NAMES, FIELD(metrics), NULL, "EVENTS", "none",
      "PAPI events, separated by commas; 'unitrace counters' lists them." },
    { PREFIX "FILTER", "filter", 0, UT_SETTING_PATH, FIELD(filter), NULL, "FILE", "none",
      "Functions and regions to leave out, in our format or Score-P's." },
    { PREFIX "THROTTLE", "throttle", 0, UT_SETTING_SWITCH, FIELD(throttle), "on, off", "VALUE",
      "on", "Keep tiny hot functions, empty polls and free locks out of the trace." },
    { PREFIX "MAX_SIZE", "max-size", 0, UT_SETTING_SIZE, FIELD(max_size), NULL, "SIZE", "auto",
      "The most trace for each process; past it, the start and the newest part are kept." },
    { PREFIX "CALLERS", "callers", 0, UT_SETTING_CHOICE, FIELD(callers), "site, none, all, auto",
      "VALUE", "auto",
      "What tells wrapped calls apart; auto is the stack, or without samples the site." },
    { PREFIX "MONITOR", "monitor", 0, UT_SETTING_SECONDS, FIELD(monitor_ns), NULL, "SECONDS", "off",
      "The time between samples of memory, CPU time and counter rates." },
    { PREFIX "SAMPLE", "sample", 0, UT_SETTING_RATE, FIELD(sample_ns), NULL, "RATE", "auto",
      "Stack samples for each second of CPU time; auto is 125, and on is 200." },
    { PREFIX "WRAP", "wrap", 0, UT_SETTING_LIST, FIELD(wrap), "mpi, pthread, openmp, io", "VALUE",
      "mpi,pthread,openmp,io", "The calls to record, separated by commas, or none." },
    { PREFIX "CLOCK", "clock", 0, UT_SETTING_CHOICE, FIELD(clock), "auto, tsc, monotonic", "VALUE",
      "auto", "The source of time stamps; auto takes tsc where it is reliable." },
    { PREFIX "SPOOL", "spool", 0, UT_SETTING_PATH, FIELD(spool), NULL, "DIRECTORY",
      "inside the run's directory", "Where events are kept while the program runs." },
    { PREFIX "CHECKPOINT", "checkpoint", 0, UT_SETTING_SECONDS, FIELD(checkpoint_ns), NULL,
      "SECONDS", "auto", "The time between copies of a node's part of the spool into the run." },
    { PREFIX "FINALIZE", "finalize", 0, UT_SETTING_CHOICE, FIELD(finalize), "now, later", "VALUE",
      "now", "With later, the archive is left to 'unitrace recover'." },
    { PREFIX "HANG", "hang", 0, UT_SETTING_SECONDS, FIELD(hang_ns), NULL, "SECONDS", "off",
      "A rank that waits this long in one MPI call says where." },
    { PREFIX "MIXED", "mixed", 0, UT_SETTING_CHOICE, FIELD(mixed), "auto, on, off", "VALUE", "auto",
      "Whether some ranks of the job may lack the library." },
    { PREFIX "QUIET", "quiet", 0, UT_SETTING_SWITCH, FIELD(quiet), "0, 1", "VALUE", "0",
      "Print only warnings, not the opening and closing lines." },
};

static struct ut_span trim(const char *text, size_t length)
{
    for (; length > 0 && strchr(SPACES, *text); length--)
        text++;
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    /* Files of variables, unlike a shell, leave the quotes in the value. */
    if (length >= 2 && strchr("\"'", *text) && text[length - 1] == *text)
        return (struct ut_span){ text + 1, length - 2 };
    return (struct ut_span){ text, length };
}

static int find_choice(const char *choices, struct ut_span word)
{
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, ",");

        if (ut_text_is_word(word, choices, length))
            return index;
        choices += length + strspn(choices + length, ", ");
    }
    return -1;
}

int ut_setting_find_choice(const char *choices, const char *text)
{
    return find_choice(choices, trim(text, strlen(text)));
}

static int parse_list(const char *choices, struct ut_span list)
{
    int bits = 0;

    if (find_choice("none", list) == 0)
        return 0;
    for (size_t at = 0; at < list.length;) {
        size_t length = UT_MIN(strcspn(list.text + at, "," SPACES), list.length - at);

        if (length > 0) {
            int index = find_choice(choices, (struct ut_span){ list.text + at, length });

            if (index < 0)
                return -1;
            bits |= 1 << index;
        }
        at += length + 1;
    }
    return bits ? bits : -1;
}

static int parse_number(const struct ut_setting *setting, struct ut_span word)
{
    if (setting->type == UT_SETTING_CHOICE)
        return find_choice(setting->choices, word);
    if (setting->type == UT_SETTING_LIST)
        return parse_list(setting->choices, word);

    int index = find_choice("0, 1, off, on, no, yes, false, true", word);

    return index < 0 ? -1 : index % 2;
}

static bool append(char path[PATH_MAX], const char *text, size_t length)
{
    size_t used = strlen(path);

    errno = ENAMETOOLONG;
    if (length >= PATH_MAX - used)
        return false;
    memcpy(path + used, text, length);
    path[used + length] = '\0';
    return true;
}

static bool start_path(char path[PATH_MAX], struct ut_span *word)
{
    const char *home = getenv("HOME");

    path[0] = '\0';
    if (word->text[0] == '/')
        return true;
    /* The shell leaves the tilde of --output=~/run alone. */
    if (word->length >= 2 && ut_starts_with(word->text, "~/") && home && *home == '/') {
        *word = (struct ut_span){ word->text + 1, word->length - 1 };
        return append(path, home, strlen(home));
    }
    return getcwd(path, PATH_MAX) && append(path, "/", 1);
}

/* Made absolute at once, since the program may change its directory. */
static bool parse_path(char path[PATH_MAX], struct ut_span word)
{
    const char *job = ut_batch_ids().job ? ut_batch_ids().job : "nojob";
    bool fits = start_path(path, &word);

    for (size_t i = 0; fits && i < word.length; i++) {
        char next = (char)(word.text[i] == '%' && i + 1 < word.length ? word.text[i + 1] : 0);

        fits = next == 'j' ? append(path, job, strlen(job)) : append(path, word.text + i, 1);
        i += next == 'j' || next == '%';
    }
    if (fits)
        ut_path_tidy(path);
    else
        path[0] = '\0';
    return fits;
}

/* Reads digits with perhaps a point, and leaves the unit. Not strtod(): the program's locale must
 * not matter. */
static bool parse_decimal(struct ut_span *word, uint64_t *billionths)
{
    enum { MOST_DIGITS = 10 };
    size_t length = UT_MIN(strspn(word->text, "0123456789."), word->length);
    size_t whole = UT_MIN(strcspn(word->text, "."), length);
    uint64_t step = BILLION;

    if (length == (whole < length) || whole > MOST_DIGITS)
        return false;
    *billionths = 0;
    for (size_t i = 0; i < whole; i++)
        *billionths = 10 * *billionths + (uint64_t)(word->text[i] - '0') * step;
    for (size_t i = whole + 1; i < length; i++) {
        if (word->text[i] == '.')
            return false;
        *billionths += (uint64_t)(word->text[i] - '0') * (step /= 10);
    }
    *word = trim(word->text + length, word->length - length);
    return true;
}

static bool scale(uint64_t *value, uint64_t billionths, uint64_t unit)
{
    __extension__ unsigned __int128 scaled =
        (__extension__(unsigned __int128) billionths) * unit / BILLION;

    *value = (uint64_t)scaled;
    return scaled <= INT64_MAX;
}

/* Such as "2", "0.5s", "250 ms" or "10min". */
static bool parse_seconds(uint64_t *nanoseconds, struct ut_span word)
{
    static const uint64_t units[] = { BILLION, BILLION / 1000, 60 * BILLION, 3600 * BILLION };
    int named = find_choice("off, on, no, yes, false, true, none", word), unit = 0;
    uint64_t value = (uint64_t)(named % 2) * BILLION;

    if (named < 0 && (!parse_decimal(&word, &value) ||
                      (word.length > 0 && (unit = find_choice("s, ms, min, h", word)) < 0)))
        return false;
    if (!scale(&value, value, units[unit]) || (value > 0 && value < units[1]))
        return false;
    *nanoseconds = value;
    return true;
}

enum { RATE_OF_ON = 200 };

/* Such as "200", "200Hz" or "1 kHz". */
static bool parse_rate(uint64_t *period_ns, struct ut_span word)
{
    enum { MOST = 10000 };
    int named = find_choice("off, on, no, yes, false, true, none", word), unit = 0;
    uint64_t billionths = (uint64_t)(named % 2) * RATE_OF_ON * BILLION;

    if (named < 0 && (!parse_decimal(&word, &billionths) || billionths > MOST * BILLION ||
                      (word.length > 0 && (unit = find_choice("hz, /s, k, khz", word)) < 0)))
        return false;
    billionths *= unit < 2 ? 1 : 1000;
    if (billionths > MOST * BILLION || (billionths > 0 && billionths < BILLION))
        return false;
    *period_ns = billionths > 0 ? BILLION * BILLION / billionths : 0;
    return true;
}

/* Such as "4G", "500 MB" or "1.5GiB". All count in steps of 1024. */
static bool parse_size(uint64_t *bytes, struct ut_span word)
{
    enum { SMALLEST = 64 * 1024 };
    uint64_t value = find_choice("auto", word) == 0 ? 0 : UINT64_MAX;
    int unit = 0;

    if (find_choice("auto, off, none, unlimited", word) < 0 &&
        (!parse_decimal(&word, &value) ||
         (word.length > 0 &&
          (unit = find_choice("b, byte, bytes, k, kb, kib, m, mb, mib, g, gb, gib, t, tb, tib",
                              word)) < 0) ||
         !scale(&value, value, UINT64_C(1) << unit / 3 * 10) || value < SMALLEST))
        return false;
    *bytes = value;
    return true;
}

static bool parse_names(char names[PATH_MAX], struct ut_span list)
{
    names[0] = '\0';
    if (find_choice("none, off", list) >= 0)
        return true;
    for (size_t at = 0; at < list.length; at++) {
        size_t length = UT_MIN(strcspn(list.text + at, ",;" SPACES), list.length - at);

        if (length > 0 &&
            !(append(names, ",", names[0] != '\0') && append(names, list.text + at, length))) {
            names[0] = '\0';
            return false;
        }
        at += length;
    }
    return true;
}

static bool has_auto(const struct ut_setting *setting)
{
    return strcmp(setting->standard, "auto") == 0;
}

static bool parse_value(void *field, const struct ut_setting *setting, struct ut_span word)
{
    if ((setting->type == UT_SETTING_SECONDS || setting->type == UT_SETTING_RATE) &&
        has_auto(setting) && find_choice("auto", word) == 0)
        return (*(uint64_t *)field = UT_AUTOMATIC);
    if (setting->type == UT_SETTING_SECONDS)
        return parse_seconds(field, word);
    if (setting->type == UT_SETTING_SIZE)
        return parse_size(field, word);
    if (setting->type == UT_SETTING_RATE)
        return parse_rate(field, word);
    if (setting->type == UT_SETTING_NAMES)
        return parse_names(field, word);

    int number = parse_number(setting, word);

    if (number >= 0)
        *(unsigned *)field = (unsigned)number;
    return number >= 0;
}

static const char *valid_values(const struct ut_setting *setting)
{
    if (setting->type == UT_SETTING_SECONDS)
        return has_auto(setting) ? "auto, off, or seconds from 0.001"
                                 : "off, or seconds from 0.001, written like 2 or 0.5";
    if (setting->type == UT_SETTING_SIZE)
        return "auto, off, or a size from 64K, written like 500M or 1.5G";
    if (setting->type == UT_SETTING_RATE)
        return "auto, off, on, or samples a second from 1 to 10000";
    return setting->choices ? setting->choices : "up to 4095 bytes of names";
}

bool ut_setting_parse(struct ut_settings *settings, const struct ut_setting *setting,
                      const char *label, const char *text, char problem[UT_MESSAGE_SIZE])
{
    struct ut_span word = trim(text, strlen(text));
    void *field = (char *)settings + setting->offset;

    if (word.length == 0)
        return true;
    if (setting->type == UT_SETTING_PATH) {
        *(char *)field = '\0';
        if (ut_text_is_word(word, setting->standard, strlen(setting->standard)) ||
            parse_path(field, word))
            return true;
        snprintf(problem, UT_MESSAGE_SIZE, "%s is not a usable path: %s", label,
                 ut_error_text(errno));
        return false;
    }
    if (parse_value(field, setting, word))
        return true;
    snprintf(problem, UT_MESSAGE_SIZE, "%s cannot be '%.*s' (valid: %s%s)", label,
             (int)UT_MIN(word.length, 100), word.text, valid_values(setting),
             setting->type == UT_SETTING_LIST ? ", separated by commas; or none" : "");
    return false;
}

static bool is_named(struct ut_span name, const char *variable)
{
    return strlen(variable) == name.length && strncmp(variable, name.text, name.length) == 0;
}

/* Intel's GPU tracer has our name. Its variables have lower-case letters, but for these two. */
static bool is_misspelt(struct ut_span name)
{
    if (!ut_starts_with(name.text, PREFIX) || is_named(name, PREFIX "VERSION") ||
        is_named(name, PREFIX "LD_PRELOAD_OLD") ||
        strcspn(name.text, "abcdefghijklmnopqrstuvwxyz") < name.length)
        return false;
    for (size_t i = 0; i < UT_SETTING_COUNT; i++) {
        if (is_named(name, ut_setting_table[i].variable))
            return false;
    }
    return true;
}

static void describe_misspelt(struct ut_span name, char problem[UT_MESSAGE_SIZE])
{
    int used = snprintf(problem, UT_MESSAGE_SIZE,
                        "%.*s is not a setting (valid:", (int)UT_MIN(name.length, 100), name.text);

    for (size_t i = 0; i < UT_SETTING_COUNT; i++)
        used += snprintf(problem + used, UT_MESSAGE_SIZE - (size_t)used, " %s%c",
                         ut_setting_table[i].variable, i + 1 < UT_SETTING_COUNT ? ',' : ')');
}

int ut_settings_read(struct ut_settings *settings, const char *(*defaults)(const char *variable),
                     void (*complain)(const char *problem))
{
    char problem[UT_MESSAGE_SIZE];
    int problems = 0;

    memset(settings, 0, sizeof *settings);
    for (size_t i = 0; i < UT_SETTING_COUNT; i++) {
        const struct ut_setting *setting = &ut_setting_table[i];
        const char *text = getenv(setting->variable);

        if (defaults && (!text || trim(text, strlen(text)).length == 0))
            text = defaults(setting->variable);
        if (setting->type != UT_SETTING_PATH)
            ut_setting_parse(settings, setting, setting->variable, setting->standard, problem);
        if (text && !ut_setting_parse(settings, setting, setting->variable, text, problem)) {
            problems++;
            if (complain)
                complain(problem);
        } else if (text && setting->offset == FIELD(wrap)) {
            settings->wrap_was_given = trim(text, strlen(text)).length > 0;
        }
    }
    settings->may_signal = settings->sample_ns != UT_AUTOMATIC;
    if (!settings->may_signal)
        settings->sample_ns = BILLION / UT_AUTOMATIC_RATE;
    for (char **entry = environ; entry && *entry; entry++) {
        struct ut_span name = { *entry, strcspn(*entry, "=") };

        if (is_misspelt(name)) {
            problems++;
            describe_misspelt(name, problem);
            if (complain)
                complain(problem);
        }
    }
    return problems;
}
